//! `tune.png`: each target over the values tried, and what they cost in threads.

use super::Report;
use crate::Result;
use crate::experiment::{Attempt, Target};
use crate::report::chart::{
    BLUE, Figure, GREEN, GREY, Marker, Panel, Picture, SKY, Scale, Series, VERMILION,
};
use crate::report::format::axis_title;

pub fn draw(report: &Report<'_>) -> Result<Picture> {
    let axis = &report.knob.axis;
    let numbers = axis.numbers();
    let x = |attempt: &Attempt| {
        numbers.as_ref().map_or(attempt.place as f64 + 1.0, |all| all[attempt.place])
    };
    let attempts = || report.attempts.iter();
    let panel = |(index, target): (usize, &Target)| {
        let point =
            |attempt: &Attempt| (x(attempt), attempt.latest()[index].value.unwrap_or(f64::NAN));
        let those = |met| attempts().filter(move |a| a.latest()[index].met == met).map(point);
        let bound = |attempt: &Attempt| (x(attempt), target.bound);
        let valueless = attempts().filter(|attempt| attempt.latest()[index].value.is_err());
        // These are worse than any value, so they go beyond them all.
        let values = || attempts().map(|attempt| point(attempt).1);
        let beyond = match target.is_ceiling {
            true => 1.5 * values().fold(target.bound, f64::max),
            false => values().fold(target.bound, f64::min) / 1.5,
        };
        let series = vec![
            Series::dashed(&target.text, GREY, attempts().map(bound)),
            Series::thin_line("", BLUE, attempts().map(point)),
            Series::marks(
                "Recommended",
                GREEN,
                Marker::Up,
                report.outcome.iter().filter(|_| !report.is_moot()).map(|best| point(best)),
            ),
            Series::marks("Met", GREEN, Marker::Dot, those(true)),
            Series::marks("Missed", VERMILION, Marker::Dot, those(false)),
            Series::marks(
                "Off the scale: lost tasks, backlog or deadlock",
                VERMILION,
                Marker::Square,
                valueless.map(|attempt| (x(attempt), beyond)),
            ),
        ];
        Panel::new(&axis_title(target.metric), 360, series).on_suitable_scale()
    };
    let mut panels: Vec<Panel> = report.targets.iter().enumerate().map(panel).collect();
    let threads = vec![
        Series::line("Peak", BLUE, attempts().map(|attempt| (x(attempt), attempt.peak_threads))),
        Series::line("Mean", SKY, attempts().map(|attempt| (x(attempt), attempt.mean_threads))),
    ];
    panels.push(Panel::new("Threads", 220, threads));
    let unit = match numbers {
        None => " (place in the list)",
        Some(_) if axis.is_time() => " (s)",
        Some(_) => "",
    };
    let figure = Figure {
        title: format!("{}: tuning", report.model.name()),
        subtitle: format!(
            "{} Nine runs in ten do at least as well as each dot.",
            report.headline()
        ),
        x_label: format!("{}{unit}", axis.key),
        panels,
    };
    figure.draw_on(Scale::suiting(attempts().map(x)))
}
