//! A value for each node, in memory that grows with the number of nodes that are set.
//!
//! Most changes reach little of a graph, and filling a vector of a million entries would take
//! longer than the search itself.

use std::ops::{Index, IndexMut};

use super::segment::NodeId;
use super::view::Graph;

/// The number of consecutive ids that get their memory together.
const PAGE_SIZE: usize = 256;
/// Room for all pages is reserved once one in this many is written.
const RESERVE_ALL_AT_ONE_IN: usize = 16;

/// A map from every id of a graph to a value, which is blank until it is written.
#[derive(Clone)]
pub struct NodeMap<T> {
    /// Where each page of ids starts in `values`. The pages that were never written all share the
    /// first one there, which stays blank.
    page_starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy> NodeMap<T> {
    pub fn new(graph: &Graph, blank: T) -> Self {
        Self::with_id_count(graph.id_count(), blank)
    }

    /// Makes a map for the ids below `id_count`, which may be more than a graph has.
    pub fn with_id_count(id_count: usize, blank: T) -> Self {
        Self {
            page_starts: vec![0; id_count.div_ceil(PAGE_SIZE)],
            values: vec![blank; PAGE_SIZE],
        }
    }

    /// Gives a page of ids memory of its own.
    #[cold]
    fn add_page(&mut self, page: usize) {
        // A search that gets this far mostly goes much further, and to grow by steps would copy all
        // values several times.
        let full_length = (self.page_starts.len() + 1) * PAGE_SIZE;
        if self.values.len() > full_length / RESERVE_ALL_AT_ONE_IN {
            self.values.reserve_exact(full_length - self.values.len());
        }
        self.page_starts[page] = self.values.len() as u32;
        self.values.extend_from_within(..PAGE_SIZE);
    }

    /// Every node that was written, and some blank ones, by id.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, T)> {
        let pages = self.page_starts.iter().enumerate();
        let written = pages.filter(|(_, start)| **start > 0);
        written.flat_map(|(page, start)| {
            let ids = ((page * PAGE_SIZE) as u32..).map(NodeId);
            ids.zip(self.values[*start as usize..][..PAGE_SIZE].iter().copied())
        })
    }

    /// The values of the same nodes, in no order.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values[PAGE_SIZE..]
    }
}

impl<T> Index<NodeId> for NodeMap<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        let start = self.page_starts[node.index() / PAGE_SIZE];
        &self.values[start as usize + node.index() % PAGE_SIZE]
    }
}

impl<T: Copy> IndexMut<NodeId> for NodeMap<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        let page = node.index() / PAGE_SIZE;
        if self.page_starts[page] == 0 {
            self.add_page(page);
        }
        &mut self.values[self.page_starts[page] as usize + node.index() % PAGE_SIZE]
    }
}
