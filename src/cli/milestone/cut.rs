//! `tapsel milestone cut`: plans the next milestone, and prints it for a person, for Bazel or for a CI system.
//!
//! Bazel's flags are only passed on here, into the steps of a pipeline. `milestone run` is what uses them.

use jiff::Timestamp;

use super::shared::CutArgs;
use crate::cli::context::Context;
use crate::cli::limit_args::LimitArgs;
use crate::cli::poison;
use crate::cli::terminal::{self, Failure};
use crate::error::Error;
use crate::milestone::{CutFlags, CutRequest, MilestoneStore};
use crate::plan::shards::MAX_SHARDS;
use crate::report::affected::unchecked_tags;
use crate::report::{milestone as report, pipelines};

/// Plan each test that the changelists since the last cut affect, with those that are still owed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel milestone cut --budget 2h
  tapsel milestone cut --format github --shards 8 --key \"$GITHUB_RUN_ID\"
  tapsel milestone cut --format buildkite --shards 8 -- --config=ci | buildkite-agent pipeline upload")]
pub struct Args {
    #[command(flatten)]
    cut: CutArgs,
    #[command(flatten)]
    selection: LimitArgs,
    /// Show the plan, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// A name that a CI job keeps when it is retried. A cut with the key of an earlier one gets that one's plan
    #[arg(
        long,
        value_name = "TEXT",
        env = "TAPSEL_KEY",
        default_value = "",
        hide_default_value = true
    )]
    key: String,
    /// [default: table at a terminal, else labels]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The most jobs for each lane. A matrix has at most 256 in all, and a pipeline 500
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SHARDS)))]
    shards: u32,
    /// Flags for Bazel, to put in the steps of a Buildkite pipeline. `{lane}` stands for each step's lane
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    /// One test a line
    Labels,
    Json,
    /// A GitHub Actions matrix
    Github,
    /// A Buildkite pipeline
    Buildkite,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = match args.format {
        Some(format) => format,
        None if terminal::stdout_is_terminal() => Format::Table,
        None => Format::Labels,
    };
    poison::on_failure(format == Format::Labels, || cut(context, args, format))
}

/// Cuts the milestone and prints it.
fn cut(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    if !args.flags.is_empty() && format != Format::Buildkite {
        let error = Error::usage("only a Buildkite pipeline holds flags for Bazel")
            .hint("give them to `tapsel milestone run`");
        return Err(Failure::Usage(error));
    }
    let project = args.cut.bazel_run.project_at(context, &args.cut.rev)?;
    let mut milestones = MilestoneStore::open(&project)?;
    let config = milestones.config_for_cut()?;
    let flags = CutFlags {
        limits: args.selection.limits(&config)?,
        filter: args.cut.filter(&project)?,
        max_wait: args.cut.max_wait(&project),
    };
    let request = CutRequest {
        revision: &args.cut.rev,
        flags,
        config: &config,
        key: &args.key,
        is_dry_run: args.dry_run,
        now: Timestamp::now(),
    };
    let cut = terminal::with_progress(context.quiet, "cutting", |_| milestones.cut(&request))?;
    terminal::warn(&cut.warnings);
    if format == Format::Labels {
        terminal::warn(unchecked_tags(&cut.milestone.job.filter).as_slice());
    }
    let write = |out: &mut terminal::Output| match format {
        Format::Table => report::table(out, &cut),
        Format::Labels => report::labels(out, &cut),
        Format::Json => report::json(out, &cut),
        Format::Github => pipelines::github(out, &cut.milestone, args.shards),
        Format::Buildkite => pipelines::buildkite(out, &cut.milestone, args.shards, &args.flags),
    };
    terminal::print(write, format == Format::Table)?;
    context.say(&report::summary(&cut, &request));
    Ok(())
}
