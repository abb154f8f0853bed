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
use crate::label::{RepoName, RepoPath};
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
                add_users(seeds, &needs, &moved, cause);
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
fn add_users(seeds: &mut Seeds, needs: &Needs, moved: &BTreeSet<String>, cause: Cause) {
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

    let parts = parts_of(head, &needs.extension);
    // The extension makes the files of its own repositories, and not those of its ruleset.
    let is_own = |repo: &RepoName| {
        let files = head.find_implicit(&ImplicitNode::RepositorySymbols(repo.to_owned()));
        files.is_some_and(|files| parts.contains(files.0))
    };
    for part in parts.iter().map(NodeId) {
        let mut label_users = RoaringBitmap::new();
        if let Some(ImplicitNode::Repository(repo)) = head.key(part).implicit()
            && is_own(&repo)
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

/// An extension's nodes, with the implicit nodes that only hand its packages on: those of its
/// repositories, of its package manager, and of the ruleset that is built from the packages.
fn parts_of(graph: &Graph, name: &str) -> RoaringBitmap {
    let own_nodes = [
        ImplicitNode::Extension(name.into()),
        ImplicitNode::ExtensionTargets(name.into()),
    ];
    let mut parts = RoaringBitmap::new();
    for own in own_nodes
        .iter()
        .filter_map(|node| graph.find_implicit(node))
    {
        parts.insert(own.0);
        for user in graph.dependents(own) {
            if let Some(
                ImplicitNode::Packages(_)
                | ImplicitNode::Repository(_)
                | ImplicitNode::RepositorySymbols(_),
            ) = graph.key(user).implicit()
            {
                parts.insert(user.0);
            }
        }
    }
    parts
}
