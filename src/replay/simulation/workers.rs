//! Runs plans on simulated workers, with the outcomes and durations of the ground truth.
//!
//! A plan is split into the waves of `tapsel test`, each of which is one invocation of Bazel. A
//! wave starts when the one before has ended, and each of its tests goes to the first free worker.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jiff::Timestamp;

use super::detection::DetectionLog;
use super::expanded_tests::{ExpandedTests, SimulatedTest};
use super::round::{Round, RoundCost};
use crate::plan::job::forecast;
use crate::plan::{AffectedTarget, Plan, waves};
use crate::replay::history::GroundTruth;
use crate::replay::metrics::{BuildMetrics, PlannedTest};
use crate::risk::{Build, Changeset, Observation, ObservedStatus};

/// One setting's workers, and the record of what ran on them.
pub struct SimulatedWorkers<'a> {
    pub truth: &'a GroundTruth,
    base_time: Timestamp,
    max_waves: usize,
    /// When each worker is next free, in milliseconds since 1970. These carry over from round to
    /// round, so work that piles up delays later rounds.
    free_at: BinaryHeap<Reverse<i64>>,
    pub detections: DetectionLog<'a>,
    /// The metrics of each round so far.
    pub round_metrics: Vec<BuildMetrics>,
}

/// What running one plan came to.
pub struct Execution<'a> {
    pub cost: RoundCost,
    /// The tests that ran, in no order that matters.
    ran: Vec<QueuedTest<'a>>,
}

/// A test, and the target in a plan that stands for it: itself, or a wildcard.
struct QueuedTest<'a> {
    /// The test's index in the round's [`ExpandedTests`].
    index: usize,
    test: &'a SimulatedTest,
    target: &'a AffectedTarget<'a>,
}

impl<'a> SimulatedWorkers<'a> {
    /// Makes `count` idle workers. `commit_times` has the time of the commit at each position.
    pub fn new(
        truth: &'a GroundTruth,
        commit_times: &'a [Timestamp],
        count: usize,
        max_waves: usize,
    ) -> Self {
        Self {
            truth,
            base_time: commit_times[0],
            max_waves,
            free_at: BinaryHeap::from(vec![Reverse(i64::MIN); count]),
            detections: DetectionLog::new(truth, commit_times),
            round_metrics: Vec::new(),
        }
    }

    /// Returns the results at the base as a build, for a setting to learn from before it starts.
    pub fn baseline(&self) -> Build {
        Build {
            change: Changeset {
                time: self.base_time.as_second(),
                ..Changeset::default()
            },
            tests: self.truth.results.baseline.clone(),
            ..Build::default()
        }
    }

    /// Runs a plan's selected tests, and scores its order. `expanded` is of the planner's input.
    pub fn run<'p>(
        &mut self,
        round: &Round,
        plan: &'p Plan,
        expanded: &'p ExpandedTests,
    ) -> Execution<'p> {
        let mut cost = RoundCost::counted(round, 0);
        let mut ran = Vec::with_capacity(plan.tests.len());
        let mut scored = Vec::with_capacity(expanded.tests.len());
        let mut is_queued = vec![false; self.truth.index.tests().len()];

        let mut wave_end = round.time.as_millisecond();
        for wave in waves::split(&expected_millis(plan), self.max_waves) {
            let wave_start = wave_end;
            for queued in shuffled_tests(&plan.tests[wave], expanded, &mut is_queued) {
                let test = queued.test;
                let seconds = test
                    .seconds
                    .min(queued.target.timeout.unwrap_or(f64::INFINITY));
                let end = self.occupy_worker(wave_start, seconds);
                wave_end = wave_end.max(end);
                cost.runs += 1;
                cost.seconds += seconds;
                // This must come before the run is recorded, to see if the test was already
                // failing.
                match self.as_planned_test(&queued, true) {
                    Some(planned) => scored.push(planned),
                    None => cost.unknown_outcomes += 1,
                }
                self.detections
                    .record_run(test.id, test.outcome, round, end);
                ran.push(queued);
            }
        }

        for queued in shuffled_tests(&plan.deferred, expanded, &mut is_queued) {
            if let Some(planned) = self.as_planned_test(&queued, false) {
                scored.push(planned);
            }
        }
        self.round_metrics.push(BuildMetrics::new(&scored));
        Execution { cost, ran }
    }

    /// Starts a test on the first free worker, no earlier than `ready`, and returns when it ends.
    fn occupy_worker(&mut self, ready: i64, seconds: f64) -> i64 {
        let mut first_free = self.free_at.peek_mut().expect("there is a worker");
        let start = ready.max(first_free.0);
        let end = start.saturating_add((seconds * 1000.0) as i64);
        *first_free = Reverse(end);
        end
    }

    /// Returns a test as the metrics take it, or `None` if its outcome is unknown.
    fn as_planned_test(&self, queued: &QueuedTest, is_selected: bool) -> Option<PlannedTest> {
        let outcome = queued.test.outcome?;
        Some(PlannedTest {
            seconds: queued.test.seconds,
            has_failed: outcome.has_failed(),
            was_failing: self.detections.is_failing(queued.test.id),
            is_selected,
            timeout: queued.target.timeout,
        })
    }
}

impl Execution<'_> {
    /// Returns the known results of the tests that ran, in the order of the planner's input.
    pub fn into_observations(mut self, truth: &GroundTruth) -> Vec<Observation> {
        self.ran.sort_unstable_by_key(|queued| queued.index);
        let mut observations = Vec::with_capacity(self.ran.len());
        for queued in self.ran {
            let Some(outcome) = queued.test.outcome else {
                continue;
            };
            let mut observation = outcome.to_observation(truth.index.label(queued.test.id));
            // A pass that came from the cache in the real history is one that this setting ran for.
            if observation.status == ObservedStatus::CachedPass {
                observation.status = ObservedStatus::Passed;
            }
            observation.distance = Some(queued.target.distance);
            observation.reached_by = queued.target.reached_by;
            observation.relevance = queued.target.relevance;
            observations.push(observation);
        }
        observations
    }
}

/// Returns how long `tapsel test` would expect each selected test to take, in milliseconds.
fn expected_millis(plan: &Plan) -> Vec<u32> {
    let all_targets = plan.tests.iter().chain(&plan.deferred);
    let to_millis = forecast(all_targets.map(|target| target.seconds));
    plan.tests
        .iter()
        .map(|target| to_millis(target.seconds))
        .collect()
}

/// Lists the tests of some targets in the arbitrary order of one Bazel invocation.
///
/// A test can be in a plan both by name and through a wildcard. `is_queued` keeps it to one run.
fn shuffled_tests<'a>(
    targets: &'a [AffectedTarget],
    expanded: &'a ExpandedTests,
    is_queued: &mut [bool],
) -> Vec<QueuedTest<'a>> {
    let mut queue = Vec::with_capacity(targets.len());
    for target in targets {
        for index in expanded.indices_of(target.place) {
            let test = &expanded.tests[index];
            if !is_queued[test.id] {
                is_queued[test.id] = true;
                queue.push(QueuedTest {
                    index,
                    test,
                    target,
                });
            }
        }
    }
    queue.sort_unstable_by_key(|queued| queued.test.shuffle_key);
    queue
}
