//! The output of `tapsel graph`.

use std::io::{Result, Write};

use itertools::Itertools;
use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;
use serde::Serialize;

use crate::graph::{Graph, NodeId, NodeMap};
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

/// The nodes in scope, each with those that it names. Both are sorted by label.
fn exported(graph: &Graph, scope: &Scope) -> impl Iterator<Item = (NodeId, Vec<NodeId>)> {
    let (nodes, mut ranks) = (
        graph
            .nodes("")
            .sorted_by_key(|node| graph.label(*node))
            .collect_vec(),
        NodeMap::new(graph, None),
    );
    let is_wanted = |node: NodeId| {
        scope.contains(graph.label(node))
            && (graph.kind(node) != Kind::Source || graph.dependents(node).next().is_some())
    };
    let wanted = nodes
        .iter()
        .copied()
        .filter(|node| is_wanted(*node))
        .collect_vec();
    wanted
        .iter()
        .zip(0_u32..)
        .for_each(|(node, rank)| ranks[*node] = Some(rank));
    let users = |node: NodeId| {
        graph
            .dependents(node)
            .filter_map(|user| ranks[user])
            .map(move |user| (user, node))
    };
    let mut edges = nodes
        .into_iter()
        .flat_map(users)
        .sorted_by_key(|(user, _)| *user)
        .peekable();
    wanted.into_iter().zip(0..).map(move |(node, rank)| {
        (
            node,
            edges
                .peeking_take_while(|(user, _)| *user == rank)
                .map(|(_, input)| input)
                .collect(),
        )
    })
}

fn is_hub(graph: &Graph, node: NodeId) -> bool {
    graph.label(node).starts_with(hubs::PACKAGE)
}

impl<'g> Target<'g> {
    fn new(graph: &'g Graph, node: NodeId, named: &[NodeId]) -> Self {
        let (label, details, kind) = (graph.label(node), graph.details(node), graph.kind(node));
        let r#type = match kind {
            _ if is_hub(graph, node) => "hub",
            Kind::Source => "source",
            Kind::Missing => "missing",
            Kind::Generated => "generated",
            Kind::Group => "package_group",
            Kind::Hidden | Kind::Unsure | Kind::Wildcard => "unsure",
            _ => "rule",
        };
        let labels = |of_hubs: bool| {
            let nodes = named.iter().filter(|node| is_hub(graph, **node) == of_hubs);
            nodes
                .map(|node| hubs::display(graph.label(*node)))
                .collect()
        };
        Target {
            label: hubs::display(label),
            r#type,
            kind: details.class(),
            test: kind.is_test(),
            tags: details.tags().collect(),
            inputs: labels(false),
            uses: labels(true),
            why: (kind == Kind::Wildcard)
                .then(|| graph.note(label::package_of(label)))
                .flatten()
                .map(|note| note.why),
        }
    }
}

pub fn json_lines(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    exported(graph, scope).try_for_each(|(node, named)| {
        serde_json::to_writer(&mut *out, &Target::new(graph, node, &named))?;
        writeln!(out)
    })
}

pub fn dot(out: &mut impl Write, graph: &Graph, scope: &Scope) -> Result<()> {
    let (mut drawing, mut indexes) = (DiGraph::new(), NodeMap::new(graph, None));
    for (node, named) in exported(graph, scope).filter(|(node, _)| !is_hub(graph, *node)) {
        let nodes = [node]
            .into_iter()
            .chain(named)
            .filter(|node| !is_hub(graph, *node));
        let nodes = nodes
            .map(|node| *indexes[node].get_or_insert_with(|| drawing.add_node(graph.label(node))))
            .collect_vec();
        drawing.extend_with_edges(nodes[1..].iter().map(|input| (nodes[0], *input, "")));
    }
    write_dot(out, &drawing)
}

/// An edge goes from a target to what it depends on.
pub(super) fn write_dot(out: &mut impl Write, drawing: &DiGraph<&str, &str>) -> Result<()> {
    write!(out, "{}", Dot::with_config(drawing, &[Config::EdgeNoLabel]))
}
