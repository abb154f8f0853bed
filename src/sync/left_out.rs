//! Finds the packages that Bazel did not see as the commit has them.

use std::collections::BTreeMap;

use super::answer::Answer;
use crate::bazel;
use crate::error::Result;
use crate::git::Tree;
use crate::graph::Graph;
use crate::label::{Label, PackageId, PackageIdBuf};
use crate::package::{NodeKind, Package};
use crate::project::Project;

/// Why Bazel's answer for a package cannot be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeftOut {
    /// Bazel could not load it.
    NotLoaded,
    /// Bazel saw a file in it that is not in the commit.
    IgnoredFile,
}

/// Returns those of the head commit's `packages` for which Bazel's answer cannot be used.
pub fn unusable_packages(
    project: &Project,
    graph: &Graph,
    answer: &Answer,
    packages: &[Package],
) -> Result<BTreeMap<PackageIdBuf, LeftOut>> {
    let mut unusable = BTreeMap::new();
    for package in packages {
        if !answer.main.packages.contains_key(package.id.as_str()) {
            unusable.insert(package.id.clone(), LeftOut::NotLoaded);
        }
    }
    if !answer.is_in_place {
        return Ok(unusable);
    }
    for (id, file) in files_by_package(answer) {
        if !is_only_on_disk(file, graph, &project.head.tree, answer)? {
            continue;
        }
        // A package that is not in the commit hides files from the one around it.
        let mut above = id.path().ancestors().map(|path| id.repo().package(path));
        if let Some(id) = above.find(|id| graph.has_package(id)) {
            unusable.entry(id).or_insert(LeftOut::IgnoredFile);
        }
    }
    Ok(unusable)
}

/// Each package with each source file that it has, and each `.bzl` file that it loads.
fn files_by_package(answer: &Answer) -> Vec<(&PackageId, &Label)> {
    let mut files = Vec::new();
    for (label, target) in &answer.main.by_label {
        if target.kind == bazel::Kind::Source {
            files.push((Label::new(label).package(), Label::new(label)));
        }
    }
    for (id, loads) in &answer.main.packages {
        let own = loads.iter().filter(|file| file.starts_with("//"));
        files.extend(own.map(|file| (PackageId::new(id), Label::new(file))));
    }
    files
}

/// Whether Bazel saw a file that the commit does not have, which git must be ignoring.
fn is_only_on_disk(file: &Label, graph: &Graph, tree: &Tree, answer: &Answer) -> Result<bool> {
    let node = graph.find(file);
    if node.is_some_and(|node| graph.kind(node) == NodeKind::Source) {
        return Ok(false);
    }
    let Some(path) = graph.workspace.repos.path_of(file) else {
        return Ok(false);
    };
    Ok(tree.resolve(&path)?.is_none() && answer.directory.join(path.as_str()).exists())
}
