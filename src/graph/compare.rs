//! Finds the nodes that differ between two graphs.

use std::sync::Arc;

use itertools::{EitherOrBoth, merge_join_by};
use rayon::prelude::*;

use super::packages::PackageRef;
use super::segment::NodeId;
use super::view::Graph;
use crate::package::{NodeKey, NodeKind, RuleInfo};

/// Comparing a package is quick, so a thread takes at least this many at a time.
const MIN_PACKAGES_A_THREAD: usize = 256;

/// A node that was added, removed or defined differently.
#[derive(Debug, PartialEq)]
pub struct Difference<'g> {
    pub key: &'g NodeKey,
    /// Its kind in the old graph, if that declares it.
    pub old: Option<NodeKind>,
    /// Its kind in the new graph, if that declares it.
    pub new: Option<NodeKind>,
    /// Its id in the new graph, if that declares it.
    pub node: Option<NodeId>,
    /// Whether it is a rule that differs only in its visibility or in the order of its tags.
    pub is_only_metadata: bool,
}

/// A declared node, as far as a comparison cares.
#[derive(Clone, Copy)]
struct Definition<'g> {
    node: NodeId,
    key: &'g NodeKey,
    kind: NodeKind,
    digest: u64,
    info: &'g RuleInfo,
}

impl Graph {
    /// The nodes that differ between this graph and `new`, sorted by key.
    pub fn differences<'g>(&'g self, new: &'g Graph) -> Vec<Difference<'g>> {
        if std::ptr::eq(self, new) {
            return Vec::new();
        }
        let packages = self.differing_packages(new).into_par_iter();
        packages
            .with_min_len(MIN_PACKAGES_A_THREAD)
            .flat_map_iter(|packages| {
                let (old_package, new_package) = packages.left_and_right();
                let old_nodes = self.definitions(old_package);
                let new_nodes = new.definitions(new_package);
                merge_join_by(old_nodes, new_nodes, |old, new| old.key.cmp(new.key))
                    .filter_map(compare_nodes)
            })
            .collect()
    }

    /// The packages that only one of two graphs has, or whose digests differ, sorted by id.
    fn differing_packages<'g>(&'g self, new: &'g Graph) -> Vec<EitherOrBoth<PackageRef<'g>>> {
        let mut old_kept = self.kept_packages.clone();
        let mut new_kept = new.kept_packages.clone();
        if Arc::ptr_eq(&self.snapshot, &new.snapshot) {
            old_kept -= &new.kept_packages;
            new_kept -= &self.kept_packages;
        }
        let by_id = |old: &PackageRef, new: &PackageRef| old.id().cmp(new.id());
        let packages = merge_join_by(self.patch_and(old_kept), new.patch_and(new_kept), by_id);
        let differs = |packages: &EitherOrBoth<PackageRef>| match *packages {
            EitherOrBoth::Both(old, new) => digest(old) != digest(new),
            _ => true,
        };
        packages.filter(differs).collect()
    }

    /// The nodes that a package of this graph declares, in the order of their keys.
    fn definitions<'g>(&'g self, package: Option<PackageRef<'g>>) -> Vec<Definition<'g>> {
        let Some(PackageRef { segment, index, .. }) = package else {
            return Vec::new();
        };
        let is_in_patch = std::ptr::eq(segment, self.patch_segment());
        let rule_infos = if is_in_patch {
            &self.patch.rule_infos[..]
        } else {
            self.snapshot.rule_infos()
        };
        let nodes = segment.nodes_of(index).map(|node| Definition {
            node: if is_in_patch {
                self.patch.ids[node]
            } else {
                NodeId(node as u32)
            },
            key: segment.key(node),
            kind: segment.kind(node),
            digest: segment.digests[node].to_native(),
            info: &rule_infos[segment.rule_info_indexes[node].to_native() as usize],
        });
        nodes.collect()
    }
}

fn digest(package: PackageRef) -> u64 {
    package.segment.packages[package.index].digest.to_native()
}

fn compare_nodes(nodes: EitherOrBoth<Definition<'_>>) -> Option<Difference<'_>> {
    let mut is_only_metadata = false;
    if let EitherOrBoth::Both(old, new) = nodes
        && old.kind == new.kind
        && old.digest == new.digest
    {
        // The digest of an unknown rule covers its visibility, and its tags are only guesses.
        // The information of a file is no part of its definition.
        if matches!(new.kind, NodeKind::UnknownRule | NodeKind::Source)
            || old.info.definition() == new.info.definition()
        {
            return None;
        }
        is_only_metadata = true;
    }
    let (old, new) = nodes.left_and_right();
    Some(Difference {
        key: old.or(new)?.key,
        old: old.map(|node| node.kind),
        new: new.map(|node| node.kind),
        node: new.map(|new| new.node),
        is_only_metadata,
    })
}
