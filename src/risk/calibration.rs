//! Finds the score below which tests can be skipped while a promised recall is kept.
//!
//! The evidence is the score that each past failure had before it ran, from a model that had not
//! seen it. A threshold would have missed the failures that scored below it. The highest threshold
//! is chosen whose miss rate, with a margin for sampling error, is at most `1 - recall`.

use itertools::Itertools;

use super::models::{Example, TrainingSample};
use super::statistics::weight_at_age;

/// Nothing is skipped until this many builds have had a failure that could have been skipped.
pub const MIN_CALIBRATION_BUILDS: usize = 10;
/// The miss rate over the long run, with a one-sided margin of 90%.
const LONG_RUN: Window = Window {
    half_life: 100.0,
    standard_errors: 1.28,
};
/// The miss rate of late, so that a run of misses lowers the threshold at once.
const SHORT_RUN: Window = Window {
    half_life: 20.0,
    standard_errors: 0.0,
};
/// What the failure of a test that had to run counts for. Most are repeats of a known failure,
/// which flatter a recall until someone mends it.
const MUST_RUN_WEIGHT: f64 = 0.5;

/// A way to bound the miss rate of a threshold.
struct Window {
    /// A build counts half as much after this many further builds with a failure.
    half_life: f64,
    /// The margin that is added to the miss rate.
    standard_errors: f64,
}

/// The scores of past failures, from which a threshold can be found for any recall.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// The number of failures in each build that had any, the newest build first.
    failures_by_build: Vec<f64>,
    /// The failures that a threshold could have missed, the lowest score first.
    skippable: Vec<SkippableFailure>,
    /// Whether most builds came with distances. If not, a score that is compared with a threshold
    /// must not use the graph either.
    pub has_graph: bool,
}

/// The failure of a test that could have been skipped.
#[derive(Clone, Debug)]
struct SkippableFailure {
    score: f64,
    /// How many failures it stands for.
    count: f64,
    /// The index of its build in `failures_by_build`, which is also that build's age.
    build: usize,
}

/// Why no recall can be promised. Each variant has the number of builds to calibrate on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CalibrationError {
    /// There are fewer than [`MIN_CALIBRATION_BUILDS`].
    TooFewFailures(usize),
    /// The margin for sampling error is wider than the share of misses that is allowed.
    WideMargin(usize),
}

impl Calibration {
    /// Calibrates the default policy, from the odds that were noted when each sample was new.
    ///
    /// `samples` come newest first.
    pub fn of_default(samples: &[&TrainingSample]) -> Self {
        Self::new(samples, |sample, failure| {
            let seconds = f64::from(failure.profile.seconds);
            Self::default_score(failure.odds, sample.total_odds, seconds)
        })
    }

    /// The default policy's score: a test's share of its change's odds, for each second.
    ///
    /// Unlike the odds themselves, a share keeps its meaning when the model is refitted.
    pub fn default_score(odds: f64, total_odds: f64, seconds: f64) -> f64 {
        odds / total_odds / seconds
    }

    /// Calibrates a policy that gives each failure this `score`. `samples` come newest first.
    pub fn new(
        samples: &[&TrainingSample],
        score: impl Fn(&TrainingSample, &Example) -> f64,
    ) -> Self {
        let mut failures_by_build = Vec::new();
        let mut skippable = Vec::new();
        let mut builds_with_graph = 0;
        for sample in samples {
            if !sample.has_failure || !sample.is_representative {
                continue;
            }
            let mut failures = 0.0;
            for failure in sample.failures() {
                let count = f64::from(failure.weight);
                if failure.profile.must_run {
                    failures += count * MUST_RUN_WEIGHT;
                } else {
                    failures += count;
                    skippable.push(SkippableFailure {
                        score: score(sample, failure),
                        count,
                        build: failures_by_build.len(),
                    });
                }
            }
            failures_by_build.push(failures);
            builds_with_graph += usize::from(sample.has_graph);
        }
        skippable.sort_by(|a, b| a.score.total_cmp(&b.score));
        Self {
            has_graph: builds_with_graph * 2 > failures_by_build.len(),
            failures_by_build,
            skippable,
        }
    }

    /// Returns the score below which tests may be skipped while `recall` is kept.
    pub fn threshold(&self, recall: f64) -> Result<f64, CalibrationError> {
        let builds = self.skippable.iter().map(|failure| failure.build);
        let builds = builds.unique().count();
        if builds < MIN_CALIBRATION_BUILDS {
            return Err(CalibrationError::TooFewFailures(builds));
        }
        let failures: f64 = self.skippable.iter().map(|failure| failure.count).sum();
        let mean_failures = failures / builds as f64;
        let long_run = self.highest_threshold(recall, &LONG_RUN, mean_failures);
        let short_run = self.highest_threshold(recall, &SHORT_RUN, mean_failures);
        match (long_run, short_run) {
            (Some(long_run), Some(short_run)) => Ok(long_run.min(short_run)),
            _ => Err(CalibrationError::WideMargin(builds)),
        }
    }

    /// Raises the threshold past one failure after another, for as long as the recall holds.
    ///
    /// `mean_failures` is the number of skippable failures in the average build.
    fn highest_threshold(&self, recall: f64, window: &Window, mean_failures: f64) -> Option<f64> {
        let mut misses = MissRate::new(&self.failures_by_build, window.half_life);
        let mut threshold = None;
        for failure in &self.skippable {
            // A threshold at this failure's score misses only those before it.
            let margin = window.standard_errors * misses.standard_error(mean_failures);
            if misses.rate() + margin > 1.0 - recall {
                break;
            }
            threshold = Some(failure.score);
            misses.add(failure);
        }
        threshold
    }
}

/// The weighted share of failures that are missed, and its standard error, as misses are added.
///
/// Failures come in bursts, so the unit of sampling is the build. With `m` the misses and `f` the
/// failures of a build, the rate is the ratio estimator `r = Σm / Σf`. Its standard error is
/// `sqrt(Σ(m - r f)²) / Σf`. That sum expands to `Σm² - 2r Σmf + r² Σf²`, and each of those three
/// sums is kept up to date, so that adding a miss takes constant time.
struct MissRate {
    builds: Vec<WeightedBuild>,
    /// `Σf`
    failures: f64,
    /// `Σf²`
    squared_failures: f64,
    /// `Σm`
    misses: f64,
    /// `Σm²`
    squared_misses: f64,
    /// `Σmf`
    misses_times_failures: f64,
}

/// A build's failures and misses, both multiplied by the weight of its age.
struct WeightedBuild {
    weight: f64,
    failures: f64,
    misses: f64,
}

impl MissRate {
    /// Starts with no misses.
    fn new(failures_by_build: &[f64], half_life: f64) -> Self {
        let mut builds = Vec::with_capacity(failures_by_build.len());
        for (age, failures) in failures_by_build.iter().enumerate() {
            let weight = weight_at_age(age, half_life);
            builds.push(WeightedBuild {
                weight,
                failures: failures * weight,
                misses: 0.0,
            });
        }
        Self {
            failures: builds.iter().map(|build| build.failures).sum(),
            squared_failures: builds.iter().map(|build| build.failures.powi(2)).sum(),
            misses: 0.0,
            squared_misses: 0.0,
            misses_times_failures: 0.0,
            builds,
        }
    }

    /// Counts a failure as missed.
    fn add(&mut self, failure: &SkippableFailure) {
        let build = &mut self.builds[failure.build];
        let added = failure.count * build.weight;
        // (m + added)² - m²
        self.squared_misses += added * (2.0 * build.misses + added);
        self.misses += added;
        self.misses_times_failures += added * build.failures;
        build.misses += added;
    }

    fn rate(&self) -> f64 {
        self.misses / self.failures
    }

    /// The standard error of the rate, had one more build missed `unseen_misses` failures.
    ///
    /// That build stands for the kinds of failure that have not been seen. Without it, a threshold
    /// that has missed nothing would have no margin, however few the builds.
    fn standard_error(&self, unseen_misses: f64) -> f64 {
        let rate = self.rate();
        let squared_residuals = self.squared_misses - 2.0 * rate * self.misses_times_failures
            + rate * rate * self.squared_failures;
        (squared_residuals.max(0.0) + unseen_misses * unseen_misses).sqrt() / self.failures
    }
}
