//! Explains the default policy's order by groups of features, for one test and for all failures.
//!
//! The model is linear in the logarithm of the odds. So each group multiplies a test's odds by a
//! factor of its own, against those of a test with average features.

use std::collections::BTreeMap;

use super::features::{FeatureGroup, FeatureVector, TestProfile};
use super::learner::Learner;
use super::models::Example;

impl Learner {
    /// What each group multiplies a test's odds by, against the mean of its `peers`.
    ///
    /// The highest factor comes first.
    pub fn factors(&self, test: &TestProfile, peers: &[TestProfile]) -> Vec<(FeatureGroup, f64)> {
        let mean = FeatureVector::mean(peers.iter().map(|peer| (&peer.features, 1.0)));
        ranked_factors(self.order_model.contributions(&test.features.minus(&mean)))
    }

    /// What each group multiplies the odds of the typical failure by, against the other tests of
    /// its build. The highest factor comes first, and there are none if no test has failed.
    pub fn importance(&self) -> Vec<(FeatureGroup, f64)> {
        let mut samples = self.samples_with_examples();
        samples.retain(|sample| sample.has_failure);
        let mut contributions: BTreeMap<FeatureGroup, f64> = BTreeMap::new();
        for sample in &samples {
            let failure = mean_features(sample.failures());
            let any_test = mean_features(&sample.examples);
            for (group, term) in self.order_model.contributions(&failure.minus(&any_test)) {
                *contributions.entry(group).or_default() += term;
            }
        }
        for sum in contributions.values_mut() {
            *sum /= samples.len() as f64;
        }
        ranked_factors(contributions)
    }
}

/// Returns the mean features of the tests that some examples stand for.
fn mean_features<'e>(examples: impl IntoIterator<Item = &'e Example>) -> FeatureVector {
    let examples = examples.into_iter();
    FeatureVector::mean(examples.map(|example| (&example.profile.features, example.weight)))
}

/// Turns terms of the logarithm of the odds into factors of the odds, the highest first.
fn ranked_factors(contributions: BTreeMap<FeatureGroup, f64>) -> Vec<(FeatureGroup, f64)> {
    let mut factors = Vec::new();
    for (group, term) in contributions {
        factors.push((group, term.exp()));
    }
    factors.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    factors
}
