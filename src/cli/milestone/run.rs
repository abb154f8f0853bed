//! `tapsel milestone run`

use jiff::Timestamp;

use crate::bazel::Exit;
use crate::cli::context::Context;
use crate::cli::running::{self, Running, Work};
use crate::cli::terminal::{self, Failure};
use crate::milestone::MilestoneStore;
use crate::plan::milestone::ShardRun;
use crate::plan::shards::Shard;
use crate::report::count;
use crate::run::Tally;

/// Run a milestone's plan through Bazel, as `tapsel test` does, at the commit that it was cut at
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel milestone run 42 --shard 3/8 -- --config=remote")]
pub struct Args {
    /// [default: the newest]
    id: Option<u32>,
    /// Run part K of N, counting from 1. The parts are balanced by duration
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    running: Running,
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project_at(None)?;
    let book = MilestoneStore::open(&project)?;
    let (milestone, checkout) = (book.find(args.id)?, project.checkout()?);
    // One target that does not build must not keep all the others owed.
    let flags = [&["--keep_going".into()], &args.flags[..]].concat();
    let (job, base) = (
        milestone.job.shard_by_duration(args.shard),
        milestone.base.unwrap_or_default(),
    );
    let work = Work {
        project: &project,
        checkout: &checkout,
        job: &job,
        base: &base,
        flags: &flags,
    };
    if args.running.dry_run {
        return args.running.run(context, &work).map(drop);
    }
    checkout
        .check_at(&milestone.commit)
        .and_then(|()| checkout.check_clean())?;
    let shift = ShardRun {
        milestone: milestone.id,
        shard: args.shard.to_string(),
        start: Timestamp::now(),
        ..ShardRun::default()
    };
    terminal::warn(book.note(&shift).as_slice());
    let tally = args.running.run(context, &work);
    let end = match &tally {
        Ok(Tally {
            exit,
            completed,
            broken,
            ..
        }) => ShardRun {
            exit: Some(exit.0),
            completed: completed.clone(),
            broken: broken.iter().cloned().collect(),
            ..shift
        },
        Err(_) => ShardRun {
            exit: Some(1),
            ..shift
        },
    };
    terminal::warn(book.note(&end).as_slice());
    let tally = tally?;
    let left = tally.not_run(&job).len();
    if left > 0 && tally.exit == Exit::SUCCESS {
        let cure = "to drop tests for good, give --tags or --only to `milestone cut`";
        terminal::warn(&[format!(
            "Bazel's flags left out {}, which stay owed; {cure}",
            count(left, "test")
        )]);
    }
    running::outcome(tally.exit)
}
