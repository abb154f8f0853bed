//! The options of `tapsel replay`: those of both modes, those for a repository, and those for
//! files.

use std::path::PathBuf;

use clap::value_parser;

use super::compare::Compared;
use crate::cli::csv_options::CsvOptions;
use crate::cli::limit_args::LimitArgs;
use crate::cli::reporting::Reporting;
use crate::cli::run_args::RunArgs;
use crate::config::parse_share;
use crate::plan::Limits;
use crate::plan::waves::MAX_WAVES;
use crate::replay::simulation::Cadence;

/// The most workers that can be simulated. Each setting keeps a time for every one.
const MAX_WORKERS: i64 = 1_000_000;

/// Show what each way of selecting tests would have saved and missed, on this repository's history
/// or on a CSV file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel replay --html replay.html                                 the last 1,000 changelists
  tapsel replay v1.0..main --cut 2h --workers 200 --recall 0.99    milestones, and advice for that recall
  tapsel replay --compare max-distance=6 --compare budget=20m      only these settings
  tapsel replay --simulate                                         with invented results
  tapsel replay --results ci.csv --changes changes.csv             every policy, with no repository")]
pub struct Args {
    #[command(flatten)]
    pub(super) selection: LimitArgs,
    /// Show these in place of the usual settings: a policy, max-distance=N, budget=TIME,
    /// recall=SHARE, several joined by +, or `all` for every policy
    #[arg(long, value_name = "SETTING")]
    pub(super) compare: Vec<Compared>,
    /// The share of the history, at the start, that is only learnt from and not judged
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = parse_warmup)]
    pub(super) warmup: f64,
    /// Write the order and choices of the selection flags to this file, as commit,target,selected
    #[arg(long, value_name = "FILE")]
    pub(super) decisions: Option<PathBuf>,
    #[command(flatten)]
    pub(super) reporting: Reporting,
    #[command(flatten, next_help_heading = "For a repository")]
    pub(super) repository: RepositoryArgs,
    // These are for a repository too, but clap leaves a group empty if it has a flattened member.
    #[command(flatten)]
    pub(super) bazel_run: RunArgs,
    #[command(flatten, next_help_heading = "For a file")]
    pub(super) files: FileArgs,
}

// The options for replaying a repository. Clap would put a doc comment into the help.
#[derive(clap::Args)]
#[group(id = "history", conflicts_with = "results")]
pub struct RepositoryArgs {
    /// A..B, or REV for all since its merge base with HEAD [default: the last 1,000 changelists]
    #[arg(help_heading = None)]
    pub(super) revs: Option<String>,
    /// When tests run: at each `commit`, or in milestones cut every N changelists, after a time
    /// like 2h, or when `due`. Repeat it to compare [default: commit]
    #[arg(long, value_name = "WHEN")]
    pub(super) cut: Vec<Cadence>,
    /// How many tests can run at once
    #[arg(
        long,
        value_name = "N",
        default_value = "64",
        value_parser = value_parser!(u32).range(1..=MAX_WORKERS)
    )]
    pub(super) workers: u32,
    /// Start Bazel at most N times a round, as for `tapsel test`
    #[arg(
        long,
        value_name = "N",
        default_value_t = MAX_WAVES as u32,
        value_parser = value_parser!(u32).range(1..)
    )]
    pub(super) waves: u32,
    /// Invent durations and failures, in place of the stored results
    #[arg(long)]
    pub(super) simulate: bool,
    /// The seed of the invented results
    #[arg(long, value_name = "N", default_value = "0", requires = "simulate")]
    pub(super) seed: u64,
    /// The share of the changelists that break a test in them
    #[arg(
        long,
        value_name = "SHARE",
        default_value = "0.1",
        value_parser = parse_share,
        requires = "simulate"
    )]
    pub(super) fault_rate: f64,
}

// The options for replaying a history in CSV files.
#[derive(clap::Args)]
#[group(skip)]
pub struct FileArgs {
    /// CSV that begins with commit,time,target,status,duration
    #[arg(long, value_name = "FILE")]
    pub(super) results: Option<PathBuf>,
    /// CSV with commit,time,author,path
    #[arg(long, value_name = "FILE", requires = "results")]
    pub(super) changes: Option<PathBuf>,
    #[command(flatten)]
    pub(super) csv: CsvOptions,
}

impl Args {
    /// Returns the limits that the values of `--compare` stand for, given the selection flags.
    pub(super) fn compared_limits(&self, user_limits: Limits) -> Vec<Limits> {
        self.compare
            .iter()
            .flat_map(|compared| compared.to_limits(user_limits))
            .collect()
    }
}

/// Parses the value of `--warmup`, which is a share below 1.
fn parse_warmup(text: &str) -> Result<f64, String> {
    let share = parse_share(text)?;
    if share >= 1.0 {
        return Err("that would leave no build to judge".into());
    }
    Ok(share)
}
