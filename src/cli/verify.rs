//! `tapsel verify`: compares tapsel's answer with real Bazel's.
//!
//! With no change it compares the graphs, and with one the selections. Only what tapsel misses makes
//! the command fail.

use super::bazel::Program;
use super::context::Context;
use super::files::Files;
use super::terminal::{self, Failure, Format};
use crate::error::Error;
use crate::report::verify as report;
use crate::verify::{self, Severity};

/// Check tapsel's graph or selection against `bazel query`, and fail if it misses anything
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel verify                         the targets, tests and edges of the work tree
  tapsel verify main...HEAD             the selection for a branch
  tapsel verify --files base/strings.h  the selection for an edit to a file")]
pub struct Args {
    /// The change, as for `affected` [default: none, to compare the graphs]
    revs: Option<String>,
    #[command(flatten)]
    files: Files,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// List every difference, and not only the first few of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    bazel: Program,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let outcome = if args.revs.is_none() && args.files.is_empty() {
        let project = context.project_at(None)?;
        let graph = context.graph(&project)?;
        args.bazel
            .ask(context, &project, |oracle| verify::graph(oracle, &graph))?
    } else {
        let mut project = context.project(args.revs.as_deref(), &args.files)?;
        // What `ignore` leaves out is the user's choice, and no fault of the graph.
        project.change_settings.config.ignore.clear();
        let analysis = context.analyze(&project)?;
        args.bazel.ask(context, &project, |oracle| {
            verify::selection(oracle, &analysis)
        })?
    };
    terminal::warn(&outcome.warnings);
    match args.format {
        Format::Table => terminal::print(|out| report::text(out, &outcome, args.all), true),
        Format::Json => terminal::print(|out| report::json(out, &outcome), false),
    }?;
    if outcome.count(Severity::Missing) > 0 {
        return Err(Error::request(report::summary(&outcome)).into());
    }
    context.say(&report::summary(&outcome));
    Ok(())
}
