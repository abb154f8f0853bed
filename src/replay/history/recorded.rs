//! Reads the stored results at the commits of a range.
//!
//! It keeps one outcome for each test and commit, the breakages and fixes among them, and each
//! test's mean duration. Only results from a clean work tree count.

use std::cmp::Reverse;
use std::ops::Range;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::affected_index::{AffectedIndex, TestId};
use super::range::CommitRange;
use crate::error::Result;
use crate::plan::job::UNKNOWN_SECONDS;
use crate::plan::milestone::Position;
use crate::results::{MainLine, TransitionKind, Verdicts};
use crate::risk::{Observation, ObservedStatus};
use crate::store::{Query, Store};

/// The results of each test in a commit range.
#[derive(Default)]
pub struct RecordedResults {
    /// How many stored results were used. It is 0 for invented results.
    pub count: usize,
    /// For each test, its outcomes, oldest first. Tests after the last with a result are left out.
    pub(super) spans: Vec<Vec<OutcomeSpan>>,
    pub(super) flips: Vec<OutcomeFlip>,
    /// The mean duration of each test.
    mean_seconds: Vec<Option<f32>>,
    /// The median of those means.
    median_seconds: Option<f32>,
    /// The results at the base, which every setting of a simulation knows from the start.
    pub baseline: Vec<Observation>,
}

/// A test's outcome, and the positions at which it holds.
#[derive(Clone, Copy)]
pub struct OutcomeSpan {
    pub start: Position,
    /// The first position at which it does not hold.
    pub end: Position,
    pub status: ObservedStatus,
    /// The duration, or NaN if it is unknown. There can be millions, and an `Option` is larger.
    seconds: f32,
}

/// Two successive results of a test that differ, before any changelist is blamed for it.
pub(super) struct OutcomeFlip {
    pub test: TestId,
    pub kind: TransitionKind,
    /// The position of the last result with the old outcome.
    pub last_old: Position,
    /// The position of the first result with the new outcome.
    pub first_new: Position,
}

impl OutcomeSpan {
    /// Makes an outcome that holds at these positions.
    pub(super) fn new(
        positions: Range<Position>,
        status: ObservedStatus,
        seconds: Option<f32>,
    ) -> Self {
        Self {
            start: positions.start,
            end: positions.end,
            status,
            seconds: seconds.unwrap_or(f32::NAN),
        }
    }

    /// Returns how long the test took, if that was recorded.
    pub fn seconds(&self) -> Option<f32> {
        if self.seconds.is_nan() {
            None
        } else {
            Some(self.seconds)
        }
    }

    /// Whether the test failed. A flaky one did not.
    pub fn has_failed(&self) -> bool {
        self.status == ObservedStatus::Failed
    }

    /// Returns the outcome in the form that a learner takes.
    pub fn to_observation(self, label: &EcoString) -> Observation {
        Observation {
            label: label.clone(),
            status: self.status,
            seconds: self.seconds(),
            ..Observation::default()
        }
    }
}

impl RecordedResults {
    /// Reads the results from the project's store, if it exists, and adds their tests to `index`.
    ///
    /// Each outcome spans only its own commit, until the ground truth widens it.
    pub fn load(range: &CommitRange, index: &mut AffectedIndex) -> Result<Self> {
        let mut results = Self::default();
        let location = range.project.store.clone()?;
        let Some(store) = Store::open_existing(&location, Store::LONG_WAIT)? else {
            return Ok(results);
        };
        let mut positions: HashMap<&str, Position> = HashMap::default();
        let mut main_line = MainLine::default();
        for (position, id) in range.ids.iter().enumerate() {
            positions.insert(id, position as Position);
            // With equal times, the positions alone order the commits.
            main_line
                .commits
                .insert(id.clone(), (Timestamp::MIN, position));
        }

        let mut verdicts = Verdicts::default();
        let query = Query {
            commits: Some(&range.ids),
            ..Query::default()
        };
        store.results(&query, &mut |run, outcome| {
            let observed = Observation::new(EcoString::new(), run, outcome);
            if let Some(&position) = positions.get(&*run.commit)
                && !run.is_dirty()
                && observed.status != ObservedStatus::Unknown
            {
                verdicts.add(run, outcome);
                let span =
                    OutcomeSpan::new(position..position + 1, observed.status, observed.seconds);
                results.add_span(index.intern(&outcome.target), span);
                results.count += 1;
            }
            Ok(())
        })?;

        for transition in verdicts.transitions(&main_line).all {
            results.flips.push(OutcomeFlip {
                test: index.intern(transition.target),
                kind: transition.kind,
                last_old: positions[transition.after],
                first_new: positions[transition.commit],
            });
        }
        results.merge_repeated_runs(&verdicts, index);
        results.collect_baseline(index);
        results.average_durations();
        Ok(results)
    }

    /// Appends an outcome to those of a test.
    pub(super) fn add_span(&mut self, test: TestId, span: OutcomeSpan) {
        if self.spans.len() <= test {
            self.spans.resize_with(test + 1, Vec::new);
        }
        self.spans[test].push(span);
    }

    /// Sorts each test's outcomes, and leaves one for each commit.
    fn merge_repeated_runs(&mut self, verdicts: &Verdicts, index: &mut AffectedIndex) {
        let mut flaky_tests = HashSet::default();
        for flake in verdicts.flakes() {
            flaky_tests.insert(index.intern(flake.target));
        }
        for (test, spans) in self.spans.iter_mut().enumerate() {
            *spans = worst_at_each_commit(spans, flaky_tests.contains(&test));
        }
    }

    /// Notes the outcomes at the base.
    fn collect_baseline(&mut self, index: &AffectedIndex) {
        for (test, spans) in self.spans.iter().enumerate() {
            if let Some(first) = spans.first()
                && first.start == 0
            {
                self.baseline.push(first.to_observation(index.label(test)));
            }
        }
    }

    /// Works out each test's mean duration, and their median. Call it after the last outcome.
    pub(super) fn average_durations(&mut self) {
        self.mean_seconds = self.spans.iter().map(|spans| mean_seconds(spans)).collect();
        let mut means: Vec<f32> = self.mean_seconds.iter().flatten().copied().collect();
        means.sort_unstable_by(f32::total_cmp);
        self.median_seconds = means.get(means.len() / 2).copied();
    }

    /// Whether any result has a duration. Without one, cost can only be counted in runs.
    pub fn has_durations(&self) -> bool {
        self.median_seconds.is_some()
    }

    /// Returns the time to assume for a run whose own is unknown: the test's mean, or the median
    /// over all tests.
    pub fn expected_seconds(&self, test: TestId) -> f64 {
        let mean = self.mean_seconds.get(test).copied().flatten();
        mean.or(self.median_seconds)
            .map_or(UNKNOWN_SECONDS, f64::from)
    }
}

/// Returns the mean of the durations that are known.
fn mean_seconds(spans: &[OutcomeSpan]) -> Option<f32> {
    let known: Vec<f32> = spans.iter().filter_map(OutcomeSpan::seconds).collect();
    if known.is_empty() {
        return None;
    }
    Some(known.iter().sum::<f32>() / known.len() as f32)
}

/// Returns the worst of a test's outcomes at each commit, oldest first.
///
/// A failure beside a pass is a flake only if the test is known to be flaky. Otherwise the two runs
/// had different configurations, and the failure stands.
fn worst_at_each_commit(spans: &mut [OutcomeSpan], is_flaky: bool) -> Vec<OutcomeSpan> {
    spans.sort_by_key(|span| (span.start, Reverse(span.status)));
    let mut merged = Vec::new();
    for runs in spans.chunk_by(|left, right| left.start == right.start) {
        let mut worst = runs[0];
        let also_passed = runs[1..]
            .iter()
            .any(|run| matches!(run.status, ObservedStatus::Passed | ObservedStatus::Flaky));
        if is_flaky && worst.has_failed() && also_passed {
            worst.status = ObservedStatus::Flaky;
        }
        merged.push(worst);
    }
    merged.shrink_to_fit();
    merged
}
