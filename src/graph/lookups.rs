//! Remembers by node what its label was looked up as.
//!
//! A walk over many commits maps the same tests to the same table again and again. With this it
//! hashes each label once, and not once for each commit.

use std::sync::{Arc, Weak};

use super::segment::NodeId;
use super::snapshot::Snapshot;
use super::view::Graph;

const UNKNOWN: u32 = u32::MAX;

/// A number for each node of the most recent snapshot. All graphs on one snapshot agree on the
/// ids of its nodes.
#[derive(Default)]
pub struct Lookups {
    snapshot: Weak<Snapshot>,
    known: Vec<u32>,
}

impl Lookups {
    /// Returns the number for a node. `look_up` must always give the same for the node's label.
    pub fn get(&mut self, graph: &Graph, node: NodeId, look_up: impl FnOnce() -> usize) -> usize {
        if self.snapshot.as_ptr() != Arc::as_ptr(&graph.snapshot) {
            self.snapshot = Arc::downgrade(&graph.snapshot);
            self.known = vec![UNKNOWN; graph.snapshot_segment().node_count()];
        }
        let Some(known) = self.known.get_mut(node.index()) else {
            return look_up();
        };
        if *known == UNKNOWN {
            *known = look_up() as u32;
        }
        *known as usize
    }
}
