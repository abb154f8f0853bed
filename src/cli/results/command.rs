//! The subcommands of `tapsel results`.
//!
//! The doc comments here are the help that the user sees.

use super::{export, findings, history, import, prune};
use crate::cli::context::Context;
use crate::cli::terminal::Failure;

/// Import, export and examine recorded test results
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Import(import::Args),
    Export(export::Args),
    History(history::Args),
    /// Rank the tests that both passed and failed on the same inputs, and propose which to quarantine or release
    #[command(after_help = "Example:\n  tapsel results flakes --since 30d")]
    Flakes(findings::Flakes),
    /// List the breakages and fixes on the main line, flakes aside
    #[command(after_help = "Example:\n  tapsel results transitions --target //net:http_test")]
    Transitions(findings::Transitions),
    Prune(prune::Args),
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    match &args.command {
        Command::Import(args) => import::run(context, args),
        Command::Export(args) => export::run(context, args),
        Command::History(args) => history::run(context, args),
        Command::Prune(args) => prune::run(context, args),
        Command::Flakes(args) => findings::flakes(context, args),
        Command::Transitions(args) => findings::transitions(context, args),
    }
}
