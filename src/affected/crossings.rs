//! How many package boundaries lie between a target and the nearest one that a change touches.

use std::collections::VecDeque;

use super::search::Reach;
use crate::graph::{Graph, NodeId};

/// Returns the number of boundaries for each id. A node that only a toolchain or a flag reaches
/// has none.
///
/// This is a 0-1 breadth-first search from the nodes at distance one or less.
pub fn crossings(graph: &Graph, reach: &Reach) -> Vec<Option<u32>> {
    let mut counts = vec![None; graph.id_count()];
    let mut queue = VecDeque::<(NodeId, u32)>::new();
    for (node, arrival) in reach.nodes() {
        if arrival.distance() <= 1 {
            counts[node.index()] = Some(0);
            queue.push_back((node, 0));
        }
    }
    while let Some((node, count)) = queue.pop_front() {
        // A path with fewer crossings was found after this one was queued.
        if counts[node.index()] != Some(count) {
            continue;
        }
        let package = graph.package_of(node);
        graph.for_each_affected(node, |user| {
            let crosses =
                !graph.kind(user).is_workspace_wide() && graph.package_of(user) != package;
            let onward = count + u32::from(crosses);
            if counts[user.index()].is_some_and(|known| known <= onward) {
                return;
            }
            counts[user.index()] = Some(onward);
            if crosses {
                queue.push_back((user, onward));
            } else {
                queue.push_front((user, onward));
            }
        });
    }
    counts
}
