//! The graphs of successive trees, each made from the one before. Nothing is written to the cache.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::evaluate::LoadOptions;
use super::layers::Layers;
use super::view::Graph;
use crate::error::Result;
use crate::git::{Id, Tree};
use crate::loading::Workspace;
use crate::package::IMPLICIT_PACKAGE;

/// A graph that follows a walk through history.
pub struct IncrementalGraph<'o> {
    options: LoadOptions<'o>,
    /// The packages of the most recent tree.
    layers: Layers,
    /// The graph of the same tree.
    graph: Arc<Graph>,
    /// How many nodes have been packed into patches since the snapshot was made.
    patched_nodes: usize,
    /// The workspaces of some trees that are still to come, by their root.
    workspaces: HashMap<Id, Workspace>,
}

impl<'o> IncrementalGraph<'o> {
    pub(super) fn new(layers: Layers, options: LoadOptions<'o>) -> Self {
        Self {
            // A walk shows its progress by commits.
            options: LoadOptions {
                on_package: &|| (),
                ..options
            },
            graph: Arc::new(layers.graph()),
            layers,
            patched_nodes: 0,
            workspaces: HashMap::default(),
        }
    }

    pub fn graph(&self) -> Arc<Graph> {
        self.graph.clone()
    }

    /// Loads in parallel the workspaces that the next steps are likely to need. `trees` are the
    /// current tree and those that follow.
    ///
    /// A workspace is loaded on one thread, and would otherwise hold up each step that edits it.
    pub fn read_ahead(&mut self, trees: &[&Tree]) {
        let files = self.graph.files_read_by(IMPLICIT_PACKAGE);
        let versions_in = |tree: &&Tree| -> Vec<Option<u64>> {
            let answers = files.iter().map(|it| it.question.answer(tree, &it.path));
            answers.map(Result::ok).collect()
        };
        let versions: Vec<_> = trees.par_iter().map(versions_in).collect();
        let edited = (1..trees.len()).filter(|index| versions[*index] != versions[index - 1]);
        let edited: Vec<&Tree> = edited.map(|index| trees[index]).collect();
        // An error is left for the step itself to meet.
        let options = self.options;
        let load = |tree: &&Tree| Some((tree.root, options.workspace(tree).ok()?));
        self.workspaces = edited.par_iter().with_max_len(1).filter_map(load).collect();
    }

    /// Moves on to the next tree. If no package differs, the graph stays the very same one.
    pub fn advance(&mut self, tree: &Tree) -> Result<()> {
        let stale = self.layers.stale_packages(tree, self.options.root)?;
        let workspace = self.workspaces.remove(&tree.root);
        if !self
            .layers
            .update_with(tree, &stale, workspace, self.options)?
        {
            return Ok(());
        }
        // Every graph packs its patch anew. Once that has cost as much as a snapshot, one is made.
        let patch = self.layers.patch().iter();
        let patch_nodes: usize = patch.map(|package| package.nodes.len()).sum();
        let snapshot_nodes = self.layers.snapshot().segment().declared().len();
        self.patched_nodes += patch_nodes;
        if self.patched_nodes + patch_nodes >= snapshot_nodes {
            self.layers.fold();
            self.patched_nodes = 0;
        }
        self.graph = Arc::new(self.layers.graph());
        Ok(())
    }
}
