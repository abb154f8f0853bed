//! Ranks the files, targets and tests that cause the most testing.
//!
//! Each run of an affected test is charged to one file, the nearest that changed, and to one
//! target, the first rule on the path from that file to the test.

use foldhash::HashMap;
use serde::Serialize;

use crate::affected::Reason;
use crate::graph::{NodeId, NodeMap};
use crate::project::Analysis;
use crate::replay::history::{GroundTruth, IndexedTest, RecordedResults};

/// The length of each ranking.
const MAX_RANKED: usize = 20;

/// The running totals of what each file and each target has been charged.
#[derive(Default)]
pub struct CostAttribution {
    by_file: HashMap<String, Charges>,
    by_target: HashMap<String, Charges>,
    total_seconds: f64,
}

/// The testing that is charged to one file, target or test.
#[derive(Clone, Copy, Default)]
struct Charges {
    changelists: usize,
    runs: usize,
    seconds: f64,
}

/// What causes the most test time, or the most runs if there are no durations. The worst is first.
#[derive(Serialize)]
pub struct CostRankings {
    pub costly_files: Vec<CostSource>,
    pub costly_targets: Vec<CostSource>,
    pub costly_tests: Vec<CostSource>,
}

/// A file, a target or a test, and the testing that is charged to it.
#[derive(Serialize)]
pub struct CostSource {
    pub name: String,
    /// How many changelists charged anything to it.
    pub changelists: usize,
    pub test_runs: usize,
    pub test_seconds: Option<f64>,
    /// Its share of the cost of all the affected tests.
    pub share: f64,
}

impl Charges {
    /// Adds one run of a test.
    fn add_run(&mut self, seconds: f64) {
        self.runs += 1;
        self.seconds += seconds;
    }

    /// Adds all that one changelist charged.
    fn add_changelist(&mut self, charges: Charges) {
        self.changelists += 1;
        self.runs += charges.runs;
        self.seconds += charges.seconds;
    }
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
    pub fn into_rankings(self, truth: &GroundTruth) -> CostRankings {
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
        let has_durations = truth.results.has_durations();
        CostRankings {
            costly_files: rank(self.by_file, self.total_seconds, has_durations),
            costly_targets: rank(self.by_target, self.total_seconds, has_durations),
            costly_tests: rank(by_test, self.total_seconds, has_durations),
        }
    }
}

/// Returns the costliest entries, with ties in order of name.
///
/// With no durations every run was charged the same time, so the shares are those of the runs.
fn rank(
    by_name: HashMap<String, Charges>,
    total_seconds: f64,
    has_durations: bool,
) -> Vec<CostSource> {
    let mut sources = Vec::with_capacity(by_name.len());
    for (name, charges) in by_name {
        sources.push(CostSource {
            name,
            changelists: charges.changelists,
            test_runs: charges.runs,
            test_seconds: if has_durations {
                Some(charges.seconds)
            } else {
                None
            },
            share: if total_seconds > 0.0 {
                charges.seconds / total_seconds
            } else {
                0.0
            },
        });
    }
    sources.sort_unstable_by(|left, right| {
        let by_share = right.share.total_cmp(&left.share);
        by_share.then_with(|| left.name.cmp(&right.name))
    });
    sources.truncate(MAX_RANKED);
    sources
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
