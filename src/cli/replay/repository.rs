//! `tapsel replay A..B`, which simulates the settings on the repository's own changelists.

use super::args::Args;
use super::decisions::with_decisions_file;
use crate::cli::context::Context;
use crate::cli::insights::open_project;
use crate::cli::terminal::{self, Failure};
use crate::config::Config;
use crate::error::Result;
use crate::plan::milestone::{MaxWait, Pace};
use crate::replay::history::{CommitRange, FaultModel};
use crate::replay::simulation::{Simulation, SimulationRequest};
use crate::report::{simulation as report, spreadsheet};

/// Runs the simulation and writes its report.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let mut project = open_project(context, args.repository.revs.as_deref())?;
    project.run = args.bazel_run.with_flags(&[]);
    let request = request(args, &project.config)?;
    let simulation =
        terminal::with_progress(context.quiet, "replaying: {human_pos} steps", |tick| {
            let range = CommitRange::new(&project, tick)?;
            with_decisions_file(context, args.decisions.as_deref(), |on_plan| {
                Simulation::run(&request, &range, on_plan)
            })
        })?;
    let page = report::page(&simulation);
    args.reporting.write(context, &simulation, &page, |out| {
        spreadsheet::write_wide(out, &simulation.settings)
    })
}

/// Combines the options with the settings in `tapsel.toml`.
fn request(args: &Args, config: &Config) -> Result<SimulationRequest> {
    let options = &args.repository;
    let limits = args.selection.limits(config)?;
    let mut fault_model = None;
    if options.simulate {
        fault_model = Some(FaultModel {
            seed: options.seed,
            rate: options.fault_rate,
        });
    }
    Ok(SimulationRequest {
        limits,
        compared: args.compared_limits(limits),
        cadences: options.cut.clone(),
        configured_pace: Pace::from(&config.milestone),
        max_wait: MaxWait::from(&config.milestone),
        workers: options.workers as usize,
        max_waves: options.waves as usize,
        warmup_share: args.warmup,
        fault_model,
    })
}
