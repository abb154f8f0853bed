//! Runs plans on simulated workers, in the waves of `tapsel test`, with the outcomes that history gives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jiff::Timestamp;

use super::roster::{Entrant, ExpandedTests};
use super::runner::{Cost, Round};
use super::watch::Watch;
use crate::plan::job::forecast;
use crate::plan::{AffectedTarget, Plan, waves};
use crate::replay::past::Truth;
use crate::replay::{Measures, Try};
use crate::risk::{Build, Changeset, Observation, ObservedStatus};

pub struct SimulatedWorkers<'l> {
    pub truth: &'l Truth,
    /// Of each commit.
    times: &'l [Timestamp],
    most_waves: usize,
    /// When each worker is free, in milliseconds since 1970. Work that piles up delays the rounds after it.
    workers: BinaryHeap<Reverse<i64>>,
    pub watch: Watch<'l>,
    /// One for each round.
    pub measures: Vec<Measures>,
}

/// A test in a plan.
struct Slot<'s> {
    /// Among the roster's.
    index: usize,
    entrant: &'s Entrant,
    /// Its own, or its wildcard's.
    pick: &'s AffectedTarget<'s>,
}

impl<'l> SimulatedWorkers<'l> {
    pub fn new(
        truth: &'l Truth,
        times: &'l [Timestamp],
        workers: usize,
        most_waves: usize,
    ) -> Self {
        let workers = vec![Reverse(i64::MIN); workers].into();
        Self {
            truth,
            times,
            most_waves,
            workers,
            watch: Watch::new(truth, times),
            measures: Vec::new(),
        }
    }

    pub fn baseline(&self) -> Build {
        let change = Changeset {
            time: self.times[0].as_second(),
            ..Changeset::default()
        };
        Build {
            change,
            tests: self.truth.baseline().to_vec(),
            ..Build::default()
        }
    }

    /// `seen` gets the results that the setting may learn from, in the roster's order.
    pub fn run(
        &mut self,
        round: &Round,
        plan: &Plan,
        roster: &ExpandedTests,
        seen: Option<&mut Vec<Observation>>,
    ) -> Cost {
        let mut cost = Cost {
            position: round.head.position,
            ..Cost::default()
        };
        let (mut tries, mut ran) = (
            Vec::with_capacity(roster.entrants.len()),
            vec![None; roster.entrants.len()],
        );
        let mut is_taken = vec![false; self.truth.census.tests().end];
        let expected = forecast(
            plan.tests
                .iter()
                .chain(&plan.deferred)
                .map(|pick| pick.seconds),
        );
        let millis: Vec<u32> = plan
            .tests
            .iter()
            .map(|pick| expected(pick.seconds))
            .collect();
        let mut ready = round.time.as_millisecond();
        for wave in waves::split(&millis, self.most_waves) {
            let start = ready;
            for slot in slots(&plan.tests[wave], roster, &mut is_taken) {
                let Entrant {
                    test,
                    outcome,
                    seconds,
                    ..
                } = *slot.entrant;
                let spent = slot
                    .pick
                    .timeout
                    .map_or(seconds, |limit| seconds.min(limit));
                let end = self.occupy(start, spent);
                ready = ready.max(end);
                (cost.runs, cost.seconds) = (cost.runs + 1, cost.seconds + spent);
                cost.unknown += usize::from(outcome.is_none());
                tries.extend(self.attempt(&slot, true));
                self.watch.see(test, outcome, round, end);
                ran[slot.index] = Some(slot.pick);
            }
        }
        tries.extend(
            slots(&plan.deferred, roster, &mut is_taken)
                .filter_map(|slot| self.attempt(&slot, false)),
        );
        self.measures.push(Measures::of(&tries));
        if let Some(seen) = seen {
            seen.extend(
                roster
                    .entrants
                    .iter()
                    .zip(ran)
                    .filter_map(|(entrant, pick)| self.observation(entrant, pick?)),
            );
        }
        cost
    }

    /// Gives a test to the first free worker, and returns when it ends.
    fn occupy(&mut self, ready: i64, seconds: f64) -> i64 {
        let Reverse(free) = &mut *self.workers.peek_mut().expect("there is a worker");
        *free = ready.max(*free).saturating_add((seconds * 1000.0) as i64);
        *free
    }

    /// A test whose outcome is unknown says nothing about an order.
    fn attempt(&self, slot: &Slot, is_selected: bool) -> Option<Try> {
        let Entrant {
            test,
            outcome,
            seconds,
            ..
        } = *slot.entrant;
        let (has_failed, was_failing) = (outcome?.has_failed(), self.watch.is_failing(test));
        Some(Try {
            seconds,
            has_failed,
            was_failing,
            is_selected,
            timeout: slot.pick.timeout,
        })
    }

    /// A pass that came from the cache in history is one that this setting had to run for.
    fn observation(&self, entrant: &Entrant, pick: &AffectedTarget) -> Option<Observation> {
        let seen = entrant
            .outcome?
            .observation(self.truth.census.label(entrant.test));
        let (distance, reached_by) = (Some(pick.distance), pick.reached_by);
        Some(Observation {
            status: seen.status.max(ObservedStatus::Passed),
            distance,
            reached_by,
            ..seen
        })
    }
}

/// The tests of one invocation, by their lots. None comes twice.
fn slots<'s>(
    picks: &'s [AffectedTarget],
    roster: &'s ExpandedTests,
    is_taken: &mut [bool],
) -> impl Iterator<Item = Slot<'s>> + use<'s> {
    let mut drawn: Vec<(u64, u32, u32)> = Vec::with_capacity(picks.len());
    for (pick, rank) in picks.iter().zip(0..) {
        for (index, entrant) in roster
            .of(pick.place)
            .map(|index| (index, &roster.entrants[index]))
        {
            let is_first = !std::mem::replace(&mut is_taken[entrant.test], true);
            drawn.extend(is_first.then_some((entrant.lot, index as u32, rank)));
        }
    }
    drawn.sort_unstable_by_key(|(lot, ..)| *lot);
    let slot = |index: usize, rank: usize| Slot {
        index,
        entrant: &roster.entrants[index],
        pick: &picks[rank],
    };
    drawn
        .into_iter()
        .map(move |(_, index, rank)| slot(index as usize, rank as usize))
}
