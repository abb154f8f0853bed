//! Boosted trees, for ASML's policy and for FastLane's safe changes.

use forust_ml::{GradientBooster, Matrix};
use itertools::Itertools;

use super::{TestProfile, TrainingSample};

pub struct Trees {
    booster: GradientBooster,
}

/// Signals, whether it failed, and a weight.
pub type Row = (Vec<f64>, bool, f64);

impl Trees {
    /// On the signals of tests and of their changes. A missed failure costs `miss_cost` times a wasted run.
    pub fn for_tests(lessons: &[&TrainingSample], miss_cost: f64) -> Option<Self> {
        let rows = lessons.iter().flat_map(|lesson| {
            let change = lesson.change.values();
            lesson.examples.iter().map(move |it| {
                let weight = f64::from(it.weight) * if it.has_failed { miss_cost } else { 1.0 };
                (Self::values(&it.profile, &change), it.has_failed, weight)
            })
        });
        Self::fit(&rows.collect_vec())
    }

    /// What trees for tests are given.
    pub fn values(test: &TestProfile, change: &[f64]) -> Vec<f64> {
        test.features
            .0
            .into_iter()
            .map(f64::from)
            .chain(change.iter().copied())
            .collect()
    }

    /// Returns nothing unless there are both failures and passes.
    pub(super) fn fit(rows: &[Row]) -> Option<Self> {
        if rows.iter().map(|(_, has_failed, _)| has_failed).all_equal() {
            return None;
        }
        let width = rows[0].0.len();
        let columns = (0..width)
            .flat_map(|column| rows.iter().map(move |(values, ..)| values[column]))
            .collect_vec();
        let labels = rows
            .iter()
            .map(|(_, has_failed, _)| f64::from(*has_failed))
            .collect_vec();
        let mean_weight = rows.iter().map(|(.., weight)| weight).sum::<f64>() / rows.len() as f64;
        let weights = rows
            .iter()
            .map(|(.., weight)| weight / mean_weight)
            .collect_vec();
        let mut booster = GradientBooster::default()
            .set_iterations(30)
            .set_learning_rate(0.2)
            .set_max_depth(3)
            .set_nbins(32)
            .set_l2(5.0)
            .set_initialize_base_score(true)
            .set_parallel(false);
        booster
            .fit(
                &Matrix::new(&columns, rows.len(), width),
                &labels,
                &weights,
                None,
            )
            .ok()?;
        Some(Self { booster })
    }

    /// From 0 to 1. It is the chance of failure only if misses cost no more than wasted runs.
    pub fn risk(&self, values: &[f64]) -> f64 {
        let leaves = self
            .booster
            .trees
            .iter()
            .map(|tree| tree.predict_row_from_row_slice(values, &f64::NAN));
        1.0 / (1.0 + (-self.booster.base_score - leaves.sum::<f64>()).exp())
    }
}
