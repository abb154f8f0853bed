//! Takes packages back out of a segment, to fold a patch in without evaluating them again.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::segment::{ArchivedSegment, native};
use crate::loading::{Input, Node, Package};

/// A node, and what it depends on.
type Edge = (u32, u32);

impl ArchivedSegment {
    pub fn unpack(&self, wanted: &RoaringBitmap) -> Vec<Package> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let edges_to = |node: usize| self.dependents(node).map(move |user| (user, node as u32));
        let mut edges: Vec<Edge> = self.labels.all().flat_map(edges_to).collect();
        edges.par_sort_unstable();
        let inputs = |set: usize| {
            self.inputs_of(set)
                .map(|input| native(&self.inputs[input]))
                .collect()
        };
        let input_sets: Vec<Arc<[Input]>> = (0..self.input_sets.len()).map(inputs).collect();
        let indexes: Vec<u32> = wanted.iter().collect();
        indexes
            .into_par_iter()
            .map(|index| self.package(index as usize, &edges, &input_sets))
            .collect()
    }

    /// `edges` holds the whole segment's, sorted.
    fn package(&self, index: usize, edges: &[Edge], input_sets: &[Arc<[Input]>]) -> Package {
        let (summary, name, nodes) = (
            &self.packages[index],
            self.package_names.get(index),
            self.nodes_of(index),
        );
        let ids = nodes.start as u32..nodes.end as u32;
        let [start, end] =
            [ids.start, ids.end].map(|id| edges.partition_point(|(user, _)| *user < id));

        let mut details = IndexSet::<&str, RandomState>::default();
        let node = |node: usize| Node {
            kind: self.kind(node),
            details: details.insert_full(self.details(node)).0 as u32,
            digest: self.digests[node].to_native(),
        };
        let mut foreign = IndexSet::<u32, RandomState>::default();
        let mut local = |id: u32| match ids.contains(&id) {
            true => id - ids.start,
            false => (nodes.len() + foreign.insert_full(id).0) as u32,
        };
        let toolchains = self
            .toolchains
            .iter()
            .filter(|entry| ids.contains(&entry.0.to_native()));
        Package {
            name: name.into(),
            names: nodes
                .clone()
                .map(|node| &self.labels.get(node)[name.len()..])
                .collect(),
            nodes: nodes.clone().map(node).collect(),
            edges: edges[start..end]
                .iter()
                .map(|(user, dependency)| (local(*user), local(*dependency)))
                .collect(),
            details: details.into_iter().collect(),
            foreign: foreign
                .into_iter()
                .map(|id| self.labels.get(id as usize))
                .collect(),
            toolchains: toolchains
                .map(|entry| (entry.0.to_native() - ids.start, entry.1.to_string()))
                .collect(),
            is_approximate: summary.is_approximate,
            inputs: input_sets[summary.input_set.to_native() as usize].clone(),
            note: self.note(index),
        }
    }
}
