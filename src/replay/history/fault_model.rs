//! Invents the durations, breakages and fixes of `tapsel replay --simulate`.
//!
//! Some changelists break one test that they affect, most likely a near or a fragile one. One of
//! the next few changelists that affect the test fixes it. The results show what would follow from
//! these assumptions, and are no evidence about real tests.

use foldhash::HashMap;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::affected_index::{AffectedIndex, TestId};
use super::ground_truth::GroundTruth;
use super::recorded::{OutcomeFlip, OutcomeSpan, RecordedResults};
use crate::plan::milestone::Position;
use crate::results::TransitionKind;
use crate::risk::{DECAY, ObservedStatus};

/// Durations are spread evenly on a logarithmic scale, from one second to this.
const MAX_SECONDS: f64 = 100.0;
/// The most fragile test breaks this many times as readily as the least.
const MAX_FRAGILITY: f64 = 100.0;
/// A fix comes within this many of the changelists that affect the broken test.
const MAX_CHANGELISTS_TO_FIX: f64 = 3.0;

/// The parameters of the invented results.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FaultModel {
    pub seed: u64,
    /// The share of the changelists that break one of the tests that they affect.
    pub rate: f64,
}

/// What a random number decides. The discriminant is hashed, so each purpose gets its own numbers.
#[derive(Clone, Copy)]
enum Purpose {
    IsFaulty,
    Duration,
    Fragility,
    BrokenTest,
    FixDelay,
}

/// A test that a faulty changelist may break. The one with the lowest key does break.
struct BreakageCandidate {
    test: TestId,
    key: f64,
}

impl FaultModel {
    /// Invents an outcome for every test at every position. `index` must have every changelist.
    pub fn ground_truth(&self, mut index: AffectedIndex) -> GroundTruth {
        index.resolve_wildcards();
        let mut results = RecordedResults::default();
        for (test, breakages) in self.choose_breakages(&index).iter().enumerate() {
            self.invent_outcomes(test, breakages, &index, &mut results);
        }
        results.average_durations();
        GroundTruth::new(index, results)
    }

    /// Returns, for each test, the sorted positions of the changelists that break it.
    fn choose_breakages(&self, index: &AffectedIndex) -> Vec<Vec<Position>> {
        // Each candidate draws an exponential key whose rate is its weight. Taking the lowest key
        // samples by weight, and needs no list of the tests that a changelist affects.
        let mut lowest: HashMap<Position, BreakageCandidate> = HashMap::default();
        for test in index.distinct_tests() {
            let label = index.label(test);
            let fragility = MAX_FRAGILITY.powf(self.random(Purpose::Fragility, label, 0));
            for change in index.changes(test) {
                let position = change.position();
                if self.random(Purpose::IsFaulty, "", position) >= self.rate {
                    continue;
                }
                let exponential = -self.random(Purpose::BrokenTest, label, position).ln();
                let key = exponential / fragility / DECAY.powi(change.distance() as i32);
                if lowest.get(&position).is_none_or(|other| key < other.key) {
                    lowest.insert(position, BreakageCandidate { test, key });
                }
            }
        }

        let mut breakages = vec![Vec::new(); index.tests().len()];
        for (position, candidate) in lowest {
            breakages[candidate.test].push(position);
        }
        for positions in &mut breakages {
            positions.sort_unstable();
        }
        breakages
    }

    /// Adds one test's outcomes to `results`: it passes, but from each breakage until its fix.
    fn invent_outcomes(
        &self,
        test: TestId,
        breakages: &[Position],
        index: &AffectedIndex,
        results: &mut RecordedResults,
    ) {
        let label = index.label(test);
        let seconds = Some(MAX_SECONDS.powf(self.random(Purpose::Duration, label, 0)) as f32);
        let flip_at = |kind: TransitionKind, position: Position| OutcomeFlip {
            test,
            kind,
            last_old: position - 1,
            first_new: position,
        };
        let mut passing_since = 0;
        for &broken in breakages {
            // The test is still broken, or this is the very changelist that fixes it.
            if broken <= passing_since {
                continue;
            }
            results.add_span(
                test,
                OutcomeSpan::new(passing_since..broken, ObservedStatus::Passed, seconds),
            );
            results
                .flips
                .push(flip_at(TransitionKind::Breakage, broken));

            let delay = self.random(Purpose::FixDelay, label, broken) * MAX_CHANGELISTS_TO_FIX;
            let later_changes = index.changes_in(test, broken + 1..=Position::MAX);
            if let Some(fix) = later_changes.get(delay as usize) {
                passing_since = fix.position();
                results
                    .flips
                    .push(flip_at(TransitionKind::Fix, passing_since));
            } else {
                passing_since = Position::MAX;
            }
            results.add_span(
                test,
                OutcomeSpan::new(broken..passing_since, ObservedStatus::Failed, seconds),
            );
        }
        let rest = passing_since..Position::MAX;
        results.add_span(
            test,
            OutcomeSpan::new(rest, ObservedStatus::Passed, seconds),
        );
    }

    /// Returns a number from 0 to 1 that depends only on the seed and the arguments.
    ///
    /// It hashes the label and not the test's id, so that the order of a graph's nodes has no
    /// effect.
    fn random(&self, purpose: Purpose, label: &str, position: Position) -> f64 {
        let stream = u64::from(position) << 8 | purpose as u64;
        let seed = xxh3_64_with_seed(&stream.to_le_bytes(), self.seed);
        fastrand::Rng::with_seed(xxh3_64_with_seed(label.as_bytes(), seed)).f64()
    }
}
