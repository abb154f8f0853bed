//! `tapsel graph`: exports the dependency graph of a commit or of the work tree.
//!
//! A broken package is a warning here, so that the rest of the graph can still be looked at.

use super::context::Context;
use super::pattern_args::{Positionals, check_scope};
use super::terminal::{self, Failure};
use crate::pattern::Scope;
use crate::report::graph as report;

/// Export the dependency graph
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel graph HEAD //net/... --format dot | dot -Tsvg >net.svg")]
pub struct Args {
    /// The commit [default: the work tree]
    rev: Option<String>,
    /// Keep only targets that match
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One target a line
    #[value(alias = "jsonl")]
    Json,
    /// For Graphviz
    Dot,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let positionals = Positionals::split(args.rev.as_deref(), &args.patterns);
    let project = context.project_at(positionals.revisions)?;
    let scope = Scope::parse(&positionals.patterns, &project.directory).map_err(Failure::Usage)?;
    let graph = context.graph(&project)?;
    check_scope(&graph, &scope)?;
    let mut warnings = Vec::new();
    for (_, note) in graph.notes() {
        if note.is_broken() {
            warnings.push(note.why);
        }
    }
    terminal::warn(&warnings);
    match args.format {
        Format::Json => terminal::print(|out| report::json_lines(out, &graph, &scope), false),
        Format::Dot => terminal::print(|out| report::dot(out, &graph, &scope), false),
    }
}
