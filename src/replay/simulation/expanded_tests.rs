//! Expands the targets of a round into single tests, each with its outcome and its duration.
//!
//! Most targets are one test. A wildcard becomes those of its tests whose outcome is known, and
//! stays as one run if there are none.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::plan::AffectedTarget;
use crate::plan::milestone::Position;
use crate::replay::history::{GroundTruth, OutcomeSpan, TestId};

/// The tests that a list of targets stands for, at one commit.
pub struct ExpandedTests {
    /// The tests of the first target, then those of the second, and so on.
    pub tests: Vec<SimulatedTest>,
    /// For each target, where its tests start. One more entry ends those of the last target.
    offsets: Vec<usize>,
}

/// What would happen if a test ran at a given commit.
pub struct SimulatedTest {
    pub id: TestId,
    /// The outcome, or `None` if the test never ran on these inputs.
    pub outcome: Option<OutcomeSpan>,
    pub seconds: f64,
    /// A pseudo-random sort key. Bazel ignores the order of the tests within one invocation.
    pub shuffle_key: u64,
}

impl ExpandedTests {
    /// Expands the targets, and looks up each test's outcome at `position`.
    pub fn new(truth: &GroundTruth, targets: &[AffectedTarget], position: Position) -> Self {
        let mut tests = Vec::with_capacity(targets.len());
        let mut offsets = vec![0];
        for target in targets {
            if let Some(id) = truth.index.find(&target.label) {
                let start = tests.len();
                for &member in truth.index.wildcard_members(id) {
                    let test = SimulatedTest::new(truth, member, position);
                    if test.outcome.is_some() {
                        tests.push(test);
                    }
                }
                if tests.len() == start {
                    tests.push(SimulatedTest::new(truth, id, position));
                }
            }
            offsets.push(tests.len());
        }
        Self { tests, offsets }
    }

    /// Returns the indices in [`ExpandedTests::tests`] of the target at this index.
    pub fn indices_of(&self, target_index: usize) -> Range<usize> {
        self.offsets[target_index]..self.offsets[target_index + 1]
    }
}

impl SimulatedTest {
    /// Looks up a test's outcome. A run with no recorded duration takes the test's expected time.
    fn new(truth: &GroundTruth, id: TestId, position: Position) -> Self {
        let outcome = truth.outcome_at(id, position);
        let seconds = match outcome.and_then(|outcome| outcome.seconds()) {
            Some(recorded) => f64::from(recorded),
            None => truth.results.expected_seconds(id),
        };
        let shuffle_key = xxh3_64_with_seed(truth.index.label(id).as_bytes(), position.into());
        Self {
            id,
            outcome,
            seconds,
            shuffle_key,
        }
    }
}
