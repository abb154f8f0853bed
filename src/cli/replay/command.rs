//! Chooses the mode of `tapsel replay` from its arguments.

use super::args::Args;
use super::{csv_files, repository};
use crate::cli::context::Context;
use crate::cli::terminal::Failure;

/// Replays the file that `--results` names, or else the repository.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    args.reporting.check(context)?;
    match &args.files.results {
        Some(results) => csv_files::run(context, args, &context.path(results)),
        None => repository::run(context, args),
    }
}
