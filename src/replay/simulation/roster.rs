//! The tests behind each pick of a round, with the outcomes that history gives them. All settings that plan the same
//! picks share one.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::plan::milestone::Position;
use crate::replay::past::{Record, TestId, Truth};

pub struct ExpandedTests {
    pub entrants: Vec<Entrant>,
    /// Where those of each pick start.
    starts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Entrant {
    pub test: TestId,
    pub outcome: Option<Record>,
    pub seconds: f64,
    /// Bazel ignores the order within an invocation, so there the tests come in an order drawn by lot.
    pub lot: u64,
}

impl ExpandedTests {
    /// A wildcard gives way to those of its tests that have a known outcome, if there are any.
    pub fn new<'l>(
        truth: &Truth,
        labels: impl Iterator<Item = &'l str>,
        position: Position,
    ) -> Self {
        let (
            Truth {
                census, readings, ..
            },
            mut entrants,
            mut starts,
        ) = (truth, Vec::new(), vec![0]);
        let entrant = |test: TestId| {
            let outcome = truth.outcome(test, position);
            let seconds = outcome
                .and_then(|it| it.seconds())
                .map_or(readings.usual_seconds(test), f64::from);
            Entrant {
                test,
                outcome,
                seconds,
                lot: xxh3_64_with_seed(census.label(test).as_bytes(), position.into()),
            }
        };
        for own in labels.map(|label| census.find(label)) {
            let (start, members) = (
                entrants.len(),
                own.map_or(&[][..], |own| census.members(own)),
            );
            entrants.extend(
                members
                    .iter()
                    .copied()
                    .map(entrant)
                    .filter(|it| it.outcome.is_some()),
            );
            entrants.extend(own.filter(|_| entrants.len() == start).map(entrant));
            starts.push(entrants.len());
        }
        Self { entrants, starts }
    }

    /// The entrants of the label at this place.
    pub fn of(&self, place: usize) -> Range<usize> {
        self.starts[place]..self.starts[place + 1]
    }
}
