//! What charts show. Drawing them is left to whoever displays them.

mod bars;
mod heat;
mod json;
mod scale;
mod series;

pub use bars::{Bar, BarGroup, BarRow, Bars};
pub use heat::{HeatMap, HeatMaps};
pub use json::short;
pub use scale::Scale;
pub use series::{Marker, Point, Series, Shape, thin_out};

/// Red, green and blue.
#[derive(Clone, Copy)]
pub struct Colour(pub u8, pub u8, pub u8);

// Okabe and Ito's palette, which stays distinct with every common kind of colour blindness.
pub const BLUE: Colour = Colour(0, 114, 178);
pub const VERMILION: Colour = Colour(213, 94, 0);
pub const GREEN: Colour = Colour(0, 158, 115);
pub const PURPLE: Colour = Colour(204, 121, 167);
pub const ORANGE: Colour = Colour(230, 159, 0);
pub const SKY: Colour = Colour(86, 180, 233);
pub const INK: Colour = Colour(34, 34, 34);
pub const GREY: Colour = Colour(110, 110, 110);

/// The colour of the thing at this place among several.
pub fn nth_colour(place: usize) -> Colour {
    let colours = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, GREY];
    colours[place % colours.len()]
}

/// Panels one above the other, which share their horizontal axis.
pub struct Figure {
    pub title: String,
    pub subtitle: String,
    pub x_label: String,
    pub x_scale: Scale,
    pub panels: Vec<Panel>,
    pub moments: Vec<Moment>,
}

/// A labelled line across all the panels, where something begins.
#[derive(Clone)]
pub struct Moment {
    pub at: f64,
    pub label: String,
}

pub struct Panel {
    /// Stands above this panel and those that follow it. It may be empty.
    pub heading: String,
    pub y_label: String,
    /// Of the plot itself, in pixels. The figure is 1600 wide.
    pub height: u32,
    /// Each that has a label and a point gets an entry in the legend, above the plot.
    pub series: Vec<Series>,
    pub scale: Scale,
}

impl Panel {
    pub fn new(y_label: &str, height: u32, series: Vec<Series>) -> Self {
        Self {
            heading: String::new(),
            y_label: y_label.to_owned(),
            height,
            series,
            scale: Scale::Linear,
        }
    }

    /// Makes the vertical axis logarithmic if the values are far apart.
    pub fn on_suitable_scale(self) -> Self {
        let heights = self.series.iter().flat_map(Series::heights);
        Self { scale: Scale::suiting(heights), ..self }
    }
}
