//! Compares how far all affected tests are from a change with how far those that broke were.
//!
//! If transitions are nearer than affected tests in general, a distance cutoff misses little. A
//! transition has the distance of its nearest suspect.

use serde::Serialize;

use crate::replay::history::{AffectingChange, GroundTruth, OutcomeSpan};
use crate::replay::metrics::DistanceHistogram;
use crate::risk::ObservedStatus;

/// The four distributions of distance.
#[derive(Default)]
pub struct DistanceHistograms {
    /// All the pairs of a changelist and a test that it affects.
    pub pairs: DistanceHistogram,
    /// All changes of outcome, if a flake is taken for a failure.
    pub transitions: DistanceHistogram,
    /// The real breakages and fixes.
    pub without_flakes: DistanceHistogram,
    /// The real breakages and fixes that have only one suspect.
    pub with_certain_culprit: DistanceHistogram,
}

/// The count in each of the [`DistanceHistograms`] at one distance.
#[derive(Serialize)]
pub struct DistanceRow {
    pub distance: u32,
    pub pairs: u64,
    pub transitions: u64,
    pub without_flakes: u64,
    pub with_certain_culprit: u64,
}

impl DistanceHistograms {
    /// Counts the distances in a ground truth.
    pub(super) fn new(truth: &GroundTruth) -> Self {
        let mut histograms = Self {
            pairs: truth.index.distances.clone(),
            transitions: apparent_transitions(truth),
            ..Self::default()
        };
        for transition in &truth.transitions {
            let suspects = truth.suspects(transition);
            if let Some(distance) = min_distance(suspects) {
                histograms.without_flakes.add(distance);
            }
            if let [culprit] = suspects {
                histograms.with_certain_culprit.add(culprit.distance());
            }
        }
        histograms
    }

    /// Returns a row for each distance, up to that of the farthest affected test.
    pub(super) fn rows(&self) -> Vec<DistanceRow> {
        (1..=self.pairs.max_distance())
            .map(|distance| DistanceRow {
                distance,
                pairs: self.pairs.count_at(distance),
                transitions: self.transitions.count_at(distance),
                without_flakes: self.without_flakes.count_at(distance),
                with_certain_culprit: self.with_certain_culprit.count_at(distance),
            })
            .collect()
    }
}

/// Counts the transitions that someone would see who could not tell a flake from a failure.
fn apparent_transitions(truth: &GroundTruth) -> DistanceHistogram {
    let mut histogram = DistanceHistogram::default();
    for test in truth.index.tests() {
        for pair in truth.outcomes(test).windows(2) {
            let before = &pair[0];
            let after = &pair[1];
            if looks_failed(before) == looks_failed(after) {
                continue;
            }
            let suspects = truth.index.changes_in(test, before.end..=after.start);
            if let Some(distance) = min_distance(suspects) {
                histogram.add(distance);
            }
        }
    }
    histogram
}

/// Whether the test failed at least once on these inputs.
fn looks_failed(outcome: &OutcomeSpan) -> bool {
    matches!(
        outcome.status,
        ObservedStatus::Flaky | ObservedStatus::Failed
    )
}

/// Returns the distance of the nearest suspect.
fn min_distance(suspects: &[AffectingChange]) -> Option<u32> {
    suspects.iter().map(|suspect| suspect.distance()).min()
}
