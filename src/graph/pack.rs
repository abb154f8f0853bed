//! Packs packages into a segment.
//!
//! This is a large part of a cold run, so the nodes and the edges are packed side by side.

use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::segment::{PackageNote, PackageSummary, Segment, UsedEdge};
use crate::label::PackageId;
use crate::package::{
    Edge, EdgeUse, Input, NodeConstraints, NodeKey, Package, RuleInfo, StringTable, Toolchain,
};
use crate::starlark::Digest;

/// Marks a foreign key that no package declares, until it gets a number of its own.
const UNDECLARED: u32 = u32::MAX;
/// Room for the keys that no package declares, which are added last.
const UNDECLARED_CAPACITY: usize = 4096;

impl Segment {
    pub fn new(packages: &[Package]) -> Segment {
        let mut sorted: Vec<&Package> = packages.iter().collect();
        sorted.par_sort_unstable_by_key(|package| &package.id);
        let (mut segment, edges) = rayon::join(|| pack_nodes(&sorted), || pack_edges(&sorted));
        for key in edges.undeclared_keys {
            segment.keys.push(key);
        }
        segment.dependents_ends = edges.dependents_ends;
        segment.dependents = edges.dependents;
        segment.used_edges = edges.used_edges;
        segment.edge_uses = edges.edge_uses;
        segment
    }
}

/// Fills every column but those of the edges.
fn pack_nodes(packages: &[&Package]) -> Segment {
    let mut node_count = 0;
    let mut key_bytes = 0;
    let mut source_bytes = 0;
    for package in packages {
        node_count += package.nodes.len();
        source_bytes += package.source.len();
        key_bytes += package.names.byte_count() + package.id.len() * package.nodes.len();
    }
    let mut segment = Segment {
        keys: StringTable::with_capacity(
            node_count + UNDECLARED_CAPACITY,
            key_bytes + 64 * UNDECLARED_CAPACITY,
        ),
        digests: Vec::with_capacity(node_count),
        rule_info_indexes: Vec::with_capacity(node_count),
        kinds: Vec::with_capacity(node_count),
        sources: StringTable::with_capacity(packages.len(), source_bytes),
        ..Segment::default()
    };
    let mut rule_infos = RuleInfos::default();
    let mut input_sets = InputSets::default();
    let mut digest = Digest::default();
    for package in packages {
        let first = segment.kinds.len();
        let infos = package.rule_infos.iter();
        let info_indexes: Vec<u32> = infos.map(|info| rule_infos.index_of(info)).collect();
        for (name, node) in package.names.iter().zip(&package.nodes) {
            segment.keys.push_joined(&package.id, name);
            segment.kinds.push(node.kind);
            segment.digests.push(node.digest);
            let info_index = info_indexes[node.rule_info as usize];
            segment.rule_info_indexes.push(info_index);
            digest.add(rule_infos.digests[info_index as usize]);
        }
        add_sparse_columns(&mut segment, package, first as u32);
        digest.add(&package.names);
        digest.add((&segment.kinds[first..], &segment.digests[first..]));
        segment.package_ids.push(&package.id);
        segment.sources.push(&package.source);
        segment.packages.push(PackageSummary {
            nodes_end: segment.kinds.len() as u32,
            input_set: input_sets.index_of(&package.inputs),
            digest: digest.finish_and_reset(),
            is_approximate: package.is_approximate,
            coverage: package.coverage,
        });
    }
    segment.rule_infos = rule_infos.distinct.into_iter().cloned().collect();
    segment.inputs = input_sets.inputs.into_iter().cloned().collect();
    segment.input_sets = input_sets.sets;
    segment
}

/// Adds what few packages have, for the package that is about to be added.
fn add_sparse_columns(segment: &mut Segment, package: &Package, first_node: u32) {
    if let Some(note) = &package.note {
        segment.notes.push(PackageNote {
            package: segment.packages.len() as u32,
            note: note.clone(),
        });
    }
    for toolchain in &package.toolchains {
        segment.toolchains.push(Toolchain {
            node: first_node + toolchain.node,
            reaches: toolchain.reaches.clone(),
        });
    }
    for entry in &package.constraints {
        segment.constraints.push(NodeConstraints {
            node: first_node + entry.node,
            data: entry.data.clone(),
        });
    }
    for node in &package.flag_nodes {
        segment.flag_nodes.push(first_node + node);
    }
}

/// Numbers the distinct information of rules.
#[derive(Default)]
struct RuleInfos<'p> {
    distinct: IndexSet<&'p RuleInfo, RandomState>,
    /// The digest of each.
    digests: Vec<u64>,
}

impl<'p> RuleInfos<'p> {
    fn index_of(&mut self, info: &'p RuleInfo) -> u32 {
        let (index, is_new) = self.distinct.insert_full(info);
        if is_new {
            self.digests.push(Digest::of(info));
        }
        index as u32
    }
}

/// Numbers the inputs, and the sets of them that packages have.
#[derive(Default)]
struct InputSets<'p> {
    inputs: IndexSet<&'p Input, RandomState>,
    sets: Vec<Vec<u32>>,
    /// Packages that load the same files share one list, so its address tells them at once.
    index_by_address: HashMap<usize, u32>,
}

impl<'p> InputSets<'p> {
    fn index_of(&mut self, inputs: &'p Arc<[Input]>) -> u32 {
        let address = Arc::as_ptr(inputs).addr();
        *self.index_by_address.entry(address).or_insert_with(|| {
            let numbered = inputs
                .iter()
                .map(|input| self.inputs.insert_full(input).0 as u32);
            self.sets.push(numbered.collect());
            self.sets.len() as u32 - 1
        })
    }
}

/// The columns of a segment that describe its edges.
struct PackedEdges<'p> {
    undeclared_keys: Vec<&'p str>,
    dependents_ends: Vec<u32>,
    dependents: Vec<u32>,
    used_edges: Vec<UsedEdge>,
    edge_uses: Vec<EdgeUse>,
}

/// A package, and how its local indexes map to the nodes of the segment.
struct PlacedPackage<'p> {
    package: &'p Package,
    first_node: u32,
    /// The node for each of its foreign keys.
    foreign_nodes: Vec<u32>,
}

impl PlacedPackage<'_> {
    fn node(&self, local_index: u32) -> u32 {
        match (local_index as usize).checked_sub(self.package.nodes.len()) {
            Some(foreign_index) => self.foreign_nodes[foreign_index],
            None => self.first_node + local_index,
        }
    }

    /// Its edges, grouped so that each group holds the uses of one pair of nodes.
    fn edge_groups(&self) -> impl Iterator<Item = &[Edge]> {
        let edges = &self.package.edges;
        edges.chunk_by(|edge, next| edge.user == next.user && edge.dependency == next.dependency)
    }
}

fn pack_edges<'p>(packages: &[&'p Package]) -> PackedEdges<'p> {
    let declared_count = packages.iter().map(|package| package.nodes.len()).sum();
    let mut placed = place_packages(packages);
    let undeclared_keys = number_undeclared(&mut placed, declared_count);
    let node_count = declared_count + undeclared_keys.len();
    let (dependents_ends, dependents) = reverse_edges(&placed, node_count);
    let (used_edges, edge_uses) = collect_uses(&placed);
    PackedEdges {
        undeclared_keys,
        dependents_ends,
        dependents,
        used_edges,
        edge_uses,
    }
}

/// Numbers the declared nodes, and looks up each package's foreign keys among them.
fn place_packages<'p>(packages: &[&'p Package]) -> Vec<PlacedPackage<'p>> {
    let mut by_id = HashMap::<&PackageId, (&Package, u32)>::default();
    by_id.reserve(packages.len());
    let mut next_node = 0;
    for package in packages {
        by_id.insert(&package.id, (package, next_node));
        next_node += package.nodes.len() as u32;
    }
    let find = |key: &str| {
        let id = NodeKey::new(key).package();
        let (package, first_node) = by_id.get(id)?;
        Some(first_node + package.names.find(&key[id.len()..])? as u32)
    };
    let place = |package: &&'p Package| {
        let keys = package.foreign_keys.iter();
        PlacedPackage {
            package,
            first_node: by_id[&*package.id].1,
            foreign_nodes: keys.map(|key| find(key).unwrap_or(UNDECLARED)).collect(),
        }
    };
    packages.par_iter().map(place).collect()
}

/// Gives each key that no package declares a node, and returns those keys in order.
fn number_undeclared<'p>(placed: &mut [PlacedPackage<'p>], declared_count: usize) -> Vec<&'p str> {
    // Few keys are mentioned many times, so only the distinct ones are sorted.
    let mut mentions = HashMap::<&str, Vec<&mut u32>>::default();
    for entry in placed {
        let keys = entry.package.foreign_keys.iter();
        for (key, node) in keys.zip(&mut entry.foreign_nodes) {
            if *node == UNDECLARED {
                mentions.entry(key).or_default().push(node);
            }
        }
    }
    let mut mentions = Vec::from_iter(mentions);
    mentions.sort_unstable_by_key(|(key, _)| *key);
    let mut keys = Vec::new();
    for (key, nodes) in mentions {
        for node in nodes {
            *node = (declared_count + keys.len()) as u32;
        }
        keys.push(key);
    }
    keys
}

/// Sorts the users by their dependency, by counting. Returns where each node's users end, and the
/// users.
fn reverse_edges(placed: &[PlacedPackage], node_count: usize) -> (Vec<u32>, Vec<u32>) {
    // Each cursor is first a count, then the start of the node's users, and at last their end.
    let mut cursors = vec![0_u32; node_count];
    for package in placed {
        for uses in package.edge_groups() {
            cursors[package.node(uses[0].dependency) as usize] += 1;
        }
    }
    let mut total = 0;
    for cursor in &mut cursors {
        let count = *cursor;
        *cursor = total;
        total += count;
    }
    let mut dependents = vec![0; total as usize];
    for package in placed {
        for uses in package.edge_groups() {
            let cursor = &mut cursors[package.node(uses[0].dependency) as usize];
            dependents[*cursor as usize] = package.node(uses[0].user);
            *cursor += 1;
        }
    }
    (cursors, dependents)
}

/// Lists the uses of the edges that are not simply plain, and the distinct uses.
fn collect_uses(placed: &[PlacedPackage]) -> (Vec<UsedEdge>, Vec<EdgeUse>) {
    let plain = EdgeUse::default();
    let mut distinct = IndexSet::<&EdgeUse, RandomState>::from_iter([&plain]);
    let mut used_edges = Vec::new();
    for package in placed {
        if package.package.edge_uses.is_empty() {
            continue;
        }
        // An edge counts the package's uses from one, and zero is the plain use here too.
        let mut indexes = vec![0];
        for usage in &package.package.edge_uses {
            indexes.push(distinct.insert_full(usage).0 as u32);
        }
        for uses in package.edge_groups() {
            if uses.iter().all(|edge| edge.usage.is_none()) {
                continue;
            }
            for edge in uses {
                used_edges.push(UsedEdge {
                    user: package.node(edge.user),
                    dependency: package.node(edge.dependency),
                    usage: indexes[edge.usage.map_or(0, |usage| usage.get() as usize)],
                });
            }
        }
    }
    used_edges.sort_unstable();
    (used_edges, distinct.into_iter().cloned().collect())
}
