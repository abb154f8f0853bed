//! Seeds for the nodes that the two graphs define differently.

use super::list::Seeds;
use super::metadata::add_metadata_differences;
use super::paths::ChangedPath;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::affected::suites::is_runnable;
use crate::graph::Difference;
use crate::label::{BUILD_FILES, Label, PackageId};
use crate::package::{ImplicitNode, NodeKey, NodeKind};

/// Seeds every node that was added, removed or defined differently.
pub fn add_differences(seeds: &mut Seeds, paths: &[ChangedPath]) {
    let differences = seeds.base.differences(seeds.head);
    let mut changed_suite_cause = None;
    let mut with_new_metadata = Vec::new();
    for in_package in differences.chunk_by(|a, b| a.key.package() == b.key.package()) {
        let package = in_package[0].key.package();
        let cause = cause_in_package(seeds, package, paths);
        let mut has_lost_nodes = false;
        for difference in in_package {
            if difference.is_only_metadata {
                with_new_metadata.push((difference.key, cause));
                continue;
            }
            match difference.key.implicit() {
                Some(node) => add_implicit_difference(seeds, &node, difference, cause),
                None => add_target_difference(seeds, difference, cause),
            }
            let Difference { old, new, .. } = difference;
            has_lost_nodes |= new.is_none();
            if old.is_some_and(NodeKind::is_suite) || new.is_some_and(NodeKind::is_suite) {
                changed_suite_cause.get_or_insert(cause);
            }
        }
        if has_lost_nodes && seeds.base.is_approximate(package) {
            add_missing_labels(seeds, package, cause);
        }
    }
    add_metadata_differences(seeds, &with_new_metadata);
    if let Some(cause) = changed_suite_cause {
        add_newly_runnable(seeds, cause);
    }
}

fn add_target_difference(seeds: &mut Seeds, difference: &Difference, cause: Cause) {
    let key = difference.key;
    match (difference.old, difference.new) {
        // The digest of a file covers only who may use it.
        (Some(NodeKind::Source), Some(NodeKind::Source)) => {
            if let Some(file) = seeds.head.find_key(key) {
                seeds.add_outside_users(file, cause);
            }
        }
        (Some(NodeKind::Source), None) | (None, Some(NodeKind::Source)) => {
            // A file that has not changed itself has moved to another package.
            let path = seeds.head.workspace.repos.path_of(Label::new(key));
            match path.and_then(|path| seeds.change.cause_of(&path)) {
                Some(own_cause) => seeds.add_key(key, 0, Reason::Source, own_cause),
                None => seeds.add_key(key, 0, Reason::Definition, cause),
            }
        }
        // The rule that generates it has changed too.
        (None, Some(NodeKind::Generated)) => {}
        (_, Some(NodeKind::Unsure)) => seeds.add_key(key, 0, Reason::Definition, cause),
        _ if let Some(node) = difference.node => seeds.add(node, 1, Reason::Definition, cause),
        _ => seeds.add_key(key, 1, Reason::Definition, cause),
    }
}

fn add_implicit_difference(
    seeds: &mut Seeds,
    node: &ImplicitNode,
    difference: &Difference,
    cause: Cause,
) {
    let is_gone = difference.new.is_none();
    // These come and go with the lines of the rc files, which `flags.rs` compares.
    let is_new = difference.old.is_none();
    if node.is_about_flags() && (is_new || is_gone) {
        return;
    }
    // A repository's name has no definition. It matters only when it goes.
    if let ImplicitNode::RepositoryName(_) = node {
        if is_gone {
            let cause = seeds
                .cause_of_implicit(&ImplicitNode::Modules)
                .unwrap_or(cause);
            add_packages_that_load_from(seeds, difference.key, cause);
        }
        return;
    }
    // The package of the implicit nodes also reads files that define none, such as those of CI.
    let cause = seeds
        .cause_of_implicit(node)
        .or_else(|| seeds.cause_of_implicit(&ImplicitNode::Modules))
        .unwrap_or(cause);
    // An implicit node's digest does not cover its edges, so one that loses a dependency looks
    // the same.
    let base = seeds.base;
    if is_gone && let Some(old_node) = base.find_key(difference.key) {
        for user in base.dependents(old_node) {
            if base.key(user).is_implicit() {
                seeds.add_key(base.key(user), 0, Reason::External, cause);
            }
        }
    }
    seeds.add_key(difference.key, 0, Reason::External, cause);
}

/// Seeds all of each package that still loads from a repository which is gone, since Bazel refuses
/// the package.
pub fn add_packages_that_load_from(seeds: &mut Seeds, repository_name: &NodeKey, cause: Cause) {
    let head = seeds.head;
    let Some(name_node) = head.find_key(repository_name) else {
        return;
    };
    for build_file in head.dependents(name_node) {
        for node in head.nodes(head.package_of(build_file)) {
            let distance = u32::from(head.kind(node) != NodeKind::Source);
            seeds.add(node, distance, Reason::External, cause);
        }
    }
}

/// Seeds the labels of a package that nothing declares, since a macro call that is gone may have
/// declared them unseen, or a file that is gone may have been their input.
fn add_missing_labels(seeds: &mut Seeds, package: &PackageId, cause: Cause) {
    let head = seeds.head;
    for node in head.nodes(package) {
        if head.kind(node) == NodeKind::Missing {
            seeds.add(node, 1, Reason::Unsure, cause);
        }
    }
    // A label of which only the start is known may be such a one.
    for node in head.nodes(&ImplicitNode::prefix(package).key()) {
        seeds.add(node, 0, Reason::Unsure, cause);
    }
}

/// Seeds the manual tests that a suite has just pulled into `//...`.
fn add_newly_runnable(seeds: &mut Seeds, cause: Cause) {
    let Seeds { base, head, .. } = *seeds;
    for test in head.nodes("") {
        if head.kind(test) != NodeKind::ManualTest || !is_runnable(head, test) {
            continue;
        }
        let before = base.find(head.label(test));
        if !before.is_some_and(|before| is_runnable(base, before)) {
            seeds.add(test, 1, Reason::Definition, cause);
        }
    }
}

/// The changed path that most likely made a package come out different. It is only shown and
/// weighed: a wrong guess selects the same tests.
pub fn cause_in_package(seeds: &Seeds, package: &PackageId, paths: &[ChangedPath]) -> Cause {
    let Seeds {
        base, head, change, ..
    } = *seeds;
    let directory = [head, base]
        .into_iter()
        .find_map(|graph| graph.workspace.repos.directory_of(package));

    if let Some(directory) = &directory {
        for name in BUILD_FILES {
            if let Some(cause) = change.cause_of(&directory.join(name)) {
                return cause;
            }
        }
    }
    for graph in [head, base] {
        let mut inputs = graph.inputs(package).into_iter();
        if let Some(cause) = inputs.find_map(|input| change.cause_of(input)) {
            return cause;
        }
    }
    // A file that a glob finds.
    if let Some(directory) = &directory {
        if let Some(cause) = change.causes_within(directory).next() {
            return cause;
        }
        if let Some(linked) = paths
            .iter()
            .find(|changed| changed.path.is_within(directory))
        {
            return linked.cause;
        }
    }
    // What the names of repositories mean.
    let settings = seeds.cause_of_implicit(&ImplicitNode::Settings);
    settings
        .or_else(|| seeds.cause_of_implicit(&ImplicitNode::Modules))
        .unwrap_or_default()
}
