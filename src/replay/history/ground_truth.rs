//! How each test would have come out at each commit, as far as the results show.
//!
//! A result holds at the neighbouring commits where its test has the same inputs, and nowhere else.
//! A breakage or a fix is dated to the changelist that gave the test the inputs that showed it.

use std::ops::Range;

use super::affected_index::{AffectedIndex, AffectingChange, TestId};
use super::recorded::{OutcomeSpan, RecordedResults};
use crate::plan::milestone::Position;
use crate::results::TransitionKind;

/// The outcomes and the transitions against which a setting is scored.
pub struct GroundTruth {
    pub index: AffectedIndex,
    pub results: RecordedResults,
    /// All breakages and fixes, sorted by test and then by position.
    pub transitions: Vec<Transition>,
    /// For each test, where its transitions start. One more entry ends those of the last test.
    transition_offsets: Vec<usize>,
    /// How many outcomes changed although no changelist had affected the test.
    unexplained_flips: usize,
}

/// A breakage or a fix of one test.
pub struct Transition {
    pub test: TestId,
    pub kind: TransitionKind,
    /// The position of the last result with the old outcome.
    pub last_old: Position,
    /// The first position that is known to have the new outcome.
    pub start: Position,
    /// The position at which the test's outcome changes again, or `Position::MAX`.
    pub end: Position,
}

impl GroundTruth {
    /// Builds the ground truth from stored results, and an index that has every changelist.
    pub fn from_recorded(mut index: AffectedIndex, mut results: RecordedResults) -> Self {
        index.resolve_wildcards();
        for (test, spans) in results.spans.iter_mut().enumerate() {
            widen_to_same_inputs(spans, test, &index);
        }
        Self::new(index, results)
    }

    /// Dates each flip in `results`, whose spans must already have their full width.
    pub(super) fn new(index: AffectedIndex, mut results: RecordedResults) -> Self {
        let mut flips = std::mem::take(&mut results.flips);
        flips.sort_by_key(|flip| (flip.test, flip.first_new));

        let mut transitions: Vec<Transition> = Vec::new();
        let mut unexplained_flips = 0;
        for flip in flips {
            let inputs_since = index.same_inputs(flip.test, flip.first_new).start;
            let is_explained = inputs_since > flip.last_old;
            let start = if is_explained {
                inputs_since
            } else {
                flip.first_new
            };
            // Explained or not, a flip ends the test's previous transition.
            if let Some(previous) = transitions.last_mut()
                && previous.test == flip.test
            {
                previous.end = previous.end.min(start);
            }
            if is_explained {
                transitions.push(Transition {
                    test: flip.test,
                    kind: flip.kind,
                    last_old: flip.last_old,
                    start,
                    end: Position::MAX,
                });
            } else {
                unexplained_flips += 1;
            }
        }

        let transition_offsets = (0..=index.tests().len())
            .map(|test| transitions.partition_point(|transition| transition.test < test))
            .collect();
        Self {
            index,
            results,
            transitions,
            transition_offsets,
            unexplained_flips,
        }
    }

    /// Returns all the known outcomes of a test, oldest first.
    pub fn outcomes(&self, test: TestId) -> &[OutcomeSpan] {
        self.results.spans.get(test).map_or(&[], Vec::as_slice)
    }

    /// Returns a test's outcome at a position, or `None` if it never ran on the inputs it has
    /// there.
    pub fn outcome_at(&self, test: TestId, position: Position) -> Option<OutcomeSpan> {
        let spans = self.outcomes(test);
        let span = spans.get(spans.partition_point(|span| span.end <= position))?;
        if span.start <= position {
            Some(*span)
        } else {
            None
        }
    }

    /// Returns the indices of a test's transitions in [`GroundTruth::transitions`].
    pub fn transition_indices(&self, test: TestId) -> Range<usize> {
        self.transition_offsets[test]..self.transition_offsets[test + 1]
    }

    /// Returns the changelists that can have caused a transition. There is at least one.
    pub fn suspects(&self, transition: &Transition) -> &[AffectingChange] {
        self.index
            .changes_in(transition.test, transition.last_old + 1..=transition.start)
    }

    /// Returns a warning if outcomes changed that no changelist explains.
    pub fn warning(&self) -> Option<String> {
        if self.unexplained_flips == 0 {
            return None;
        }
        Some(format!(
            "{} of the transitions had no changelist that affects the test, and are left out: such \
             a test is flaky, or reads something that it does not declare",
            self.unexplained_flips
        ))
    }
}

/// Widens each of a test's outcomes from its own commit to all those with the same inputs.
fn widen_to_same_inputs(spans: &mut [OutcomeSpan], test: TestId, index: &AffectedIndex) {
    for current in 0..spans.len() {
        let recorded_at = spans[current].start;
        let mut positions = index.same_inputs(test, recorded_at);
        // Of two results on the same inputs, the earlier holds until the later was recorded.
        if current > 0 && spans[current - 1].end > recorded_at {
            spans[current - 1].end = recorded_at;
            positions.start = recorded_at;
        }
        spans[current].start = positions.start;
        spans[current].end = positions.end;
    }
}
