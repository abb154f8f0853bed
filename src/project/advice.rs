//! What an author should know about a change's risk.

use itertools::Itertools;
use serde::Serialize;

use super::{Analysis, Filter, PlanInputs};
use crate::error::Result;
use crate::risk::{BreakageRate, BreakageRates, RiskLevel, WINDOW_DAYS};

/// Of a larger change, the files with the lowest weights are left out.
const MAX_FILES: usize = 500;
const MAX_TESTS: usize = 5;
/// A test's failures are counted over this many runs.
pub const RECENT_RUNS: u32 = 20;

/// A rate is absent unless enough tested changes stand behind it.
#[derive(Serialize)]
pub struct Advice {
    pub changed_files: usize,
    pub affected_tests: usize,
    pub all_tests: usize,
    pub unsure_packages: usize,
    /// Of the affected tests that have a duration.
    pub expected_seconds: Option<f64>,
    /// How many changes with known files have recorded results.
    pub tested_changes: usize,
    pub overall: Option<BreakageRate>,
    pub similar: Option<BreakageRate>,
    /// How far back a file's changes and authors are counted.
    pub days: i64,
    /// The riskiest first.
    pub files: Vec<FileAdvice>,
    /// The first to run.
    pub tests: Vec<TestAdvice>,
    pub already_failing: Vec<String>,
}

#[derive(Serialize)]
pub struct FileAdvice {
    pub path: String,
    #[serde(rename = "type")]
    pub file_type: &'static str,
    pub changes: usize,
    pub authors: usize,
    /// Its part in the history-free score.
    pub weight: f64,
    pub history: Option<BreakageRate>,
}

#[derive(Serialize)]
pub struct TestAdvice {
    pub label: String,
    pub distance: u32,
    pub cause: String,
    pub recent_failures: u32,
    pub recent_runs: u32,
}

impl Advice {
    pub fn new(analysis: &Analysis, outlook: &PlanInputs) -> Result<Self> {
        let (
            PlanInputs {
                learner, change, ..
            },
            plan,
        ) = (
            outlook,
            outlook.plan(analysis.sorted_picks(&Filter::default()))?,
        );
        let (precedents, scene) = (BreakageRates::new(learner), learner.extractor(change));
        let weighed = change
            .paths
            .iter()
            .zip(&analysis.risks)
            .sorted_by(|a, b| b.1.weight().total_cmp(&a.1.weight()));
        let files = weighed.take(MAX_FILES).map(|(path, risk)| FileAdvice {
            path: path.clone(),
            file_type: risk.file_type.name,
            changes: risk.changes,
            authors: risk.authors,
            weight: crate::risk::rounded(risk.weight()),
            history: precedents.of_file(path, change.time),
        });
        let level = |file: &FileAdvice| {
            file.history
                .map_or(RiskLevel::Usual, |history| history.level)
        };
        let (failing, sound): (Vec<_>, Vec<_>) = plan
            .tests
            .iter()
            .partition(|it| learner.history.is_failing(&it.label));
        let tests = sound.iter().take(MAX_TESTS).map(|pick| {
            let profile = scene.profile(pick.candidate(0));
            let (label, cause) = (pick.label.to_string(), pick.cause.to_owned());
            let (recent_failures, recent_runs) = (
                profile.failures_in(RECENT_RUNS),
                profile.runs.min(RECENT_RUNS),
            );
            TestAdvice {
                label,
                distance: pick.distance,
                cause,
                recent_failures,
                recent_runs,
            }
        });
        let unsure_packages = plan
            .tests
            .iter()
            .filter(|pick| analysis.why_unsure(&pick.label).is_some())
            .count();
        let affected_tests = plan.tests.len() - unsure_packages;
        Ok(Self {
            changed_files: change.paths.len(),
            affected_tests,
            all_tests: analysis.test_count().max(affected_tests),
            unsure_packages,
            expected_seconds: plan
                .tests
                .iter()
                .filter_map(|pick| pick.seconds)
                .reduce(|sum, seconds| sum + seconds),
            tested_changes: precedents.count(),
            overall: precedents.overall(),
            similar: precedents.of_change(change),
            days: WINDOW_DAYS,
            files: files
                .sorted_by_key(|file| std::cmp::Reverse(level(file)))
                .collect(),
            tests: tests.collect(),
            already_failing: failing
                .iter()
                .map(|pick| pick.label.to_string())
                .sorted()
                .collect(),
        })
    }
}
