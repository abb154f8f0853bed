//! The output of `tapsel graph`.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;
use serde::Serialize;

use crate::graph::Graph;
use crate::label;
use crate::loading::{Kind, hubs};
use crate::pattern::Scope;

#[derive(Serialize)]
struct Target<'g> {
    label: &'g str,
    r#type: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    kind: &'g str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    test: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<&'g str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<&'g str>,
    /// Repositories, toolchains and other things that are no target in the tree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uses: Vec<&'g str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
}

fn targets<'g>(graph: &'g Graph, scope: &Scope) -> Vec<Target<'g>> {
    let mut targets = BTreeMap::new();
    for node in graph.nodes("").filter(|node| scope.contains(graph.label(*node))) {
        let (label, details, kind) = (graph.label(node), graph.details(node), graph.kind(node));
        let r#type = match kind {
            _ if label.starts_with(hubs::PACKAGE) => "hub",
            Kind::Source if graph.dependents(node).next().is_none() => continue,
            Kind::Source => "source",
            Kind::Missing => "missing",
            Kind::Generated => "generated",
            Kind::Group => "package_group",
            Kind::Hidden | Kind::Unsure | Kind::Wildcard => "unsure",
            _ => "rule",
        };
        let why = (kind == Kind::Wildcard).then(|| graph.note(label::package_of(label))).flatten().map(|note| note.why);
        let (kind, test, tags) = (details.class(), kind.is_test(), details.tags().collect());
        targets.insert(
            label,
            Target { label: hubs::display(label), r#type, kind, test, tags, inputs: Vec::new(), uses: Vec::new(), why },
        );
    }
    let mut nodes: Vec<_> = graph.nodes("").collect();
    nodes.sort_by_key(|node| graph.label(*node));
    for (node, user) in nodes.into_iter().flat_map(|node| graph.dependents(node).map(move |user| (node, user))) {
        let Some(user) = targets.get_mut(graph.label(user)) else { continue };
        let label = graph.label(node);
        if label.starts_with(hubs::PACKAGE) { &mut user.uses } else { &mut user.inputs }.push(hubs::display(label));
    }
    targets.into_values().collect()
}

pub fn json_lines(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    targets(graph, scope).iter().try_for_each(|target| {
        serde_json::to_writer(&mut *out, target).map_err(Into::into).and_then(|()| writeln!(out))
    })
}

pub fn dot(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    let (mut drawing, mut indexes) = (DiGraph::new(), BTreeMap::new());
    for target in targets(graph, scope).into_iter().filter(|target| target.r#type != "hub") {
        let labels = [target.label].into_iter().chain(target.inputs);
        let nodes: Vec<_> =
            labels.map(|label| *indexes.entry(label).or_insert_with(|| drawing.add_node(label))).collect();
        drawing.extend_with_edges(nodes[1..].iter().map(|input| (nodes[0], *input, "")));
    }
    write_dot(out, &drawing)
}

/// An edge goes from a target to what it depends on.
pub(super) fn write_dot(out: &mut impl Write, drawing: &DiGraph<&str, &str>) -> Result<()> {
    write!(out, "{}", Dot::with_config(drawing, &[Config::EdgeNoLabel]))
}
