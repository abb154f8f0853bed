//! `tapsel query`: answers a query in Bazel's language, at a commit or in the work tree.

use std::mem::ManuallyDrop;

use super::context::Context;
use super::terminal::{self, Failure, Output};
use crate::query::Query;
use crate::report::query as report;

/// Answer a query in Bazel's query language, at any revision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel query 'rdeps(//..., base/strings.h)'           who uses this file
  tapsel query 'somepath(//app:server, //base:strings)'  how one target needs another
  tapsel query 'kind(cc_test, //net/...)' v1.2           as it was at a tag")]
pub struct Args {
    /// The query. A file's path may stand wherever a label can
    #[arg(value_name = "EXPR")]
    expression: String,
    /// The commit [default: the work tree]
    rev: Option<String>,
    #[arg(long, alias = "format", value_enum, default_value = "label")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Format {
    /// One label a line
    Label,
    /// Each label after its kind
    LabelKind,
    /// The packages of the targets
    Package,
    /// For Graphviz
    Graph,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let query = Query::parse(&args.expression).map_err(Failure::Usage)?;
    let project = context.project_at(args.rev.as_deref())?;
    // The process ends soon after, which frees the graph faster than dropping it.
    let graph = ManuallyDrop::new(context.graph(&project)?);
    let answer = query.answer(&graph, None, &project.origin())?;
    let write = |out: &mut Output| match args.output {
        Format::Label => report::labels(out, &answer),
        Format::LabelKind => report::labels_and_kinds(out, &answer),
        Format::Package => report::packages(out, &answer),
        Format::Graph => report::dot(out, &answer),
    };
    terminal::print(write, false)?;
    terminal::warn(&report::warnings(&answer));
    Ok(())
}
