//! `tapsel replay`

mod history;
mod recorded;
mod rival;

use std::fs::File;
use std::path::PathBuf;

use rival::Rival;

use super::context::Context;
use super::limit_args::LimitArgs;
use super::reporting::Reporting;
use super::terminal::Failure;
use crate::config::parse_share;
use crate::error::{Context as _, ErrorKind, Result};
use crate::plan::Limits;
use crate::replay::Decisions;
use crate::report::decisions;

/// Show what each way of selecting tests would have saved and missed, on this repository's history or on a CSV file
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
    selection: LimitArgs,
    /// Show these in place of the usual settings: a policy, max-distance=N, budget=TIME, recall=SHARE, several joined
    /// by +, or `all` for every policy
    #[arg(long, value_name = "SETTING")]
    compare: Vec<Rival>,
    /// The share of the history, at the start, that is only learnt from. For a repository, the advice leaves it out
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = warmup)]
    warmup: f64,
    /// Write the order and choices of the selection flags to this file, as commit,target,selected
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten, next_help_heading = "For a repository")]
    history: history::History,
    #[command(flatten, next_help_heading = "For a file")]
    files: recorded::Files,
}

fn warmup(text: &str) -> Result<f64, String> {
    Some(parse_share(text)?)
        .filter(|share| *share < 1.0)
        .ok_or("that would leave no build to judge".into())
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    args.reporting.check(context)?;
    match &args.files.results {
        Some(results) => recorded::run(context, args, &context.path(results)),
        None => history::run(context, args),
    }
}

impl Args {
    fn rivals(&self, own: Limits) -> Vec<Limits> {
        self.compare
            .iter()
            .flat_map(|rival| rival.beside(own))
            .collect()
    }

    /// Gives `work` a way to write its plans, if they are wanted.
    fn with_decisions<T>(
        &self,
        context: &Context,
        work: impl FnOnce(Option<&mut Decisions>) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = self.decisions.as_ref().map(|path| context.path(path)) else {
            return work(None);
        };
        let writing = format!("cannot write {}", path.display());
        let mut writer = File::create(path)
            .and_then(decisions::Writer::new)
            .context(ErrorKind::Io, &writing)?;
        let outcome = work(Some(&mut |build, plan| {
            writer.write(build, plan).context(ErrorKind::Io, &writing)
        }))?;
        writer
            .finish()
            .context(ErrorKind::Io, &writing)
            .map(|()| outcome)
    }
}
