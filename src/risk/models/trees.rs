//! Gradient-boosted trees, for the policies `trees` and `safe-changes`.

use forust_ml::{GradientBooster, Matrix};
use itertools::Itertools;

use super::sample::TrainingSample;
use crate::risk::features::TestProfile;

/// A fitted classifier of boosted trees.
pub struct Trees {
    booster: GradientBooster,
}

/// One example to fit trees on.
pub struct TreesRow {
    pub values: Vec<f64>,
    pub has_failed: bool,
    pub weight: f64,
}

impl Trees {
    /// Fits trees on the features of tests and of their changes.
    ///
    /// A missed failure costs `miss_cost` times as much as a wasted run. Returns `None` unless
    /// there are both failures and passes.
    pub fn for_tests(samples: &[&TrainingSample], miss_cost: f64) -> Option<Self> {
        let mut rows = Vec::new();
        for sample in samples {
            let change = sample.change.values();
            for example in &sample.examples {
                let cost = if example.has_failed { miss_cost } else { 1.0 };
                rows.push(TreesRow {
                    values: Self::values(&example.profile, &change),
                    has_failed: example.has_failed,
                    weight: f64::from(example.weight) * cost,
                });
            }
        }
        Self::fit(&rows)
    }

    /// The input of trees from [`Trees::for_tests`]: a test's features, and then its change's.
    pub fn values(test: &TestProfile, change: &[f64]) -> Vec<f64> {
        [&test.features.0.map(f64::from), change].concat()
    }

    /// Fits a small ensemble. Returns `None` unless there are both failures and passes.
    pub(in crate::risk) fn fit(rows: &[TreesRow]) -> Option<Self> {
        if rows.iter().map(|row| row.has_failed).all_equal() {
            return None;
        }
        // The library takes its matrix column after column.
        let width = rows[0].values.len();
        let mut columns = Vec::with_capacity(width * rows.len());
        for column in 0..width {
            columns.extend(rows.iter().map(|row| row.values[column]));
        }
        let labels: Vec<f64> = rows.iter().map(|row| f64::from(row.has_failed)).collect();
        // With a mean weight of 1, the L2 penalty means the same whatever the weights' scale.
        let mean_weight = rows.iter().map(|row| row.weight).sum::<f64>() / rows.len() as f64;
        let weights: Vec<f64> = rows.iter().map(|row| row.weight / mean_weight).collect();
        let mut booster = GradientBooster::default()
            .set_iterations(30)
            .set_learning_rate(0.2)
            .set_max_depth(3)
            .set_nbins(32)
            .set_l2(5.0)
            .set_initialize_base_score(true)
            .set_parallel(false);
        let matrix = Matrix::new(&columns, rows.len(), width);
        booster.fit(&matrix, &labels, &weights, None).ok()?;
        Some(Self { booster })
    }

    /// The predicted risk, from 0 to 1.
    ///
    /// It is the probability of failure only if a miss was given the same cost as a wasted run.
    pub fn risk(&self, values: &[f64]) -> f64 {
        let trees = self.booster.trees.iter();
        let leaves = trees.map(|tree| tree.predict_row_from_row_slice(values, &f64::NAN));
        let log_odds = self.booster.base_score + leaves.sum::<f64>();
        1.0 / (1.0 + (-log_odds).exp())
    }
}
