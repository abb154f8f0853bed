//! Which edges a change passes along, in a given run.
//!
//! With a target platform, each node has a second id, for the paths that affect it only where it is
//! built for another platform. [`Routes`](super::platform::Routes) says which of the two an edge
//! leads to.

use super::seeds::Seeds;
use crate::graph::NodeId;
use crate::package::NodeKind;

impl Seeds<'_> {
    /// The number of ids, the second ones included.
    pub(super) fn id_count(&self) -> usize {
        let copies = if self.routes.prunes() { 2 } else { 1 };
        copies * self.head.id_count()
    }

    /// Visits the ids that a change goes on to from one that it has reached, each with its kind.
    #[inline]
    pub(super) fn for_each_step(&self, from: NodeId, mut visit: impl FnMut(NodeId, NodeKind)) {
        let graph = self.head;
        let first_ids = graph.id_count() as u32;
        let is_elsewhere = from.0 >= first_ids;
        let node = NodeId(from.0.checked_sub(first_ids).unwrap_or(from.0));
        if self.barriers.contains(node.0) {
            return;
        }
        let mut unreached_type = None;
        if self.unchosen_toolchains.contains(from.0) {
            unreached_type = graph.type_of_tied_toolchain(from);
        }
        let prunes = self.routes.prunes();
        graph.for_each_affected(node, |user| {
            let kind = graph.kind(user);
            let is_closed = kind == NodeKind::Settings && self.closed.contains(user.0);
            if is_closed || Some(user) == unreached_type {
                return;
            }
            if prunes && !self.routes.affects(user, node, is_elsewhere) {
                visit(NodeId(user.0 + first_ids), kind);
            } else {
                visit(user, kind);
            }
        });
    }
}
