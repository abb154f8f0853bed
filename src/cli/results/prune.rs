//! `tapsel results prune`: removes old results from the store.
//!
//! A store with a ledger is pruned only in a clone of its repository, which shows the changelists that are yet to be cut.

use jiff::Timestamp;

use super::filter::parse_when;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure};
use crate::error::Error;
use crate::milestone::{MilestoneStore, prune_all};
use crate::report::results as report;
use crate::store::Store;

/// Remove old results, except those that the milestones need
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel results prune --before 180d")]
pub struct Args {
    /// Remove results from before a date, or older than this, such as 2025-01-31 or 180d
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    before: Timestamp,
    /// Count them, and remove nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    if args.before > Timestamp::now() {
        let error =
            Error::usage("--before names a time in the future, which would remove every result");
        return Err(Failure::Usage(
            error.hint("write a past date, or an age like 180d"),
        ));
    }
    let location = context.store()?;
    let Some(store) = Store::open_existing(&location, Store::LONG_WAIT)? else {
        let error = Error::request(format!("{location} does not exist"));
        return Err(error
            .hint("name the store with --store or TAPSEL_STORE")
            .into());
    };
    let has_ledger = !store.milestone_headers()?.is_empty();
    let pruning = if has_ledger {
        let project = context.project_at(Some("HEAD")).map_err(|error| {
            error.hint("this store has milestones, so prune it in a clone of their repository")
        })?;
        MilestoneStore::open(&project)?.pruning(args.before)?
    } else {
        prune_all(&store, args.before)?
    };
    let removed = if args.dry_run {
        store.count_pruned(&pruning)?
    } else {
        terminal::with_progress(context.quiet, "pruning: {human_pos} runs", |tick| {
            store.prune(&pruning, tick)
        })?
    };
    context.say(&report::pruned(&pruning, removed, args.dry_run));
    if has_ledger {
        context.say("those that the milestones need are kept, however old");
    }
    Ok(())
}
