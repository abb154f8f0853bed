//! Puts a snapshot and a patch together as one graph.
//!
//! A warm run does this every time, so the work grows with the patch, and only a few bytes are
//! written for each node of the snapshot.

use std::sync::{Arc, OnceLock};

use roaring::RoaringBitmap;

use super::derived::DerivedEdges;
use super::segment::{ArchivedSegment, NodeId, Segment};
use super::snapshot::Snapshot;
use super::view::{Graph, NodeState, Patch};
use crate::cache::Stored;
use crate::facts::Facts;
use crate::label::RepoPathBuf;
use crate::loading::Link;
use crate::package::{NodeKind, Package};
use crate::repos::WorkspaceInfo;

/// What a graph is made of.
pub(super) struct GraphParts<'p> {
    pub snapshot: Arc<Snapshot>,
    /// The indexes of the snapshot's packages that hold in this revision.
    pub kept_packages: RoaringBitmap,
    /// The packages that the snapshot does not have as they are.
    pub patch: &'p [Package],
    pub workspace: Arc<WorkspaceInfo>,
    pub facts: Option<Arc<Facts>>,
    pub links: Vec<Link>,
    pub absent_submodules: Vec<RepoPathBuf>,
}

impl GraphParts<'_> {
    pub fn assemble(self) -> Graph {
        let snapshot = self.snapshot.segment();
        let patch_segment = Segment::new(self.patch);
        let mut states = Vec::with_capacity(snapshot.node_count() + patch_segment.keys.len());
        states.extend((0..snapshot.node_count()).map(|node| NodeState {
            is_kept: true,
            ..NodeState::new(snapshot.kind(node))
        }));

        // Any of these is missing in this revision, unless the other layer declares it.
        let mut maybe_missing: Vec<NodeId> = snapshot
            .undeclared()
            .map(|node| NodeId(node as u32))
            .collect();
        let mut dropped_packages = RoaringBitmap::new();
        dropped_packages.insert_range(0..snapshot.packages.len() as u32);
        dropped_packages -= &self.kept_packages;
        for package in dropped_packages {
            for node in snapshot.nodes_of(package as usize) {
                states[node] = NodeState::new(NodeKind::Missing);
                maybe_missing.push(NodeId(node as u32));
            }
        }
        let patch = lay_patch_over(snapshot, patch_segment, &mut states);
        maybe_missing.extend(&patch.ids[patch.segment.get().undeclared()]);
        maybe_missing.sort_unstable();
        maybe_missing.dedup();

        let derived = DerivedEdges {
            first_range_id: states.len(),
            ..DerivedEdges::default()
        };
        let mut graph = Graph {
            workspace: self.workspace,
            facts: self.facts,
            links: self.links,
            absent_submodules: self.absent_submodules,
            snapshot: self.snapshot,
            kept_packages: self.kept_packages,
            patch,
            states,
            derived,
            suite_nesting: OnceLock::new(),
        };
        maybe_missing.retain(|node| graph.kind(*node) == NodeKind::Missing && graph.exists(*node));
        graph.derive_edges(&maybe_missing);
        graph
    }
}

/// Gives each node of a patch its id, and updates the states to match.
fn lay_patch_over(
    snapshot: &ArchivedSegment,
    segment: Segment,
    states: &mut Vec<NodeState>,
) -> Patch {
    let mut patch = Patch {
        segment: Stored::new(&segment, segment.estimated_bytes()),
        rule_infos: segment.rule_infos,
        ids: Vec::new(),
        nodes: Default::default(),
    };
    let segment = patch.segment.get();
    for node in 0..segment.node_count() {
        // Every node of the patch takes up an id, used or not, so that an id tells its index.
        let own_id = states.len();
        states.push(NodeState::new(NodeKind::Missing));
        let id = NodeId(snapshot.find(segment.key(node)).unwrap_or(own_id) as u32);
        let state = &mut states[id.index()];
        state.is_in_patch = true;
        if segment.declared().contains(&node) {
            state.kind = segment.kind(node);
        }
        patch.ids.push(id);
        patch.nodes.insert(id, node);
    }
    patch
}
