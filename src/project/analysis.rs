//! What a change reaches in the graph.
//!
//! An [`Analysis`] holds the outcome of the search, and answers questions about single nodes.
//! `targets.rs` lists the affected targets that a user wants.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::model_versions::ModelledTarget;
use crate::affected::{
    Cause, Change, Costs, FileCounts, Reach, Reason, Seeds, ignored_nodes, incompatible_nodes,
    is_runnable,
};
use crate::config::{self, BazelRun, Ignored, Trigger};
use crate::git::Id;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, LabelBuf};
use crate::package::NodeKind;
use crate::plan::AffectedTarget;
use crate::repos::WorkspaceInfo;
use crate::risk::{self, FileRisk, Relevance};

/// A change, the graph at its head, and the nodes that it reaches there.
pub struct Analysis {
    /// The commit that the change starts from. It is absent when files are named.
    pub base: Option<Id>,
    /// The commit that the change ends at. It is absent for the work tree.
    pub head: Option<Id>,
    pub graph: Arc<Graph>,
    /// The workspace before the change.
    pub base_workspace: Arc<WorkspaceInfo>,
    pub change: Change,
    /// What is known of the Bazel run, for which the graph was searched.
    pub run: BazelRun,
    /// The risk of each changed path, in the order of the paths.
    pub risks: Vec<FileRisk>,
    /// The shortest path to each affected node, which gives its distance.
    pub reach: Reach,
    /// The riskiest path to each affected node, which gives its score.
    pub scored: Reach,
    pub warnings: Vec<String>,
    /// The shortest paths if nothing were ignored. It is absent if the change reaches nothing that
    /// is.
    pub(super) unignored: Option<Reach>,
    /// The nodes that `ignore` stands for.
    pub(super) ignored: RoaringBitmap,
    /// The targets with a tag that always runs.
    pub(crate) always: RoaringBitmap,
    /// The nodes that cannot be built for the run's platform. They never count as affected.
    incompatible: RoaringBitmap,
    /// The targets that a trigger which fired names by label.
    pub(super) triggered: RoaringBitmap,
    /// The labels that such a trigger names in unsure packages, and that tapsel does not know.
    pub(super) triggered_unknown: Vec<LabelBuf>,
    /// The changed paths that reach no target, sorted.
    pub idle_paths: Vec<String>,
    /// The targets whose own source or definition changed.
    edited: RoaringBitmap,
    /// The nodes at which the search started, each with its changed path.
    pub(crate) starts: Vec<(NodeId, Cause)>,
    /// How many changed files reach each node, once [`Analysis::count_files`] has been called.
    file_counts: OnceLock<FileCounts>,
    /// The relevance of the tests nearest to the change, once it has been measured.
    pub(super) relevance: OnceLock<HashMap<NodeId, Relevance>>,
}

/// What a search needs. A field without a comment becomes the [`Analysis`] field of that name.
pub(super) struct SearchInputs<'i> {
    pub base: Option<Id>,
    pub head: Option<Id>,
    /// The graph before the change, unless it is the same as `graph`.
    pub base_graph: Option<&'i Graph>,
    pub graph: Arc<Graph>,
    pub change: Change,
    pub run: BazelRun,
    pub risks: Vec<FileRisk>,
    pub always: RoaringBitmap,
    /// The triggers that apply to the change, which include those of its base.
    pub triggers: &'i [Trigger],
    /// The triggers of the current `tapsel.toml`.
    pub current_triggers: &'i [Trigger],
    /// The entries of `ignore` that apply to the change.
    pub ignore: &'i [Ignored],
    /// What the change reaches under each version of the models that it edits.
    pub modelled: &'i [ModelledTarget],
    /// The warnings so far. The search adds its own.
    pub warnings: Vec<String>,
}

impl Analysis {
    /// Finds the nodes that the change touches, and searches the graph from them.
    pub(super) fn search(inputs: SearchInputs) -> Self {
        let graph = &inputs.graph;
        let base_graph = inputs.base_graph.unwrap_or(graph);
        let mut seeds = Seeds::new(
            base_graph,
            graph,
            &inputs.change,
            inputs.triggers,
            &inputs.run,
        );
        for target in inputs.modelled {
            target.add_to(&mut seeds, graph);
        }
        seeds.barriers = ignored_nodes(base_graph, graph, inputs.ignore);
        let (reach, scored) = Reach::search(&seeds, &risk::costs(&inputs.risks));
        let mut unignored = None;
        let ignored = std::mem::take(&mut seeds.barriers);
        let mut barriers = ignored.iter().map(NodeId);
        if barriers.any(|node| reach.get(node).is_some() || reach.is_only_elsewhere(node)) {
            unignored = Some(Reach::search(&seeds, &Costs::default()).0);
        }

        let mut warnings = inputs.warnings;
        warnings.extend_from_slice(&seeds.warnings);
        if let Some(platform) = &inputs.run.platform
            && inputs.run.target_platform().as_ref() == Some(platform)
            && !seeds.routes.prunes()
        {
            warnings.push(format!(
                "tapsel cannot read the constraints of {platform}, so it selects for every platform"
            ));
        }
        // A label that only an older trigger names may be gone, and Bazel would then refuse to run
        // at all.
        let mut triggered_unknown = std::mem::take(&mut seeds.named_unknown);
        triggered_unknown.retain(|label| {
            inputs
                .current_triggers
                .iter()
                .any(|trigger| trigger.names(label))
        });
        let triggered = std::mem::take(&mut seeds.named);
        let idle_paths = seeds.idle_paths().map(String::from).collect();
        let incompatible = incompatible_nodes(&seeds.routes, seeds.redefined());
        let edited = seeds.edited();
        let starts = seeds.starts();
        Self {
            base: inputs.base,
            head: inputs.head,
            base_workspace: base_graph.workspace.clone(),
            graph: inputs.graph,
            change: inputs.change,
            run: inputs.run,
            risks: inputs.risks,
            reach,
            scored,
            warnings,
            unignored,
            ignored,
            always: inputs.always,
            incompatible,
            triggered,
            triggered_unknown,
            idle_paths,
            edited,
            starts,
            file_counts: OnceLock::new(),
            relevance: OnceLock::new(),
        }
    }

    /// Counts the changed files that reach each node, for [`AffectedTarget::reached_by`]. That
    /// takes another search.
    pub fn count_files(&self) {
        self.file_counts
            .get_or_init(|| FileCounts::new(&self.graph, &self.starts));
    }

    /// Describes how the change affects a node. Returns `None` if it does not.
    pub fn affected_target(&self, node: NodeId) -> Option<AffectedTarget<'_>> {
        let mut target = self.unlabelled_target(node)?;
        target.label = self.graph.label(node).as_str().into();
        Some(target)
    }

    /// Does what [`Analysis::affected_target`] does, and leaves the label empty. On a large graph,
    /// to fetch that takes longer than all the rest.
    #[inline]
    pub fn unlabelled_target(&self, node: NodeId) -> Option<AffectedTarget<'_>> {
        if self.is_incompatible(node) {
            return None;
        }
        let always_runs = self.always.contains(node.0);
        let mut target = match (self.reach.get(node), self.scored.get(node)) {
            (Some(nearest), Some(riskiest)) => {
                let cause = match self.change.paths.get(nearest.cause() as usize) {
                    Some(path) => path.as_str(),
                    None => "",
                };
                let score = risk::score(riskiest.cost());
                AffectedTarget {
                    reached_by: self.file_counts.get().map(|counts| counts.of(node)),
                    ..AffectedTarget::new("", nearest.distance(), score, nearest.reason(), cause)
                }
            }
            _ if always_runs => AffectedTarget::new("", 1, 0.0, Reason::Rule, config::FILE_NAME),
            _ => return None,
        };
        target.always_runs = always_runs;
        target.is_edited = target.distance == 1 && self.edited.contains(node.0);
        if let Some(measured) = self.relevance.get() {
            target.relevance = Some(measured.get(&node).map_or(0, |found| found.hundredths));
            target.size = self.graph.rule_info(node).size.unwrap_or(target.size);
        }
        Some(target)
    }

    /// The relevance of a test, if it was measured.
    pub fn relevance_of(&self, test: NodeId) -> Option<&Relevance> {
        self.relevance.get()?.get(&test)
    }

    /// The nodes that the change reaches, and the targets that always run.
    pub(crate) fn affected(&self) -> impl Iterator<Item = NodeId> {
        let reached = self.reach.nodes().map(|(node, _)| node);
        let always = self.always.iter().map(NodeId);
        reached
            .chain(always.filter(|node| self.reach.get(*node).is_none()))
            .filter(|node| !self.is_incompatible(*node))
    }

    /// Whether Bazel surely skips a target, as incompatible with the run's platform.
    pub fn is_incompatible(&self, node: NodeId) -> bool {
        self.incompatible.contains(node.0)
    }

    /// Whether a trigger or a tag in `tapsel.toml` names a target, which is then selected even if
    /// it is manual.
    pub fn is_named_in_settings(&self, node: NodeId) -> bool {
        self.triggered.contains(node.0) || self.always.contains(node.0)
    }

    /// Whether a node is a test or a wildcard that runs when it is affected and no pattern is
    /// given.
    pub fn runs_by_default(&self, node: NodeId) -> bool {
        is_runnable(&self.graph, node)
            || self.graph.kind(node).is_test() && self.is_named_in_settings(node)
    }

    /// Returns the package and the reason why it is unsure, if the label is the wildcard of an
    /// unsure package.
    pub fn why_unsure<'l>(&self, label: &'l str) -> Option<(&'l str, String)> {
        let typed = Label::new(label);
        if !typed.is_wildcard() {
            return None;
        }
        let package = typed.package();
        let wildcard = self.graph.wildcard(package)?;
        // A real target may have a name such as `all`, and the wildcard is then spelt another way.
        if self.graph.label(wildcard) != label {
            return None;
        }
        Some((package.as_str(), self.graph.note(package)?.why))
    }

    /// How many tests the graph has that are not manual.
    pub fn test_count(&self) -> usize {
        let nodes = (0..self.graph.id_count() as u32).map(NodeId);
        nodes
            .filter(|node| self.graph.kind(*node) == NodeKind::Test)
            .count()
    }
}
