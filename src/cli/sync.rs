//! `tapsel sync`: asks Bazel about a commit, and keeps its answer for later selections.

use super::bazel::Program;
use super::context::Context;
use super::terminal::{self, Failure};
use crate::facts::QueryScope;
use crate::project::SyncStatus;
use crate::report::sync as report;
use crate::sync;

/// Save Bazel's own graph of a commit, to make later selections more exact
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel sync                   the commit that is checked out, into the store
  tapsel sync --main-only       fetch only what loading the BUILD files needs
  tapsel sync --facts facts.gz  into a file, for a CI artifact")]
pub struct Args {
    /// The commit. Edits in the work tree never count
    #[arg(default_value = "HEAD")]
    rev: String,
    /// Ask only about the main repository, so that Bazel need not fetch every external one
    #[arg(long, env = "TAPSEL_MAIN_ONLY", value_parser = clap::builder::FalseyValueParser::new())]
    main_only: bool,
    /// Ask even if nothing has changed since the last sync, as after a download that failed
    #[arg(long)]
    force: bool,
    /// Delete what earlier syncs saved, and do not run Bazel
    #[arg(long, conflicts_with_all = ["rev", "force"])]
    forget: bool,
    #[command(flatten)]
    bazel: Program,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project_at(Some(&args.rev))?;
    if args.forget {
        project.set_facts(None)?;
        context.say("the facts of the last sync are deleted, if there were any");
        return Ok(());
    }
    let scope = if args.main_only {
        QueryScope::Main
    } else {
        QueryScope::All
    };
    if !args.force && project.facts().is_some() {
        let graph = context.graph(&project)?;
        if sync::is_up_to_date(&graph, scope)
            && let Some(status) = SyncStatus::of(&graph)
        {
            context.say(&format!("up to date: {}", report::status(&status)));
            return Ok(());
        }
    }
    let summary = args.bazel.ask(context, &project, |oracle| {
        sync::sync(&project, oracle, scope)
    })?;
    terminal::warn(&report::warnings(&summary));
    context.say(&report::summary(&summary));
    Ok(())
}
