//! The hashes of a revision's targets, by label.

use std::borrow::Cow;

use rayon::prelude::*;

use super::open::Project;
use super::pool::in_pool;
use super::settings::{FileSource, Settings};
use crate::affected::NodeHashes;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::query::{label_of, nodes_behind};
use crate::starlark::Digest;

impl Project {
    /// Takes the settings of the head commit in place of those on disk, unless the work tree counts.
    /// What is checked out then plays no part in an answer.
    pub fn use_committed_settings(&mut self) -> Result<()> {
        if !self.with_work_tree {
            let settings = Settings::read(FileSource::committed(&self.head.tree), &self.root)?;
            self.config = settings.config;
            self.models = settings.models;
        }
        Ok(())
    }

    /// Hashes some targets of the project's graph, and sorts them by label.
    pub fn hashes<'g>(
        &self,
        graph: &'g Graph,
        targets: &[NodeId],
    ) -> Result<Vec<(Cow<'g, Label>, u64)>> {
        in_pool(|| {
            let run = self.run_under(&self.config);
            let hashes = NodeHashes::new(graph, self.head_tree(), &self.config, &run)?;
            let labelled = targets
                .par_iter()
                .map_init(Digest::default, |digest, node| {
                    let label = label_of(graph, *node);
                    let behind = nodes_behind(graph, *node).into_iter();
                    let hash = behind
                        .filter_map(|node| hashes.of(node))
                        .reduce(u64::wrapping_add)?;
                    digest.add((&label, hash));
                    Some((label, digest.finish_and_reset()))
                });
            let mut labelled: Vec<_> = labelled.flatten().collect();
            labelled.par_sort();
            labelled.dedup();
            Ok(labelled)
        })
    }
}
