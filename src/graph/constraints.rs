//! Looks up what nodes say about platforms, and how edges are used.

use super::segment::{ArchivedSegment, NodeId};
use super::view::Graph;
use crate::cache::unarchive;
use crate::label::{Label, LabelBuf};
use crate::package::{ArchivedConstraintData, ConstraintData, EdgeUse};

/// Bazel refuses a cycle of aliases, of conditions or of platforms' parents. Code that follows such
/// a chain gives up at this depth.
pub const MAX_CHAIN_LENGTH: usize = 64;

/// One of the ways in which a graph's edges are used. Equal ids mean equal uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EdgeUseId {
    is_in_patch: bool,
    index: usize,
}

/// The layer that declares a node.
struct Declaration<'g> {
    segment: &'g ArchivedSegment,
    is_in_patch: bool,
    /// The node's index in the segment.
    index: usize,
}

impl Graph {
    fn declaration(&self, node: NodeId) -> Option<Declaration<'_>> {
        let snapshot = self.snapshot_segment();
        if self.states[node.index()].is_kept && snapshot.declared().contains(&node.index()) {
            return Some(Declaration {
                segment: snapshot,
                is_in_patch: false,
                index: node.index(),
            });
        }
        Some(Declaration {
            segment: self.patch_segment(),
            is_in_patch: true,
            index: self.patch_node(node)?,
        })
    }

    /// What a node says about platforms: first what it is, and then what it is compatible with.
    pub fn constraint_data(&self, node: NodeId) -> Vec<ConstraintData> {
        let Some(Declaration { segment, index, .. }) = self.declaration(node) else {
            return Vec::new();
        };
        let entries = &segment.constraints;
        let start = entries.partition_point(|entry| entry.node < index as u32);
        entries[start..]
            .iter()
            .take_while(|entry| entry.node == index as u32)
            .map(|entry| unarchive(&entry.data))
            .collect()
    }

    /// What the target with this label is, if it is one of those that describe platforms.
    pub fn constraint_definition(&self, label: &Label) -> Option<ConstraintData> {
        self.constraint_data(self.find(label)?).into_iter().next()
    }

    /// The target that a label names behind any aliases that have no `select`.
    pub fn behind_aliases(&self, label: &Label) -> LabelBuf {
        let mut label = label.to_owned();
        for _ in 0..MAX_CHAIN_LENGTH {
            if let Some(ConstraintData::Alias(choice)) = self.constraint_definition(&label)
                && let [branch] = &choice[..]
                && let [actual] = &branch.labels[..]
            {
                label = actual.clone();
            } else {
                break;
            }
        }
        label
    }

    /// The rules that say themselves that they are compatible with no platform.
    pub fn never_compatible_rules(&self) -> Vec<NodeId> {
        self.nodes_with(|data| matches!(data, ArchivedConstraintData::NeverCompatible))
    }

    /// The rules that say themselves that they are compatible with only some platforms.
    pub fn restricted_rules(&self) -> Vec<NodeId> {
        self.nodes_with(|data| matches!(data, ArchivedConstraintData::CompatibleWith(_)))
    }

    fn nodes_with(&self, is_wanted: impl Fn(&ArchivedConstraintData) -> bool) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for entry in self.snapshot_segment().constraints.iter() {
            let node = NodeId(entry.node.to_native());
            if is_wanted(&entry.data) && self.states[node.index()].is_kept {
                nodes.push(node);
            }
        }
        for entry in self.patch_segment().constraints.iter() {
            if is_wanted(&entry.data) {
                nodes.push(self.patch.ids[entry.node.to_native() as usize]);
            }
        }
        nodes
    }

    /// The uses of a declared edge. One that is simply plain has none.
    pub fn uses_of(&self, user: NodeId, dependency: NodeId) -> Vec<EdgeUseId> {
        let Some(declaration) = self.declaration(user) else {
            return Vec::new();
        };
        let is_in_patch = declaration.is_in_patch;
        let mut dependency_index = Some(dependency.index());
        if is_in_patch {
            dependency_index = self.patch_node(dependency);
        }
        let Some(dependency_index) = dependency_index else {
            return Vec::new();
        };
        declaration
            .segment
            .uses_of(declaration.index as u32, dependency_index as u32)
            .map(|index| EdgeUseId { is_in_patch, index })
            .collect()
    }

    pub fn edge_use(&self, id: EdgeUseId) -> EdgeUse {
        let segment = if id.is_in_patch {
            self.patch_segment()
        } else {
            self.snapshot_segment()
        };
        unarchive(&segment.edge_uses[id.index])
    }
}
