//! `tapsel milestone start`

use jiff::Timestamp;

use crate::cli::context::Context;
use crate::cli::terminal::Failure;
use crate::milestone::{Baseline, MilestoneStore};
use crate::report::milestone as report;

/// Set the commit that milestones start from. After a force-push, this carries the ledger over to the new history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel milestone start origin/main --all")]
pub struct Args {
    rev: String,
    /// Owe every test, so that the first milestone shows whether the baseline itself is green
    #[arg(long)]
    all: bool,
    /// Drop all that is owed, and skip the changes since the last cut
    #[arg(long)]
    forget: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project_at(Some(&args.rev))?;
    let baseline = Baseline {
        owes_everything: args.all,
        forgets: args.forget,
    };
    context.say(&report::baseline(&MilestoneStore::start(
        &project,
        baseline,
        Timestamp::now(),
    )?));
    Ok(())
}
