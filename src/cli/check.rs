//! `sim check`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::console;
use super::scenario_args::Common;
use crate::policy::Policies;
use crate::report::check;
use crate::{Document, Model, Result};

#[derive(clap::Args)]
#[command(mut_arg("out", |out| out.hide(true)))]
pub struct Args {
    /// A scenario file, or the summary.json of an earlier run
    scenario: PathBuf,
    /// Replace the scenario's pool, as in dotnet:min_threads=200,version=8
    #[arg(long, value_name = "SPEC")]
    policy: Option<String>,
    #[command(flatten)]
    common: Common,
}

pub fn execute(args: &Args, policies: &Policies) -> Result<ExitCode> {
    let mut document = Document::load(&args.scenario)?;
    args.common.apply(&mut document, args.policy.as_deref())?;
    let model = Model::new(&document, policies)?;
    for variant in document.variants()? {
        Model::new(&variant.apply(&document)?, policies)?;
    }
    console::advise(&model);
    console::say(&check::headline(&model))?;
    console::print("")?;
    console::say_list(&check::workloads(&model))?;
    let load = check::Load::of(&model);
    console::print(&format!("\n{}\n", load.table(console::width())))?;
    console::say_list(&load.findings())?;
    Ok(ExitCode::SUCCESS)
}
