//! `tapsel why`: explains how a change reaches one target.
//!
//! It takes the selection flags too, so that it can say whether they would defer the target.

use super::context::Context;
use super::files::Files;
use super::limit_args::LimitArgs;
use super::pattern_args::one_label;
use super::run_args::{RunArgs, warn_of_unused};
use super::terminal::{self, Failure};
use crate::error::Error;
use crate::explain::{Explainer, RcFlags};
use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::NodeKind;
use crate::report::{path, why as report};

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
    limits: LimitArgs,
    #[command(flatten)]
    bazel_run: RunArgs,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The flags of the Bazel run, as for `affected`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// For Graphviz
    Dot,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let mut project = context.project(args.revs.as_deref(), &args.files)?;
    warn_of_unused(&args.flags);
    project.run = args.bazel_run.with_flags(&args.flags);
    let label = one_label(&args.label, &project.directory)?;
    let limits = args.limits.limits(&project.change_settings.config)?;
    let (analysis, plan_inputs) = context.analyze_for_plan(&project, limits)?;
    let target = find_target(&analysis.graph, &label)?;
    let reach = match analysis.stopped_at(target) {
        Some((_, unignored)) => unignored,
        None => &analysis.reach,
    };
    let flags = RcFlags::new(&analysis.base_workspace, &analysis.graph.workspace);
    let explainer = Explainer::new(&analysis.graph, flags, project.head_tree());
    let steps = explainer.steps(&analysis.change, reach, target);
    match args.format {
        Format::Text => {
            let standing = plan_inputs.ranking(&analysis, analysis.graph.label(target))?;
            terminal::print(
                |out| report::text(out, &analysis, target, &steps, standing.as_ref()),
                true,
            )
        }
        Format::Dot => terminal::print(|out| path::dot(out, &steps), false),
    }
}

/// Finds a label's node. In an unsure package, the wildcard stands for any name that is not known.
fn find_target(graph: &Graph, label: &Label) -> Result<NodeId, Error> {
    if let Some(node) = graph.find(label)
        && graph.kind(node) != NodeKind::Missing
    {
        return Ok(node);
    }
    if let Some(wildcard) = graph.wildcard(label.package()) {
        return Ok(wildcard);
    }
    Err(Error::request(format!("there is no target {label}")).hint(graph.suggest_target(label)))
}
