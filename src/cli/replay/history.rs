//! `tapsel replay A..B`

use clap::value_parser;

use super::Args;
use crate::cli::context::Context;
use crate::cli::insights::project;
use crate::cli::terminal::{self, Failure};
use crate::config::parse_share;
use crate::plan::waves::MAX_WAVES;
use crate::replay::past::{CommitRange, Faults};
use crate::replay::simulation::{Cadence, Request};
use crate::report::{sheet, simulation as report};

const MAX_WORKERS: i64 = 1_000_000;

#[derive(clap::Args)]
#[group(id = "history", conflicts_with = "results")]
pub struct History {
    /// A..B, or REV for all since its merge base with HEAD [default: the last 1,000 changelists]
    #[arg(help_heading = None)]
    revs: Option<String>,
    /// When tests run: at each `commit`, or in milestones cut every N changelists, after a time like 2h, or when
    /// `due`. Repeat it to compare [default: commit]
    #[arg(long, value_name = "WHEN")]
    cut: Vec<Cadence>,
    /// How many tests can run at once
    #[arg(long, value_name = "N", default_value = "64", value_parser = value_parser!(u32).range(1..=MAX_WORKERS))]
    workers: u32,
    /// Start Bazel at most N times a round, as for `tapsel test`
    #[arg(long, value_name = "N", default_value_t = MAX_WAVES as u32, value_parser = value_parser!(u32).range(1..))]
    waves: u32,
    /// Invent durations and failures, in place of the stored results
    #[arg(long)]
    simulate: bool,
    /// The seed of the invented results
    #[arg(long, value_name = "N", default_value = "0", requires = "simulate")]
    seed: u64,
    /// The share of the changelists that break a test in them
    #[arg(long, value_name = "SHARE", default_value = "0.1", value_parser = parse_share, requires = "simulate")]
    fault_rate: f64,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let History {
        revs,
        cut,
        workers,
        waves,
        simulate,
        seed,
        fault_rate,
    } = &args.history;
    let project = project(context, revs.as_deref())?;
    let (limits, settings) = (
        args.selection.limits(&project.config)?,
        &project.config.milestone,
    );
    let request = Request {
        limits,
        others: args.rivals(limits),
        cadences: cut.clone(),
        due: settings.into(),
        max_wait: settings.into(),
        workers: *workers as usize,
        most_waves: *waves as usize,
        warmup: args.warmup,
        faults: simulate.then_some(Faults {
            seed: *seed,
            rate: *fault_rate,
        }),
    };
    let simulation =
        terminal::with_progress(context.quiet, "replaying: {human_pos} steps", |tick| {
            let stretch = CommitRange::of(&project, tick)?;
            args.with_decisions(context, |decisions| request.simulate(&stretch, decisions))
        })?;
    args.reporting
        .write(context, &simulation, &report::page(&simulation), |out| {
            sheet::wide(out, &simulation.settings)
        })
}
