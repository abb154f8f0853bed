//! Finds the nodes that differ between two graphs.

use itertools::{EitherOrBoth, merge_join_by};

use super::packages::PackageRef;
use super::view::Graph;
use crate::package::{NodeKey, NodeKind};

/// A node that was added, removed or defined differently.
#[derive(Debug, PartialEq)]
pub struct Difference<'g> {
    pub key: &'g NodeKey,
    /// Its kind in the old graph, if that declares it.
    pub old: Option<NodeKind>,
    /// Its kind in the new graph, if that declares it.
    pub new: Option<NodeKind>,
}

/// A declared node, as far as a comparison cares.
#[derive(Clone, Copy, PartialEq)]
struct Definition<'g> {
    key: &'g NodeKey,
    kind: NodeKind,
    digest: u64,
}

impl Graph {
    /// The nodes that differ between this graph and `new`, sorted by key.
    pub fn differences<'g>(&'g self, new: &'g Graph) -> Vec<Difference<'g>> {
        let mut differences = Vec::new();
        if std::ptr::eq(self, new) {
            return differences;
        }
        let by_id = |old: &PackageRef, new: &PackageRef| old.id().cmp(new.id());
        for packages in merge_join_by(self.packages(), new.packages(), by_id) {
            if let EitherOrBoth::Both(old, new) = packages
                && digest(old) == digest(new)
            {
                continue;
            }
            let (old, new) = packages.left_and_right();
            compare_packages(old, new, &mut differences);
        }
        differences
    }
}

fn digest(package: PackageRef) -> u64 {
    package.segment.packages[package.index].digest.to_native()
}

fn compare_packages<'g>(
    old: Option<PackageRef<'g>>,
    new: Option<PackageRef<'g>>,
    differences: &mut Vec<Difference<'g>>,
) {
    let old_nodes = old.into_iter().flat_map(definitions);
    let new_nodes = new.into_iter().flat_map(definitions);
    for nodes in merge_join_by(old_nodes, new_nodes, |old, new| old.key.cmp(new.key)) {
        let (old, new) = nodes.left_and_right();
        if old != new
            && let Some(either) = old.or(new)
        {
            differences.push(Difference {
                key: either.key,
                old: old.map(|node| node.kind),
                new: new.map(|node| node.kind),
            });
        }
    }
}

fn definitions(package: PackageRef<'_>) -> impl Iterator<Item = Definition<'_>> {
    let segment = package.segment;
    segment.nodes_of(package.index).map(|node| Definition {
        key: segment.key(node),
        kind: segment.kind(node),
        digest: segment.digests[node].to_native(),
    })
}
