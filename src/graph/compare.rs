//! Finds the nodes that differ between two graphs.

use itertools::{EitherOrBoth, merge_join_by};

use super::packages::PackageRef;
use super::view::Graph;
use crate::package::{NodeKey, NodeKind, RuleInfo};

/// A node that was added, removed or defined differently.
#[derive(Debug, PartialEq)]
pub struct Difference<'g> {
    pub key: &'g NodeKey,
    /// Its kind in the old graph, if that declares it.
    pub old: Option<NodeKind>,
    /// Its kind in the new graph, if that declares it.
    pub new: Option<NodeKind>,
    /// Whether it is a rule that differs only in its visibility or in the order of its tags.
    pub is_only_metadata: bool,
}

/// A declared node, as far as a comparison cares.
#[derive(Clone, Copy)]
struct Definition<'g> {
    key: &'g NodeKey,
    kind: NodeKind,
    digest: u64,
    info: &'g RuleInfo,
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
            let (old_package, new_package) = packages.left_and_right();
            let old_nodes = self.definitions(old_package);
            let new_nodes = new.definitions(new_package);
            for nodes in merge_join_by(old_nodes, new_nodes, |old, new| old.key.cmp(new.key)) {
                if let Some(difference) = compare_nodes(nodes) {
                    differences.push(difference);
                }
            }
        }
        differences
    }

    /// The nodes that a package of this graph declares, in the order of their keys.
    fn definitions<'g>(&'g self, package: Option<PackageRef<'g>>) -> Vec<Definition<'g>> {
        let Some(PackageRef { segment, index, .. }) = package else {
            return Vec::new();
        };
        let rule_infos = if std::ptr::eq(segment, self.patch_segment()) {
            &self.patch.rule_infos[..]
        } else {
            self.snapshot.rule_infos()
        };
        let nodes = segment.nodes_of(index).map(|node| Definition {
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
        if old.info == new.info || new.kind == NodeKind::UnknownRule {
            return None;
        }
        is_only_metadata = true;
    }
    let (old, new) = nodes.left_and_right();
    Some(Difference {
        key: old.or(new)?.key,
        old: old.map(|node| node.kind),
        new: new.map(|node| node.kind),
        is_only_metadata,
    })
}
