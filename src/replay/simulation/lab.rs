//! Runs plans on simulated workers, in the waves of `tapsel test`, with the outcomes that history gives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::runner::{Cost, Round};
use super::watch::Watch;
use crate::replay::past::{Record, TestId, Truth};
use crate::replay::{Measures, Try};
use crate::risk::{Build, Changeset, Observation, Verdict};
use crate::schedule::job::forecast;
use crate::schedule::ledger::Position;
use crate::schedule::{Pick, Plan, waves};

pub struct Lab<'l> {
    truth: &'l Truth,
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
    test: TestId,
    /// Its own, or its wildcard's.
    pick: &'s Pick<'s>,
    outcome: Option<Record>,
    seconds: f64,
    lot: u64,
}

impl<'l> Lab<'l> {
    pub fn new(truth: &'l Truth, times: &'l [Timestamp], workers: usize, most_waves: usize) -> Self {
        let workers = vec![Reverse(i64::MIN); workers].into();
        Self { truth, times, most_waves, workers, watch: Watch::new(truth, times), measures: Vec::new() }
    }

    pub fn baseline(&self) -> Build {
        let change = Changeset { time: self.times[0].as_second(), ..Changeset::default() };
        Build { change, tests: self.truth.baseline().to_vec(), ..Build::default() }
    }

    /// `seen` gets the results that the setting may learn from.
    pub fn run(&mut self, round: &Round, plan: &Plan, mut seen: Option<&mut Vec<Observation>>) -> Cost {
        let (position, mut tries) = (round.head.position, Vec::new());
        let (mut cost, mut is_taken) =
            (Cost { position, ..Cost::default() }, vec![false; self.truth.census.tests().end]);
        let expected = forecast(plan.tests.iter().chain(&plan.deferred).map(|pick| pick.seconds));
        let millis: Vec<u32> = plan.tests.iter().map(|pick| expected(pick.seconds)).collect();
        let mut ready = round.time.as_millisecond();
        for wave in waves::split(&millis, self.most_waves) {
            let start = ready;
            for slot in self.slots(&plan.tests[wave], position, &mut is_taken) {
                let spent = slot.pick.timeout.map_or(slot.seconds, |limit| slot.seconds.min(limit));
                let end = self.occupy(start, spent);
                ready = ready.max(end);
                (cost.runs, cost.seconds) = (cost.runs + 1, cost.seconds + spent);
                cost.unknown += usize::from(slot.outcome.is_none());
                tries.extend(self.attempt(&slot, true));
                self.watch.see(slot.test, slot.outcome, round, end);
                seen.iter_mut().for_each(|seen| seen.extend(self.observation(&slot)));
            }
        }
        tries.extend(
            self.slots(&plan.deferred, position, &mut is_taken).iter().filter_map(|it| self.attempt(it, false)),
        );
        self.measures.push(Measures::of(&tries));
        cost
    }

    /// Bazel ignores the order within an invocation, so the tests come in an order drawn by lot. None comes twice.
    fn slots<'s>(&self, picks: &'s [Pick], position: Position, is_taken: &mut [bool]) -> Vec<Slot<'s>> {
        let (Truth { census, readings, .. }, mut slots) = (self.truth, Vec::with_capacity(picks.len()));
        for (pick, own) in picks.iter().filter_map(|pick| Some((pick, census.find(&pick.label)?))) {
            let known = |test: &TestId| self.truth.outcome(*test, position).is_some();
            let mut members = census.members(own).iter().copied().filter(known).peekable();
            for test in members.peek().is_none().then_some(own).into_iter().chain(members) {
                if !std::mem::replace(&mut is_taken[test], true) {
                    let outcome = self.truth.outcome(test, position);
                    let seconds = outcome.and_then(|it| it.seconds()).map_or(readings.usual_seconds(test), f64::from);
                    let lot = xxh3_64_with_seed(census.label(test).as_bytes(), position.into());
                    slots.push(Slot { test, pick, outcome, seconds, lot });
                }
            }
        }
        slots.sort_unstable_by_key(|slot| slot.lot);
        slots
    }

    /// Gives a test to the first free worker, and returns when it ends.
    fn occupy(&mut self, ready: i64, seconds: f64) -> i64 {
        let Reverse(free) = &mut *self.workers.peek_mut().expect("there is a worker");
        *free = ready.max(*free).saturating_add((seconds * 1000.0) as i64);
        *free
    }

    /// A test whose outcome is unknown says nothing about an order.
    fn attempt(&self, slot: &Slot, is_selected: bool) -> Option<Try> {
        let (has_failed, was_failing) = (slot.outcome?.has_failed(), self.watch.is_failing(slot.test));
        Some(Try { seconds: slot.seconds, has_failed, was_failing, is_selected, timeout: slot.pick.timeout })
    }

    /// A pass that came from the cache in history is one that this setting had to run for.
    fn observation(&self, slot: &Slot) -> Option<Observation> {
        let seen = slot.outcome?.observation(self.truth.census.label(slot.test));
        let (distance, reached_by) = (Some(slot.pick.distance), slot.pick.reached_by);
        Some(Observation { verdict: seen.verdict.max(Verdict::Passed), distance, reached_by, ..seen })
    }
}
