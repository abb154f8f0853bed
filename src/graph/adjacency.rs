//! Edges in flat lists, for petgraph's algorithms.
//!
//! A snapshot has only the edges from a node to its users. Whatever must go the other way turns
//! those around into an [`Adjacency`].

use std::iter::Copied;
use std::slice;

use petgraph::visit::{GraphBase, IntoNeighbors, VisitMap, Visitable};

use super::node_map::NodeMap;
use super::segment::NodeId;

/// For each node, the nodes that its edges lead to.
pub struct Adjacency {
    /// Where each node's part of `targets` starts, and then where the last ends.
    starts: Vec<u32>,
    targets: Vec<NodeId>,
}

impl Adjacency {
    /// Sorts edges by the node that they leave. Every id must be less than `id_count`.
    pub fn new(
        id_count: usize,
        edges: impl Iterator<Item = (NodeId, NodeId)> + Clone,
    ) -> Adjacency {
        let mut starts = vec![0; id_count + 1];
        for (from, _) in edges.clone() {
            starts[from.index()] += 1;
        }
        // Each entry first becomes the end of its node's part, which is then filled backwards.
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![NodeId(0); total as usize];
        for (from, to) in edges {
            starts[from.index()] -= 1;
            targets[starts[from.index()] as usize] = to;
        }
        Adjacency { starts, targets }
    }

    /// One more than the largest id.
    pub fn id_count(&self) -> usize {
        self.starts.len() - 1
    }
}

impl GraphBase for Adjacency {
    type NodeId = NodeId;
    type EdgeId = ();
}

impl<'a> IntoNeighbors for &'a Adjacency {
    type Neighbors = Copied<slice::Iter<'a, NodeId>>;

    fn neighbors(self, node: NodeId) -> Self::Neighbors {
        let start = self.starts[node.index()] as usize;
        let end = self.starts[node.index() + 1] as usize;
        self.targets[start..end].iter().copied()
    }
}

impl Visitable for Adjacency {
    type Map = NodeMap<bool>;

    fn visit_map(&self) -> Self::Map {
        NodeMap::with_id_count(self.id_count(), false)
    }

    fn reset_map(&self, map: &mut Self::Map) {
        *map = self.visit_map();
    }
}

impl VisitMap<NodeId> for NodeMap<bool> {
    fn visit(&mut self, node: NodeId) -> bool {
        !std::mem::replace(&mut self[node], true)
    }

    fn is_visited(&self, node: &NodeId) -> bool {
        self[*node]
    }

    fn unvisit(&mut self, node: NodeId) -> bool {
        std::mem::replace(&mut self[node], false)
    }
}
