//! The output of `tapsel graph`: one JSON object for each node, or a drawing in DOT.

use std::borrow::Cow;
use std::io::{Result, Write};

use itertools::Itertools;
use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;
use serde::Serialize;

use crate::graph::{Graph, NodeId, NodeMap};
use crate::package::NodeKind;
use crate::pattern::Scope;

/// Stands among a rule's tags if they are not all known.
const UNKNOWN_TAG: &str = "<unknown>";

/// A node with those that it depends on, which are sorted by name.
struct Exported {
    node: NodeId,
    dependencies: Vec<NodeId>,
}

/// One line of the JSON output.
#[derive(Serialize)]
struct NodeJson<'g> {
    label: Cow<'g, str>,
    r#type: &'static str,
    /// A rule's class.
    #[serde(skip_serializing_if = "str::is_empty")]
    kind: &'g str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    test: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<&'g str>,
    /// The targets in the tree that it depends on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<&'g str>,
    /// The implicit nodes that it depends on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uses: Vec<Cow<'g, str>>,
    /// On a wildcard, why its package is unsure.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
}

impl<'g> NodeJson<'g> {
    fn new(graph: &'g Graph, exported: &Exported) -> Self {
        let node = exported.node;
        let info = graph.rule_info(node);
        let mut json = NodeJson {
            label: graph.key(node).display_name(),
            r#type: type_name(graph, node),
            kind: &info.class,
            test: graph.kind(node).is_test(),
            tags: info.tags.iter().map(String::as_str).collect(),
            inputs: Vec::new(),
            uses: Vec::new(),
            why: None,
        };
        if info.has_unknown_tags {
            json.tags.push(UNKNOWN_TAG);
        }
        for &dependency in &exported.dependencies {
            match graph.key(dependency).label() {
                Some(label) => json.inputs.push(label),
                None => json.uses.push(graph.key(dependency).display_name()),
            }
        }
        if graph.kind(node) == NodeKind::Wildcard {
            json.why = graph.note(graph.package_of(node)).map(|note| note.why);
        }
        json
    }
}

fn type_name(graph: &Graph, node: NodeId) -> &'static str {
    if graph.key(node).is_implicit() {
        return "hub";
    }
    match graph.kind(node) {
        NodeKind::Source => "source",
        NodeKind::Missing => "missing",
        NodeKind::Generated => "generated",
        NodeKind::PackageGroup => "package_group",
        NodeKind::UnknownRule | NodeKind::Unsure | NodeKind::Wildcard => "unsure",
        _ => "rule",
    }
}

/// The nodes in scope, sorted by name with the implicit ones last. A file that nothing uses is
/// left out.
fn export(graph: &Graph, scope: &Scope) -> Vec<Exported> {
    let (mut implicit, mut nodes): (Vec<_>, Vec<_>) = graph
        .nodes("")
        .partition(|node| graph.key(*node).is_implicit());
    nodes.sort_by_key(|node| graph.key(*node));
    implicit.sort_by_cached_key(|node| graph.key(*node).display_name());
    nodes.append(&mut implicit);

    let mut exported = Vec::new();
    let mut positions = NodeMap::new(graph, None);
    for &node in &nodes {
        let is_unused_file =
            graph.kind(node) == NodeKind::Source && graph.dependents(node).next().is_none();
        if !is_unused_file && scope.contains(graph.key(node)) {
            positions[node] = Some(exported.len() as u32);
            let dependencies = Vec::new();
            exported.push(Exported { node, dependencies });
        }
    }
    // The graph has only reverse edges. Turning them around in order leaves each list sorted.
    for &dependency in &nodes {
        for user in graph.dependents(dependency) {
            if let Some(position) = positions[user] {
                exported[position as usize].dependencies.push(dependency);
            }
        }
    }
    exported
}

pub fn json_lines(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    for exported in export(graph, scope) {
        serde_json::to_writer(&mut *out, &NodeJson::new(graph, &exported))?;
        writeln!(out)?;
    }
    Ok(())
}

/// Draws the targets and files in scope with their dependencies, and no implicit node.
pub fn dot(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    let mut drawing = DiGraph::new();
    let mut drawn = NodeMap::new(graph, None);
    let is_target = |node: &NodeId| !graph.key(*node).is_implicit();
    for Exported { node, dependencies } in export(graph, scope) {
        if !is_target(&node) {
            continue;
        }
        let mut draw = |node: NodeId| {
            *drawn[node].get_or_insert_with(|| drawing.add_node(graph.label(node).as_str()))
        };
        let user = draw(node);
        for dependency in dependencies
            .into_iter()
            .filter(is_target)
            .map(draw)
            .collect_vec()
        {
            drawing.add_edge(user, dependency, "");
        }
    }
    write_dot(out, &drawing)
}

/// Writes a drawing in which each edge goes from a target to what it depends on.
pub(super) fn write_dot(out: &mut impl Write, drawing: &DiGraph<&str, &str>) -> Result<()> {
    write!(out, "{}", Dot::with_config(drawing, &[Config::EdgeNoLabel]))
}
