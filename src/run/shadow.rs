//! Judges a selection by a run that deferred nothing.
//!
//! Under `--shadow` the deferred tests run too. Their results show how much time the selection flags
//! would have saved, and which failures they would have missed.

use foldhash::HashSet;

use super::summary::{RunSummary, TestClass};
use crate::label::Label;
use crate::plan::job::Job;

/// What the selection flags would have done to a run. The field names are those of `--summary`.
#[derive(Default, serde::Serialize)]
pub struct ShadowReport<'s> {
    /// How many tests have an outcome.
    pub tests: usize,
    /// How many of those the selection would have deferred.
    pub deferred: usize,
    /// The time of all tests that ran. A cached test costs nothing either way.
    pub seconds: f64,
    /// The part of that time that the deferred tests took.
    pub seconds_saved: f64,
    /// How many tests and builds failed.
    pub failures: usize,
    /// The failed tests and builds that the selection would have deferred.
    pub missed: Vec<&'s str>,
}

impl<'s> ShadowReport<'s> {
    /// `summary` is that of a run of all that `selection` holds, deferred or not.
    pub fn new(summary: &'s RunSummary, selection: &Job) -> Self {
        let selected: HashSet<&str> = selection.labels().collect();
        let is_deferred = |label: &str| {
            let mut patterns = Label::new(label).with_wildcards();
            !patterns.any(|pattern| selected.contains(pattern.as_str()))
        };

        let mut report = ShadowReport::default();
        for outcome in summary.outcomes.values() {
            let seconds = match outcome.seconds {
                Some(seconds) if !outcome.is_cached => seconds,
                _ => 0.0,
            };
            report.tests += 1;
            report.seconds += seconds;
            if is_deferred(&outcome.target) {
                report.deferred += 1;
                report.seconds_saved += seconds;
            }
        }

        let failed_tests = summary.of_class(TestClass::Failed).map(|it| &it.target);
        for label in failed_tests.chain(&summary.broken) {
            report.failures += 1;
            if is_deferred(label) {
                report.missed.push(label);
            }
        }
        report
    }
}
