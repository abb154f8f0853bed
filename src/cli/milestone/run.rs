//! `tapsel milestone run`: runs one shard of a stored plan through Bazel.
//!
//! The run is noted in the store before it begins and again when it ends, so that `status` can show a runner that died.

use jiff::Timestamp;

use crate::bazel::{Exit, Verb};
use crate::bazelrc;
use crate::cli::context::Context;
use crate::cli::running::{self, Running, Work};
use crate::cli::terminal::{self, Failure};
use crate::config::Lane;
use crate::error::Error;
use crate::milestone::{MilestoneStore, check_lane};
use crate::plan::job::Job;
use crate::plan::milestone::Milestone;
use crate::plan::shards::Shard;
use crate::report::count;
use crate::results::bep::RunFilters;
use crate::run::Tally;

/// Run a milestone's plan through Bazel, as `tapsel test` does, at the commit that it was cut at
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel milestone run 42 --shard 3/8 -- --config=remote")]
pub struct Args {
    /// The milestone's number [default: the newest]
    id: Option<u32>,
    /// Run part K of N, counting from 1. The parts are balanced by duration
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// The lane that this run is of, if the milestone has lanes
    #[arg(long, value_name = "NAME", env = "TAPSEL_LANE")]
    lane: Option<Lane>,
    #[command(flatten)]
    running: Running,
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    if args.running.verb() == Verb::Build {
        let error = Error::usage("a build runs no test, so it cannot settle a milestone")
            .hint("use `tapsel test --command build` to build what a change affects");
        return Err(Failure::Usage(error));
    }
    let project = context.project_at(None)?;
    let milestones = MilestoneStore::open(&project)?;
    let milestone = milestones.find(args.id)?;
    let named_configs =
        project.configs_of_named_rc_files(&args.running.expected_run(), &args.flags);
    let all_flags = [&args.flags[..], &named_configs].concat();
    terminal::warn(&other_config_warnings(&milestone, &all_flags));
    let checkout = project.checkout()?;
    let job = milestone.job.shard_by_duration(args.shard);
    // One target that does not build must not keep all the others owed.
    let mut flags = vec!["--keep_going".to_owned()];
    flags.extend_from_slice(&args.flags);
    let work = Work {
        project: &project,
        checkout: &checkout,
        job: &job,
        base: milestone.base.as_deref().unwrap_or_default(),
        flags: &flags,
        quarantine: &milestone.quarantine,
        lane: args.lane.as_ref(),
    };
    if args.running.dry_run {
        args.running.run(context, &work, "")?;
        return Ok(());
    }
    check_lane(&milestone, args.lane.as_ref())?;
    checkout.check_at(&milestone.commit)?;
    checkout.check_clean()?;

    let mut run =
        milestones.new_run(&milestone, args.shard, args.lane.clone(), Timestamp::now())?;
    terminal::warn(milestones.record_run(&run).as_slice());
    let part = format!("milestone {}, shard {}", milestone.id, run.name());
    let tally = match args.running.run(context, &work, &part) {
        Ok(tally) => tally,
        Err(failure) => {
            run.exit = Some(1);
            terminal::warn(milestones.record_run(&run).as_slice());
            return Err(failure);
        }
    };
    let narrowed_wildcards = run.finish(&milestone, &tally);
    terminal::warn(milestones.record_run(&run).as_slice());
    terminal::warn(still_owed_warning(&job, &tally, narrowed_wildcards).as_slice());
    running::outcome(tally.exit)
}

/// Returns a warning for each `--config` that the milestone was not cut for.
fn other_config_warnings(milestone: &Milestone, flags: &[String]) -> Vec<String> {
    let Some(configs) = &milestone.configs else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for flag in bazelrc::parse_command_line(flags) {
        if flag.name == "config" && !configs.iter().any(|name| name == flag.value) {
            warnings.push(format!(
                "this milestone was cut for --configs {configs}, so it may lack tests that only `{flag}` affects"
            ));
        }
    }
    warnings
}

/// Explains why a run leaves tests owed, if Bazel's flags are the cause.
fn still_owed_warning(job: &Job, tally: &Tally, narrowed_wildcards: usize) -> Option<String> {
    if let Some(option) = tally.filters.iter().find_map(RunFilters::case_filter) {
        let mut warning = format!("with {option}, tests may run only in part, so they stay owed");
        if option == "--test_arg" {
            warning += "\nlist the arguments that leave no case out under `whole_test_args` in tapsel.toml";
        }
        return Some(warning);
    }
    let left_out = tally.not_run(job).len() + narrowed_wildcards;
    if left_out == 0 || tally.exit != Exit::SUCCESS {
        return None;
    }
    Some(format!(
        "Bazel's flags or the cut's filter left out all or part of {}, which stay owed\n\
         to leave tests out for good, give --tags or --only to `tapsel milestone start`",
        count(left_out, "test")
    ))
}
