//! `tapsel milestone start`: sets the baseline, and with it the branch and the scope of the ledger.
//!
//! It is run once by hand, and again after a force-push or to change the scope.

use jiff::Timestamp;

use super::shared::checked_filter;
use crate::cli::context::Context;
use crate::cli::run_args::RunArgs;
use crate::cli::terminal::Failure;
use crate::milestone::{BaselineRequest, MilestoneStore};
use crate::report::milestone as report;

/// Set the commit that milestones start from. After a force-push, this carries the ledger over to the new history
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel milestone start origin/main --all
  tapsel milestone start origin/main --tags=-gpu  leave those tests out from now on")]
pub struct Args {
    /// The commit to start from, such as origin/main
    rev: String,
    /// Owe every test, so that the first milestone shows whether the baseline itself is green
    #[arg(long)]
    all: bool,
    /// Drop all that is owed, and skip the changes since the last cut
    #[arg(long)]
    forget: bool,
    /// Set the scope: from now on, owe only targets that match. Repeat it for more, and start one with `-` to take targets away
    #[arg(long = "only", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<String>,
    /// Set the scope: from now on, owe only targets with one of these tags, and none of those that start with `-`
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(alias = "test_tag_filters")]
    tags: Vec<String>,
    /// Widen the scope to every target again, and owe what it has left out
    #[arg(long, conflicts_with_all = ["patterns", "tags"])]
    unscoped: bool,
    #[command(flatten)]
    bazel_run: RunArgs,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = args.bazel_run.project_at(context, &args.rev)?;
    let mut scope = None;
    if args.unscoped || !args.patterns.is_empty() || !args.tags.is_empty() {
        scope = Some(checked_filter(&args.patterns, &args.tags, &project)?);
    }
    let request = BaselineRequest {
        revision: &args.rev,
        scope,
        owes_everything: args.all,
        forgets: args.forget,
    };
    let baseline = MilestoneStore::start(&project, &request, Timestamp::now())?;
    context.say(&report::baseline(&baseline));
    Ok(())
}
