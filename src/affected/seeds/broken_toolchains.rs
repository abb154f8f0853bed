//! Seeds for a registered toolchain that a change may have broken or mended.
//!
//! Bazel analyzes every registered `toolchain` before it chooses one. So a `toolchain` that names a
//! missing target, or one that it may not see, fails the users of all types and not only of its own.

use roaring::RoaringBitmap;

use super::list::Seeds;
use crate::affected::reason::Reason;
use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::{ImplicitNode, NodeKind};

/// Seeds the users of every toolchain, if the change touches one that may fail on either side.
pub fn add_broken_toolchains(seeds: &mut Seeds) {
    let Seeds { base, head, .. } = *seeds;
    let labels = head.registered_toolchains().values().flatten();
    let registered: RoaringBitmap = labels
        .filter_map(|label| Some(head.find(label)?.0))
        .collect();
    if registered.is_empty() {
        return;
    }
    let mut touched = Vec::new();
    for seed in &seeds.list {
        for node in head.dependents(seed.node).chain([seed.node]) {
            if registered.contains(node.0) {
                touched.push((head.label(node), seed.cause));
            }
        }
    }
    if touched.is_empty() {
        return;
    }
    let labels: Vec<&Label> = touched.iter().map(|(label, _)| *label).collect();
    let mut failing = failing_toolchains(head, &labels);
    failing.extend(failing_toolchains(base, &labels));
    for (label, cause) in touched {
        if failing.contains(&label) {
            seeds.add_implicit(&ImplicitNode::UnknownToolchain, Reason::Toolchain, cause);
        }
    }
}

/// Those of some toolchains that may fail analysis.
pub fn failing_toolchains<'g>(graph: &'g Graph, labels: &[&Label]) -> Vec<&'g Label> {
    let nodes = labels.iter().filter_map(|label| graph.find(label));
    let toolchains: RoaringBitmap = nodes.map(|node| node.0).collect();
    let mut failing = Vec::new();
    // The graph has only reverse edges, so all of them are searched for those of the toolchains.
    for dependency in graph.nodes("") {
        for user in graph.dependents(dependency) {
            if toolchains.contains(user.0) && may_be_refused(graph, user, dependency) {
                failing.push(graph.label(user));
            }
        }
    }
    failing
}

/// Whether Bazel may refuse a toolchain this dependency.
fn may_be_refused(graph: &Graph, toolchain: NodeId, dependency: NodeId) -> bool {
    let kind = graph.kind(dependency);
    let package = graph.package_of(dependency);
    if kind == NodeKind::Missing {
        // Where code went unseen, the target may well exist.
        return graph.note(package).is_none() && !graph.is_approximate(package);
    }
    // Only the type and the conditions are analyzed up front. The implementation is not.
    let is_analyzed =
        kind == NodeKind::ToolchainType || !graph.constraint_data(dependency).is_empty();
    let own_package = graph.package_of(toolchain);
    is_analyzed
        && package != own_package
        && !graph.rule_info(dependency).visibility.lists(own_package)
}
