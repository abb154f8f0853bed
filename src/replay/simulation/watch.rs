//! Whether and when one setting would have noticed each breakage and fix.

use jiff::Timestamp;

use super::runner::Round;
use crate::plan::milestone::Position;
use crate::replay::past::{Event, Record, TestId, Truth};
use crate::results::TransitionKind;

pub struct Watch<'w> {
    truth: &'w Truth,
    times: &'w [Timestamp],
    /// One for each event.
    sightings: Vec<Sighting>,
    /// By test: its last known outcome in this setting's runs, and where it last passed in them.
    is_failing: Vec<bool>,
    last_pass: Vec<Position>,
}

#[derive(Clone, Copy, Default)]
pub struct Sighting {
    /// Whether the test ran where it might have shown the event, and no result says if it did.
    is_in_doubt: bool,
    pub found: Option<Found>,
}

#[derive(Clone, Copy)]
pub struct Found {
    is_prompt: bool,
    /// From the commit to the end of the test.
    pub seconds: f64,
    /// The changelists that affect the test since the setting last saw it pass.
    pub suspects: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// At the changelist itself, or at the first milestone that holds it.
    Caught,
    Late,
    Missed,
    Unknown,
}

impl<'w> Watch<'w> {
    pub fn new(truth: &'w Truth, times: &'w [Timestamp]) -> Self {
        let (sightings, tests) = (
            vec![Sighting::default(); truth.events.len()],
            truth.census.tests().end,
        );
        Self {
            truth,
            times,
            sightings,
            is_failing: vec![false; tests],
            last_pass: vec![0; tests],
        }
    }

    /// Notes a run that ends at `end`, in milliseconds since 1970.
    pub fn see(&mut self, test: TestId, outcome: Option<Record>, round: &Round, end: i64) {
        let (position, has_failed) = (
            round.head.position,
            outcome.map(|record| record.has_failed()),
        );
        for index in self.truth.events_of(test) {
            let (event, sighting) = (&self.truth.events[index], &mut self.sightings[index]);
            if sighting.found.is_some() || position <= event.after || position >= event.until {
                continue;
            }
            sighting.is_in_doubt |= has_failed.is_none();
            if position >= event.from && has_failed == Some(event.kind == TransitionKind::Breakage)
            {
                sighting.found = Some(Found {
                    is_prompt: event.from > round.since,
                    seconds: end.saturating_sub(self.times[event.from as usize].as_millisecond())
                        as f64
                        / 1000.0,
                    suspects: self
                        .truth
                        .census
                        .affecting(test, self.last_pass[test] + 1..=position)
                        .count(),
                });
            }
        }
        self.is_failing[test] = has_failed.unwrap_or(self.is_failing[test]);
        if has_failed == Some(false) {
            self.last_pass[test] = position;
        }
    }

    pub fn is_failing(&self, test: TestId) -> bool {
        self.is_failing[test]
    }

    pub fn of_kind(
        &self,
        kind: TransitionKind,
    ) -> impl Iterator<Item = (&Event, &Sighting)> + Clone {
        self.truth
            .events
            .iter()
            .zip(&self.sightings)
            .filter(move |(event, _)| event.kind == kind)
    }
}

impl Sighting {
    pub fn fate(&self) -> Fate {
        match self.found {
            Some(Found {
                is_prompt: true, ..
            }) => Fate::Caught,
            _ if self.is_in_doubt => Fate::Unknown,
            Some(_) => Fate::Late,
            None => Fate::Missed,
        }
    }
}
