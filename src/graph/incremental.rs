//! The graphs of successive trees, each made from the one before. Nothing is written to the cache.

use std::sync::Arc;

use super::layers::{Layers, LoadOptions};
use super::view::Graph;
use crate::error::Result;
use crate::git::Tree;

/// A graph that follows a walk through history.
pub struct IncrementalGraph<'o> {
    options: LoadOptions<'o>,
    /// The packages of the most recent tree.
    layers: Layers,
    /// The graph of the same tree.
    graph: Arc<Graph>,
    /// How many nodes have been packed into patches since the snapshot was made.
    patched_nodes: usize,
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
        }
    }

    pub fn graph(&self) -> Arc<Graph> {
        self.graph.clone()
    }

    /// Moves on to the next tree. If no package differs, the graph stays the very same one.
    pub fn advance(&mut self, tree: &Tree) -> Result<()> {
        let stale = self.layers.stale_packages(tree, self.options.root)?;
        if !self.layers.update(tree, &stale, self.options)? {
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
