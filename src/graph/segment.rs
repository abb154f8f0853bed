//! A set of packages in flat columns, with their edges reversed.
//!
//! Only the archived form is ever read, so that a graph from the cache and one that was just
//! loaded take the same path through the code.

use std::ops::Range;

use rkyv::{Archive, Serialize};

use crate::cache::unarchive;
use crate::label::PackageId;
use crate::package::{
    Coverage, EdgeUse, Input, NodeConstraints, NodeKey, NodeKind, RuleInfo, StringTable, Toolchain,
    UnsureNote,
};

/// A node of one graph.
///
/// Ids count the snapshot's nodes, then the patch's, then the derived ones. They depend on what
/// was in the cache, so nothing that a user sees may depend on their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The packages of a snapshot or of a patch. A node or a package is an index into its columns.
#[derive(Default, Archive, Serialize)]
pub struct Segment {
    /// The keys of the declared nodes, sorted. Then those that are only depended on, sorted.
    pub keys: StringTable,
    /// The kind of each declared node.
    pub kinds: Vec<NodeKind>,
    /// The digest of each declared node.
    pub digests: Vec<u64>,
    /// For each declared node, an index into `rule_infos`.
    pub rule_info_indexes: Vec<u32>,
    pub rule_infos: Vec<RuleInfo>,

    /// For each node, where its part of `dependents` ends.
    pub dependents_ends: Vec<u32>,
    pub dependents: Vec<u32>,
    /// All uses of each edge that is not simply plain, sorted. Most edges have no entry.
    pub used_edges: Vec<UsedEdge>,
    pub edge_uses: Vec<EdgeUse>,

    /// The ids of the packages, sorted.
    pub package_ids: StringTable,
    pub packages: Vec<PackageSummary>,
    /// What each package was evaluated from.
    pub sources: StringTable,
    /// The distinct sets of inputs that packages have, as indexes into `inputs`.
    pub input_sets: Vec<Vec<u32>>,
    pub inputs: Vec<Input>,
    /// The notes of the unsure packages, sorted by package.
    pub notes: Vec<PackageNote>,
    /// The toolchains, sorted by package.
    pub toolchains: Vec<Toolchain>,
    /// What nodes say about platforms, sorted by node.
    pub constraints: Vec<NodeConstraints>,
    /// The nodes that hold flags for Bazel.
    pub flag_nodes: Vec<u32>,
}

/// One use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize)]
pub struct UsedEdge {
    pub user: u32,
    pub dependency: u32,
    /// An index into `edge_uses`.
    pub usage: u32,
}

/// What a segment keeps of a package, besides its nodes and edges.
#[derive(Archive, Serialize)]
pub struct PackageSummary {
    /// Where its nodes end. They start where those of the package before it end.
    pub nodes_end: u32,
    /// An index into `input_sets`.
    pub input_set: u32,
    /// A hash of its nodes' names and definitions, which lets a comparison skip it.
    pub digest: u64,
    pub is_approximate: bool,
    pub coverage: Coverage,
}

#[derive(Archive, Serialize)]
pub struct PackageNote {
    pub package: u32,
    pub note: UnsureNote,
}

impl Segment {
    /// An estimate of the archive's size, a little high in the usual case.
    pub fn estimated_bytes(&self) -> usize {
        const BYTES_PER_NODE: usize = 21;
        const BYTES_PER_PACKAGE: usize = 36;
        let nodes = self.keys.byte_count() + BYTES_PER_NODE * self.keys.len();
        let edges = size_of_val(&self.dependents[..]) + size_of_val(&self.used_edges[..]);
        let texts = self.package_ids.byte_count() + self.sources.byte_count();
        let packages = texts + BYTES_PER_PACKAGE * self.packages.len();
        nodes + edges + packages
    }
}

impl ArchivedSegment {
    /// The number of nodes, declared or not.
    pub fn node_count(&self) -> usize {
        self.keys.indexes().end
    }

    pub fn declared(&self) -> Range<usize> {
        0..self.kinds.len()
    }

    pub fn undeclared(&self) -> Range<usize> {
        self.kinds.len()..self.node_count()
    }

    pub fn key(&self, node: usize) -> &NodeKey {
        NodeKey::new(self.keys.get(node))
    }

    pub fn find(&self, key: &NodeKey) -> Option<usize> {
        let declared = self.keys.find(key, self.declared());
        declared.or_else(|| self.keys.find(key, self.undeclared()))
    }

    /// The nodes whose key starts with `prefix`.
    pub fn nodes_starting_with(&self, prefix: &str) -> impl Iterator<Item = usize> + use<> {
        let declared = self.keys.starting_with(prefix, self.declared());
        declared.chain(self.keys.starting_with(prefix, self.undeclared()))
    }

    pub fn kind(&self, node: usize) -> NodeKind {
        self.kinds.get(node).map_or(NodeKind::Missing, unarchive)
    }

    /// The nodes that depend on a node.
    #[inline]
    pub fn dependents(&self, node: usize) -> impl Iterator<Item = u32> {
        let end_of = |node: usize| self.dependents_ends[node].to_native() as usize;
        let start = if node == 0 { 0 } else { end_of(node - 1) };
        let dependents = &self.dependents[start..end_of(node)];
        dependents.iter().map(|user| user.to_native())
    }

    /// The uses of an edge, as indexes into `edge_uses`. An edge that is simply plain has none.
    pub fn uses_of(&self, user: u32, dependency: u32) -> impl Iterator<Item = usize> {
        let pair = |edge: &ArchivedUsedEdge| (edge.user.to_native(), edge.dependency.to_native());
        let start = self
            .used_edges
            .partition_point(|edge| pair(edge) < (user, dependency));
        self.used_edges[start..]
            .iter()
            .take_while(move |edge| pair(edge) == (user, dependency))
            .map(|edge| edge.usage.to_native() as usize)
    }

    pub fn package_id(&self, package: usize) -> &PackageId {
        PackageId::new(self.package_ids.get(package))
    }

    pub fn find_package(&self, id: &PackageId) -> Option<usize> {
        self.package_ids.find(id, self.package_ids.indexes())
    }

    /// The packages whose id starts with `prefix`.
    pub fn packages_starting_with(&self, prefix: &str) -> Range<u32> {
        let all = self.package_ids.indexes();
        let range = self.package_ids.starting_with(prefix, all);
        range.start as u32..range.end as u32
    }

    /// The nodes that a package declares.
    pub fn nodes_of(&self, package: usize) -> Range<usize> {
        let end_of = |package: usize| self.packages[package].nodes_end.to_native() as usize;
        let start = if package == 0 { 0 } else { end_of(package - 1) };
        start..end_of(package)
    }

    pub fn input_set_of(&self, package: usize) -> usize {
        self.packages[package].input_set.to_native() as usize
    }

    /// The members of an input set, as indexes into `inputs`.
    pub fn inputs_in(&self, input_set: usize) -> impl Iterator<Item = usize> {
        let inputs = self.input_sets[input_set].iter();
        inputs.map(|input| input.to_native() as usize)
    }

    pub fn note(&self, package: usize) -> Option<UnsureNote> {
        let position = self
            .notes
            .binary_search_by_key(&package, |entry| entry.package.to_native() as usize);
        Some(unarchive(&self.notes[position.ok()?].note))
    }
}
