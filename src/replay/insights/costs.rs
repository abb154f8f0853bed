//! Ranks the files, targets and tests that cause the most testing.
//!
//! Each run of an affected test is charged to one file, the nearest that changed, and to one
//! target, the first rule on the path from that file to the test.

use foldhash::HashMap;
use serde::Serialize;

use super::charges::{Charges, CostSource, TotalCost};
use crate::affected::Reason;
use crate::graph::{NodeId, NodeMap};
use crate::project::Analysis;
use crate::replay::history::{GroundTruth, IndexedTest, RecordedResults};

/// The running totals of what each file and each target has been charged.
#[derive(Default)]
pub struct CostAttribution {
    by_file: HashMap<String, Charges>,
    by_target: HashMap<String, Charges>,
    /// The time of all the runs of affected tests.
    pub total_seconds: f64,
}

/// What causes the most test time, or the most runs if there are no durations. The worst is first.
#[derive(Serialize)]
pub struct CostRankings {
    pub costly_files: Vec<CostSource>,
    pub costly_targets: Vec<CostSource>,
    pub costly_tests: Vec<CostSource>,
}

impl CostAttribution {
    /// Charges one run of each test that a changelist affects.
    pub fn add_changelist(
        &mut self,
        analysis: &Analysis,
        tests: &[IndexedTest],
        results: &RecordedResults,
    ) {
        let mut by_file: HashMap<&str, Charges> = HashMap::default();
        let mut by_rule: HashMap<NodeId, Charges> = HashMap::default();
        let mut first_rules = NodeMap::new(&analysis.graph, None);
        for test in tests {
            let Some(affected) = analysis.affected_target(test.node) else {
                continue;
            };
            let seconds = results.expected_seconds(test.id);
            self.total_seconds += seconds;
            by_file.entry(affected.cause).or_default().add_run(seconds);
            // A flag, a toolchain or a trigger goes through no target of the repository's own.
            if affected.reason <= Reason::Definition {
                let rule = first_rule(analysis, test.node, &mut first_rules);
                by_rule.entry(rule).or_default().add_run(seconds);
            }
        }

        for (path, charges) in by_file {
            self.by_file
                .entry(path.to_owned())
                .or_default()
                .add_changelist(charges);
        }
        for (rule, charges) in by_rule {
            let label = analysis.graph.label(rule).to_string();
            self.by_target
                .entry(label)
                .or_default()
                .add_changelist(charges);
        }
    }

    /// Ranks the files, the targets, and the tests themselves.
    pub fn into_rankings(self, truth: &GroundTruth, total: TotalCost) -> CostRankings {
        let mut by_test = HashMap::default();
        for test in truth.index.tests() {
            let runs = truth.index.times_affected(test);
            if runs > 0 {
                let seconds = runs as f64 * truth.results.expected_seconds(test);
                let charges = Charges {
                    changelists: runs,
                    runs,
                    seconds,
                };
                by_test.insert(truth.index.label(test).to_string(), charges);
            }
        }
        CostRankings {
            costly_files: total.rank(self.by_file),
            costly_targets: total.rank(self.by_target),
            costly_tests: total.rank(by_test),
        }
    }
}

/// Finds the first rule on the path from the change to a test, which may be the test itself.
///
/// The paths of most tests join, so `cache` keeps the answer for each node downstream of the rule.
fn first_rule(analysis: &Analysis, test: NodeId, cache: &mut NodeMap<Option<NodeId>>) -> NodeId {
    // The path is walked backwards, so the last rule that is met is the first on it.
    let mut rule = test;
    let mut nodes_to_cache = 0;
    for (steps, node) in analysis.reach.way_back(test).enumerate() {
        if let Some(cached) = cache[node] {
            rule = cached;
            nodes_to_cache = steps;
            break;
        }
        if analysis.graph.kind(node).is_rule() {
            rule = node;
            nodes_to_cache = steps;
        }
    }
    for node in analysis.reach.way_back(test).take(nodes_to_cache) {
        cache[node] = Some(rule);
    }
    rule
}
