//! `tapsel doctor`: shows what widens the selection in this repository, and what would narrow it.

use super::context::Context;
use super::insights::open_project;
use super::run_args::RunArgs;
use super::terminal::{self, Failure};
use crate::doctor::Diagnosis;
use crate::report::{doctor as report, write_versioned};

/// Show how many tests a typical commit selects, why, and how to select fewer
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel doctor                           the last 100 commits
  tapsel doctor v1.0..main --configs ci   a range, for runs that use only --config=ci")]
pub struct Args {
    /// A..B, or REV for all since its merge base with HEAD [default: the last 100 commits]
    revs: Option<String>,
    #[command(flatten)]
    bazel_run: RunArgs,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let mut project = open_project(context, args.revs.as_deref())?;
    project.run = args.bazel_run.with_flags(&[]);
    let diagnosis =
        terminal::with_progress(context.quiet, "examining: {human_pos} commits", |tick| {
            Diagnosis::new(&project, tick)
        })?;
    terminal::warn(&diagnosis.warnings);
    match args.format {
        Format::Text => terminal::print(|out| report::text(out, &diagnosis), true),
        Format::Json => terminal::print(|out| write_versioned(out, &diagnosis), false),
    }
}
