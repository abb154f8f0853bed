//! `tapsel milestone`

mod cut;
mod due;
mod run;
mod start;
mod status;

use jiff::SignedDuration;

use super::context::Context;
use super::selection_args::Tags;
use super::terminal::Failure;
use crate::milestone::Order;
use crate::plan::Limits;
use crate::plan::ledger::Patience;
use crate::project::Project;

/// Test a busy main branch in batches, and never forget a deferred test
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Start(start::Args),
    Due(due::Args),
    Cut(cut::Args),
    Run(run::Args),
    Status(status::Args),
}

/// What `cut` and `due` must agree on.
#[derive(clap::Args)]
struct Terms {
    /// The commit to cut at
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Owe only targets that match. Repeat it for more, and start one with `-` to take targets away
    #[arg(long = "only", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<String>,
    #[command(flatten)]
    tags: Tags,
    /// A test is deferred at most this many times in a row [default: 5]
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_WAIT_MILESTONES")]
    max_wait_milestones: Option<u32>,
    /// A test is not deferred again once it has waited this long [default: 24h]
    #[arg(long, value_name = "TIME", env = "TAPSEL_MAX_WAIT", value_parser = crate::config::duration)]
    max_wait: Option<SignedDuration>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    match &args.command {
        Command::Start(args) => start::run(context, args),
        Command::Due(args) => due::run(context, args),
        Command::Cut(args) => cut::run(context, args),
        Command::Run(args) => run::run(context, args),
        Command::Status(args) => status::run(context, args),
    }
}

impl Terms {
    fn order(&self, project: &Project, limits: Limits) -> Result<Order, Failure> {
        let usual = Patience::from(&project.config.milestone);
        let patience = Patience {
            milestones: self.max_wait_milestones.unwrap_or(usual.milestones),
            time: self.max_wait.unwrap_or(usual.time),
        };
        let filter = self.tags.filter(&self.patterns, project, true)?;
        if !filter.scope.is_everything() {
            super::selection_args::check_scope(&project.graph(&|| {})?, &filter.scope)?;
        }
        Ok(Order {
            filter,
            limits,
            patience,
        })
    }
}
