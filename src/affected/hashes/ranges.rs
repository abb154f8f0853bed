//! Lays the key ranges flat, so that each depends directly on all of its members.
//!
//! In the graph a member leads only to the smallest range around it. Which ranges there are depends
//! on other packages, and must not show in the hash of a range's user.

use std::slice;

use foldhash::HashMap;

use crate::graph::{Graph, NodeId};

/// For the node of each range, itself and the nodes of the ranges that it leads to.
pub struct FlatRanges<'g> {
    graph: &'g Graph,
    around: HashMap<NodeId, Vec<NodeId>>,
}

impl<'g> FlatRanges<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let mut around = HashMap::default();
        let ids = (0..graph.id_count() as u32).rev().map(NodeId);
        for range in ids.take_while(|node| graph.is_range(*node)) {
            let mut found = vec![range];
            let mut next = 0;
            while let Some(&inner) = found.get(next) {
                graph.for_each_affected(inner, |outer| {
                    if graph.is_range(outer) && !found.contains(&outer) {
                        found.push(outer);
                    }
                });
                next += 1;
            }
            around.insert(range, found);
        }
        Self { graph, around }
    }

    /// Whether an id, which may be a node's second, is that of a range.
    pub fn has(&self, id: NodeId) -> bool {
        self.graph.is_range(id) && id.index() < self.graph.id_count()
    }

    /// The ids that get whatever this one is given.
    pub fn receivers<'r>(&'r self, id: &'r NodeId) -> &'r [NodeId] {
        if self.has(*id) {
            return &self.around[id];
        }
        slice::from_ref(id)
    }
}
