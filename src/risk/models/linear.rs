//! The default policy's model: a test's odds are the exponential of a weighted sum of its features.

use std::collections::BTreeMap;

use crate::risk::features::{Feature, FeatureGroup, FeatureVector};

/// The logarithm of the odds is held within this bound, so that the odds fit in an `f32`.
const MAX_LOG_ODDS: f32 = 60.0;

/// One weight for each feature. The default has the prior weights, which need no fit.
#[derive(Clone, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct LinearModel {
    pub(super) weights: FeatureVector,
}

impl Default for LinearModel {
    fn default() -> Self {
        Self {
            weights: FeatureVector(Feature::ALL.map(Feature::prior)),
        }
    }
}

impl LinearModel {
    /// The odds of a test with these features. Only the ratio of two tests' odds has a meaning.
    pub fn odds(&self, features: &FeatureVector) -> f64 {
        let mut log_odds = 0.0_f32;
        for (weight, value) in self.weights.0.iter().zip(&features.0) {
            log_odds += weight * value;
        }
        f64::from(log_odds.clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS).exp())
    }

    /// The weight of one feature.
    pub fn weight(&self, feature: Feature) -> f32 {
        self.weights[feature]
    }

    /// What each group of features adds to the logarithm of the odds.
    pub fn contributions(&self, features: &FeatureVector) -> BTreeMap<FeatureGroup, f64> {
        let mut sums = BTreeMap::new();
        for feature in Feature::ALL {
            let term = self.weights[feature] * features[feature];
            *sums.entry(feature.group()).or_default() += f64::from(term);
        }
        sums
    }
}
