//! The weights of relevance, and the file that holds them.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::feature::{RelevanceFeature, RelevanceFeatures};

/// The weights that tapsel comes with. `docs/risk.md` has the command that fits them.
const SHIPPED: &str = include_str!("weights.toml");
/// No weight is greater. A fit gives about 1, and this keeps a typing error from going unseen.
const MAX_WEIGHT: f32 = 10.0;

/// One weight for each [`RelevanceFeature`]. The default has those that tapsel comes with.
///
/// None is negative. So a test of which less could be read never gains by that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelevanceWeights(RelevanceFeatures);

impl Default for RelevanceWeights {
    fn default() -> Self {
        Self::from_toml(SHIPPED).expect("the shipped weights are valid")
    }
}

impl RelevanceWeights {
    /// Takes fitted weights, held within their bounds and rounded as a file has them.
    pub(super) fn from_fit(weights: [f32; RelevanceFeature::COUNT]) -> Self {
        let rounded = |weight: f32| (weight.clamp(0.0, MAX_WEIGHT) * 1000.0).round() / 1000.0;
        Self(RelevanceFeatures(weights.map(rounded)))
    }

    /// Parses a file that has one line for each feature. The error says what is wrong with it.
    pub fn from_toml(text: &str) -> Result<Self, String> {
        let mut table: BTreeMap<String, f32> =
            toml::from_str(text).map_err(|error| error.message().to_owned())?;
        let mut weights = RelevanceFeatures::default();
        for feature in RelevanceFeature::ALL {
            let name = feature.name();
            let Some(weight) = table.remove(name) else {
                return Err(format!("`{name}` is missing"));
            };
            if !(0.0..=MAX_WEIGHT).contains(&weight) {
                return Err(format!("`{name}` must be from 0 to {MAX_WEIGHT}"));
            }
            weights[feature] = weight;
        }
        match table.keys().next() {
            Some(unknown) => Err(format!("there is no feature `{unknown}`")),
            None => Ok(Self(weights)),
        }
    }

    /// The text of a file that [`RelevanceWeights::from_toml`] reads.
    pub fn to_toml(self) -> String {
        let mut text = String::from("# The weights of relevance, as `tapsel fit` wrote them.\n");
        for feature in RelevanceFeature::ALL {
            text += &format!("{} = {:.3}\n", feature.name(), self.of(feature));
        }
        text
    }

    /// The weight of one feature.
    pub fn of(&self, feature: RelevanceFeature) -> f32 {
        self.0[feature]
    }

    /// What these features add to the logarithm of a test's odds.
    pub fn log_odds(&self, features: &RelevanceFeatures) -> f32 {
        let terms = RelevanceFeature::ALL.map(|feature| self.of(feature) * features[feature]);
        terms.iter().sum()
    }
}

/// In JSON, the weights are an object with the same keys as their file.
impl Serialize for RelevanceWeights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(RelevanceFeature::ALL.map(|feature| (feature.name(), self.of(feature))))
    }
}
