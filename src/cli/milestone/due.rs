//! `tapsel milestone due`: says whether it is time to cut a milestone.
//!
//! Both answers exit with 0, so that a failure cannot pass for either.

use std::io::Write;

use jiff::{SignedDuration, Timestamp};

use super::shared::CutArgs;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure, Format};
use crate::config;
use crate::milestone::MilestoneStore;
use crate::plan::milestone::Pace;
use crate::report::milestone as report;

/// Print `true` if it is time to cut, else `false`, and say why
#[derive(clap::Args)]
#[command(after_help = "Example:\n  due=$(tapsel milestone due --every 30m)")]
pub struct Args {
    #[command(flatten)]
    cut: CutArgs,
    /// Due when the last cut is this old [default: 1h]
    #[arg(long, value_name = "TIME", env = "TAPSEL_EVERY", value_parser = config::duration)]
    every: Option<SignedDuration>,
    /// Due at this many new changelists [default: 50]
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_CHANGELISTS")]
    max_changelists: Option<usize>,
    /// Due when new changelists have added this much test time [default: 10h]
    #[arg(long, value_name = "TIME", env = "TAPSEL_MAX_WORK", value_parser = config::duration)]
    max_work: Option<SignedDuration>,
    /// Due when one changelist gives a test this path score, from 0 to 1 [default: 0.6]
    #[arg(long, value_name = "SCORE", env = "TAPSEL_MAX_RISK")]
    max_risk: Option<f64>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = args.cut.bazel_run.project_at(context, &args.cut.rev)?;
    let configured = Pace::from(&project.config.milestone);
    let pace = Pace {
        interval: args.every.unwrap_or(configured.interval),
        changelists: args.max_changelists.unwrap_or(configured.changelists),
        work: args.max_work.unwrap_or(configured.work),
        risk: args.max_risk.unwrap_or(configured.risk),
    };
    let milestones = MilestoneStore::open(&project)?;
    let filter = args.cut.filter(&project)?;
    let backlog = milestones.backlog(&filter, args.cut.max_wait(&project), Timestamp::now())?;
    let reasons = pace.reasons(&backlog);
    match args.format {
        Format::Table => terminal::print(|out| writeln!(out, "{}", !reasons.is_empty()), false)?,
        Format::Json => terminal::print(|out| report::due_json(out, &backlog, &reasons), false)?,
    }
    context.say(&report::due_summary(&backlog, &reasons));
    Ok(())
}
