//! A value for each node, in memory that grows with the number that are set. Most changes reach little of a graph.

use std::ops::{Index, IndexMut};

use super::{Graph, NodeId};

const PAGE: usize = 256;

#[derive(Clone)]
pub struct NodeMap<T> {
    /// Where each page of ids starts among the values. Those that were never written share the first, which stays blank.
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy> NodeMap<T> {
    pub fn new(graph: &Graph, blank: T) -> Self {
        Self {
            starts: vec![0; graph.id_count().div_ceil(PAGE)],
            values: vec![blank; PAGE],
        }
    }

    /// Every node that was written, and some blank ones, by id.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, T)> {
        let pages = self
            .starts
            .iter()
            .zip((0..).step_by(PAGE))
            .filter(|(start, _)| **start > 0);
        pages.flat_map(|(start, first)| {
            (first..)
                .map(NodeId)
                .zip(self.values[*start as usize..][..PAGE].iter().copied())
        })
    }

    /// Likewise, in no order.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values[PAGE..]
    }
}

impl<T> Index<NodeId> for NodeMap<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self.values[self.starts[node.index() / PAGE] as usize + node.index() % PAGE]
    }
}

impl<T: Copy> IndexMut<NodeId> for NodeMap<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        let start = &mut self.starts[node.index() / PAGE];
        if *start == 0 {
            *start = self.values.len() as u32;
            self.values.extend_from_within(..PAGE);
        }
        &mut self.values[*start as usize + node.index() % PAGE]
    }
}
