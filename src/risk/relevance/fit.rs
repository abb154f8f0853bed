//! Fits the weights of relevance on commits that edit both code and tests.
//!
//! It is the same conditional logit that recorded results are fitted with: given that a commit
//! edits some tests, which of the affected ones are they? The other features keep their prior
//! weights, so relevance gets only what those do not already explain.

use super::feature::{RelevanceFeature, RelevanceFeatures};
use super::weights::RelevanceWeights;
use crate::risk::logit::{Alternative, ChoiceSets};

/// The weight of all cases together. Each repository has an equal part of it.
const TOTAL_WEIGHT: f64 = 1000.0;
/// The strength of the L2 penalty. It is strong, since edited tests are easier to tell than failing
/// ones, and weights that fit them closely would be too sure.
const REGULARIZATION: f64 = 50.0;

/// The tests that the code of one commit affects. At least one of them was edited.
pub struct CoChangeCase {
    pub tests: Vec<CoChangeTest>,
}

/// One test of a [`CoChangeCase`].
#[derive(Default)]
pub struct CoChangeTest {
    pub distance: u32,
    /// The logarithm of its odds with no results and no relevance.
    pub other_log_odds: f32,
    pub features: RelevanceFeatures,
    /// Whether the commit edited one of its sources.
    pub was_edited: bool,
}

impl CoChangeTest {
    /// The logarithm of its odds with no results, under these weights.
    pub fn log_odds(&self, weights: &RelevanceWeights) -> f32 {
        self.other_log_odds + weights.log_odds(&self.features)
    }

    fn to_alternative(&self) -> Alternative<{ RelevanceFeature::COUNT }> {
        Alternative {
            features: self.features.0,
            count: f64::from(self.other_log_odds).exp(),
            chosen: f64::from(self.was_edited),
        }
    }
}

impl RelevanceWeights {
    /// Fits weights on the cases of some repositories. A large one counts no more than a small one.
    pub fn fit(repositories: &[&[CoChangeCase]]) -> Self {
        let mut sets = ChoiceSets::default();
        for cases in repositories {
            let weight = TOTAL_WEIGHT / repositories.len() as f64 / cases.len() as f64;
            for case in *cases {
                let tests: Vec<_> = case
                    .tests
                    .iter()
                    .map(CoChangeTest::to_alternative)
                    .collect();
                sets.add(&tests, weight);
            }
        }
        let zero = [0.0; RelevanceFeature::COUNT];
        Self::from_fit(sets.fit(zero, zero, REGULARIZATION))
    }
}
