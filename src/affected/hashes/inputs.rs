//! What goes into each node's hash, before the hashes flow along the edges.

use itertools::Itertools;

use super::merkle::add;
use super::ranges::FlatRanges;
use crate::affected::change::Cause;
use crate::affected::seeds::Seeds;
use crate::graph::{Graph, NodeId};
use crate::package::ImplicitNode;

/// For each node, a hash of all that would make it a seed if it changed.
pub struct Inputs<'g> {
    pub graph: &'g Graph,
    /// The seeds of no change, which say how the run takes the edges. The functions that find
    /// seeds fill the list, and it is emptied again after each.
    pub seeds: Seeds<'g>,
    pub ranges: FlatRanges<'g>,
    /// By id.
    pub hashes: Vec<u64>,
}

impl<'g> Inputs<'g> {
    pub fn new(seeds: Seeds<'g>) -> Self {
        Self {
            graph: seeds.head,
            ranges: FlatRanges::new(seeds.head),
            hashes: vec![0; seeds.id_count()],
            seeds,
        }
    }

    pub fn add(&mut self, node: NodeId, hash: u64) {
        add(&mut self.hashes[node.index()], hash);
    }

    pub fn add_to_implicit(&mut self, node: &ImplicitNode, hash: u64) {
        if let Some(node) = self.graph.find_implicit(node) {
            self.add(node, hash);
        }
    }

    /// Adds a hash to each node that `find` seeds.
    pub fn add_to_seeds(&mut self, hash: u64, find: impl FnOnce(&mut Seeds)) {
        self.add_by_cause(|_| hash, find);
    }

    /// Adds to each node that `find` seeds the hash of each cause for which it does.
    pub fn add_by_cause(&mut self, hash_of: impl Fn(Cause) -> u64, find: impl FnOnce(&mut Seeds)) {
        find(&mut self.seeds);
        let list = std::mem::take(&mut self.seeds.list);
        let mut found = Vec::new();
        for seed in &list {
            let receivers = self.ranges.receivers(&seed.node);
            found.extend(receivers.iter().map(|node| (*node, seed.cause)));
        }
        for (node, cause) in found.into_iter().unique() {
            self.add(node, hash_of(cause));
        }
    }
}
