//! `tapsel milestone status`: shows how the ledger stands, or what became of one changelist.
//!
//! It only reads the store.

use crate::cli::context::Context;
use crate::cli::run_args::RunArgs;
use crate::cli::terminal::{self, Failure, Format};
use crate::milestone::MilestoneStore;
use crate::report::status as report;

/// Show what is running, owed and red, and the newest green commit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel milestone status
  tapsel milestone status 9a1c0e2  what became of the tests that one changelist affects")]
pub struct Args {
    /// A changelist, to show its tests instead
    rev: Option<String>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    #[command(flatten)]
    bazel_run: RunArgs,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    match &args.rev {
        Some(revision) => show_changelist(context, revision, args),
        None => show_ledger(context, args.format),
    }
}

fn show_ledger(context: &Context, format: Format) -> Result<(), Failure> {
    let project = context.project_at(Some("HEAD"))?;
    let status = MilestoneStore::open(&project)?.status()?;
    match format {
        Format::Table => terminal::print(|out| report::text(out, &status), true),
        Format::Json => terminal::print(|out| report::json(out, &status), false),
    }
}

fn show_changelist(context: &Context, revision: &str, args: &Args) -> Result<(), Failure> {
    let project = args.bazel_run.project_at(context, revision)?;
    let status = MilestoneStore::open(&project)?.changelist_status()?;
    let commit = project.head.id.to_string();
    match args.format {
        Format::Table => terminal::print(|out| report::changelist_table(out, &status), true)?,
        Format::Json => {
            terminal::print(|out| report::changelist_json(out, &commit, &status), false)?
        }
    }
    context.say(&report::changelist_summary(&status));
    Ok(())
}
