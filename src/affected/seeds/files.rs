//! Seeds for changed files that targets use as sources.

use std::collections::BTreeMap;

use super::list::Seeds;
use super::paths::ChangedPath;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::label::{PackageId, PackageIdBuf, RepoPath};
use crate::package::NodeKind;

/// Seeds the nodes for a path: the file, each directory around it that is used as a source, and
/// for a directory all that is in it.
///
/// Every package above the file counts, and not only the nearest. A label may reach into a package
/// that has just been added, and a directory that is used as a source holds its subpackages too.
pub fn add_sources(seeds: &mut Seeds, changed: &ChangedPath) {
    let head = seeds.head;
    for repo in head.workspace.repos.local_repos() {
        let Some(path) = changed.seen_from(&repo.directory) else {
            continue;
        };
        if changed.is_directory {
            let package = repo.name.package(path);
            add_all_starting_with(seeds, &package.subpackage_prefix(), changed.cause);
            add_all_starting_with(seeds, &package, changed.cause);
        }
        for directory in path.ancestors().skip(1) {
            let package = repo.name.package(directory);
            if let Some(name) = path.relative_to(directory)
                && head.has_package(&package)
            {
                add_name_and_directories(seeds, &package, name, changed.cause);
                if changed.is_directory {
                    add_all_starting_with(seeds, &format!("{package}{name}/"), changed.cause);
                }
            }
        }
    }
}

fn is_file_or_missing(kind: NodeKind) -> bool {
    matches!(kind, NodeKind::Source | NodeKind::Missing)
}

/// Seeds a file of a package and the directories above it. Each may be written `a/b` or `a/b/.`.
fn add_name_and_directories(seeds: &mut Seeds, package: &PackageId, name: &RepoPath, cause: Cause) {
    for path in name.ancestors() {
        for spelling in [path, &path.join(".")] {
            if let Some(node) = seeds.head.find(&package.label(spelling))
                && is_file_or_missing(seeds.head.kind(node))
            {
                seeds.add(node, 0, Reason::Source, cause);
            }
        }
    }
}

/// Seeds the files whose label starts with a prefix, and all that may depend on such a file unseen.
fn add_all_starting_with(seeds: &mut Seeds, prefix: &str, cause: Cause) {
    let head = seeds.head;
    for node in head.nodes(prefix) {
        match head.kind(node) {
            NodeKind::Source => seeds.add(node, 0, Reason::Source, cause),
            // In a directory that cannot be read, this is most likely a rule.
            NodeKind::Missing => seeds.add(node, 1, Reason::Source, cause),
            _ => {}
        }
    }
    for range in head.ranges_overlapping(prefix) {
        seeds.add(range, 0, Reason::Source, cause);
    }
}

/// Seeds the labels that name a changed file in another letter case, which works on macOS and
/// Windows.
pub fn add_other_spellings(seeds: &mut Seeds, paths: &[ChangedPath]) {
    let head = seeds.head;
    // For each package, the cause of each changed file by its name in lower case.
    let mut by_package = BTreeMap::<PackageIdBuf, BTreeMap<String, Cause>>::new();
    for repo in head.workspace.repos.local_repos() {
        for changed in paths {
            let Some(path) = changed.path.relative_to(&repo.directory) else {
                continue;
            };
            let mut above = path
                .ancestors()
                .skip(1)
                .map(|above| repo.name.package(above));
            if let Some(package) = above.find(|package| head.has_package(package))
                && let Some(name) = path.relative_to(package.path())
            {
                let files = by_package.entry(package).or_default();
                files.insert(name.to_lowercase(), changed.cause);
            }
        }
    }
    for (package, files) in by_package {
        for node in head.nodes(&package) {
            if head.kind(node) == NodeKind::Missing
                && let Some(&cause) = files.get(&head.label(node).name().to_lowercase())
            {
                seeds.add(node, 0, Reason::Source, cause);
            }
        }
    }
}
