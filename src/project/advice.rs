//! Gathers what an author should know about a change's risk, for `tapsel risk`.
//!
//! The types here are serialized as that command's JSON, so the names of their fields are public.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::analysis::Analysis;
use super::filter::Filter;
use super::plan_inputs::PlanInputs;
use crate::error::Result;
use crate::plan::AffectedTarget;
use crate::risk::{
    self, BreakageRate, BreakageRates, Changeset, FeatureExtractor, RiskLevel, WINDOW_DAYS,
};

/// Of a larger change, the files with the lowest weights are left out.
const MAX_FILES: usize = 500;
/// How many of the first tests are described.
const MAX_TESTS: usize = 5;
/// A test's failures are counted over this many runs.
pub const RECENT_RUNS: u32 = 20;

/// The risk of one change. A rate is absent unless enough tested changes stand behind it.
#[derive(Serialize)]
pub struct Advice {
    pub changed_files: usize,
    pub affected_tests: usize,
    pub all_tests: usize,
    pub unsure_packages: usize,
    /// The expected time of those affected tests that have a duration.
    pub expected_seconds: Option<f64>,
    /// How many changes with known files have recorded results.
    pub tested_changes: usize,
    /// How often any change broke a test.
    pub overall: Option<BreakageRate>,
    /// How often changes like this one did.
    pub similar: Option<BreakageRate>,
    /// How far back a file's changes and authors are counted.
    pub days: i64,
    /// The changed files, the riskiest first.
    pub files: Vec<FileAdvice>,
    /// The first tests to run, without those that already fail.
    pub tests: Vec<TestAdvice>,
    pub already_failing: Vec<String>,
}

/// The risk of one changed file.
#[derive(Serialize)]
pub struct FileAdvice {
    pub path: String,
    #[serde(rename = "type")]
    pub file_type: &'static str,
    pub changes: usize,
    pub authors: usize,
    /// Its part in the history-free score.
    pub weight: f64,
    /// How often changes to it broke a test.
    pub history: Option<BreakageRate>,
}

/// A test that is worth running first.
#[derive(Serialize)]
pub struct TestAdvice {
    pub label: String,
    pub distance: u32,
    pub cause: String,
    pub recent_failures: u32,
    pub recent_runs: u32,
}

impl Advice {
    /// Plans the change, and sums up the plan and the history of the changed files.
    pub fn new(analysis: &Analysis, inputs: &PlanInputs) -> Result<Self> {
        let PlanInputs {
            learner, change, ..
        } = inputs;
        let plan = inputs.plan(analysis.sorted_targets(&Filter::default()))?;
        let rates = BreakageRates::new(learner);
        let extractor = learner.extractor(change);

        let mut tests = Vec::new();
        let mut already_failing = Vec::new();
        let mut unsure_packages = 0;
        for test in &plan.tests {
            if learner.history.is_failing(&test.label) {
                already_failing.push(test.label.to_string());
            } else if tests.len() < MAX_TESTS {
                tests.push(TestAdvice::new(test, &extractor));
            }
            if analysis.why_unsure(&test.label).is_some() {
                unsure_packages += 1;
            }
        }
        already_failing.sort();
        let affected_tests = plan.tests.len() - unsure_packages;
        Ok(Self {
            changed_files: change.paths.len(),
            affected_tests,
            all_tests: analysis.test_count().max(affected_tests),
            unsure_packages,
            expected_seconds: plan.tests.iter().filter_map(|test| test.seconds).sum1(),
            tested_changes: rates.count(),
            overall: rates.overall(),
            similar: rates.of_change(change),
            days: WINDOW_DAYS,
            files: riskiest_files(analysis, change, &rates),
            tests,
            already_failing,
        })
    }
}

/// Describes the changed files, ordered by how often changes to them broke a test, and then by
/// weight.
fn riskiest_files(
    analysis: &Analysis,
    change: &Changeset,
    rates: &BreakageRates,
) -> Vec<FileAdvice> {
    let mut by_weight = change.paths.iter().zip(&analysis.risks).collect_vec();
    by_weight.sort_by(|(_, a), (_, b)| b.weight().total_cmp(&a.weight()));
    let mut files = Vec::new();
    for (path, file_risk) in by_weight.into_iter().take(MAX_FILES) {
        files.push(FileAdvice {
            path: path.clone(),
            file_type: file_risk.file_type.name(),
            changes: file_risk.changes,
            authors: file_risk.authors,
            weight: risk::rounded(file_risk.weight()),
            history: rates.of_file(path, change.time),
        });
    }
    files.sort_by_key(|file| match file.history {
        Some(rate) => Reverse(rate.level),
        None => Reverse(RiskLevel::Usual),
    });
    files
}

impl TestAdvice {
    fn new(test: &AffectedTarget, extractor: &FeatureExtractor) -> Self {
        let profile = extractor.profile(test.candidate(0));
        Self {
            label: test.label.to_string(),
            distance: test.distance,
            cause: test.cause.to_owned(),
            recent_failures: profile.failures_in(RECENT_RUNS),
            recent_runs: profile.runs.min(RECENT_RUNS),
        }
    }
}
