//! Hashes the lock files of package managers, package by package, and `MODULE.bazel.lock`.
//!
//! One revision does not show whether a lock file follows its manifests. So what those ask for, and
//! the files that are derived from the lock file, count for every user of the repository.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::files::AllPaths;
use super::inputs::Inputs;
use super::merkle::{Flow, add};
use crate::affected::seeds::lock_changes::{MovedPackages, parse_in};
use crate::affected::seeds::locks::{add_users, label_prefix};
use crate::bazel::LOCK_FILE;
use crate::git::Tree;
use crate::graph::NodeId;
use crate::lockfile::{self, LockFormat, LockedPackages, MovedTargets};
use crate::package::ImplicitNode;
use crate::repos::{FileRole, LockedRepo};
use crate::starlark::Digest;

/// Adds each lock file to the nodes that a change to it would seed.
pub fn add_locks(inputs: &mut Inputs, all: &AllPaths, tree: &Tree) {
    let workspace = &inputs.graph.workspace;
    for repo in &workspace.locked_repos {
        let mut for_every_user = Digest::of((&repo.name, &repo.requests));
        for file in &repo.derived_files {
            add(&mut for_every_user, all.hash_within(file));
        }
        for at in &all.paths {
            if lockfile::is_manifest(repo.manager, &at.path)
                && matches!(workspace.role_of(&at.path, repo), Some(FileRole::Manifest))
            {
                let hash = match parse_in(tree, &at.path, lockfile::parse_manifest) {
                    Some(requests) => Digest::of((&at.path, requests.settings, requests.packages)),
                    None => all.hash([at]),
                };
                add(&mut for_every_user, hash);
            }
            let mut own_files = repo.lock_files.iter().chain(&repo.derived_files);
            if at.is_directory && own_files.any(|file| at.covers(file)) {
                add(&mut for_every_user, all.hash([at]));
            }
        }
        add(&mut for_every_user, add_packages(inputs, repo, all, tree));
        inputs.add_to_implicit(&repo.owner, for_every_user);
    }
    add_module_lock(inputs, all, tree);
}

/// Adds the packages of a repository to their users. Returns a hash of what in its lock files
/// belongs to no single package.
fn add_packages(inputs: &mut Inputs, repo: &LockedRepo, all: &AllPaths, tree: &Tree) -> u64 {
    let mut rest = 0;
    let mut of_all_packages = 0;
    let mut by_target = BTreeMap::<String, u64>::new();
    let mut first_format = None;
    for path in &repo.lock_files {
        let format = LockFormat::of(repo.manager, path);
        let parse =
            |format: LockFormat| parse_in(tree, path, |text, path| format.parse(text, path));
        let Some(lock) = format.and_then(parse) else {
            add(&mut rest, all.hash_within(path));
            continue;
        };
        first_format = first_format.or(format);
        let mut of_file = 0;
        for (package, hash) in lock.packages.values().zip(package_hashes(&lock)) {
            let hash = Digest::of((path, hash));
            add(&mut of_file, hash);
            for target in &package.targets {
                add(by_target.entry(target.clone()).or_default(), hash);
            }
        }
        add(&mut of_all_packages, of_file);
        add(&mut rest, Digest::of((path, lock.settings)));
        if lock.lacks_needs {
            add(&mut rest, of_file);
        }
    }
    let Some(format) = first_format else {
        return rest;
    };

    let graph = inputs.graph;
    let root = &graph.workspace.repos.main.directory;
    for target in graph.external_targets(&label_prefix(&repo.name)) {
        if let Some(hash) = by_target.get(&format.target_name(graph.label(target), root)) {
            inputs.add(target, *hash);
        }
    }
    // What is seeded although no known package moves may use any of them.
    let targets = MovedTargets {
        known: BTreeSet::from_iter(by_target.into_keys()),
        ..MovedTargets::default()
    };
    let none_moved = MovedPackages {
        cause: 0,
        format,
        targets,
    };
    inputs.add_to_seeds(of_all_packages, |seeds| add_users(seeds, repo, &none_moved));
    rest
}

/// A hash of each package with all that can alter it, in the order of their keys.
fn package_hashes(lock: &LockedPackages) -> Vec<u64> {
    let keys = lock.packages.keys().collect_vec();
    let mut hashes = Vec::new();
    let mut edges = Vec::new();
    for ((key, package), user) in lock.packages.iter().zip(0..) {
        hashes.push(Digest::of((key, package.digest, &package.needs)));
        for needed in &package.needs {
            if let Ok(needed) = keys.binary_search(&needed) {
                edges.push((NodeId(needed as u32), NodeId(user)));
            }
        }
    }
    if lock.unifies_features {
        // A crate may ask features of all that it needs, so hashes flow down before they flow up.
        let mut asked = hashes.clone();
        for (hash, package) in asked.iter_mut().zip(lock.packages.values()) {
            if package.is_local {
                *hash = 0;
            }
        }
        let downwards = edges.iter().map(|(needed, user)| (*user, *needed));
        Flow::new(asked.len(), downwards.collect()).spread(&mut asked);
        for (hash, asked) in hashes.iter_mut().zip(asked) {
            add(hash, asked);
        }
    }
    Flow::new(hashes.len(), edges).spread(&mut hashes);
    hashes
}

fn add_module_lock(inputs: &mut Inputs, all: &AllPaths, tree: &Tree) {
    let path = inputs.graph.workspace.repos.main.directory.join(LOCK_FILE);
    let parse = |text: &[u8], _: &_| Some(lockfile::digests_in_module_lock(text));
    let digests = parse_in(tree, &path, parse).unwrap_or_default();
    // A file that cannot be read, or is no lock file, counts for every module.
    if digests.is_empty() {
        inputs.add_to_implicit(&ImplicitNode::Modules, all.hash_within(&path));
    }
    for (node, digest) in digests {
        // An extension that only other modules use has no node.
        match inputs.graph.find_implicit(&node) {
            Some(node) => inputs.add(node, digest),
            None => inputs.add_to_implicit(&ImplicitNode::Modules, digest),
        }
    }
}
