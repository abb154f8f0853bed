//! Hashes what Bazel reads of the registered toolchains before it chooses one.

use itertools::Itertools;

use super::inputs::Inputs;
use crate::affected::seeds::broken_toolchains::failing_toolchains;
use crate::graph::NodeId;
use crate::label::Label;
use crate::package::ImplicitNode;
use crate::starlark::Digest;

/// Adds the order of the toolchains to the nodes that they reach, with the definitions of those that
/// count whether or not the run can choose them.
pub fn add_toolchains(inputs: &mut Inputs) {
    let graph = inputs.graph;
    let registered = graph.registered_toolchains();
    let labels: Vec<&Label> = registered
        .values()
        .flatten()
        .map(|label| &**label)
        .collect();
    if labels.is_empty() {
        return;
    }
    // They are added last, so that none is read after another has gone into it.
    let mut additions = Vec::new();
    for (reaches, toolchains) in registered {
        additions.push((graph.find_key(reaches), Digest::of(toolchains)));
    }
    for toolchain in labels.iter().filter_map(|label| graph.find(label)) {
        let definition = inputs.hashes[toolchain.index()];
        additions.push((graph.type_of_tied_toolchain(toolchain), definition));
    }

    // One that may fail analysis fails the users of every type.
    let failing = failing_toolchains(graph, &labels).into_iter();
    let failing = failing.filter_map(|label| graph.find(label)).collect_vec();
    if !failing.is_empty() {
        let any_type = graph.find_implicit(&ImplicitNode::UnknownToolchain);
        let is_failing = |node: NodeId| failing.contains(&node);
        for node in graph.nodes("") {
            if is_failing(node) || graph.dependents(node).any(is_failing) {
                additions.push((any_type, inputs.hashes[node.index()]));
            }
        }
    }
    for (node, hash) in additions {
        if let Some(node) = node {
            inputs.add(node, hash);
        }
    }
}
