//! Remembers by node what its label was looked up as, so that a long walk need not hash it for every changelist.

use std::sync::{Arc, Weak};

use super::{Graph, NodeId, Snapshot, Stored};

const UNKNOWN: u32 = u32::MAX;

#[derive(Default)]
pub struct Lookups {
    /// All graphs on one snapshot agree on the ids of its nodes.
    snapshot: Weak<Stored<Snapshot>>,
    known: Vec<u32>,
}

impl Lookups {
    /// `look_up` must always give the same for the node's label.
    pub fn get(&mut self, graph: &Graph, node: NodeId, look_up: impl FnOnce() -> usize) -> usize {
        if self.snapshot.as_ptr() != Arc::as_ptr(&graph.snapshot) {
            self.snapshot = Arc::downgrade(&graph.snapshot);
            self.known = vec![UNKNOWN; graph.segments()[0].labels.all().len()];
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
