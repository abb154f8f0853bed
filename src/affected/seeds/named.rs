//! Seeds for paths that a user names as changed.
//!
//! There is no old content to compare with, so all that a named file defines has changed.

use std::collections::BTreeMap;

use super::list::Seeds;
use super::paths::ChangedPath;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::affected::suites::members;
use crate::graph::NodeId;
use crate::label::RepoPath;
use crate::package::{IMPLICIT_PACKAGE, NodeKind};

/// The nodes whose key starts with `prefix`, which the path `cause` defines.
struct Defined {
    prefix: String,
    cause: Cause,
}

/// Seeds the implicit nodes and all nodes of the packages that the named paths define.
pub fn add_all_defined(seeds: &mut Seeds, paths: &[ChangedPath]) {
    let Seeds { head, change, .. } = *seeds;
    let cause_of = |path: &RepoPath| {
        let covering = || paths.iter().find(|changed| changed.covers(path));
        change.cause_of(path).or_else(|| Some(covering()?.cause))
    };

    let mut defined = Vec::new();
    for (package, input) in head.readers(|input| cause_of(input).is_some()) {
        if package != IMPLICIT_PACKAGE
            && let Some(cause) = cause_of(input)
        {
            let prefix = package.to_string();
            defined.push(Defined { prefix, cause });
        }
    }
    for changed in paths {
        add_packages_at(seeds, changed, &mut defined);
    }
    for source in &head.workspace.sources {
        if let Some(cause) = cause_of(&source.path) {
            seeds.add_implicit(&source.node, Reason::External, cause);
        }
    }
    add_definitions(seeds, &defined);
}

/// Notes the packages that a BUILD file or a directory defines.
fn add_packages_at(seeds: &mut Seeds, changed: &ChangedPath, defined: &mut Vec<Defined>) {
    let head = seeds.head;
    let cause = changed.cause;
    for repo in head.workspace.repos.local_repos() {
        let Some(path) = changed.path.relative_to(&repo.directory) else {
            continue;
        };
        if !changed.is_directory && path.is_build_file() {
            let prefix = repo.name.package(path.parent()).into();
            defined.push(Defined { prefix, cause });
            continue;
        }
        let package = repo.name.package(path);
        for prefix in [package.to_string(), package.subpackage_prefix()] {
            if changed.is_directory {
                defined.push(Defined { prefix, cause });
                continue;
            }
            // A path that is gone may have been a directory, with packages that are still used.
            for node in head.nodes(&prefix) {
                if head.kind(node) == NodeKind::Missing {
                    seeds.add(node, 1, Reason::Source, cause);
                }
            }
        }
    }
}

/// Seeds each of the nodes as if its definition had changed.
fn add_definitions(seeds: &mut Seeds, defined: &[Defined]) {
    let head = seeds.head;
    let mut suite_causes = BTreeMap::<NodeId, Cause>::new();
    for Defined { prefix, cause } in defined {
        for node in head.nodes(prefix) {
            match head.kind(node) {
                NodeKind::Source => seeds.add_outside_users(node, *cause),
                NodeKind::Generated => {}
                NodeKind::Unsure => seeds.add(node, 0, Reason::Definition, *cause),
                _ => seeds.add(node, 1, Reason::Definition, *cause),
            }
            if head.kind(node).is_suite() {
                suite_causes.insert(node, *cause);
            }
        }
    }
    // Such a suite may have just pulled in its manual tests.
    let suites = suite_causes.keys().map(|suite| suite.0).collect();
    for member in members(head, &suites) {
        if head.kind(member.test) == NodeKind::ManualTest {
            seeds.add(
                member.test,
                1,
                Reason::Definition,
                suite_causes[&member.suite],
            );
        }
    }
}
