//! Keeps a past build for training: a weighted sample of its tests, with the features that they had
//! before they ran.

use rayon::prelude::*;

use super::linear::LinearModel;
use crate::risk::build::Build;
use crate::risk::features::{Candidate, ChangeFeatures, FeatureExtractor, TestProfile};

/// The most new failures that are kept of one build.
const MAX_NEW_FAILURES: usize = 32;
/// The most failures of tests that were already failing that are kept of one build.
const MAX_REPEATED_FAILURES: usize = 16;
/// The most passes that are kept of a build with a failure.
const MAX_PASSES: usize = 80;
/// The most passes that are kept of a build with no failure, which only `svm` and `trees` use.
const MAX_PASSES_WITHOUT_FAILURE: usize = 2;
/// Rating a test is quick, so a thread takes at least this many at a time.
const MIN_TESTS_A_THREAD: usize = 512;

/// One past build, as models are fitted and calibrated on it.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TrainingSample {
    pub time: i64,
    /// See [`Build::code_hash`]. The shards and reruns of one change share it.
    pub code_hash: Option<u64>,
    pub change: ChangeFeatures,
    /// See [`Build::is_representative`].
    pub is_representative: bool,
    /// Whether its results came with distances.
    pub has_graph: bool,
    /// Whether they came with relevances.
    pub has_relevance: bool,
    /// Whether any test failed.
    pub has_failure: bool,
    /// Whether a test failed that was neither failing before nor mostly flaky.
    pub has_breakage: bool,
    /// How many tests it had, whether they ran or were cached.
    pub test_count: u32,
    /// The sampled tests, the failures first. They are dropped once the build is old.
    pub examples: Vec<Example>,
}

/// One sampled test.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Example {
    pub profile: TestProfile,
    pub has_failed: bool,
    /// How many of the build's tests it stands for: one over its chance of being sampled.
    pub weight: f32,
    /// Its odds under the recall model of that time, which had not seen this build.
    pub odds: f64,
}

/// A test of the build, with its odds.
#[derive(Clone, Copy)]
struct RatedTest {
    /// Its position in the build.
    place: usize,
    odds: f64,
    /// Whether it was failing before the build.
    was_failing: bool,
}

/// A test that was sampled, with the weight of its [`Example`].
struct SampledTest {
    test: RatedTest,
    weight: f32,
}

impl TrainingSample {
    /// Samples a build. Neither the extractor's history nor the model may have seen it.
    ///
    /// `has_breakage` is left false, since only the history can tell.
    pub(in crate::risk) fn new(
        extractor: &FeatureExtractor,
        build: &Build,
        model: &LinearModel,
    ) -> Self {
        let rated = rate_tests(extractor, build, model);
        let mut failures = Vec::new();
        let mut passes = Vec::new();
        for &test in &rated {
            if build.tests[test.place].has_failed() {
                failures.push(test);
            } else {
                passes.push(test);
            }
        }
        let mut examples = Vec::new();
        for SampledTest { test, weight } in sample_tests(build, &failures, &passes) {
            examples.push(Example {
                profile: profile(extractor, build, test.place),
                has_failed: build.tests[test.place].has_failed(),
                weight,
                odds: test.odds,
            });
        }
        Self {
            time: build.change.time,
            code_hash: build.code_hash(),
            change: extractor.change.clone(),
            is_representative: build.is_representative(),
            has_graph: build.tests.iter().any(|test| test.distance.is_some()),
            has_relevance: build.tests.iter().any(|test| test.relevance.is_some()),
            has_failure: !failures.is_empty(),
            has_breakage: false,
            test_count: build.tests.len() as u32,
            examples,
        }
    }

    /// The sampled tests that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Example> {
        self.examples
            .iter()
            .take_while(|example| example.has_failed)
    }

    /// The sampled tests that failed, and did not fail when they last ran.
    pub fn new_failures(&self) -> impl Iterator<Item = &Example> {
        self.failures()
            .filter(|example| !example.profile.is_failing)
    }

    /// Estimates the sum of a value over all the build's tests that were not already failing.
    ///
    /// A plan cannot know which tests will be cached, so those count too, as like the ones that ran.
    pub fn estimate_total(&self, value: impl Fn(&Example) -> f64) -> f64 {
        let mut sum = 0.0;
        let mut tests_run = 0.0;
        for example in &self.examples {
            tests_run += f64::from(example.weight);
            if !example.profile.is_failing {
                sum += f64::from(example.weight) * value(example);
            }
        }
        sum * f64::from(self.test_count) / tests_run
    }
}

/// Computes the profile of the test at a position in the build.
fn profile(extractor: &FeatureExtractor, build: &Build, place: usize) -> TestProfile {
    let test = &build.tests[place];
    extractor.profile(Candidate {
        label: &test.label,
        distance: test.distance,
        reached_by: test.reached_by,
        relevance: test.relevance,
        place: place as u32,
    })
}

/// Computes the odds of the tests that ran.
fn rate_tests(extractor: &FeatureExtractor, build: &Build, model: &LinearModel) -> Vec<RatedTest> {
    let tests = build.tests.par_iter().with_min_len(MIN_TESTS_A_THREAD);
    tests
        .enumerate()
        .filter(|(_, test)| test.has_run())
        .map(|(place, _)| {
            let profile = profile(extractor, build, place);
            RatedTest {
                place,
                odds: model.odds(&profile.features),
                was_failing: profile.is_failing,
            }
        })
        .collect()
}

/// Samples failures and then passes. The same build always gives the same sample.
fn sample_tests(build: &Build, failures: &[RatedTest], passes: &[RatedTest]) -> Vec<SampledTest> {
    let seed = build.code_hash().unwrap_or(0) ^ build.change.time as u64;
    let mut random = fastrand::Rng::with_seed(seed);
    // A recall is calibrated on the new failures, so many repeated ones must not crowd them out.
    let (repeated, new): (Vec<RatedTest>, Vec<RatedTest>) =
        failures.iter().partition(|test| test.was_failing);
    let mut sampled = sample_systematically(&new, |_| 1.0, MAX_NEW_FAILURES, random.f64());
    sampled.extend(sample_systematically(
        &repeated,
        |_| 1.0,
        MAX_REPEATED_FAILURES,
        random.f64(),
    ));

    let max_passes = if failures.is_empty() {
        MAX_PASSES_WITHOUT_FAILURE
    } else {
        MAX_PASSES
    };
    // A fit is steered by the passes that looked risky, so half of the sample goes by the odds.
    // The other half is spread evenly, which keeps any one weight from growing large.
    let mean_odds = passes.iter().map(|test| test.odds).sum::<f64>() / passes.len() as f64;
    let size = |test: &RatedTest| test.odds + mean_odds;
    sampled.extend(sample_systematically(
        passes,
        size,
        max_passes,
        random.f64(),
    ));
    sampled
}

/// Samples at most `max_count` tests, each with a chance in proportion to its `size`.
///
/// This is systematic sampling. The chances are laid end to end from `offset`, a random number
/// below 1, and a test is taken whenever their sum passes a whole number.
fn sample_systematically(
    tests: &[RatedTest],
    size: impl Fn(&RatedTest) -> f64,
    max_count: usize,
    offset: f64,
) -> Vec<SampledTest> {
    let size_per_sample = tests.iter().map(&size).sum::<f64>() / max_count as f64;
    let mut sampled = Vec::new();
    let mut position = offset;
    for test in tests {
        let chance = if tests.len() <= max_count {
            1.0
        } else {
            (size(test) / size_per_sample).min(1.0)
        };
        position += chance;
        if position >= 1.0 {
            position -= 1.0;
            sampled.push(SampledTest {
                test: *test,
                weight: (1.0 / chance) as f32,
            });
        }
    }
    sampled
}
