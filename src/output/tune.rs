//! The files of a tuning.

use std::path::Path;

use super::Output;
use crate::diagnostic::Result;
use crate::experiment::Tuning;

impl Tuning {
    /// Writes `tune.json` and its chart into `folder`, as `sim tune` does.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<()> {
        write(&mut Output::create(folder.as_ref())?, self)
    }
}

pub fn write(output: &mut Output, tuning: &Tuning) -> Result<()> {
    output.protect(tuning.tuner.model.logs());
    output.protect(tuning.candidates.iter().flat_map(|candidate| candidate.model.logs()));
    output.json("tune.json", tuning)?;
    output.picture("tune", &tuning.chart().draw()?)?;
    output.commit()
}
