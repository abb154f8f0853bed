//! Fits the weights of a linear model.

use nalgebra::{DMatrix, DVector};

const MAX_STEPS: usize = 12;
const MAX_HALVINGS: usize = 12;
/// A step that promises to gain less is not taken. Losses are in the order of one for each build or example.
const NEGLIGIBLE: f64 = 0.01;

/// A convex loss of the weights.
pub trait Loss {
    fn value(&self, weights: &DVector<f64>) -> f64;
    /// The gradient and the Hessian.
    fn slopes(&self, weights: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>);
}

/// The weights with the least loss, when straying from `prior` costs half of `stiffness` times the squared distance.
pub fn minimize(
    loss: &impl Loss,
    start: DVector<f64>,
    prior: &DVector<f64>,
    stiffness: f64,
) -> DVector<f64> {
    let cost = |weights: &DVector<f64>| {
        loss.value(weights) + stiffness * (weights - prior).norm_squared() / 2.0
    };
    let (mut least, mut weights) = (cost(&start), start);
    for _ in 0..MAX_STEPS {
        let (gradient, hessian) = loss.slopes(&weights);
        let gradient = gradient + (&weights - prior) * stiffness;
        let Some(factors) =
            (hessian + DMatrix::identity(prior.len(), prior.len()) * stiffness).cholesky()
        else {
            break;
        };
        let step = factors.solve(&gradient);
        if step.dot(&gradient) / 2.0 < NEGLIGIBLE {
            break;
        }
        let tries = (0..MAX_HALVINGS).map(|halvings| &weights - &step / f64::from(1 << halvings));
        let Some(better) = tries
            .map(|tried| (cost(&tried), tried))
            .find(|(cost, _)| *cost < least)
        else {
            break;
        };
        (least, weights) = better;
    }
    weights
}

/// The sum over the columns of each one's outer product with itself, times its weight.
pub fn weighted_gram(mut columns: DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    columns
        .column_iter_mut()
        .zip(weights)
        .for_each(|(mut column, weight)| column *= weight.sqrt());
    &columns * columns.transpose()
}
