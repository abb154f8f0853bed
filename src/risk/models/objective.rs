//! Fits the default policy's two models on recorded builds, each with its own weighting.

use super::linear::LinearModel;
use super::sample::{Example, TrainingSample};
use crate::risk::features::{Feature, FeatureVector};
use crate::risk::logit::{Alternative, ChoiceSets};
use crate::risk::statistics::weight_at_age;

/// A build counts half as much after this many further builds with a failure.
const HALF_LIFE: f64 = 200.0;

/// What a model is fitted for.
#[derive(Clone, Copy)]
pub enum Objective {
    /// To find a build's failures early. Each build counts the same.
    Order,
    /// To skip few new failures. Tests that are already failing always run, so they are left out,
    /// and a build counts for more the more failures it has.
    Recall,
}

impl Objective {
    /// A build's weight is its number of failures, raised to this power.
    fn failure_exponent(self) -> f64 {
        match self {
            Self::Order => 0.0,
            Self::Recall => 0.5,
        }
    }

    /// The strength of the L2 penalty that draws the weights towards their priors.
    fn regularization(self) -> f64 {
        match self {
            Self::Order => 8.0,
            Self::Recall => 20.0,
        }
    }

    /// Fits a model on samples that come newest first. The search starts from `previous`.
    pub fn fit(self, samples: &[&TrainingSample], previous: &LinearModel) -> LinearModel {
        let mut sets = ChoiceSets::default();
        let failed_builds = samples.iter().filter(|sample| sample.has_failure);
        for (age, sample) in failed_builds.enumerate() {
            let examples = sample
                .examples
                .iter()
                .filter(|example| self.covers(example));
            let tests: Vec<_> = examples.map(alternative).collect();
            let failures: f64 = tests.iter().map(|test| test.chosen).sum();
            if failures == 0.0 {
                continue;
            }
            // Flaky failures can add up to less than one, and then the build counts only for that.
            let weight = failures.min(failures.powf(self.failure_exponent()));
            sets.add(&tests, weight * weight_at_age(age, HALF_LIFE));
        }
        let prior = LinearModel::default();
        let weights = sets.fit(previous.weights.0, prior.weights.0, self.regularization());
        LinearModel {
            weights: FeatureVector(weights),
        }
    }

    /// Whether the model is fitted on this example.
    fn covers(self, example: &Example) -> bool {
        match self {
            Self::Order => true,
            Self::Recall => !example.profile.is_failing,
        }
    }
}

/// Turns an example into an alternative, where the failure of a flaky test counts for little.
fn alternative(example: &Example) -> Alternative<{ Feature::COUNT }> {
    let mut features = example.profile.features;
    // The model must not learn that flaky tests fail, and then run them first.
    features[Feature::FlakeRate] = 0.0;
    let failures = f32::from(example.has_failed) * example.weight;
    Alternative {
        features: features.0,
        count: example.weight.into(),
        chosen: f64::from(failures * example.profile.reliability.powi(2)),
    }
}
