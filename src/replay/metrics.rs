//! How well one build's tests were ordered and chosen.

use crate::risk::MIN_SECONDS;

/// A test with a known outcome, where a policy put it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Try {
    pub seconds: f64,
    pub has_failed: bool,
    /// Whether it was already failing before this build.
    pub was_failing: bool,
    pub is_selected: bool,
    /// The seconds after which the policy would have given up on it.
    pub timeout: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    pub selected: u32,
    /// For all the tests, and for what was run of them.
    pub seconds: f64,
    pub spent: f64,
    /// Tests that passed, but only after their timeout.
    pub false_alarms: u32,
    pub all: Finds,
    /// Without the failures of tests that were already failing.
    pub new: Finds,
}

/// The figures of the order count deferred tests as run last, and are zero if nothing failed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Finds {
    pub failures: u32,
    pub caught: u32,
    /// One less the mean share of the tests that run before the middle of each failing one.
    pub apfd: f64,
    /// Likewise, for the share of the time.
    pub apfdc: f64,
    /// Until the first failing test has ended, and its place from 1.
    pub first_seconds: f64,
    pub first_rank: u32,
}

impl Try {
    fn cost(&self) -> f64 {
        self.seconds.max(MIN_SECONDS.into())
    }
}

impl Measures {
    /// `tries` are in run order.
    pub fn of(tries: &[Try]) -> Self {
        let selected = || tries.iter().filter(|it| it.is_selected);
        let spent = |it: &Try| it.timeout.map_or(it.cost(), |limit| it.cost().min(limit));
        Self {
            selected: selected().count() as u32,
            seconds: tries.iter().map(Try::cost).sum(),
            spent: selected().map(spent).sum(),
            false_alarms: selected()
                .filter(|it| !it.has_failed && spent(it) < it.cost())
                .count() as u32,
            all: Finds::of(tries, |it| it.has_failed),
            new: Finds::of(tries, |it| it.has_failed && !it.was_failing),
        }
    }
}

impl Finds {
    fn of(tries: &[Try], counts: impl Fn(&Try) -> bool) -> Self {
        let (mut finds, mut elapsed, mut places, mut times) = (Self::default(), 0.0, 0.0, 0.0);
        for (it, rank) in tries.iter().zip(1..) {
            elapsed += it.cost();
            if counts(it) {
                if finds.failures == 0 {
                    (finds.first_seconds, finds.first_rank) = (elapsed, rank);
                }
                (finds.failures, finds.caught) =
                    (finds.failures + 1, finds.caught + u32::from(it.is_selected));
                (places, times) = (
                    places + f64::from(rank) - 0.5,
                    times + elapsed - it.cost() / 2.0,
                );
            }
        }
        if finds.failures > 0 {
            finds.apfd = 1.0 - places / f64::from(finds.failures) / tries.len() as f64;
            finds.apfdc = 1.0 - times / f64::from(finds.failures) / elapsed;
        }
        finds
    }
}
