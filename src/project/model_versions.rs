//! Finds what a change affects under the old and the new version of a model that it edits.
//!
//! Such a change is analysed with the model's symbols unknown, so that neither version can hide a
//! test. But a model also knows dependencies that no BUILD file spells out, such as a macro's own
//! tools. So the change is searched once more under each version, and whatever it reaches there is
//! added to the analysis.

use crate::affected::{Cause, Change, Costs, Reach, Reason, Seeds, always_run};
use crate::config::{BazelRun, Config};
use crate::graph::{Graph, NodeId};
use crate::label::LabelBuf;
use crate::package::NodeKind;

/// A target that is affected in the graph that one version of the models gives.
#[derive(Clone)]
pub struct ModelledTarget {
    label: LabelBuf,
    distance: u32,
    reason: Reason,
    cause: Cause,
}

impl ModelledTarget {
    /// Lists the rules that the change reaches in `head`, or that always run there.
    pub fn find_all(
        base: &Graph,
        head: &Graph,
        change: &Change,
        config: &Config,
        run: &BazelRun,
    ) -> Vec<Self> {
        let seeds = Seeds::new(base, head, change, &config.triggers, run);
        let (reach, _) = Reach::search(&seeds, &Costs::default());
        let mut targets = Vec::new();
        for (node, hit) in reach.nodes() {
            if head.kind(node).is_rule() {
                targets.push(Self {
                    label: head.label(node).to_owned(),
                    distance: hit.distance(),
                    reason: hit.reason(),
                    cause: hit.cause(),
                });
            }
        }
        for node in always_run(head, &config.always_run_tags) {
            targets.push(Self {
                label: head.label(NodeId(node)).to_owned(),
                distance: 1,
                reason: Reason::Rule,
                cause: 0,
            });
        }
        targets
    }

    /// Starts the search in `graph` at this target too, or at the unknown rules of its package if
    /// it has no node there.
    pub fn add_to(&self, seeds: &mut Seeds, graph: &Graph) {
        if let Some(node) = graph.find(&self.label)
            && graph.kind(node) != NodeKind::Missing
        {
            seeds.add(node, self.distance, self.reason, self.cause);
            return;
        }
        for node in graph.nodes(self.label.package()) {
            if graph.kind(node) == NodeKind::UnknownRule {
                seeds.add(node, self.distance, self.reason, self.cause);
            }
        }
    }
}
