//! The package of implicit nodes while it is being built.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::file_format::FileFormat;
use crate::label::{RepoName, RepoPath, RepoPathBuf};
use crate::loading::builder::{PackageBuilder, Slot};
use crate::loading::loader::Loader;
use crate::package::{
    IMPLICIT_PACKAGE, ImplicitNode, Input, NodeKey, NodeKind, Package, UnsureNote,
};
use crate::repos::{LockedRepo, NodeSource, RepoTable, Watch, WorkspaceInfo};

/// The implicit nodes so far, with the paths that they depend on.
pub struct NodesBuilder<'l> {
    pub loader: &'l Loader,
    pub(super) package: PackageBuilder,
    /// All that was asked of the tree.
    pub(super) inputs: BTreeSet<Input>,
    pub(super) sources: Vec<NodeSource>,
    pub(super) watches: Vec<Watch>,
    pub locked_repos: Vec<LockedRepo>,
    /// What each node has read, so that files which name each other are read once.
    pub(super) visits: HashSet<(Slot, RepoPathBuf, Visit)>,
    /// The text of the Starlark files in directories that were added. Hundreds of repositories may
    /// name the same directory.
    pub(super) starlark_texts: HashMap<RepoPathBuf, Rc<Vec<u8>>>,
    note: Option<UnsureNote>,
}

/// A way in which a node can read a path. It reads each path once in each way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Visit {
    /// As whatever is there.
    Any,
    /// As a file of a format that its name need not show.
    As(FileFormat),
    /// As a `.bzl` file whose labels are followed.
    Labels,
    CargoWorkspace,
    CargoMember,
    CopiedCrate,
}

impl<'l> NodesBuilder<'l> {
    /// Starts with no nodes. `inputs` holds what was asked of the tree before.
    pub fn new(loader: &'l Loader, inputs: BTreeSet<Input>) -> Self {
        Self {
            loader,
            package: PackageBuilder::new(IMPLICIT_PACKAGE),
            inputs,
            sources: Vec::new(),
            watches: Vec::new(),
            locked_repos: Vec::new(),
            visits: HashSet::default(),
            starlark_texts: HashMap::default(),
            note: None,
        }
    }

    pub fn repos(&self) -> &'l RepoTable {
        &self.loader.repos
    }

    /// The workspace's root.
    pub fn root(&self) -> &'l RepoPath {
        &self.repos().main.directory
    }

    /// Declares a node, unless it exists.
    pub fn declare(&mut self, node: &ImplicitNode) -> Slot {
        let slot = self.package.slot_of_key(&node.key());
        if self.package.node(slot).is_none() {
            self.package.declare(slot, kind_of(node), 0);
        }
        slot
    }

    /// Makes one node depend on another. Only the user is declared by this.
    pub fn link(&mut self, user: &ImplicitNode, dependency: &ImplicitNode) {
        let user = self.declare(user);
        self.package.depend(user, &dependency.key());
    }

    /// Records why the nodes may be incomplete. Users see only the first reason.
    pub fn mark_unsure(&mut self, note: UnsureNote) {
        self.note.get_or_insert(note);
    }

    /// Declares the files of each repository that a node loads from, and that only an unknown macro
    /// can have declared. Its stand-in would be all the WORKSPACE file's repositories with their
    /// targets, and loading a file depends on no target.
    fn declare_files_of_unseen_repos(&mut self) {
        let mut repos = Vec::new();
        for name in self.package.undeclared_names() {
            let key = format!("{IMPLICIT_PACKAGE}{name}");
            if let Some(ImplicitNode::RepositorySymbols(repo)) = NodeKey::new(&key).implicit() {
                repos.push(repo);
            }
        }
        for repo in repos {
            // A package manager names its repositories after its main one: `pip_requests`.
            let mut names =
                std::iter::successors(Some(repo.as_str()), |name| Some(name.rsplit_once('_')?.0));
            if !names.any(|name| self.is_declared(&ImplicitNode::repository(RepoName::new(name)))) {
                let files = ImplicitNode::RepositorySymbols(repo);
                self.link(&files, &ImplicitNode::WorkspaceRepositoryFiles);
            }
        }
    }

    fn is_declared(&self, node: &ImplicitNode) -> bool {
        let key = node.key();
        self.package
            .node_named(&key[IMPLICIT_PACKAGE.len()..])
            .is_some()
    }

    /// Returns what is known of the workspace, and the package of its implicit nodes.
    pub fn finish(mut self, toolchain_patterns: Vec<String>) -> (WorkspaceInfo, Package) {
        self.declare_files_of_unseen_repos();
        self.sources.sort_unstable();
        self.sources.dedup();
        self.watches.sort_unstable();
        self.watches.dedup();
        let info = WorkspaceInfo {
            repos: self.repos().clone(),
            toolchain_patterns,
            sources: self.sources,
            watches: self.watches,
            locked_repos: self.locked_repos,
            ..WorkspaceInfo::default()
        };
        let package = Package {
            inputs: self.inputs.into_iter().collect(),
            note: self.note,
            ..self.package.finish()
        };
        (info, package)
    }
}

/// The kind that an implicit node has in the graph.
pub(super) fn kind_of(node: &ImplicitNode) -> NodeKind {
    match node {
        _ if node.is_about_flags() => NodeKind::Settings,
        ImplicitNode::UnknownToolchain
        | ImplicitNode::AnyLanguageToolchain
        | ImplicitNode::Toolchain(_) => NodeKind::Toolchain,
        _ => NodeKind::External,
    }
}
