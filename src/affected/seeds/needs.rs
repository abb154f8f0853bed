//! Narrows a change to `go.mod` or to bare requirements, by the edges that a sync found.
//!
//! Those files do not say which package needs which, so a change to one seeds its whole extension.
//! Here that seed is replaced by the targets that are built from a package which moved. A package
//! that has moved since the sync may need anything, and so counts as moved too.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::list::{Seed, Seeds};
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::bazel::LOCK_FILE;
use crate::facts::Needs;
use crate::graph::{Graph, NodeId};
use crate::label::RepoPath;
use crate::package::{Coverage, ImplicitNode, NodeKind};

/// Replaces the seeds of each extension whose change the facts can explain.
pub fn narrow_extensions(seeds: &mut Seeds) {
    let Seeds { head, change, .. } = *seeds;
    let is_external = |seed: &Seed| head.kind(seed.node) == NodeKind::External;
    let Some(facts) = &head.facts else {
        return;
    };
    // Most changes seed no extension, and then the needs are not even parsed.
    if !seeds.list.iter().any(is_external) {
        return;
    }
    for needs in facts.needs() {
        let extension = ImplicitNode::Extension(needs.extension.clone());
        let (Some(node), Some(cause)) = (
            head.find_implicit(&extension),
            needs.files.iter().find_map(|file| change.cause_of(file)),
        ) else {
            continue;
        };
        let is_explained = |seed: &Seed| {
            let path = change.path(seed.cause);
            seed.node == node && (needs.files.contains(path) || path.file_name() == LOCK_FILE)
        };
        if seeds.list.iter().any(is_explained)
            && let Some(moved) = moved_packages(seeds, &needs)
        {
            seeds.list.retain(|seed| !is_explained(seed));
            if !moved.is_empty() {
                add_users(seeds, node, &needs, &moved, cause);
            }
        }
    }
}

/// The packages that the change may move, or that the facts know nothing of. Returns `None` if the
/// facts cannot tell.
fn moved_packages(seeds: &Seeds, needs: &Needs) -> Option<BTreeSet<String>> {
    for graph in [seeds.base, seeds.head] {
        let unchanged = &graph.workspace.repos.unchanged_definitions;
        if !needs.definitions.is_subset(unchanged) {
            return None;
        }
    }
    let [base, head] = seeds.change.trees.as_ref()?;
    let head = needs.pins_in(head).ok()?;
    let mut moved = needs.pins_in(base).ok()?.moved_in(&head, needs.format)?;
    if !moved.is_empty() {
        moved.append(&mut needs.pins.moved_in(&head, needs.format)?);
    }
    Some(moved)
}

/// Seeds all that a change to the extension would reach, less the users of packages that stay.
fn add_users(
    seeds: &mut Seeds,
    extension: NodeId,
    needs: &Needs,
    moved: &BTreeSet<String>,
    cause: Cause,
) {
    let head = seeds.head;
    let holds_moved = |repo: &String| {
        moved
            .iter()
            .any(|package| needs.format.may_hold(repo, package))
    };
    let mut moved_repos = BTreeSet::from_iter(needs.targets.values().flatten().flatten());
    moved_repos.retain(|repo| holds_moved(repo));
    let may_differ = |target: NodeId| match needs.targets.get(head.label(target)) {
        Some(Some(repos)) => repos.iter().any(|repo| moved_repos.contains(repo)),
        _ => true,
    };
    for label in needs.targets.keys() {
        if let Some(target) = head.find_key(label.key())
            && may_differ(target)
        {
            seeds.add(target, 0, Reason::External, cause);
        }
    }

    let parts = parts_of(head, extension);
    // The repositories that `use_repo` takes from the extension depend on this. Its ruleset does not.
    let targets = head.find_implicit(&ImplicitNode::ExtensionTargets(needs.extension.clone()));
    let own_repos = targets.into_iter().flat_map(|node| head.dependents(node));
    let own_repos: RoaringBitmap = own_repos.map(|node| node.0).collect();
    for part in parts.iter().map(NodeId) {
        let mut label_users = RoaringBitmap::new();
        if let Some(ImplicitNode::Repository(repo)) = head.key(part).implicit()
            && own_repos.contains(part.0)
        {
            for target in head.external_targets(repo.package(RepoPath::ROOT).without_colon()) {
                if may_differ(target) {
                    seeds.add(target, 0, Reason::External, cause);
                }
                let users = head.dependents(target);
                let rules = users.filter(|user| !head.key(*user).is_implicit());
                label_users.extend(rules.map(|user| user.0));
            }
        }
        head.for_each_affected(part, |user| {
            // An exact package has an edge to each of the extension's targets that it is built from.
            let is_exact =
                !head.is_range(user) && head.coverage(head.package_of(user)) == Coverage::Exact;
            if !parts.contains(user.0) && !label_users.contains(user.0) && !is_exact {
                let distance = u32::from(head.kind(user).adds_distance());
                seeds.add(user, distance, Reason::External, cause);
            }
        });
    }
}

/// An extension's node, with the implicit nodes that only hand its packages on: those of its
/// repositories, of its package manager, and of the ruleset that is built from the packages.
fn parts_of(graph: &Graph, extension: NodeId) -> RoaringBitmap {
    let mut parts = RoaringBitmap::from([extension.0]);
    for node in graph.dependents(extension) {
        let twin = match graph.key(node).implicit() {
            Some(ImplicitNode::ExtensionTargets(_) | ImplicitNode::Packages(_)) => None,
            Some(ImplicitNode::RepositorySymbols(repo)) => Some(ImplicitNode::Repository(repo)),
            Some(ImplicitNode::Repository(repo)) => Some(ImplicitNode::RepositorySymbols(repo)),
            _ => continue,
        };
        parts.insert(node.0);
        if let Some(twin) = twin.and_then(|twin| graph.find_implicit(&twin)) {
            parts.insert(twin.0);
        }
    }
    parts
}
