//! `tune.png`: each target over the values tried, and what they cost in threads.

use crate::experiment::{Candidate, Target, Tuning};
use crate::report::chart::{
    BLUE, Figure, GREEN, GREY, Marker, Panel, SKY, Scale, Series, VERMILION,
};
use crate::report::format::axis_title;

impl Tuning {
    pub(crate) fn chart(&self) -> Figure {
        let axis = &self.tuner.ladder.axis;
        let numbers = axis.numbers();
        let x = |candidate: &Candidate| {
            numbers.as_ref().map_or(candidate.place as f64 + 1.0, |all| all[candidate.place])
        };
        let candidates = || self.candidates.iter();
        let panel = |(index, target): (usize, &Target)| {
            let point = |candidate: &Candidate| {
                (x(candidate), candidate.latest()[index].value.unwrap_or(f64::NAN))
            };
            let those = |met| candidates().filter(move |a| a.latest()[index].met == met).map(point);
            let bound = |candidate: &Candidate| (x(candidate), target.bound);
            let valueless =
                candidates().filter(|candidate| candidate.latest()[index].value.is_err());
            // These are worse than any value, so they go beyond them all.
            let values = || candidates().map(|candidate| point(candidate).1);
            let beyond = match target.is_ceiling {
                true => 1.5 * values().fold(target.bound, f64::max),
                false => values().fold(target.bound, f64::min) / 1.5,
            };
            let series = vec![
                Series::dashed(&target.text, GREY, candidates().map(bound)),
                Series::thin_line("", BLUE, candidates().map(point)),
                Series::marks(
                    "Recommended",
                    GREEN,
                    Marker::Up,
                    self.cheapest().into_iter().filter(|_| !self.is_moot()).map(point),
                ),
                Series::marks("Met", GREEN, Marker::Dot, those(true)),
                Series::marks("Missed", VERMILION, Marker::Dot, those(false)),
                Series::marks(
                    "Off the scale: lost tasks, backlog or deadlock",
                    VERMILION,
                    Marker::Square,
                    valueless.map(|candidate| (x(candidate), beyond)),
                ),
            ];
            Panel::new(&axis_title(&target.measure), 360, series).on_suitable_scale()
        };
        let mut panels: Vec<Panel> = self.tuner.targets.iter().enumerate().map(panel).collect();
        let threads = vec![
            Series::line(
                "Peak",
                BLUE,
                candidates().map(|candidate| (x(candidate), candidate.peak_threads)),
            ),
            Series::line(
                "Mean",
                SKY,
                candidates().map(|candidate| (x(candidate), candidate.mean_threads)),
            ),
        ];
        panels.push(Panel::new("Threads", 220, threads));
        let unit = match numbers {
            None => " (place in the list)",
            Some(_) if axis.is_time() => " (s)",
            Some(_) => "",
        };
        Figure {
            title: format!("{}: tuning", self.tuner.model.name()),
            subtitle: format!(
                "{} Nine runs in ten do at least as well as each dot.",
                self.headline()
            ),
            x_label: format!("{}{unit}", axis.key),
            x_scale: Scale::suiting(candidates().map(x)),
            panels,
        }
    }
}
