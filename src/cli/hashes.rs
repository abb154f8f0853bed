//! `tapsel hashes`: prints a key for each target, which changes when the target is affected.

use std::mem::ManuallyDrop;

use super::context::Context;
use super::run_args::RunArgs;
use super::terminal::{self, Failure};
use crate::query::{Answer, Query};
use crate::report::{hashes as report, query};

/// Print a hash of all that can alter each target, as a JSON object
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tapsel hashes HEAD --targets 'kind(oci_push, //...)' >hashes.json"
)]
pub struct Args {
    /// The commit [default: the work tree]
    rev: Option<String>,
    /// Hash only the targets of this query [default: every rule]
    #[arg(long, value_name = "EXPR")]
    targets: Option<String>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let query = args.targets.as_deref().map(Query::parse).transpose();
    let query = query.map_err(Failure::Usage)?;
    let mut project = context.project_at(args.rev.as_deref())?;
    project.use_committed_settings()?;
    project.run = args.run.with_flags(&[]);
    // The process ends soon after, which frees the graph faster than dropping it.
    let graph = ManuallyDrop::new(context.graph(&project)?);
    project.check_platform(&graph)?;
    let answer = match &query {
        Some(query) => query.answer(&graph, None, &project.origin())?,
        None => Answer::every_rule(&graph),
    };
    let hashes = project.hashes(&graph, &Vec::from_iter(answer.nodes()))?;
    terminal::print(|out| report::json(out, &hashes), false)?;
    terminal::warn(project.facts_warning().as_slice());
    terminal::warn(&report::warnings(&graph));
    terminal::warn(&query::warnings(&answer));
    context.say(&report::summary(&graph, hashes.len()));
    Ok(())
}
