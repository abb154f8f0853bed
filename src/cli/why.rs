//! `tapsel why`

use super::context::{Context, Files};
use super::limit_args::LimitArgs;
use super::selection_args::one_label;
use super::terminal::{self, Failure};
use crate::error::Error;
use crate::graph::{Graph, NodeId};
use crate::label;
use crate::loading::Kind;
use crate::report::why as report;

/// Show the shortest path from a change to a target, and what makes up its score
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel why //net:http_test HEAD~3")]
pub struct Args {
    /// The target, such as //net:http_test
    label: String,
    /// What to compare, as for `affected`
    revs: Option<String>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    selection: LimitArgs,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// For Graphviz
    Dot,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project(args.revs.as_deref(), &args.files)?;
    let label = one_label(&args.label, &project.folder)?;
    let (analysis, outlook) = context.look_ahead(
        &project,
        args.selection.limits(&project.change_settings.config)?,
    )?;
    let target = find(&analysis.graph, &label)?;
    match args.format {
        Format::Text => {
            let standing = outlook.standing(&analysis, analysis.graph.label(target))?;
            terminal::print(
                |out| report::text(out, &analysis, target, standing.as_ref()),
                true,
            )
        }
        Format::Dot => terminal::print(|out| report::dot(out, &analysis, target), false),
    }
}

/// In an unsure package, the wildcard stands for any name that tapsel does not know.
fn find(graph: &Graph, label: &str) -> Result<NodeId, Error> {
    let package = label::package_of(label);
    let known = graph
        .find(label)
        .filter(|node| graph.kind(*node) != Kind::Missing);
    let missing =
        || Error::request(format!("there is no target {label}")).hint(graph.suggest_target(label));
    known
        .or_else(|| graph.wildcard(package))
        .ok_or_else(missing)
}
