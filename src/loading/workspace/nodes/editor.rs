//! The basic ways to add to one implicit node: to its digest, its edges and its paths.

use std::sync::Arc;

use super::builder::{NodesBuilder, Visit, kind_of};
use crate::git::Entry;
use crate::label::{Label, RepoName, RepoPath};
use crate::loading::builder::{Slot, UseId};
use crate::loading::context::LabelContext;
use crate::loading::loader::{Loader, TransitiveLoads};
use crate::loading::reader::TreeReader;
use crate::package::{ImplicitNode, NodeKey, Question};
use crate::repos::{NodeSource, RepoTable, Watch};
use crate::starlark::Provenance;

/// Adds to the definition of one implicit node.
pub struct NodeEditor<'e, 'l> {
    pub(super) nodes: &'e mut NodesBuilder<'l>,
    pub(super) node: ImplicitNode,
    slot: Slot,
    /// The node that gets the edges to the targets which this node's definition names. It is the
    /// node itself, unless [`Self::with_targets_for`] says otherwise.
    pub(super) target_user: ImplicitNode,
}

impl<'l> NodesBuilder<'l> {
    /// Declares a node unless it exists, and returns an editor for it.
    pub fn edit(&mut self, node: ImplicitNode) -> NodeEditor<'_, 'l> {
        NodeEditor {
            slot: self.declare(&node),
            nodes: self,
            target_user: node.clone(),
            node,
        }
    }

    /// Declares both nodes of an external repository, and returns an editor for its files. The
    /// targets that those name go to the other node.
    pub fn edit_repository(&mut self, repo: &RepoName) -> NodeEditor<'_, 'l> {
        let files = ImplicitNode::RepositorySymbols(repo.to_owned());
        let targets = ImplicitNode::repository(repo);
        self.link(&targets, &files);
        self.edit(files).with_targets_for(targets)
    }
}

impl<'l> NodeEditor<'_, 'l> {
    /// Gives the edges to targets to another node.
    ///
    /// An extension may affect other modules, and so every test. A target that its tag names, as
    /// in `ext.tool(deps = ["//lib"])`, only goes into what its repositories build. With the edge
    /// on the extension itself, an edit to `//lib` would reach every test.
    pub fn with_targets_for(mut self, target_user: ImplicitNode) -> Self {
        self.target_user = target_user;
        self
    }

    pub fn loader(&self) -> &'l Loader {
        self.nodes.loader
    }

    pub fn reader(&self) -> &'l TreeReader {
        &self.loader().reader
    }

    pub fn repos(&self) -> &'l RepoTable {
        self.nodes.repos()
    }

    /// The workspace's root.
    pub fn root(&self) -> &'l RepoPath {
        self.nodes.root()
    }

    /// The context of a file in the main repository's root package.
    pub fn main_context(&self) -> Arc<LabelContext> {
        LabelContext::at_root(&self.loader().repos, RepoName::MAIN)
    }

    /// Makes `digest` a part of the node's definition.
    pub fn add_digest(&mut self, digest: u64) {
        let kind = kind_of(&self.node);
        self.nodes.package.declare(self.slot, kind, digest);
    }

    /// Adds an edge from the node itself.
    pub fn depend_on(&mut self, dependency: &NodeKey) {
        self.nodes.package.depend(self.slot, dependency);
    }

    /// Adds an edge from the node itself to each `.bzl` file whose unknown symbols are in a value.
    pub fn depend_on_symbols(&mut self, value: &Provenance, context: &LabelContext) {
        let package = &mut self.nodes.package;
        package.depend_on_symbols(self.slot, value, context);
    }

    /// Adds an edge from the user of targets to a target.
    pub(super) fn use_target(&mut self, target: &Label) {
        let repos = self.repos();
        let user = self.nodes.declare(&self.target_user);
        let package = &mut self.nodes.package;
        package.depend_on_label(user, target, UseId::default(), repos);
    }

    /// Adds an edge from the user of targets to an implicit node that stands for many targets.
    pub fn use_targets_of(&mut self, node: &ImplicitNode) {
        self.nodes.link(&self.target_user, node);
    }

    /// Adds an edge from the user of targets to all but the tests among the targets whose label
    /// may start with `text`.
    pub(super) fn use_targets_like(&mut self, text: &str, context: &LabelContext) {
        self.use_targets_of(&context.prefix_node(text).without_tests());
    }

    /// Records a path that the node's digest was computed from. See [`NodeSource`].
    pub fn add_source(&mut self, path: &RepoPath) {
        self.nodes.sources.push(NodeSource {
            path: path.to_owned(),
            node: self.node.clone(),
        });
    }

    /// Records `.bzl` files as the node's sources. It adds nothing to the digest, which is for the
    /// values that they compute.
    pub fn add_sources(&mut self, loads: &TransitiveLoads) {
        for input in loads.inputs.iter() {
            if input.question == Question::Contents {
                self.add_source(&input.path);
            }
            self.nodes.inputs.insert(input.clone());
        }
    }

    /// Makes any change to a path that matches a glob count as a change of the node.
    pub fn watch(&mut self, pattern: &str) {
        self.nodes.watches.push(Watch {
            pattern: pattern.to_owned(),
            node: self.node.clone(),
            enters_directories: true,
        });
    }

    /// Watches the files whose path ends in `suffix`, in any directory of the workspace.
    pub fn watch_anywhere(&mut self, suffix: &str) {
        self.nodes.watches.push(Watch {
            pattern: self.root().join(&format!("**/{suffix}")).into(),
            node: self.node.clone(),
            enters_directories: false,
        });
    }

    /// Records that the node reads a path in some way, and says whether that is the first time.
    pub(super) fn visit(&mut self, path: &RepoPath, visit: Visit) -> bool {
        self.nodes
            .visits
            .insert((self.slot, path.to_owned(), visit))
    }

    /// What is at a path.
    pub(super) fn look_up(&mut self, path: &RepoPath) -> Option<Entry> {
        let (entry, input) = self.reader().look_up(path);
        self.nodes.inputs.insert(input);
        entry
    }

    /// Whether a directory has a BUILD file.
    pub fn is_package(&mut self, directory: &RepoPath) -> bool {
        self.reader()
            .holds(Question::IsPackage, directory, &mut self.nodes.inputs)
    }

    /// The text of a file, which is empty if there is none. It adds nothing to the digest.
    pub fn text(&mut self, path: &RepoPath) -> Vec<u8> {
        let text = self.reader().text(path, &mut self.nodes.inputs);
        text.unwrap_or_default()
    }
}
