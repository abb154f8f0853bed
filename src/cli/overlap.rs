//! `tapsel overlap`: says whether a merge queue must test two branches together.
//!
//! Both answers exit with 0, so that a failure cannot be taken for either.

use std::io::Write;

use super::context::{Context, LOADING};
use super::run_args::RunArgs;
use super::terminal::{self, Failure, Format, Output};
use crate::error::Error;
use crate::report::overlap as report;

/// Print `true` if two branches can affect a common target once both are merged, else `false`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel overlap origin/main origin/faster-io origin/new-parser")]
pub struct Args {
    /// The branch that both are to be merged into
    base: String,
    /// One branch
    a: String,
    /// The other
    b: String,
    #[command(flatten)]
    run: RunArgs,
    /// JSON adds the conflicts and the common targets
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    // git would take an empty side of a range for HEAD.
    if [&args.base, &args.a, &args.b].contains(&&String::new()) {
        let error = Error::request("a revision is empty");
        return Err(error
            .hint("if a variable stands there, it is not set")
            .into());
    }
    let project = args.run.project_at(context, &args.base)?;
    let overlap = terminal::with_progress(context.quiet, LOADING, |tick| {
        project.overlap([&args.a, &args.b], tick)
    })?;
    let write = |out: &mut Output| match args.format {
        Format::Table => writeln!(out, "{}", overlap.exists()),
        Format::Json => report::json(out, &overlap),
    };
    terminal::print(write, false)?;
    context.say(&report::summary(&overlap));
    Ok(())
}
