//! How often tests are affected, and how they come out.

use jiff::Timestamp;
use serde::Serialize;

use crate::plan::milestone::Position;
use crate::replay::past::{CommitRange, Truth};
use crate::risk::ObservedStatus;

/// Each with the greatest share of the changelists that it holds.
const BANDS: [(&str, f64); 7] = [
    ("never", 0.0),
    ("up to 1%", 0.01),
    ("1 to 5%", 0.05),
    ("5 to 10%", 0.1),
    ("10 to 25%", 0.25),
    ("25 to 50%", 0.5),
    ("over 50%", 1.0),
];

#[derive(Serialize)]
pub struct Band {
    pub name: &'static str,
    pub tests: usize,
}

/// The tests that have results, by the worst that each did.
#[derive(Default, Serialize)]
pub struct Records {
    pub never_failed: usize,
    pub flaky: usize,
    pub passed_and_failed: usize,
    pub always_failed: usize,
}

/// The tests that one changelist affects, by their outcome on the inputs that it left.
#[derive(Default, Serialize)]
pub struct Outcomes {
    pub commit: String,
    pub time: Timestamp,
    pub affected: u32,
    pub passed: u32,
    pub failed: u32,
    pub flaky: u32,
    pub unknown: u32,
}

impl Band {
    pub(super) fn of(shares: impl Iterator<Item = f64>) -> Vec<Band> {
        let mut bands = Vec::from(BANDS.map(|(name, _)| Band { name, tests: 0 }));
        shares.for_each(|share| bands[BANDS.partition_point(|(_, most)| *most < share)].tests += 1);
        bands
    }
}

impl Records {
    pub(super) fn of(truth: &Truth) -> Self {
        let mut counts = Self::default();
        for records in truth
            .census
            .tests()
            .map(|test| truth.records(test))
            .filter(|records| !records.is_empty())
        {
            *match records.iter().filter(|record| record.has_failed()).count() {
                _ if records
                    .iter()
                    .any(|record| record.status == ObservedStatus::Flaky) =>
                {
                    &mut counts.flaky
                }
                0 => &mut counts.never_failed,
                failures if failures == records.len() => &mut counts.always_failed,
                _ => &mut counts.passed_and_failed,
            } += 1;
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.never_failed + self.flaky + self.passed_and_failed + self.always_failed
    }
}

impl Outcomes {
    /// One for each changelist. A wildcard gives way to its tests, if any are known.
    pub(super) fn along(truth: &Truth, stretch: &CommitRange) -> Vec<Outcomes> {
        let blank = |(commit, time): (&String, &Timestamp)| Self {
            commit: commit.clone(),
            time: *time,
            ..Self::default()
        };
        let mut all: Vec<Self> = stretch
            .ids
            .iter()
            .zip(&stretch.times)
            .skip(1)
            .map(blank)
            .collect();
        for test in truth
            .census
            .tests()
            .filter(|test| truth.census.members(*test).is_empty())
        {
            for (position, _) in truth.census.affecting(test, 1..=Position::MAX) {
                let own = &mut all[position as usize - 1];
                own.affected += 1;
                *match truth.outcome(test, position).map(|record| record.status) {
                    Some(ObservedStatus::Passed | ObservedStatus::CachedPass) => &mut own.passed,
                    Some(ObservedStatus::Failed) => &mut own.failed,
                    Some(ObservedStatus::Flaky) => &mut own.flaky,
                    Some(ObservedStatus::Unknown) | None => &mut own.unknown,
                } += 1;
            }
        }
        all
    }
}
