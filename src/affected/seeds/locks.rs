//! Seeds for changes to the lock files of package managers.
//!
//! Every user of `@maven` depends on that repository's node, and each also on the label that it
//! uses. So when only some packages move, their labels are seeded, and the repository's node is
//! not. What depends on the repository in any other way is seeded directly.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::list::Seeds;
use super::lock_changes::{self, LockChange, MovedPackages};
use super::paths::ChangedPath;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::graph::{Graph, NodeId};
use crate::label::{RepoName, RepoPath};
use crate::package::{IMPLICIT_PACKAGE, ImplicitNode, NodeKind, PackageManager};
use crate::repos::LockedRepo;

/// Seeds what uses the packages that moved. Returns the extensions and repositories whose change
/// is explained by that.
pub fn add_moved_packages(seeds: &mut Seeds, paths: &[ChangedPath]) -> BTreeSet<ImplicitNode> {
    let Seeds {
        base, head, change, ..
    } = *seeds;
    let mut explained = BTreeSet::new();
    for old in &base.workspace.locked_repos {
        if same_repo_in(head, old).is_none() {
            add_owner(seeds, old, None);
        }
    }
    for repo in &head.workspace.locked_repos {
        let Some(old) = same_repo_in(base, repo) else {
            add_owner(seeds, repo, None);
            continue;
        };
        match lock_changes::compare(old, repo, &head.workspace, change, paths) {
            LockChange::None => {}
            LockChange::Any(cause) => add_owner(seeds, repo, cause),
            LockChange::Some(moved) => {
                add_users(seeds, repo, &moved);
                explained.insert(repo.owner.clone());
            }
        }
    }
    explained
}

fn same_repo_in<'g>(graph: &'g Graph, repo: &LockedRepo) -> Option<&'g LockedRepo> {
    let mut repos = graph.workspace.locked_repos.iter();
    repos.find(|other| other.name == repo.name && other.owner == repo.owner)
}

/// Seeds the node that all of a repository depends on.
fn add_owner(seeds: &mut Seeds, repo: &LockedRepo, cause: Option<Cause>) {
    let cause = cause.or_else(|| seeds.cause_of_implicit(&repo.owner));
    seeds.add_implicit(&repo.owner, Reason::External, cause.unwrap_or_default());
}

/// Seeds all that a change to the owner would reach, less the users of packages that stay.
pub fn add_users(seeds: &mut Seeds, repo: &LockedRepo, moved: &MovedPackages) {
    let head = seeds.head;
    let cause = moved.cause;
    let repository = ImplicitNode::repository(&repo.name);
    let packages = ImplicitNode::Packages(repo.manager);

    let mut label_users = RoaringBitmap::new();
    for target in head.external_targets(&label_prefix(&repo.name)) {
        if moved.may_hold(head.label(target), &head.workspace.repos.main.directory) {
            seeds.add(target, 0, Reason::External, cause);
        }
        let users = head.dependents(target);
        label_users.extend(
            users
                .filter(|user| !head.key(*user).is_implicit())
                .map(|user| user.0),
        );
    }
    let spared = nodes_of(head, [&packages]) | &label_users;
    add_dependents(seeds, &repository, &spared, cause);

    // Other modules may be built against these packages. A rule that uses no other module is not.
    if repo.is_shared {
        let spared = label_users - users_of_other_repos(head, &repo.name);
        add_dependents(seeds, &packages, &spared, cause);
    }

    let symbols = ImplicitNode::RepositorySymbols(repo.name.clone());
    add_dependents(seeds, &symbols, &nodes_of(head, [&repository]), cause);

    if let ImplicitNode::Extension(name) = &repo.owner {
        // The extension's other repositories may be made from these packages, unless they have lock
        // files of their own.
        let targets = ImplicitNode::ExtensionTargets(name.clone());
        let spared = nodes_of(head, [&targets, &packages]) | locked_siblings(head, repo);
        add_dependents(seeds, &repo.owner, &spared, cause);
        add_dependents(seeds, &targets, &spared, cause);
    }
    if repo.manager == PackageManager::Npm {
        add_unknown_links(seeds, cause);
    }
}

/// What the labels of a repository start with.
pub fn label_prefix(repo: &RepoName) -> String {
    repo.package(RepoPath::ROOT).without_colon().to_owned()
}

fn nodes_of<'n>(graph: &Graph, nodes: impl IntoIterator<Item = &'n ImplicitNode>) -> RoaringBitmap {
    let found = nodes
        .into_iter()
        .filter_map(|node| graph.find_implicit(node));
    found.map(|node| node.0).collect()
}

/// Seeds each dependent of a node that is not spared.
fn add_dependents(seeds: &mut Seeds, node: &ImplicitNode, spared: &RoaringBitmap, cause: Cause) {
    let head = seeds.head;
    let Some(node) = head.find_implicit(node) else {
        return;
    };
    head.for_each_affected(node, |user: NodeId| {
        if !spared.contains(user.0) {
            let distance = u32::from(head.kind(user).adds_distance());
            seeds.add(user, distance, Reason::External, cause);
        }
    });
}

/// The nodes of the repositories with lock files that the same extension makes, this one included.
fn locked_siblings(graph: &Graph, repo: &LockedRepo) -> RoaringBitmap {
    let mut nodes = Vec::new();
    for sibling in &graph.workspace.locked_repos {
        if sibling.owner == repo.owner {
            nodes.push(ImplicitNode::repository(&sibling.name));
            nodes.push(ImplicitNode::RepositorySymbols(sibling.name.clone()));
        }
    }
    nodes_of(graph, &nodes)
}

/// The nodes that may build a target of any external repository but this one.
fn users_of_other_repos(graph: &Graph, repo: &RepoName) -> RoaringBitmap {
    let mut used = Vec::new();
    for target in graph.external_targets("@") {
        let other = graph.label(target).repo();
        if other != repo && other != "platforms" {
            used.push(target);
        }
    }
    // An unknown symbol may hold any label.
    for node in graph.nodes(IMPLICIT_PACKAGE) {
        if let Some(ImplicitNode::RepositorySymbols(_)) = graph.key(node).implicit() {
            used.push(node);
        }
    }
    let users = used.into_iter().flat_map(|node| graph.dependents(node));
    users.map(|user| user.0).collect()
}

/// Seeds the labels in `node_modules` that no model declares, such as those of rules_js's store.
fn add_unknown_links(seeds: &mut Seeds, cause: Cause) {
    let head = seeds.head;
    for node in head.nodes("//") {
        if head.kind(node) == NodeKind::Missing && head.label(node).contains("node_modules/") {
            seeds.add(node, 1, Reason::External, cause);
        }
    }
}
