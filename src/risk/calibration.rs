//! Finds the score below which tests can be skipped while a promised recall is kept.
//!
//! The promise is about new failures: those of tests that did not fail when they last ran. A test
//! that is failing always runs, so to count its repeated failures would only flatter the recall.
//!
//! The evidence is the score that each past failure had before it ran, from a model that had not
//! seen it. A threshold would have missed the failures that scored below it. The highest threshold
//! is chosen whose miss rate is at most `1 - recall` even if the next build is missed whole. That
//! is conformal risk control, which bounds the expected miss rate while builds go on as they have.
//!
//! Under the default policy a test's score is its share of its change's risk, for each second that
//! it takes. The model only compares the tests of one change, so the level of its odds means
//! nothing, and moves with each fit. A share keeps its meaning from one change and fit to the next.

use super::changeset::days_between;
use super::features::{Feature, TestProfile};
use super::models::{Example, LinearModel, TrainingSample};
use super::statistics::weight_at_age;

/// Nothing is skipped until this many builds have had a new failure that could have been skipped.
pub const MIN_CALIBRATION_BUILDS: usize = 10;
/// The evidence is one burst unless this many of those builds lie outside its busiest day.
const MIN_BUILDS_OUTSIDE_BURST: usize = 5;
/// The evidence is old unless this many of them are at most [`MAX_EVIDENCE_DAYS`] old.
const MIN_RECENT_BUILDS: usize = 3;
/// See [`MIN_RECENT_BUILDS`].
pub const MAX_EVIDENCE_DAYS: f32 = 180.0;

/// The evidence fades, so that the threshold follows the model and the failures as they change. A
/// build counts half as much once so many have followed that the recall allows this many misses:
/// after 30 builds for a recall of 0.9, and after 300 for 0.99.
const MISSES_PER_HALF_LIFE: f64 = 3.0;
/// The new failures of one build count together as their number raised to this power. They mostly
/// share a cause, and one outage must not outweigh all other builds.
const BURST_EXPONENT: f64 = 0.5;

/// The scores of past failures, from which a threshold can be found for any recall.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// What the new failures of each build count for together, the newest build first.
    build_sizes: Vec<f64>,
    /// The failures that a threshold could have missed, the lowest score first.
    skippable: Vec<SkippableFailure>,
    /// The time of each build that had such a failure, the oldest first.
    times: Vec<i64>,
    /// The most tests that one of the builds had.
    max_tests: u32,
    pub common: CommonFeatures,
}

/// The new failure of a test that could have been skipped.
#[derive(Clone, Debug)]
struct SkippableFailure {
    score: f64,
    /// Its part of its build's size.
    size: f64,
    /// The index of its build in `build_sizes`, which is also that build's age.
    build: usize,
}

/// Which of the features from the repository both the evidence and the tests to be planned have.
///
/// A score can be compared with a threshold only if both come from the same features. Imported
/// results have no distances, and a milestone's tests have no relevance.
#[derive(Clone, Copy, Debug)]
pub struct CommonFeatures {
    graph: bool,
    relevance: bool,
}

/// Why no recall can be promised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CalibrationError {
    /// There are only this many builds to calibrate on, and not [`MIN_CALIBRATION_BUILDS`].
    TooFewFailures(usize),
    /// With only this many builds, to miss one more would break the promise.
    WideMargin(usize),
    /// Nearly all of the builds are from one day, and so may share one cause.
    OneBurst,
    /// Too few of the builds are recent, so today's failures may be of another kind.
    Outdated,
}

impl CommonFeatures {
    /// Takes the features that most of the evidence has, if the plan has them too.
    fn new(evidence: &[&TrainingSample], plan_has_relevance: bool) -> Self {
        let with_graph = evidence.iter().filter(|sample| sample.has_graph);
        let with_relevance = evidence.iter().filter(|sample| sample.has_relevance);
        Self {
            graph: with_graph.count() * 2 > evidence.len(),
            relevance: plan_has_relevance && with_relevance.count() * 2 > evidence.len(),
        }
    }

    /// Returns a profile with the other features from the repository cleared.
    pub fn restrict(self, mut profile: TestProfile) -> TestProfile {
        if !self.graph {
            profile.features[Feature::Nearness] = 0.0;
            profile.features[Feature::ReachedBy] = 0.0;
        }
        if !self.relevance {
            profile.features[Feature::Relevance] = 0.0;
        }
        profile
    }
}

impl Calibration {
    /// Calibrates the default policy, from the odds that were noted when each sample was new.
    ///
    /// The current recall `model` only takes out of those odds the features that are not common.
    pub fn of_default(
        samples: &[&TrainingSample],
        model: &LinearModel,
        plan_has_relevance: bool,
    ) -> Self {
        Self::new(samples, plan_has_relevance, |sample, common| {
            let risk_of = move |example: &Example| {
                let all = &example.profile.features;
                let restricted = common.restrict(example.profile).features;
                if restricted == *all {
                    return Self::risk(example.odds);
                }
                Self::risk(example.odds * model.odds(&restricted) / model.odds(all))
            };
            let total_risk = sample.estimate_total(risk_of);
            move |failure| risk_of(failure) / total_risk / f64::from(failure.profile.seconds)
        })
    }

    /// A test's risk under the default policy, which is the square root of its odds.
    ///
    /// The model is too sure that some tests will pass, and those are the ones that a recall skips.
    pub fn risk(odds: f64) -> f64 {
        odds.sqrt()
    }

    /// Returns the risk against which each test's share is taken, for a change with this many tests
    /// and this much risk in all.
    ///
    /// Shares shrink as tests grow in number. The evidence says nothing about a change that is wider
    /// than all of its builds, such as a first milestone, so that counts as several changes.
    pub fn risk_of_one_change(&self, total_risk: f64, tests: usize) -> f64 {
        total_risk * (f64::from(self.max_tests) / tests as f64).min(1.0)
    }

    /// Calibrates any policy on samples that come newest first.
    ///
    /// `scorer` gives the function that scores the failures of one sample, by the common features.
    pub fn new<'s, Score: Fn(&Example) -> f64>(
        samples: &[&'s TrainingSample],
        plan_has_relevance: bool,
        scorer: impl Fn(&'s TrainingSample, CommonFeatures) -> Score,
    ) -> Self {
        let mut evidence = samples.to_vec();
        evidence
            .retain(|sample| sample.is_representative && sample.new_failures().next().is_some());
        let common = CommonFeatures::new(&evidence, plan_has_relevance);
        let mut build_sizes = Vec::new();
        let mut skippable = Vec::new();
        let mut times = Vec::new();
        let mut max_tests = 0;
        for (build, sample) in evidence.into_iter().enumerate() {
            let failures: f64 = sample
                .new_failures()
                .map(|failure| f64::from(failure.weight))
                .sum();
            let build_size = failures.powf(BURST_EXPONENT);
            build_sizes.push(build_size);
            max_tests = max_tests.max(sample.test_count);
            let score = scorer(sample, common);
            let count_before = skippable.len();
            for failure in sample
                .new_failures()
                .filter(|failure| !failure.profile.must_run)
            {
                skippable.push(SkippableFailure {
                    score: score(failure),
                    size: build_size * f64::from(failure.weight) / failures,
                    build,
                });
            }
            if skippable.len() > count_before {
                times.push(sample.time);
            }
        }
        skippable.sort_by(|a, b| a.score.total_cmp(&b.score));
        times.sort_unstable();
        Self {
            build_sizes,
            skippable,
            times,
            max_tests,
            common,
        }
    }

    /// Returns the score below which the tests of a change may be skipped while `recall` is kept.
    ///
    /// `now` is the time of that change.
    pub fn threshold(&self, recall: f64, now: i64) -> Result<f64, CalibrationError> {
        let builds = self.times.len();
        if builds < MIN_CALIBRATION_BUILDS {
            return Err(CalibrationError::TooFewFailures(builds));
        }
        if builds - self.builds_in_busiest_day() < MIN_BUILDS_OUTSIDE_BURST {
            return Err(CalibrationError::OneBurst);
        }
        if days_between(self.times[builds - MIN_RECENT_BUILDS], now) > MAX_EVIDENCE_DAYS {
            return Err(CalibrationError::Outdated);
        }
        self.highest_threshold(recall)
            .ok_or(CalibrationError::WideMargin(builds))
    }

    /// The most builds of the evidence that fall within any 24 hours.
    fn builds_in_busiest_day(&self) -> usize {
        let mut most = 0;
        for (first, &start) in self.times.iter().enumerate() {
            let later = &self.times[first..];
            most = most.max(later.partition_point(|time| days_between(start, *time) < 1.0));
        }
        most
    }

    /// Raises the threshold past one failure after another, for as long as the recall holds.
    fn highest_threshold(&self, recall: f64) -> Option<f64> {
        let half_life = MISSES_PER_HALF_LIFE / (1.0 - recall);
        // The next build is taken to be of the mean size, and to be missed whole.
        let unseen = self.build_sizes.iter().sum::<f64>() / self.build_sizes.len() as f64;
        let mut total = unseen;
        for (age, size) in self.build_sizes.iter().enumerate() {
            total += size * weight_at_age(age, half_life);
        }
        let mut spare = total * (1.0 - recall) - unseen;
        if spare < 0.0 {
            return None;
        }
        for (index, failure) in self.skippable.iter().enumerate() {
            let size = failure.size * weight_at_age(failure.build, half_life);
            if size > spare {
                return Some(self.score_past(index, spare / size));
            }
            spare -= size;
        }
        Some(self.skippable.last()?.score)
    }

    /// Returns the score that lies a `fraction` of the way from one failure's to the next one's.
    ///
    /// With few failures, to stop at the last that fits whole would leave much of the allowance
    /// unused. But a score that two failures have may be that of very many tests, and is not passed.
    fn score_past(&self, index: usize, fraction: f64) -> f64 {
        let score = self.skippable[index].score;
        let is_tied = index > 0 && self.skippable[index - 1].score == score;
        match self.skippable.get(index + 1) {
            Some(next) if !is_tied => score * (next.score / score).powf(fraction),
            _ => score,
        }
    }
}
