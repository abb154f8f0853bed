//! How many package boundaries lie between a target and the nearest one that a change touches directly.

use std::collections::VecDeque;

use super::Reach;
use crate::graph::{Graph, NodeId};
use crate::label;

/// By node. A node that only a toolchain or a flag reaches has none.
pub fn crossings(graph: &Graph, reach: &Reach) -> Vec<Option<u32>> {
    let mut found = vec![None; graph.id_count()];
    let direct = reach.nodes().filter(|(_, hit)| hit.distance() <= 1);
    let mut queue: VecDeque<(NodeId, u32)> = direct.map(|(node, _)| (node, 0)).collect();
    while let Some((node, count)) = queue.pop_front() {
        if *found[node.index()].get_or_insert(count) < count {
            continue;
        }
        let package = label::package_of(graph.label(node));
        graph.for_each_affected(node, |next| {
            let crosses =
                !graph.kind(next).is_hub() && label::package_of(graph.label(next)) != package;
            let count = count + u32::from(crosses);
            if found[next.index()].is_none_or(|known| count < known) {
                found[next.index()] = Some(count);
                if crosses {
                    queue.push_back((next, count))
                } else {
                    queue.push_front((next, count))
                }
            }
        });
    }
    found
}
