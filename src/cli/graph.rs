//! `tapsel graph`

use super::context::Context;
use super::selection_args::split_patterns;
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
    let (revision, patterns) = split_patterns(args.rev.as_deref(), &args.patterns);
    let project = context.project_at(revision)?;
    let scope = Scope::parse(&patterns, &project.folder).map_err(Failure::Usage)?;
    let graph = context.graph(&project)?;
    terminal::warn(
        &graph
            .notes()
            .into_iter()
            .filter(|(_, note)| note.is_broken())
            .map(|(_, note)| note.why)
            .collect::<Vec<_>>(),
    );
    match args.format {
        Format::Json => terminal::print(|out| report::json_lines(out, &graph, &scope), false),
        Format::Dot => terminal::print(|out| report::dot(out, &graph, &scope), false),
    }
}
