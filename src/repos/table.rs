//! The table of repositories against which every package is evaluated.

use std::collections::{BTreeMap, BTreeSet};

use rkyv::{Archive, Deserialize, Serialize};

use super::local_repo::{GivenBuildFile, LocalRepo};
use crate::facts::Symbol;
use crate::label::{
    Label, LabelBuf, PackageId, PackageIdBuf, RepoName, RepoNameBuf, RepoPath, RepoPathBuf,
};
use crate::package::{ImplicitNode, NodeKeyBuf};

/// All that packages depend on outside the files that they read. When it differs between two
/// revisions, no package of one can be reused for the other.
#[derive(Clone, Debug, Default, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct RepoTable {
    pub main: LocalRepo,
    /// The other repositories whose files are in the tree.
    pub others: Vec<LocalRepo>,
    /// The name of the module behind a repository's name, where the two differ.
    pub modules: BTreeMap<RepoNameBuf, String>,
    /// The packages that `--deleted_packages` deletes in every run of Bazel.
    pub deleted_packages: BTreeSet<PackageIdBuf>,
    /// The packages that only some runs delete. Each is loaded, and its files belong to the
    /// package around it too.
    pub optional_packages: BTreeSet<PackageIdBuf>,
    /// Whether a glob that matches nothing is an error unless it allows that.
    pub globs_must_match: bool,
    /// Whether the rules of languages, such as `cc_test`, are not built in.
    pub rules_must_be_loaded: bool,
    /// The release that decides which members `native` has, unless it is not known or a flag
    /// changes them.
    pub native_release: Option<Release>,
    /// The text of each `.bzl` file that the workspace's own repository rules write. Its key is
    /// its label as if the repository had only the root package.
    pub generated_files: BTreeMap<LabelBuf, String>,
    /// The repositories of npm packages.
    pub npm_repos: BTreeMap<RepoNameBuf, NpmRepo>,
    /// The repositories of crates that also hand out the members of the Cargo workspace, as those
    /// of rules_rs do.
    pub crate_repos_with_members: BTreeSet<RepoNameBuf>,
    /// The definitions of external repositories that are as in the last sync, by their digests.
    pub unchanged_definitions: BTreeSet<u64>,
    /// The symbols whose model Bazel contradicted in that sync.
    pub contradicted: Vec<Symbol>,
}

/// A release of Bazel, without its patch number.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

/// A repository that `npm_translate_lock` makes.
#[derive(Clone, Debug, Default, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct NpmRepo {
    /// Its pnpm lock file, if that is known to be in the tree.
    pub lock_file: Option<RepoPathBuf>,
    /// Its `npm_package_target_name`, if it sets one.
    pub target_name: Option<String>,
}

impl RepoTable {
    /// The repositories in the tree, the main one first.
    pub fn local_repos(&self) -> impl Iterator<Item = &LocalRepo> + Clone {
        std::iter::once(&self.main).chain(&self.others)
    }

    /// The repository with this name, if its files are in the tree.
    pub fn local_repo(&self, name: &RepoName) -> Option<&LocalRepo> {
        if name.is_main() {
            return Some(&self.main);
        }
        self.others.iter().find(|repo| repo.name == name)
    }

    /// The repository of a label, unless its files are in the tree.
    pub fn external_repo<'l>(&self, label: &'l Label) -> Option<&'l RepoName> {
        if !label.starts_with('@') || self.local_repo(label.repo()).is_some() {
            return None;
        }
        Some(label.repo())
    }

    /// Whether Bazel has contradicted the model of a symbol that an external file exports.
    pub fn is_contradicted(&self, file: &Label, symbol: &str) -> bool {
        let mut contradicted = self.contradicted.iter();
        contradicted.any(|other| other.name == symbol && other.repo == file.repo())
    }

    /// The name of the module behind a repository.
    pub fn module_of<'a>(&'a self, repo: &'a RepoName) -> &'a str {
        match self.modules.get(repo) {
            Some(module) => module,
            None => repo.as_str(),
        }
    }

    /// The repository of a module.
    pub fn repo_of_module<'a>(&'a self, module: &'a str) -> &'a RepoName {
        let renamed = self.modules.iter().find(|(_, other)| *other == module);
        match renamed {
            Some((repo, _)) => self.mapped_in_main(repo),
            None => self.mapped_in_main(RepoName::new(module)),
        }
    }

    /// The repository that the main repository's files mean by this name.
    pub fn mapped_in_main<'a>(&'a self, name: &'a RepoName) -> &'a RepoName {
        match self.main.mapping.get(name) {
            Some(repo) => repo,
            None => name,
        }
    }

    /// The directory of a package, if its repository is in the tree.
    pub fn directory_of(&self, package: &PackageId) -> Option<RepoPathBuf> {
        let repo = self.local_repo(package.repo())?;
        Some(repo.directory.join(package.path()))
    }

    /// The BUILD file of a package, if its repository's declaration gives it one.
    pub fn given_build_file(&self, package: &PackageId) -> Option<&GivenBuildFile> {
        if !package.path().is_root() {
            return None;
        }
        self.local_repo(package.repo())?.build_file.as_ref()
    }

    /// The path that a file with this label would have, if its repository is in the tree.
    pub fn path_of(&self, label: &Label) -> Option<RepoPathBuf> {
        Some(self.directory_of(label.package())?.join(label.name()))
    }

    /// Whether a directory is no package of `repo` whatever it holds, since it is ignored or
    /// deleted.
    pub fn hides_package(&self, repo: &RepoName, directory: &RepoPath) -> bool {
        let Some(local) = self.local_repo(repo) else {
            return false;
        };
        let Some(path) = directory.relative_to(&local.directory) else {
            return false;
        };
        let is_ignored = |above: &RepoPath| !above.is_root() && local.ignores(above);
        path.ancestors().any(is_ignored) || self.deleted_packages.contains(&repo.package(path))
    }

    /// Whether a directory is a package of `repo` that only some runs of Bazel delete.
    pub fn is_optional_package(&self, repo: &RepoName, directory: &RepoPath) -> bool {
        let Some(local) = self.local_repo(repo) else {
            return false;
        };
        match directory.relative_to(&local.directory) {
            Some(path) => self.optional_packages.contains(&repo.package(path)),
            None => false,
        }
    }

    /// The text of a `.bzl` file, if one of the workspace's own repository rules writes it.
    pub fn generated_text(&self, file: &Label) -> Option<&str> {
        if self.generated_files.is_empty() {
            return None;
        }
        let path = file.package().path().join(file.name());
        let key = file.repo().label(RepoPath::ROOT, &path);
        self.generated_files.get(&key).map(String::as_str)
    }

    /// The node that changes when a label's target does: the target's own if it is in the tree,
    /// and otherwise that of its repository.
    pub fn node_for(&self, label: &Label) -> NodeKeyBuf {
        match self.external_repo(label) {
            Some(repo) => repo.node_key(),
            None => label.key().to_owned(),
        }
    }

    /// The nodes that a user of a label depends on: the label's own, and that of its repository if
    /// that is external.
    pub fn nodes_for(&self, label: &Label) -> Vec<NodeKeyBuf> {
        let mut nodes = vec![label.key().to_owned()];
        if let Some(repo) = self.external_repo(label) {
            nodes.push(repo.node_key());
        }
        nodes
    }

    /// The node that changes when the symbols of a `.bzl` file do.
    pub fn node_for_symbols(&self, file: &Label) -> NodeKeyBuf {
        match self.external_repo(file) {
            Some(repo) => ImplicitNode::RepositorySymbols(repo.to_owned()).key(),
            None => file.key().to_owned(),
        }
    }
}
