//! Minimizes a convex loss with an L2 penalty, by Newton's method.
//!
//! There are a few dozen weights, so the Hessian is cheap to factor, and a fit that starts from the
//! last one takes a step or two.

use nalgebra::{DMatrix, DVector};

const MAX_STEPS: usize = 12;
/// A step that does not lower the loss is halved at most this often.
const MAX_HALVINGS: usize = 12;
/// A step that promises to lower the loss by less is not taken. A loss is about one for each build
/// or example.
const MIN_GAIN: f64 = 0.01;

/// A convex function of a model's weights.
pub trait Loss {
    fn value(&self, weights: &DVector<f64>) -> f64;
    fn derivatives(&self, weights: &DVector<f64>) -> Derivatives;
}

/// The first and second derivatives of a loss, at some weights.
pub struct Derivatives {
    pub gradient: DVector<f64>,
    pub hessian: DMatrix<f64>,
}

/// An L2 penalty, which adds `strength / 2 * |weights - prior|²` to a loss.
pub struct Penalty {
    pub prior: DVector<f64>,
    pub strength: f64,
}

/// A loss with a penalty added.
struct Penalized<'p, L> {
    loss: &'p L,
    penalty: &'p Penalty,
}

impl<L: Loss> Loss for Penalized<'_, L> {
    fn value(&self, weights: &DVector<f64>) -> f64 {
        let Penalty { prior, strength } = self.penalty;
        self.loss.value(weights) + strength * (weights - prior).norm_squared() / 2.0
    }

    fn derivatives(&self, weights: &DVector<f64>) -> Derivatives {
        let Penalty { prior, strength } = self.penalty;
        let Derivatives { gradient, hessian } = self.loss.derivatives(weights);
        Derivatives {
            gradient: gradient + (weights - prior) * *strength,
            hessian: hessian + DMatrix::identity(prior.len(), prior.len()) * *strength,
        }
    }
}

/// Some weights, and the loss that they give.
struct Point {
    weights: DVector<f64>,
    loss: f64,
}

/// Searches from `start` for the weights at which the loss and the penalty are least together.
///
/// Returns the best that it has found when no step improves on them or the steps run out. That may
/// be `start` itself.
pub fn minimize(loss: &impl Loss, penalty: &Penalty, start: DVector<f64>) -> DVector<f64> {
    let loss = Penalized { loss, penalty };
    let mut best = Point {
        loss: loss.value(&start),
        weights: start,
    };
    for _ in 0..MAX_STEPS {
        let Derivatives { gradient, hessian } = loss.derivatives(&best.weights);
        let Some(factored) = hessian.cholesky() else {
            break;
        };
        // The step leads to the minimum of the quadratic that has these derivatives.
        let step = factored.solve(&gradient);
        let promised_gain = step.dot(&gradient) / 2.0;
        if promised_gain < MIN_GAIN {
            break;
        }
        match backtrack(&loss, &best, &step) {
            Some(better) => best = better,
            None => break,
        }
    }
    best.weights
}

/// Takes a step downhill, and halves it until the loss falls. Returns `None` if it never does.
fn backtrack(loss: &impl Loss, from: &Point, step: &DVector<f64>) -> Option<Point> {
    for halvings in 0..MAX_HALVINGS {
        let weights = &from.weights - step / f64::from(1 << halvings);
        let loss = loss.value(&weights);
        if loss < from.loss {
            return Some(Point { weights, loss });
        }
    }
    None
}

/// Returns `Σ weight * column * columnᵀ`, the form of the Hessian of any linear model.
pub fn weighted_gram(mut columns: DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    for (mut column, weight) in columns.column_iter_mut().zip(weights) {
        column *= weight.sqrt();
    }
    &columns * columns.transpose()
}
