//! Combines the metrics of many builds. The field names are those of the JSON reports.

use serde::Serialize;

use super::build::{BuildMetrics, FailureMetrics};
use super::estimate::{Estimate, Proportion};

/// How one way of selecting tests did over many builds.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The share of all test time that was not spent.
    pub time_saved: Option<Estimate>,
    /// How many passing tests a timeout would have stopped.
    pub false_alarms: u32,
    pub all_failures: FailureSummary,
    /// The failures of the tests that were not already failing.
    pub new_failures: FailureSummary,
}

/// How many failures ran, and how early. An estimate is absent if nothing measures it.
///
/// The four measures of the order are means over the builds that had a failure.
#[derive(Clone, Debug, Serialize)]
pub struct FailureSummary {
    pub failures: u32,
    pub failed_builds: usize,
    pub apfd: Option<Estimate>,
    pub apfdc: Option<Estimate>,
    pub seconds_to_first_failure: Option<Estimate>,
    pub rank_of_first_failure: Option<Estimate>,
    /// The share of the failures that ran.
    pub test_recall: Option<Estimate>,
    /// The share of the builds with a failure in which one ran.
    pub change_recall: Option<Estimate>,
    /// The share of the selected tests that failed.
    pub precision: Option<Estimate>,
}

impl Summary {
    /// Combines the metrics of these builds.
    pub fn new(builds: &[BuildMetrics]) -> Self {
        let mut savings = Vec::new();
        for build in builds {
            let saved = build.total_seconds - build.spent_seconds;
            savings.push(Proportion::new(saved, build.total_seconds));
        }
        Self {
            time_saved: Estimate::share(&savings),
            false_alarms: builds.iter().map(|build| build.false_alarms).sum(),
            all_failures: FailureSummary::new(builds, |build| build.all_failures),
            new_failures: FailureSummary::new(builds, |build| build.new_failures),
        }
    }
}

impl FailureSummary {
    /// Combines the failures that `failures_of` takes from each build: all, or the new ones.
    fn new(builds: &[BuildMetrics], failures_of: fn(&BuildMetrics) -> FailureMetrics) -> Self {
        let mut failed = Vec::new();
        let mut test_recall = Vec::new();
        let mut change_recall = Vec::new();
        let mut precision = Vec::new();
        for build in builds {
            let metrics = failures_of(build);
            precision.push(Proportion::new(metrics.caught, build.selected_tests));
            if metrics.failures > 0 {
                test_recall.push(Proportion::new(metrics.caught, metrics.failures));
                change_recall.push(Proportion::new(metrics.caught > 0, 1));
                failed.push(metrics);
            }
        }

        let apfd = Estimate::mean(failed.iter().map(|build| build.apfd));
        let apfdc = Estimate::mean(failed.iter().map(|build| build.apfdc));
        let seconds = Estimate::mean(failed.iter().map(|build| build.seconds_to_first));
        let rank = Estimate::mean(failed.iter().map(|build| f64::from(build.rank_of_first)));
        Self {
            failures: failed.iter().map(|build| build.failures).sum(),
            failed_builds: failed.len(),
            apfd: apfd.map(|mean| mean.clamped(0.0, 1.0)),
            apfdc: apfdc.map(|mean| mean.clamped(0.0, 1.0)),
            seconds_to_first_failure: seconds.map(|mean| mean.clamped(0.0, f64::MAX)),
            rank_of_first_failure: rank.map(|mean| mean.clamped(1.0, f64::MAX)),
            test_recall: Estimate::rate(&test_recall),
            change_recall: Estimate::rate(&change_recall),
            precision: Estimate::rate(&precision),
        }
    }
}
