//! A change that is kept with its graphs, so that it can be searched again under other settings.

use std::sync::Arc;

use roaring::RoaringBitmap;

use super::model_versions::ModelledTarget;
use super::open::Project;
use crate::affected::{Change, Costs, Reach, Seeds, ignored_nodes, incompatible_nodes};
use crate::config::{BazelRun, Config, Ignored};
use crate::graph::Graph;

/// A change, the graphs on its two sides, and the settings that apply to it.
#[derive(Clone)]
pub struct SavedChange {
    pub base: Arc<Graph>,
    pub graph: Arc<Graph>,
    pub change: Change,
    pub config: Config,
    pub run: BazelRun,
    pub(super) modelled: Vec<ModelledTarget>,
}

/// The outcome of searching a saved change.
pub struct Searched {
    /// The shortest paths.
    pub reach: Reach,
    /// The nodes that cannot be built for the run's platform, and so never count as affected.
    pub incompatible: RoaringBitmap,
}

impl SavedChange {
    /// An edit to one file, which leaves the graph as it is.
    pub fn of_file(project: &Project, graph: Arc<Graph>, path: &str) -> Self {
        let mut change = Change::default();
        change.paths.push(path.to_owned());
        Self {
            base: graph.clone(),
            graph,
            change,
            config: project.config.clone(),
            run: project.run_under(&project.config),
            modelled: Vec::new(),
        }
    }

    /// The nodes that some entries of `ignore` stand for.
    pub fn ignored_nodes(&self, entries: &[Ignored]) -> RoaringBitmap {
        ignored_nodes(&self.base, &self.graph, entries)
    }

    /// Finds the shortest paths for a run, which do not go on from the `barriers`.
    pub fn search(&self, run: &BazelRun, barriers: RoaringBitmap) -> Searched {
        let triggers = &self.config.triggers;
        let mut seeds = Seeds::new(&self.base, &self.graph, &self.change, triggers, run);
        for target in &self.modelled {
            target.add_to(&mut seeds, &self.graph);
        }
        seeds.barriers = barriers;
        Searched {
            reach: Reach::search(&seeds, &Costs::default()).0,
            incompatible: incompatible_nodes(&seeds.routes, seeds.redefined()),
        }
    }
}
