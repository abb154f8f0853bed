//! What `ignore` in `tapsel.toml` kept from a selection, so that it is never left out in silence.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::analysis::Analysis;
use super::filter::Filter;
use crate::affected::{Reach, entry_for};
use crate::config::Ignored;
use crate::graph::NodeId;

/// The tests that a change would affect if no target were ignored.
#[derive(Default)]
pub struct LeftOut {
    /// The tests, and the wildcards that may hold tests.
    pub tests: RoaringBitmap,
    /// The entries at which the change stopped on its way to them.
    pub entries: BTreeSet<Ignored>,
}

impl Analysis {
    /// Lists the tests that the filter wants and that only `ignore` keeps from being affected.
    pub fn left_out(&self, filter: &Filter) -> LeftOut {
        let mut left_out = LeftOut::default();
        let Some(unignored) = &self.unignored else {
            return left_out;
        };
        for (node, _) in unignored.nodes() {
            if filter.runs(&self.graph, node)
                && filter.admits(&self.graph, node)
                && let Some((entry, _)) = self.stopped_at(node)
            {
                left_out.tests.insert(node.0);
                left_out.entries.insert(entry);
            }
        }
        left_out
    }

    /// If only `ignore` keeps a node from being affected, returns the entry that does so, and the
    /// paths that the change would take without it.
    pub fn stopped_at(&self, node: NodeId) -> Option<(Ignored, &Reach)> {
        let unignored = self.unignored.as_ref()?;
        let is_selected = self.affected_target(node).is_some();
        if unignored.get(node).is_none()
            || self.is_incompatible(node)
            || is_selected
            || self.is_incompatible(node)
        {
            return None;
        }
        let mut path = unignored.path_to(node).into_iter();
        let barrier = path.find(|step| self.ignored.contains(step.0))?;
        Some((entry_for(&self.graph, barrier)?, unignored))
    }
}
