//! Sorts the rows of a log by their fields: into those that `where` keeps, and into routes.

use std::collections::BTreeSet;
use std::path::Path;

use super::fields::{METHODS, PATHS, STATUSES, Source, is_failure};
use super::routes::Routes;
use super::skipped::{excerpt, listed};
use crate::Diagnostic;
use crate::diagnostic::Result;

const EXAMPLES: usize = 5;

#[derive(Clone, Copy, Default)]
pub struct Label {
    pub is_left_out: bool,
    /// Whether the row adds up other requests, as JMeter's transactions do.
    pub is_sum: bool,
    /// These two are known only if routes are asked for.
    pub has_failed: bool,
    pub route: u32,
}

pub struct Sorter<'a> {
    conditions: &'a [(String, String)],
    /// That of each condition.
    sources: Vec<Source>,
    pub routes: Option<Routes>,
    /// Those of the method, the path and the status.
    route_sources: [Option<Source>; 3],
    /// Why no row may have been kept.
    examples: BTreeSet<String>,
}

impl<'a> Sorter<'a> {
    pub fn new(conditions: &'a [(String, String)], routes: Option<Routes>) -> Self {
        Self {
            conditions,
            sources: Vec::new(),
            routes,
            route_sources: [None; 3],
            examples: BTreeSet::new(),
        }
    }

    /// The following rows have these columns.
    pub fn bind(&mut self, columns: &[String], path: &Path) -> Result<()> {
        let find = |(field, _): &(String, String)| {
            Source::find(columns, field).ok_or_else(|| {
                let cause = format!("{} has no field `{field}` for `where`. It has: {}", path.display(), listed(columns));
                Diagnostic::input(cause, "name one of those, or `method`, `path` or `status`. A `log_format` names every field")
            })
        };
        self.sources = self.conditions.iter().map(find).collect::<Result<_>>()?;
        self.route_sources = [METHODS, PATHS, STATUSES]
            .map(|names| self.routes.as_ref().and(Source::find(columns, names[0])));
        Ok(())
    }

    /// The columns that [`Sorter::label`] looks at.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.sources.iter().chain(self.route_sources.iter().flatten()).map(|source| source.column)
    }

    pub fn label<'c>(&mut self, cell: &impl Fn(usize) -> &'c str) -> Label {
        for ((field, wanted), source) in self.conditions.iter().zip(&self.sources) {
            if !source.matches(cell(source.column), wanted) {
                if self.examples.len() < EXAMPLES {
                    self.examples.insert(format!(
                        "{field} = {:?}",
                        excerpt(source.value(cell(source.column)))
                    ));
                }
                return Label { is_left_out: true, ..Label::default() };
            }
        }
        let Some(routes) = &mut self.routes else { return Label::default() };
        let [method, path, status] = self
            .route_sources
            .map(|source| source.map_or("", |source| source.value(cell(source.column))));
        Label {
            has_failed: is_failure(status),
            route: routes.number(method, path),
            ..Label::default()
        }
    }

    pub fn nothing_kept(&self, path: &Path) -> Diagnostic {
        let examples = self.examples.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let cause = format!("{}: no request matches `where`. Some have {examples}", path.display());
        Diagnostic::input(
            cause,
            "give the value as the log has it. In a path, * stands for one segment",
        )
    }
}
