//! Counts how often tests are affected, and how they come out, by test and by changelist.

use jiff::Timestamp;
use serde::Serialize;

use crate::replay::history::{AffectedIndex, CommitRange, GroundTruth, TestId};
use crate::risk::ObservedStatus;

/// The name of each bucket, and the greatest share of the changelists that falls in it.
const FREQUENCY_BUCKETS: [(&str, f64); 7] = [
    ("never", 0.0),
    ("up to 1%", 0.01),
    ("1 to 5%", 0.05),
    ("5 to 10%", 0.1),
    ("10 to 25%", 0.25),
    ("25 to 50%", 0.5),
    ("over 50%", 1.0),
];

/// How many tests are affected by a certain share of the changelists.
#[derive(Serialize)]
pub struct FrequencyBucket {
    pub name: &'static str,
    pub tests: usize,
}

/// The tests that have results, counted by their record over the whole range.
#[derive(Default, Serialize)]
pub struct TestsByRecord {
    pub never_failed: usize,
    /// The tests that flaked at least once, whatever else they did.
    pub flaky: usize,
    pub passed_and_failed: usize,
    pub always_failed: usize,
}

/// The tests that one changelist affects, counted by their outcome on the inputs that it left.
#[derive(Default, Serialize)]
pub struct ChangelistOutcomes {
    pub commit: String,
    pub time: Timestamp,
    pub affected: u32,
    pub passed: u32,
    pub failed: u32,
    pub flaky: u32,
    pub unknown: u32,
}

/// Counts `tests` by the share of the changelists that affect each.
pub fn frequency_buckets(
    index: &AffectedIndex,
    tests: &[TestId],
    changelists: u32,
) -> Vec<FrequencyBucket> {
    let mut buckets = Vec::new();
    for (name, _) in FREQUENCY_BUCKETS {
        buckets.push(FrequencyBucket { name, tests: 0 });
    }
    for &test in tests {
        let share = index.times_affected(test) as f64 / f64::from(changelists);
        let bucket = FREQUENCY_BUCKETS.partition_point(|(_, max_share)| *max_share < share);
        buckets[bucket].tests += 1;
    }
    buckets
}

impl TestsByRecord {
    /// Classifies each test that has a result.
    pub(super) fn new(truth: &GroundTruth) -> Self {
        let mut counts = Self::default();
        for test in truth.index.tests() {
            let outcomes = truth.outcomes(test);
            if outcomes.is_empty() {
                continue;
            }
            let failures = outcomes
                .iter()
                .filter(|outcome| outcome.has_failed())
                .count();
            if outcomes
                .iter()
                .any(|outcome| outcome.status == ObservedStatus::Flaky)
            {
                counts.flaky += 1;
            } else if failures == 0 {
                counts.never_failed += 1;
            } else if failures == outcomes.len() {
                counts.always_failed += 1;
            } else {
                counts.passed_and_failed += 1;
            }
        }
        counts
    }
}

/// Counts the outcomes of each changelist's affected tests, oldest changelist first.
///
/// A wildcard counts as its tests, if any of them are known.
pub fn outcomes_by_changelist(truth: &GroundTruth, range: &CommitRange) -> Vec<ChangelistOutcomes> {
    let mut changelists = Vec::new();
    for position in 1..=range.last_position() as usize {
        changelists.push(ChangelistOutcomes {
            commit: range.ids[position].clone(),
            time: range.times[position],
            ..ChangelistOutcomes::default()
        });
    }
    for test in truth.index.distinct_tests() {
        for change in truth.index.changes(test) {
            let counts = &mut changelists[change.position() as usize - 1];
            counts.affected += 1;
            let outcome = truth.outcome_at(test, change.position());
            match outcome.map_or(ObservedStatus::Unknown, |outcome| outcome.status) {
                ObservedStatus::Passed | ObservedStatus::CachedPass => counts.passed += 1,
                ObservedStatus::Failed => counts.failed += 1,
                ObservedStatus::Flaky => counts.flaky += 1,
                ObservedStatus::Unknown => counts.unknown += 1,
            }
        }
    }
    changelists
}
