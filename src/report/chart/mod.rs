//! Charts. A [`Figure`] says what to show; it is drawn as SVG and rasterised from that, with an
//! embedded font, so that it looks the same on every machine.

mod axis;
mod bars;
mod draw;
mod heat;
mod picture;
mod scale;
mod series;

pub use bars::{Bar, BarGroup, BarRow, Bars};
pub use heat::{HeatMap, HeatMaps};
pub use picture::Picture;
pub use plotters::style::RGBColor as Colour;
pub use scale::Scale;
pub use series::{Marker, Series};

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
    pub panels: Vec<Panel>,
}

pub struct Panel {
    pub y_label: String,
    /// Of the plot itself, in pixels. The figure is 1600 wide.
    pub height: u32,
    /// Each that has a label and a point gets an entry in the legend, above the plot.
    pub series: Vec<Series>,
    scale: Scale,
}

impl Panel {
    pub fn new(y_label: &str, height: u32, series: Vec<Series>) -> Self {
        Self { y_label: y_label.to_owned(), height, series, scale: Scale::Linear }
    }

    /// Makes the vertical axis logarithmic if the values are far apart.
    pub fn on_suitable_scale(self) -> Self {
        let heights = self.series.iter().flat_map(Series::heights);
        Self { scale: Scale::suiting(heights), ..self }
    }
}
