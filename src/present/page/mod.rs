//! `report.html`: one file that needs no network. The templates escape all text, and the charts' data
//! travels in attributes, so nothing that a user wrote is ever inside a script.

pub mod markdown;

use std::io::{Result, Write};

use askama::Template;

use crate::present::chart::Figure;
use crate::present::format::{Table, plain, stretches};
use crate::present::run;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const UPLOT_LICENCE: &str = include_str!("vendor/uPlot.LICENSE");
const STYLES: [&str; 2] = [include_str!("vendor/uPlot.min.css"), include_str!("page.css")];
const SCRIPTS: [&str; 4] = [
    include_str!("vendor/uPlot.iife.min.js"),
    include_str!("elements.js"),
    include_str!("charts.js"),
    include_str!("diagram.js"),
];

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    report: &'a run::Report,
}

#[derive(Template)]
#[template(path = "page.html")]
struct PartsPage<'a> {
    report: &'a Page,
}

/// A report that is laid out once, for the terminal, for Markdown and for HTML.
pub struct Page {
    pub title: String,
    pub parts: Vec<Part>,
    pub method: String,
    /// That which reproduces it.
    pub command: String,
}

#[derive(Default)]
pub struct Part {
    /// Empty if the title says it.
    pub name: String,
    /// What the terminal shows too.
    pub brief: Vec<Block>,
    pub details: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Note(String),
    Code(String),
    /// Code that opens under a label.
    Folded(&'static str, String),
    /// Sentences, with their class in `page.css`.
    List(&'static str, Vec<String>),
    /// With the name that a screen reader gives it.
    Table(&'static str, Table),
    Chart(Figure),
}

impl Part {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.brief.iter().chain(&self.details)
    }
}

pub fn run(file: &mut dyn Write, report: &run::Report) -> Result<()> {
    write(file, &RunPage { report })
}

pub fn html(file: &mut dyn Write, report: &Page) -> Result<()> {
    write(file, &PartsPage { report })
}

/// Whether its columns fit across a sheet, when their text is wrapped at spaces.
fn fits_paper(table: &Table) -> bool {
    let width = |column: usize| {
        let cells = table.rows.iter().chain([&table.header]).filter_map(|row| row.get(column));
        2 + cells
            .flat_map(|cell| cell.split(' '))
            .map(textwrap::core::display_width)
            .max()
            .unwrap_or(0)
    };
    (1..table.header.len()).map(width).sum::<usize>() <= 85
}

fn write(file: &mut dyn Write, page: &impl Template) -> Result<()> {
    let page = page.render().map_err(askama::Error::into_io_error)?;
    page.lines().try_for_each(|line| writeln!(file, "{}", plain(line)))
}
