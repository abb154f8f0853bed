//! How each test would have come out at each commit, as far as that is known.

use std::ops::Range;

use ecow::EcoString;
use itertools::Itertools;

use super::readings::Shift;
use super::{AffectedIndex, RecordedResults, TestId};
use crate::plan::milestone::Position;
use crate::results::TransitionKind;
use crate::risk::{Observation, ObservedStatus};

pub struct Truth {
    pub census: AffectedIndex,
    pub readings: RecordedResults,
    /// By test, and then along the line.
    pub events: Vec<Event>,
    /// Transitions that no changelist can have caused: flakes, or tests that read what they do not declare.
    pub unexplained: usize,
    /// Where each test's events start.
    starts: Vec<usize>,
}

/// An outcome that holds from one position up to another. There may be many millions.
#[derive(Clone, Copy)]
pub struct Record {
    pub from: Position,
    pub until: Position,
    pub status: ObservedStatus,
    /// NaN if it is not known.
    seconds: f32,
}

/// A breakage or a fix.
pub struct Event {
    pub test: TestId,
    pub kind: TransitionKind,
    /// The last position known to have the old outcome, and the first known to have the new.
    pub after: Position,
    pub from: Position,
    /// Where the test's next event starts.
    pub until: Position,
}

impl Record {
    pub fn new(positions: Range<Position>, status: ObservedStatus, seconds: Option<f32>) -> Self {
        Self {
            from: positions.start,
            until: positions.end,
            status,
            seconds: seconds.unwrap_or(f32::NAN),
        }
    }

    pub fn seconds(&self) -> Option<f32> {
        Some(self.seconds).filter(|seconds| !seconds.is_nan())
    }

    pub fn has_failed(&self) -> bool {
        self.status == ObservedStatus::Failed
    }

    pub fn observation(&self, label: &EcoString) -> Observation {
        Observation {
            label: label.clone(),
            status: self.status,
            seconds: self.seconds(),
            ..Observation::default()
        }
    }
}

impl Truth {
    /// A result holds wherever the test has the same inputs, and nowhere else.
    pub fn recorded(mut census: AffectedIndex, mut readings: RecordedResults) -> Self {
        census.resolve_wildcards();
        for (test, records) in readings.records.iter_mut().enumerate() {
            for index in 0..records.len() {
                let (at, (from, until)) = (
                    records[index].from,
                    census.same_inputs(test, records[index].from),
                );
                let earlier = records[..index]
                    .last_mut()
                    .filter(|earlier| earlier.until > at);
                let from = earlier
                    .map(|earlier| earlier.until = at)
                    .map_or(from, |()| at);
                records[index] = Record {
                    from,
                    until,
                    ..records[index]
                };
            }
        }
        Self::new(census, readings)
    }

    pub(super) fn new(census: AffectedIndex, mut readings: RecordedResults) -> Self {
        let (mut events, mut unexplained) = (Vec::<Event>::new(), 0);
        for Shift {
            test,
            kind,
            after,
            at,
        } in readings
            .transitions
            .drain(..)
            .sorted_by_key(|it| (it.test, it.at))
        {
            let from = Some(census.same_inputs(test, at).0).filter(|from| *from > after);
            if let Some(last) = events.last_mut().filter(|last| last.test == test) {
                last.until = last.until.min(from.unwrap_or(at));
            }
            events.extend(from.map(|from| Event {
                test,
                kind,
                after,
                from,
                until: Position::MAX,
            }));
            unexplained += usize::from(from.is_none());
        }
        let starts = (0..=census.tests().end)
            .map(|test| events.partition_point(|event| event.test < test))
            .collect();
        Self {
            census,
            readings,
            events,
            unexplained,
            starts,
        }
    }

    /// Along the line.
    pub fn records(&self, test: TestId) -> &[Record] {
        self.readings.records.get(test).map_or(&[], Vec::as_slice)
    }

    /// Nothing if the test never ran on the inputs that it has there.
    pub fn outcome(&self, test: TestId, position: Position) -> Option<Record> {
        let records = self.records(test);
        records
            .get(records.partition_point(|record| record.until <= position))
            .copied()
            .filter(|it| it.from <= position)
    }

    /// Among `events`.
    pub fn events_of(&self, test: TestId) -> Range<usize> {
        self.starts[test]..self.starts[test + 1]
    }

    /// The changelists that can have caused an event, each with its distance. There is at least one.
    pub fn suspects(&self, event: &Event) -> impl Iterator<Item = (Position, u32)> {
        self.census
            .affecting(event.test, event.after + 1..=event.from)
    }

    /// What every policy knows at the start.
    pub fn baseline(&self) -> &[Observation] {
        &self.readings.baseline
    }

    pub fn warning(&self) -> Option<String> {
        (self.unexplained > 0).then(|| {
            format!(
                "{} of the transitions had no changelist that affects the test, and are left out: such a test is \
                 flaky, or reads something that it does not declare",
                self.unexplained
            )
        })
    }
}
