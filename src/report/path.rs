//! The path from a change to a target, as `tapsel why` shows it.

use std::borrow::Cow;
use std::io::{Result, Write};

use petgraph::graph::DiGraph;

use super::graph::write_dot;
use super::text::{DIM, printable};
use crate::affected::{Reach, Reason};
use crate::graph::NodeId;
use crate::package::NodeKind;
use crate::project::Analysis;

/// One stop on the path from a change to a target.
struct Step<'s> {
    distance: u32,
    name: Cow<'s, str>,
    /// What the stop is, such as a rule's class. It may be empty.
    note: String,
}

/// The changed file, and then each node on the shortest path from it to a target. A target that
/// the change does not reach has no steps.
fn steps<'a>(analysis: &'a Analysis, reach: &Reach, target: NodeId) -> Vec<Step<'a>> {
    let graph = &analysis.graph;
    let Some(arrival) = reach.get(target) else {
        return Vec::new();
    };
    let cause = analysis.change.paths.get(arrival.cause() as usize);
    let cause = cause.map_or("", String::as_str);
    let mut steps = vec![Step {
        distance: 0,
        name: cause.into(),
        note: "changed".into(),
    }];
    for (index, (node, arrival)) in reach.arrivals_to(target).into_iter().enumerate() {
        let is_seed = index == 0;
        if graph.is_range(node) || is_seed && is_file_at(analysis, node, cause) {
            continue;
        }
        let mut distance = arrival.distance();
        // A rule on the way to a flag is also one edge from that flag, but not on this path.
        if !is_seed && node != target {
            let before = steps.last().map_or(0, |step| step.distance);
            distance = distance.max(before + u32::from(graph.kind(node).adds_distance()));
        }
        steps.push(Step {
            distance,
            name: graph.key(node).display_name(),
            note: describe(analysis, node, is_seed, arrival.reason()),
        });
    }
    steps
}

fn is_file_at(analysis: &Analysis, node: NodeId, path: &str) -> bool {
    let Some(label) = analysis.graph.key(node).label() else {
        return false;
    };
    let own_path = analysis.graph.workspace.repos.path_of(label);
    own_path.is_some_and(|own_path| own_path == path)
}

/// Says what a node is, and for a rule at which the search started, why it did.
fn describe(analysis: &Analysis, node: NodeId, is_seed: bool, reason: Reason) -> String {
    let graph = &analysis.graph;
    let class = &graph.rule_info(node).class;
    if is_seed && graph.kind(node).is_rule() {
        return match reason {
            Reason::Rule => format!("{class}, triggered in tapsel.toml"),
            _ => format!("{class}, whose definition changed"),
        };
    }
    match graph.kind(node) {
        NodeKind::Wildcard => match graph.note(graph.package_of(node)) {
            Some(note) => format!("unsure: {}", note.why),
            None => String::new(),
        },
        NodeKind::Source => "source".into(),
        NodeKind::Generated => "generated file".into(),
        NodeKind::PackageGroup => "package group".into(),
        NodeKind::Missing => "no target that tapsel knows".into(),
        _ => class.clone(),
    }
}

/// Writes the path with a line for each step.
pub fn text(
    out: &mut impl Write,
    analysis: &Analysis,
    reach: &Reach,
    target: NodeId,
) -> Result<()> {
    let steps = steps(analysis, reach, target);
    let name_widths = steps.iter().map(|step| step.name.chars().count());
    let width = name_widths.max().unwrap_or(0);
    for step in steps {
        let distance = step.distance;
        let name = printable(&step.name);
        if step.note.is_empty() {
            writeln!(out, "{distance:>3}  {name}")?;
        } else {
            let note = printable(&step.note);
            writeln!(out, "{distance:>3}  {name:width$}  {DIM}{note}{DIM:#}")?;
        }
    }
    Ok(())
}

/// Writes the path for Graphviz.
pub fn dot(out: &mut impl Write, analysis: &Analysis, target: NodeId) -> Result<()> {
    let steps = steps(analysis, &analysis.reach, target);
    let mut drawing = DiGraph::new();
    let mut dependency = None;
    for step in &steps {
        let user = drawing.add_node(&*step.name);
        if let Some(dependency) = dependency {
            drawing.add_edge(user, dependency, "");
        }
        dependency = Some(user);
    }
    write_dot(out, &drawing)
}
