//! A figure as the data that `page/charts.js` draws.

use serde_json::{Value, json};

use super::{Figure, Panel, Point, Scale, Series, Shape, thin_out};
use crate::present::format::plain;
use crate::present::run::charts::TIME_AXIS;

impl Figure {
    pub fn to_json(&self) -> Value {
        let moments = self
            .moments
            .iter()
            .map(|moment| json!({ "at": moment.at, "label": plain(&moment.label) }));
        json!({
            "xLabel": plain(&self.x_label),
            "isTime": self.x_label == TIME_AXIS,
            "isLog": self.x_scale == Scale::Logarithmic,
            "moments": moments.collect::<Value>(),
            "panels": self.panels.iter().map(panel).collect::<Value>(),
        })
    }
}

fn panel(panel: &Panel) -> Value {
    json!({
        "heading": plain(&panel.heading),
        "yLabel": plain(&panel.y_label),
        "isLog": panel.scale == Scale::Logarithmic,
        "height": panel.height,
        "series": panel.series.iter().filter(|series| !series.points.is_empty()).map(series).collect::<Value>(),
    })
}

fn series(series: &Series) -> Value {
    let shape = match series.shape {
        Shape::Line { width: 3.. } => "line",
        Shape::Line { .. } => "thin",
        Shape::Dashed => "dashed",
        Shape::Area => "area",
        Shape::Band(_) => "band",
        Shape::Layer(_) => "layer",
        Shape::Marks(_) => "marks",
    };
    json!({
        "label": plain(&series.label),
        "colour": [series.colour.0, series.colour.1, series.colour.2],
        "shape": shape,
        "points": columns(&series.points),
        "lowerEdge": columns(series.lower_edge()),
    })
}

fn columns(points: &[Point]) -> Value {
    let (xs, ys): (Vec<_>, Vec<_>) =
        thin_out(points).into_iter().map(|(x, y)| (short(x, 7), short(y, 4))).unzip();
    json!([xs, ys])
}

/// A count in full, and anything else to so many digits, to keep the page small.
pub fn short(value: f64, digits: usize) -> Value {
    match value.fract() == 0.0 {
        true => json!(value as i64),
        false => json!(format!("{value:.*e}", digits - 1).parse::<f64>().ok()),
    }
}
