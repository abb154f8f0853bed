//! One revision's graph: a snapshot and a patch, seen as one. This file has its nodes and edges.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::derived::{DerivedEdges, Members, SuiteNesting};
use super::segment::{ArchivedSegment, NodeId, Segment};
use super::snapshot::Snapshot;
use crate::cache::Stored;
use crate::facts::Facts;
use crate::label::{Label, LabelBuf, PackageId, RepoPathBuf};
use crate::loading::Link;
use crate::package::{ImplicitNode, NodeKey, NodeKeyBuf, NodeKind, RuleInfo};
use crate::repos::WorkspaceInfo;

/// The targets, files and implicit nodes of one revision, and who depends on each.
pub struct Graph {
    pub workspace: Arc<WorkspaceInfo>,
    /// The facts that were laid over the packages.
    pub facts: Option<Arc<Facts>>,
    /// The symbolic links in the tree, sorted.
    pub links: Vec<Link>,
    /// The submodules that are not checked out, sorted.
    pub absent_submodules: Vec<RepoPathBuf>,
    pub(super) snapshot: Arc<Snapshot>,
    /// The indexes of the snapshot's packages that hold in this revision.
    pub(super) kept_packages: RoaringBitmap,
    pub(super) patch: Patch,
    /// What is known of each id.
    pub(super) states: Vec<NodeState>,
    pub(super) derived: DerivedEdges,
    /// Made when it is first needed.
    pub(super) suite_nesting: OnceLock<SuiteNesting>,
}

/// The packages that differ from the snapshot, and how their nodes map to ids.
pub(super) struct Patch {
    pub segment: Stored<Segment>,
    pub rule_infos: Vec<RuleInfo>,
    /// The id of each of its nodes. If the snapshot has the same key, it is the snapshot's id.
    pub ids: Vec<NodeId>,
    /// The inverse of `ids`.
    pub nodes: HashMap<NodeId, usize>,
}

/// What the search needs to know of a node, in a few bytes. The flags spare it the hash maps.
#[derive(Clone, Copy)]
pub(super) struct NodeState {
    pub kind: NodeKind,
    /// Whether the snapshot's version of this node, and so its dependencies there, still holds.
    pub is_kept: bool,
    pub is_in_patch: bool,
    pub has_derived_dependents: bool,
    pub is_in_range: bool,
}

impl NodeState {
    pub fn new(kind: NodeKind) -> Self {
        Self {
            kind,
            is_kept: false,
            is_in_patch: false,
            has_derived_dependents: false,
            is_in_range: false,
        }
    }
}

impl Graph {
    pub(super) fn snapshot_segment(&self) -> &ArchivedSegment {
        self.snapshot.segment()
    }

    pub(super) fn patch_segment(&self) -> &ArchivedSegment {
        self.patch.segment.get()
    }

    /// One more than the largest id.
    pub fn id_count(&self) -> usize {
        self.states.len()
    }

    pub fn kind(&self, node: NodeId) -> NodeKind {
        self.states[node.index()].kind
    }

    /// A node's key. That of a key range's node is the prefix of the keys in the range.
    pub fn key(&self, node: NodeId) -> &NodeKey {
        let snapshot = self.snapshot_segment();
        let Some(in_patch) = node.index().checked_sub(snapshot.node_count()) else {
            return snapshot.key(node.index());
        };
        match self.derived.range_of(node) {
            Some(range) => NodeKey::new(&range.prefix),
            None => self.patch_segment().key(in_patch),
        }
    }

    /// The label of a node that is a target or a file.
    pub fn label(&self, node: NodeId) -> &Label {
        Label::new(self.key(node))
    }

    /// The package that declares a node, or would.
    pub fn package_of(&self, node: NodeId) -> &PackageId {
        self.key(node).package()
    }

    /// The class, size and tags of a rule.
    pub fn rule_info(&self, node: NodeId) -> &RuleInfo {
        let snapshot = self.snapshot_segment();
        if self.states[node.index()].is_kept
            && let Some(index) = snapshot.rule_info_indexes.get(node.index())
        {
            return &self.snapshot.rule_infos()[index.to_native() as usize];
        }
        if let Some(in_patch) = self.patch_node(node)
            && let Some(index) = self.patch_segment().rule_info_indexes.get(in_patch)
        {
            return &self.patch.rule_infos[index.to_native() as usize];
        }
        RuleInfo::NONE
    }

    pub(super) fn patch_node(&self, node: NodeId) -> Option<usize> {
        if !self.states[node.index()].is_in_patch {
            return None;
        }
        Some(self.patch.nodes[&node])
    }

    /// Whether a node is declared or depended on. The snapshot also has some that are neither in
    /// this revision.
    pub(super) fn exists(&self, node: NodeId) -> bool {
        self.kind(node) != NodeKind::Missing || self.dependents(node).next().is_some()
    }

    /// The node with this key.
    pub fn find_key(&self, key: &NodeKey) -> Option<NodeId> {
        let node = match self.snapshot_segment().find(key) {
            Some(in_snapshot) => NodeId(in_snapshot as u32),
            None => self.patch.ids[self.patch_segment().find(key)?],
        };
        self.exists(node).then_some(node)
    }

    /// The node with this label, if its repository is in the tree.
    pub fn find(&self, label: &Label) -> Option<NodeId> {
        let node = self.find_key(label.key());
        node.filter(|node| self.kind(*node) != NodeKind::ExternalTarget)
    }

    pub fn find_implicit(&self, node: &ImplicitNode) -> Option<NodeId> {
        self.find_key(&node.key())
    }

    /// The implicit nodes that every rule depends on.
    pub fn global_nodes(&self) -> Vec<NodeId> {
        let global = ImplicitNode::GLOBAL.iter();
        global.filter_map(|node| self.find_implicit(node)).collect()
    }

    /// The nodes whose key starts with `prefix`, other than external targets.
    pub fn nodes(&self, prefix: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        let nodes = self.all_nodes(prefix);
        nodes.filter(|node| self.kind(*node) != NodeKind::ExternalTarget)
    }

    /// The targets of external repositories that are used, and whose label starts with `prefix`.
    pub fn external_targets(&self, prefix: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        let nodes = self.all_nodes(prefix);
        nodes.filter(|node| self.kind(*node) == NodeKind::ExternalTarget)
    }

    fn all_nodes(&self, prefix: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        let snapshot = self.snapshot_segment();
        let in_snapshot = snapshot.nodes_starting_with(prefix);
        let in_patch = self.patch_segment().nodes_starting_with(prefix);
        let only_in_patch = in_patch
            .map(|node| self.patch.ids[node])
            .filter(|node| node.index() >= snapshot.node_count());
        in_snapshot
            .map(|node| NodeId(node as u32))
            .chain(only_in_patch)
            .filter(|node| self.exists(*node))
    }

    /// The nodes that declare an edge to this one.
    pub fn dependents(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let snapshot = self.snapshot_segment();
        let mut in_snapshot = None;
        if node.index() < snapshot.node_count() {
            in_snapshot = Some(snapshot.dependents(node.index()));
        }
        let kept = in_snapshot
            .into_iter()
            .flatten()
            .map(NodeId)
            .filter(|user| self.states[user.index()].is_kept);
        let patched = self
            .patch_node(node)
            .into_iter()
            .flat_map(|in_patch| self.patch_segment().dependents(in_patch))
            .map(|user| self.patch.ids[user as usize]);
        kept.chain(patched)
    }

    /// The nodes of other packages that declare an edge to this one.
    pub fn outside_users(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let package = self.package_of(node).as_str();
        let users = self.dependents(node);
        users.filter(move |user| !self.key(*user).starts_with(package))
    }

    /// Visits all that a change to a node affects directly, through declared and derived edges.
    /// That every rule depends on the [global nodes](Self::global_nodes) is left to the caller.
    #[inline]
    pub fn for_each_affected(&self, node: NodeId, mut visit: impl FnMut(NodeId)) {
        // The hottest loop of a search, which is much faster than the iterator of `dependents`.
        let state = self.states[node.index()];
        let snapshot = self.snapshot_segment();
        if node.index() < snapshot.node_count() {
            for user in snapshot.dependents(node.index()).map(NodeId) {
                if self.states[user.index()].is_kept {
                    visit(user);
                }
            }
        }
        if state.is_in_patch {
            for user in self.patch_segment().dependents(self.patch.nodes[&node]) {
                visit(self.patch.ids[user as usize]);
            }
        }
        if state.has_derived_dependents {
            for &user in &self.derived.dependents[&node] {
                visit(user);
            }
        }
        if state.is_in_range
            && let Some(range) = self.derived.innermost_range(self.key(node))
        {
            let kind = state.kind;
            let info = self.rule_info(node);
            // Bazel lets the class of a test, and of no other rule, end so.
            let is_unknown_test = kind == NodeKind::UnknownRule && info.class.ends_with("_test");
            let is_test =
                kind.is_test() || kind.is_suite() || kind == NodeKind::Wildcard || is_unknown_test;
            let members = if is_test {
                Members::All
            } else {
                Members::NoTests
            };
            visit(self.derived.range_node(range, members));
            if info.may_feed_helpers {
                visit(self.derived.range_node(range, Members::OfModels));
            }
        }
    }

    /// The digest of a node, if a package declares it.
    pub fn digest(&self, node: NodeId) -> Option<u64> {
        if self.states[node.index()].is_kept
            && let Some(digest) = self.snapshot_segment().digests.get(node.index())
        {
            return Some(digest.to_native());
        }
        let digest = self.patch_segment().digests.get(self.patch_node(node)?)?;
        Some(digest.to_native())
    }

    /// Whether a node is that of a key range: a step in a path that users need not see.
    pub fn is_range(&self, node: NodeId) -> bool {
        node.index() >= self.derived.first_range_id
    }

    /// The node that would depend on a node with this key, whether or not there is one.
    pub fn range_around(&self, key: &str) -> Option<NodeId> {
        let range = self.derived.innermost_range(key)?;
        Some(self.derived.range_node(range, Members::NoTests))
    }

    /// The nodes of the ranges that may hold keys which start with `prefix`.
    pub fn ranges_overlapping(&self, prefix: &str) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for (index, range) in self.derived.ranges.iter().enumerate() {
            if range.prefix.starts_with(prefix) {
                nodes.push(self.derived.range_node(index, Members::NoTests));
            }
        }
        if let Some(around) = self.range_around(prefix) {
            nodes.push(around);
        }
        nodes
    }

    /// The registered toolchains in the order in which Bazel tries them, by the node through which
    /// they reach their users.
    pub fn registered_toolchains(&self) -> &BTreeMap<NodeKeyBuf, Vec<LabelBuf>> {
        &self.derived.registered_toolchains
    }
}
