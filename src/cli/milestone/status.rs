//! `tapsel milestone status`

use crate::cli::context::Context;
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
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project_at(Some(args.rev.as_deref().unwrap_or("HEAD")))?;
    let book = MilestoneStore::open(&project)?;
    if args.rev.is_none() {
        let status = book.status()?;
        return match args.format {
            Format::Table => terminal::print(|out| report::text(out, &status), true),
            Format::Json => terminal::print(|out| report::json(out, &status), false),
        };
    }
    let fates = book.fates()?;
    match args.format {
        Format::Table => terminal::print(|out| report::fates_table(out, &fates), true),
        Format::Json => terminal::print(
            |out| report::fates_json(out, &project.head.id.to_string(), &fates),
            false,
        ),
    }?;
    context.say(&report::fates_summary(&fates));
    Ok(())
}
