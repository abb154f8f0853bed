//! The graph's nodes as a query sees them: which are targets, and what they are called.

use std::borrow::Cow;

use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::{Coverage, Node, NodeKind};

/// Whether a node can be in an answer. The others are only steps on a path, and add no depth.
pub fn is_target(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        NodeKind::Unsure | NodeKind::Wildcard => false,
        NodeKind::Missing => !has_made_up_name(graph, node),
        // A sync leaves a helper as it is only if Bazel has no such target.
        kind if kind.is_helper() => graph.coverage(graph.package_of(node)) != Coverage::Exact,
        kind => !kind.is_workspace_wide(),
    }
}

/// Whether a path through a node is no guess. A label that nothing declares counts, since only
/// guesses lead on from it.
pub fn is_certain(graph: &Graph, node: NodeId) -> bool {
    graph.kind(node) != NodeKind::UnknownRule && is_target(graph, node)
}

/// Whether a node stands for targets whose names are not known.
pub fn is_stand_in(graph: &Graph, node: NodeId) -> bool {
    graph.kind(node) == NodeKind::UnknownRule && has_made_up_name(graph, node)
}

fn has_made_up_name(graph: &Graph, node: NodeId) -> bool {
    graph.label(node).name().starts_with('<')
}

/// The nodes of which any affects a target. Those of an unknown rule include its package's wildcard,
/// which the settings select in its place, and a stand-in has all the unknown rules beside it.
pub fn nodes_behind(graph: &Graph, target: NodeId) -> Vec<NodeId> {
    let mut nodes = vec![target];
    if is_stand_in(graph, target) {
        nodes = graph.nodes(graph.package_of(target)).collect();
        nodes.retain(|node| {
            matches!(
                graph.kind(*node),
                NodeKind::UnknownRule | NodeKind::Wildcard
            )
        });
    } else {
        nodes.extend(graph.wildcard_over(target));
    }
    nodes
}

/// Whether a node is a rule to Bazel.
pub fn is_rule(graph: &Graph, node: NodeId) -> bool {
    let kind = graph.kind(node);
    kind.is_rule() || kind == NodeKind::ToolchainType
}

/// Whether `:*` lists a node. Of the source files, it lists those that the BUILD file mentions, and
/// the BUILD file itself.
pub fn is_in_package(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        NodeKind::Source => graph.digest(node) != Some(Node::UNUSED_FILE_DIGEST),
        NodeKind::Missing => false,
        _ => is_target(graph, node),
    }
}

/// Whether a node is a file that Bazel reads while it loads, which makes no edge.
pub fn is_definition(graph: &Graph, node: NodeId) -> bool {
    let workspace = &graph.workspace;
    if graph.kind(node) == NodeKind::Source
        && let Some(path) = workspace.repos.path_of(graph.label(node))
    {
        return path.is_build_file() || path.ends_with(".bzl") || workspace.is_defined_by(&path);
    }
    false
}

/// The label that is printed for a target. That of a stand-in is its package's wildcard.
pub fn label_of(graph: &Graph, node: NodeId) -> Cow<'_, Label> {
    if is_stand_in(graph, node) {
        return graph.wildcard_label(graph.package_of(node)).into();
    }
    graph.label(node).into()
}

/// A target's kind in Bazel's words, such as `cc_test rule` or `source file`, if it is known.
pub fn kind_of(graph: &Graph, node: NodeId) -> Option<Cow<'static, str>> {
    match graph.kind(node) {
        NodeKind::Source => Some("source file".into()),
        NodeKind::Generated => Some("generated file".into()),
        NodeKind::PackageGroup => Some("package group".into()),
        _ => match graph.rule_info(node).class.as_str() {
            "" => None,
            class => Some(format!("{class} rule").into()),
        },
    }
}
