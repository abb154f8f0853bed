//! Scores the order and the selection of the tests in one build.
//!
//! The order is scored by APFD, the average percentage of faults detected, and by APFDc, which
//! weighs each test by its duration. Both are near 1 when the failures come first.

use crate::risk::MIN_SECONDS;

/// A test whose outcome is known, and what a plan decided for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlannedTest {
    pub seconds: f64,
    pub has_failed: bool,
    /// Whether it was already failing before this build.
    pub was_failing: bool,
    pub is_selected: bool,
    /// The seconds after which the policy would have stopped it.
    pub timeout: Option<f64>,
}

/// What one build's plan cost, and which failures it found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BuildMetrics {
    pub selected_tests: u32,
    /// The time of all the tests, selected or not.
    pub total_seconds: f64,
    /// The time of the selected tests, each up to its timeout.
    pub spent_seconds: f64,
    /// How many passing tests a timeout would have stopped.
    pub false_alarms: u32,
    pub all_failures: FailureMetrics,
    /// The failures of the tests that were not already failing.
    pub new_failures: FailureMetrics,
}

/// How many of a build's failures ran, and how early.
///
/// The measures of the order count deferred tests as run last. They are zero if nothing failed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FailureMetrics {
    pub failures: u32,
    /// How many of the failing tests were selected.
    pub caught: u32,
    /// One minus the mean share of the tests that run before the middle of a failing one.
    pub apfd: f64,
    /// One minus the mean share of the time that passes before the middle of a failing test.
    pub apfdc: f64,
    /// The test time until the first failing test has ended.
    pub seconds_to_first: f64,
    /// The place of the first failing test, counted from 1.
    pub rank_of_first: u32,
}

impl PlannedTest {
    /// Returns the duration with a floor under it, so that no build takes zero time.
    fn cost(&self) -> f64 {
        self.seconds.max(MIN_SECONDS.into())
    }

    /// Returns how long the test runs before it ends or its timeout stops it.
    fn cost_until_timeout(&self) -> f64 {
        match self.timeout {
            Some(timeout) => self.cost().min(timeout),
            None => self.cost(),
        }
    }
}

impl BuildMetrics {
    /// Scores a build from its tests in run order, with the deferred ones last.
    pub fn new(tests: &[PlannedTest]) -> Self {
        let mut metrics = Self {
            all_failures: FailureMetrics::new(tests, |test| test.has_failed),
            new_failures: FailureMetrics::new(tests, |test| test.has_failed && !test.was_failing),
            ..Self::default()
        };
        for test in tests {
            metrics.total_seconds += test.cost();
            if !test.is_selected {
                continue;
            }
            metrics.selected_tests += 1;
            metrics.spent_seconds += test.cost_until_timeout();
            if !test.has_failed && test.cost_until_timeout() < test.cost() {
                metrics.false_alarms += 1;
            }
        }
        metrics
    }
}

impl FailureMetrics {
    /// Scores the places of the tests that `is_failure` picks out.
    fn new(tests: &[PlannedTest], is_failure: impl Fn(&PlannedTest) -> bool) -> Self {
        let mut metrics = Self::default();
        let mut elapsed = 0.0;
        // These add up how many tests, and how many seconds, precede the middle of each failure.
        let mut tests_before = 0.0;
        let mut seconds_before = 0.0;
        for (test, rank) in tests.iter().zip(1..) {
            elapsed += test.cost();
            if !is_failure(test) {
                continue;
            }
            if metrics.failures == 0 {
                metrics.seconds_to_first = elapsed;
                metrics.rank_of_first = rank;
            }
            metrics.failures += 1;
            if test.is_selected {
                metrics.caught += 1;
            }
            tests_before += f64::from(rank) - 0.5;
            seconds_before = seconds_before + elapsed - test.cost() / 2.0;
        }
        if metrics.failures > 0 {
            let failures = f64::from(metrics.failures);
            metrics.apfd = 1.0 - tests_before / failures / tests.len() as f64;
            metrics.apfdc = 1.0 - seconds_before / failures / elapsed;
        }
        metrics
    }
}
