//! Tracks whether and when one setting would have noticed each breakage and fix.
//!
//! The simulated workers report every run here. A run detects a transition if it has the new
//! outcome, at a commit from the transition's start until the test's next one.

use jiff::Timestamp;

use super::round::Round;
use crate::plan::milestone::Position;
use crate::replay::history::{GroundTruth, OutcomeSpan, TestId, Transition};
use crate::results::TransitionKind;

/// What one setting has seen of the tests and their transitions.
pub struct DetectionLog<'a> {
    truth: &'a GroundTruth,
    /// The time of the commit at each position.
    commit_times: &'a [Timestamp],
    /// One entry for each transition of the ground truth, in the same order.
    transitions: Vec<TrackedTransition<'a>>,
    /// For each test, whether the last outcome that this setting saw was a failure.
    is_failing: Vec<bool>,
    /// For each test, the position at which this setting last saw it pass.
    last_pass: Vec<Position>,
}

/// A transition, and what one setting saw of it.
pub struct TrackedTransition<'a> {
    pub transition: &'a Transition,
    /// Whether the test ran where it might have shown the transition, on inputs with no result.
    may_have_shown: bool,
    pub detection: Option<Detection>,
}

/// The first run that showed a transition.
#[derive(Clone, Copy)]
pub struct Detection {
    /// Whether the run was in the first round that held the transition.
    is_in_first_round: bool,
    /// The time from the commit to the end of the run.
    pub delay_seconds: f64,
    /// How many changelists affected the test since the setting last saw it pass.
    pub suspects: usize,
}

/// How a setting did on one transition.
#[derive(Clone, Copy, PartialEq)]
pub enum DetectionStatus {
    /// It was seen at the changelist itself, or at the first milestone that holds it.
    Caught,
    /// It was seen in a later round.
    Late,
    /// It was not seen before it was undone or the history ended.
    Missed,
    /// It is not known to be caught, but a run with no recorded result may have shown it.
    Unknown,
}

impl<'a> DetectionLog<'a> {
    /// Starts a log in which every test passed at the base, and nothing is detected.
    pub fn new(truth: &'a GroundTruth, commit_times: &'a [Timestamp]) -> Self {
        let transitions = truth
            .transitions
            .iter()
            .map(|transition| TrackedTransition {
                transition,
                may_have_shown: false,
                detection: None,
            });
        let test_count = truth.index.tests().len();
        Self {
            truth,
            commit_times,
            transitions: transitions.collect(),
            is_failing: vec![false; test_count],
            last_pass: vec![0; test_count],
        }
    }

    /// Records a run of a test that ends at `end_millis`, in milliseconds since 1970.
    pub fn record_run(
        &mut self,
        test: TestId,
        outcome: Option<OutcomeSpan>,
        round: &Round,
        end_millis: i64,
    ) {
        let position = round.commit.position;
        for tracked in &mut self.transitions[self.truth.transition_indices(test)] {
            let transition = tracked.transition;
            let could_show = transition.last_old < position && position < transition.end;
            if tracked.detection.is_some() || !could_show {
                continue;
            }
            let Some(outcome) = outcome else {
                tracked.may_have_shown = true;
                continue;
            };
            let has_new_outcome =
                outcome.has_failed() == (transition.kind == TransitionKind::Breakage);
            if position >= transition.start && has_new_outcome {
                let commit_millis = self.commit_times[transition.start as usize].as_millisecond();
                let since_last_pass = self.last_pass[test] + 1..=position;
                tracked.detection = Some(Detection {
                    is_in_first_round: transition.start > round.previous_position,
                    delay_seconds: end_millis.saturating_sub(commit_millis) as f64 / 1000.0,
                    suspects: self.truth.index.changes_in(test, since_last_pass).len(),
                });
            }
        }

        if let Some(outcome) = outcome {
            self.is_failing[test] = outcome.has_failed();
            if !outcome.has_failed() {
                self.last_pass[test] = position;
            }
        }
    }

    /// Whether the last outcome that this setting saw of a test was a failure.
    pub fn is_failing(&self, test: TestId) -> bool {
        self.is_failing[test]
    }

    /// Lists the breakages, or the fixes.
    pub fn of_kind(&self, kind: TransitionKind) -> Vec<&TrackedTransition<'a>> {
        let all = self.transitions.iter();
        all.filter(|tracked| tracked.transition.kind == kind)
            .collect()
    }
}

impl TrackedTransition<'_> {
    /// Says how the setting did on this transition, once all rounds have run.
    pub fn status(&self) -> DetectionStatus {
        match self.detection {
            Some(detection) if detection.is_in_first_round => DetectionStatus::Caught,
            _ if self.may_have_shown => DetectionStatus::Unknown,
            Some(_) => DetectionStatus::Late,
            None => DetectionStatus::Missed,
        }
    }
}
