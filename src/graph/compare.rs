//! Which nodes differ between two graphs.

use itertools::{EitherOrBoth, merge_join_by};

use super::Graph;
use super::view::PackageRef;
use crate::loading::Kind;

/// A node that was added, removed or defined differently.
pub struct Difference<'g> {
    pub label: &'g str,
    pub old: Option<Kind>,
    pub new: Option<Kind>,
}

impl Graph {
    /// Sorted by label.
    pub fn differences<'g>(&'g self, new: &'g Graph) -> Vec<Difference<'g>> {
        if std::ptr::eq(self, new) {
            return Vec::new();
        }
        let digest = |package: &PackageRef| package.segment.packages[package.index].digest;
        let mut differences = Vec::new();
        for packages in merge_join_by(self.packages(), new.packages(), |a, b| {
            a.name().cmp(b.name())
        }) {
            if matches!(&packages, EitherOrBoth::Both(old, new) if digest(old) == digest(new)) {
                continue;
            }
            let (old, new) = packages.left_and_right();
            for pair in merge_join_by(nodes(old), nodes(new), |a, b| a.0.cmp(b.0)) {
                let (old, new) = pair.left_and_right();
                let label = old.or(new).filter(|_| old != new).map(|(label, ..)| label);
                differences.extend(label.map(|label| Difference {
                    label,
                    old: old.map(|node| node.1),
                    new: new.map(|node| node.1),
                }));
            }
        }
        differences
    }
}

fn nodes(package: Option<PackageRef<'_>>) -> impl Iterator<Item = (&str, Kind, u64)> {
    package
        .into_iter()
        .flat_map(|PackageRef { segment, index }| {
            segment.nodes_of(index).map(move |node| {
                (
                    segment.labels.get(node),
                    segment.kind(node),
                    segment.digests[node].to_native(),
                )
            })
        })
}
