//! Takes packages back out of a segment, so that a patch can be folded into a new snapshot without
//! evaluating them again.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::segment::ArchivedSegment;
use crate::cache::unarchive;
use crate::package::{Edge, Input, Node, NodeConstraints, Package, Toolchain};

/// A segment, with what all of its packages need in their own form.
struct Unpacker<'s> {
    segment: &'s ArchivedSegment,
    /// Each user in a wanted package with its dependency, sorted.
    edges: Vec<(u32, u32)>,
    input_sets: Vec<Arc<[Input]>>,
}

impl ArchivedSegment {
    /// The packages with these indexes.
    pub fn unpack(&self, wanted: &RoaringBitmap) -> Vec<Package> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let unpacker = Unpacker::new(self, wanted);
        let indexes: Vec<u32> = wanted.iter().collect();
        indexes
            .into_par_iter()
            .map(|index| unpacker.package(index as usize))
            .collect()
    }
}

impl<'s> Unpacker<'s> {
    fn new(segment: &'s ArchivedSegment, wanted: &RoaringBitmap) -> Self {
        let mut is_wanted = vec![false; segment.declared().len()];
        for package in wanted {
            is_wanted[segment.nodes_of(package as usize)].fill(true);
        }
        let mut edges = Vec::new();
        for dependency in 0..segment.node_count() {
            for user in segment.dependents(dependency) {
                if is_wanted[user as usize] {
                    edges.push((user, dependency as u32));
                }
            }
        }
        edges.par_sort_unstable();
        let mut input_sets = Vec::new();
        for set in 0..segment.input_sets.len() {
            let inputs = segment.inputs_in(set);
            input_sets.push(
                inputs
                    .map(|input| unarchive(&segment.inputs[input]))
                    .collect(),
            );
        }
        Self {
            segment,
            edges,
            input_sets,
        }
    }

    fn package(&self, index: usize) -> Package {
        let segment = self.segment;
        let mut package = Package {
            id: segment.package_id(index).to_owned(),
            is_approximate: segment.packages[index].is_approximate,
            coverage: unarchive(&segment.packages[index].coverage),
            inputs: self.input_sets[segment.input_set_of(index)].clone(),
            source: segment.sources.get(index).to_owned(),
            note: segment.note(index),
            ..Package::default()
        };
        let nodes = segment.nodes_of(index);
        self.add_nodes(&mut package, nodes.clone());
        let nodes = nodes.start as u32..nodes.end as u32;
        self.add_edges(&mut package, &nodes);
        for toolchain in segment.toolchains.iter() {
            if nodes.contains(&toolchain.node.to_native()) {
                let mut toolchain: Toolchain = unarchive(toolchain);
                toolchain.node -= nodes.start;
                package.toolchains.push(toolchain);
            }
        }
        let constraints = &segment.constraints;
        let start = constraints.partition_point(|entry| entry.node < nodes.start);
        let end = constraints.partition_point(|entry| entry.node < nodes.end);
        for entry in &constraints[start..end] {
            let mut entry: NodeConstraints = unarchive(entry);
            entry.node -= nodes.start;
            package.constraints.push(entry);
        }
        for node in segment.flag_nodes.iter() {
            if nodes.contains(&node.to_native()) {
                package.flag_nodes.push(node.to_native() - nodes.start);
            }
        }
        package
    }

    fn add_nodes(&self, package: &mut Package, nodes: Range<usize>) {
        let segment = self.segment;
        let mut rule_infos = IndexSet::<u32, RandomState>::default();
        for node in nodes {
            let (rule_info, _) = rule_infos.insert_full(segment.rule_info_indexes[node].into());
            package.names.push(&segment.key(node)[package.id.len()..]);
            package.nodes.push(Node {
                kind: segment.kind(node),
                rule_info: rule_info as u32,
                digest: segment.digests[node].to_native(),
            });
        }
        for index in rule_infos {
            let info = unarchive(&segment.rule_infos[index as usize]);
            package.rule_infos.push(info);
        }
    }

    fn add_edges(&self, package: &mut Package, nodes: &Range<u32>) {
        let segment = self.segment;
        let start = self.edges.partition_point(|(user, _)| *user < nodes.start);
        let end = self.edges.partition_point(|(user, _)| *user < nodes.end);
        let mut foreign_nodes = IndexSet::<u32, RandomState>::default();
        // The segment's first use is the plain one, as an edge's `None` is.
        let mut uses = IndexSet::<usize, RandomState>::from_iter([0]);
        for &(user, dependency) in &self.edges[start..end] {
            let local_dependency = if nodes.contains(&dependency) {
                dependency - nodes.start
            } else {
                (nodes.len() + foreign_nodes.insert_full(dependency).0) as u32
            };
            let plain = Edge {
                user: user - nodes.start,
                dependency: local_dependency,
                usage: None,
            };
            let count_before = package.edges.len();
            for usage in segment.uses_of(user, dependency) {
                let usage = NonZeroU32::new(uses.insert_full(usage).0 as u32);
                package.edges.push(Edge { usage, ..plain });
            }
            if package.edges.len() == count_before {
                package.edges.push(plain);
            }
        }
        for node in foreign_nodes {
            package.foreign_keys.push(segment.key(node as usize));
        }
        for &index in uses.iter().skip(1) {
            package.edge_uses.push(unarchive(&segment.edge_uses[index]));
        }
    }
}
