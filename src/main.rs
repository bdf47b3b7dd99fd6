//! The `sim` command.

use threadpool_sim::policy::Policies;

fn main() -> std::process::ExitCode {
    threadpool_sim::cli::main(&Policies::builtin())
}
