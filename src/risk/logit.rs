//! Fits a conditional logit: given that a change breaks something, which of its tests is it?
//!
//! The tests of one change form a choice set. With weights `w`, a test with features `x` is chosen
//! with probability `exp(w·x) / Σ exp(w·x')`, the softmax over its set. The loss is the negative
//! logarithm of that probability, summed over the tests that did fail.
//!
//! Tests are compared only within a set, so a bad week or a burst of failures does not skew the
//! fit.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::newton::{self, Derivatives, Loss, Penalty};

/// One test in a choice set, with `N` features.
pub struct Alternative<const N: usize> {
    pub features: [f32; N],
    /// What its odds are multiplied by, such as the number of tests that it stands for in a sample.
    pub count: f64,
    /// How much it counts as chosen. It is zero for a test that passed.
    pub chosen: f64,
}

/// The choice sets to fit on. Each vector has one entry for each alternative, set after set.
#[derive(Default)]
pub struct ChoiceSets<const N: usize> {
    /// The features, `N` for each alternative.
    features: Vec<f64>,
    counts: Vec<f64>,
    /// Each alternative's part of its set's weight, in proportion to how much it was chosen.
    targets: Vec<f64>,
    sets: Vec<ChoiceSet>,
}

/// The alternatives of one change.
struct ChoiceSet {
    /// Their positions among all alternatives.
    alternatives: Range<usize>,
    /// How much the set counts in the loss.
    weight: f64,
}

impl<const N: usize> ChoiceSets<N> {
    /// Adds the tests of one change, of which at least one was chosen.
    pub fn add(&mut self, alternatives: &[Alternative<N>], weight: f64) {
        let start = self.counts.len();
        let total_chosen: f64 = alternatives.iter().map(|test| test.chosen).sum();
        for test in alternatives {
            self.features.extend(test.features.map(f64::from));
            self.counts.push(test.count);
            self.targets.push(weight * test.chosen / total_chosen);
        }
        self.sets.push(ChoiceSet {
            alternatives: start..self.counts.len(),
            weight,
        });
    }

    /// Returns the weights with the least loss, searching from `start`.
    ///
    /// `regularization` is the strength of the L2 penalty that draws the weights towards `prior`.
    pub fn fit(self, start: [f32; N], prior: [f32; N], regularization: f64) -> [f32; N] {
        let loss = LogitLoss {
            features: DMatrix::from_vec(N, self.counts.len(), self.features),
            counts: self.counts,
            targets: self.targets.into(),
            sets: self.sets,
        };
        let penalty = Penalty {
            prior: to_vector(prior),
            strength: regularization,
        };
        let fitted = newton::minimize(&loss, &penalty, to_vector(start));
        std::array::from_fn(|index| fitted[index] as f32)
    }
}

fn to_vector<const N: usize>(weights: [f32; N]) -> DVector<f64> {
    DVector::from_iterator(N, weights.map(f64::from))
}

/// [`ChoiceSets`] as matrices, with one column of features for each alternative.
struct LogitLoss {
    features: DMatrix<f64>,
    counts: Vec<f64>,
    targets: DVector<f64>,
    sets: Vec<ChoiceSet>,
}

/// What some weights predict.
struct Prediction {
    /// Each alternative's probability within its set.
    probabilities: DVector<f64>,
    loss: f64,
}

impl LogitLoss {
    /// Computes the softmax of each set, and with it the loss.
    ///
    /// The negative logarithm of a softmax is `ln Σ exp(w·x') - w·x`. The first term is the same
    /// throughout a set, and the targets of a set add up to its weight.
    fn predict(&self, weights: &DVector<f64>) -> Prediction {
        let mut values = self.features.tr_mul(weights);
        let mut loss = -values.dot(&self.targets);
        for set in &self.sets {
            let own = &mut values.as_mut_slice()[set.alternatives.clone()];
            // Subtracting the highest value leaves the softmax as it is, and prevents an overflow.
            let highest = own.iter().copied().fold(f64::MIN, f64::max);
            for (value, count) in own.iter_mut().zip(&self.counts[set.alternatives.clone()]) {
                *value = count * (*value - highest).exp();
            }
            let sum: f64 = own.iter().sum();
            for value in own {
                *value /= sum;
            }
            loss += set.weight * (highest + sum.ln());
        }
        Prediction {
            probabilities: values,
            loss,
        }
    }
}

impl Loss for LogitLoss {
    fn value(&self, weights: &DVector<f64>) -> f64 {
        self.predict(weights).loss
    }

    /// The gradient is the features that the model expects to be chosen, less those that were. The
    /// Hessian is the covariance of the features within each set, under the model's probabilities.
    fn derivatives(&self, weights: &DVector<f64>) -> Derivatives {
        let mut expected = self.predict(weights).probabilities;
        let mut centred = self.features.clone();
        for set in &self.sets {
            let mut probabilities = expected.rows_range_mut(set.alternatives.clone());
            let mean = self.features.columns_range(set.alternatives.clone()) * &probabilities;
            let mut columns = centred.columns_range_mut(set.alternatives.clone());
            for mut column in columns.column_iter_mut() {
                column -= &mean;
            }
            probabilities *= set.weight;
        }
        Derivatives {
            gradient: &self.features * (&expected - &self.targets),
            hessian: newton::weighted_gram(centred, &expected),
        }
    }
}
