//! Invented results, for a repository that has none. They show what would follow from these assumptions, and no more.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::readings::Shift;
use super::{AffectedIndex, Record, RecordedResults, TestId, Truth};
use crate::plan::milestone::Position;
use crate::results::TransitionKind;
use crate::risk::{DECAY, ObservedStatus};

/// Durations are spread evenly on a logarithmic scale, from a second to this.
const LONGEST_SECONDS: f64 = 100.0;
/// Likewise, the most fragile test breaks this many times as readily as the least.
const FRAGILITY: f64 = 100.0;
/// One of the next so many changelists that affect a broken test mends it.
const SLOWEST_FIX: f64 = 3.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Faults {
    pub seed: u64,
    /// The share of the changelists that break one of the tests they affect.
    pub rate: f64,
}

/// What a random number is for.
#[derive(Clone, Copy)]
enum Draw {
    Fault,
    Duration,
    Fragility,
    Victim,
    Fix,
}

impl Faults {
    pub fn truth(&self, mut census: AffectedIndex) -> Truth {
        census.resolve_wildcards();
        let (mut readings, mut victims) = (RecordedResults::default(), self.victims(&census));
        for test in census.tests() {
            let label = census.label(test);
            let seconds = Some(LONGEST_SECONDS.powf(self.draw(Draw::Duration, label, 0)) as f32);
            let mut healthy: Position = 0;
            for broken in victims.remove(&test).into_iter().flatten().sorted() {
                if broken <= healthy {
                    continue;
                }
                let patience = (self.draw(Draw::Fix, label, broken) * SLOWEST_FIX) as usize;
                let fixed = census
                    .affecting(test, broken + 1..=Position::MAX)
                    .nth(patience)
                    .map(|(at, _)| at);
                readings.add(
                    test,
                    Record::new(healthy..broken, ObservedStatus::Passed, seconds),
                );
                healthy = fixed.unwrap_or(Position::MAX);
                readings.add(
                    test,
                    Record::new(broken..healthy, ObservedStatus::Failed, seconds),
                );
                let shift = |kind: TransitionKind, at: Position| Shift {
                    test,
                    kind,
                    after: at - 1,
                    at,
                };
                readings
                    .transitions
                    .push(shift(TransitionKind::Breakage, broken));
                readings
                    .transitions
                    .extend(fixed.map(|at| shift(TransitionKind::Fix, at)));
            }
            readings.add(
                test,
                Record::new(healthy..Position::MAX, ObservedStatus::Passed, seconds),
            );
        }
        Truth::new(
            census,
            RecordedResults {
                results: 0,
                ..readings.with_means()
            },
        )
    }

    /// The changelists that break each test. Its affected tests race, and a near or a fragile one is quicker.
    fn victims(&self, census: &AffectedIndex) -> HashMap<TestId, Vec<Position>> {
        let mut winners: HashMap<Position, (f64, TestId)> = HashMap::default();
        for test in census
            .tests()
            .filter(|test| census.members(*test).is_empty())
        {
            let label = census.label(test);
            let fragility = FRAGILITY.powf(self.draw(Draw::Fragility, label, 0));
            let faulty = census.affecting(test, 0..=Position::MAX);
            for (position, distance) in
                faulty.filter(|(at, _)| self.draw(Draw::Fault, "", *at) < self.rate)
            {
                let time = -self.draw(Draw::Victim, label, position).ln()
                    / fragility
                    / DECAY.powi(distance as i32);
                let winner = winners.entry(position).or_insert((time, test));
                *winner = if time < winner.0 {
                    (time, test)
                } else {
                    *winner
                };
            }
        }
        let by_test = winners
            .into_iter()
            .map(|(position, (_, test))| (test, position));
        by_test.into_group_map().into_iter().collect()
    }

    /// From 0 to 1. It goes by the label, so that the order of a graph's nodes has no say.
    fn draw(&self, purpose: Draw, label: &str, position: Position) -> f64 {
        let seed = xxh3_64_with_seed(
            &(u64::from(position) << 8 | purpose as u64).to_le_bytes(),
            self.seed,
        );
        fastrand::Rng::with_seed(xxh3_64_with_seed(label.as_bytes(), seed)).f64()
    }
}
