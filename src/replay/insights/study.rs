//! Walks a commit range once, and puts the tables of `tapsel insights` together.

use serde::Serialize;

use super::charges::TotalCost;
use super::costs::{CostAttribution, CostRankings};
use super::distances::{DistanceHistograms, DistanceRow};
use super::dominators::DominatorTree;
use super::edges::{EdgeSaving, EdgeSavings};
use super::outcomes::{
    ChangelistOutcomes, FrequencyBucket, TestsByRecord, frequency_buckets, outcomes_by_changelist,
};
use super::splits::{LibraryEdits, Split};
use super::transition_rates::{ChangelistFeatures, TransitionRates};
use crate::error::Result;
use crate::explain::Locator;
use crate::project::in_pool;
use crate::replay::history::{
    AffectedIndex, CommitRange, GroundTruth, RangeSummary, RecordedResults, all_tests,
};

/// The result of `tapsel insights`.
#[derive(Serialize)]
pub struct Insights {
    #[serde(flatten)]
    pub range: RangeSummary,
    /// How many tests the last commit has.
    pub tests: usize,
    /// How many stored results were used.
    pub results: usize,
    pub has_durations: bool,
    /// The runs of the affected tests of all the changelists, which is what a share is of.
    pub test_runs: usize,
    /// The time of those runs. With durations, a share is of this.
    pub test_seconds: Option<f64>,
    /// The tests of the last commit, by the share of the changelists that affect them.
    pub affected: Vec<FrequencyBucket>,
    pub records: TestsByRecord,
    /// The histograms below as one table, for JSON and CSV.
    pub distances: Vec<DistanceRow>,
    #[serde(skip)]
    pub histograms: DistanceHistograms,
    #[serde(flatten)]
    pub transition_rates: TransitionRates,
    #[serde(flatten)]
    pub costs: CostRankings,
    /// The dependencies whose removal would have spared the most testing, the best first.
    pub edges_to_remove: Vec<EdgeSaving>,
    /// The libraries whose splitting would have spared the most testing, the best first.
    pub libraries_to_split: Vec<Split>,
    /// One entry for each changelist, oldest first.
    pub outcomes: Vec<ChangelistOutcomes>,
    pub warnings: Vec<String>,
}

impl Insights {
    /// Studies a range of commits. Authors get numbers in place of names, unless `shows_names`.
    pub fn study(range: &CommitRange, shows_names: bool) -> Result<Self> {
        let mut index = AffectedIndex::default();
        let results = RecordedResults::load(range, &mut index)?;
        let mut costs = CostAttribution::default();
        let mut edges = EdgeSavings::default();
        let mut edits = LibraryEdits::default();
        let mut features = Vec::new();
        let walk = range.walk(|position, step| {
            let affected = index.add_changelist(position, step);
            costs.add_changelist(&step.analysis, &affected, &results);
            if let Some(tree) = DominatorTree::new(&step.analysis, &affected) {
                edges.add_changelist(&tree, &results);
                edits.add_changelist(&tree);
            }
            features.push(ChangelistFeatures::new(step));
            Ok(())
        })?;

        let truth = GroundTruth::from_recorded(index, results);
        let mut warnings = walk.warnings;
        if let Some(warning) = truth.warning() {
            warnings.push(warning);
        }
        let graph = &walk.last_graph;
        let last_tests: Vec<_> = all_tests(graph)
            .filter_map(|node| truth.index.find(graph.label(node)))
            .collect();
        let outcomes = outcomes_by_changelist(&truth, range);
        let histograms = DistanceHistograms::new(&truth);
        let total = TotalCost {
            seconds: costs.total_seconds,
            has_durations: truth.results.has_durations(),
        };
        let head = Locator {
            graph,
            tree: &range.project.head.tree,
        };
        let libraries_to_split = in_pool(|| Ok(edits.into_ranking(head, &truth, total)))?;
        Ok(Self {
            range: range.summary(),
            tests: last_tests.len(),
            results: truth.results.count,
            has_durations: truth.results.has_durations(),
            test_runs: histograms.pairs.total() as usize,
            test_seconds: total.has_durations.then_some(total.seconds),
            affected: frequency_buckets(&truth.index, &last_tests, range.last_position()),
            records: TestsByRecord::new(&truth),
            distances: histograms.rows(),
            histograms,
            transition_rates: TransitionRates::new(&truth, &features, &outcomes, shows_names),
            costs: costs.into_rankings(&truth, total),
            edges_to_remove: edges.into_ranking(head, total),
            libraries_to_split,
            outcomes,
            warnings,
        })
    }
}
