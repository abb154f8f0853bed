//! The command `tapsel train`, which rebuilds the stored model and judges it.

use super::context::Context;
use super::terminal::{self, Failure, Format};
use crate::replay::training::Training;
use crate::report::train as report;

/// Retrain on all recorded results, and report how well failures are predicted
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  tapsel train --format json

`test` and `results import` keep the model up to date by themselves. Run this to see how good it is, or after
fetching commits that the clone lacked when their results came.")]
pub struct Args {
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// Learns from the store's results, saves the model and prints the report.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let memory = context.memory(&context.project_at(None));
    let training = terminal::with_progress(context.quiet, Context::LEARNING, |tick| {
        Training::run(&memory, tick)
    })?;
    match args.format {
        Format::Table => terminal::print(|out| report::page(&training).text(out), true),
        Format::Json => terminal::print(|out| report::json(out, &training), false),
    }
}
