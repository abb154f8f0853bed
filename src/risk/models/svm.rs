//! A class-weighted linear support vector machine, after Öhlin's study at Spotify.
//!
//! An example with features `x` has the label `y`: 1 if it failed and -1 if it passed. Its loss is
//! the squared hinge `max(0, 1 - y w·x)²`, which is smooth enough for Newton's method.

use nalgebra::{DMatrix, DVector};

use super::sample::{Example, TrainingSample};
use crate::risk::features::{Feature, TestProfile};
use crate::risk::newton::{self, Derivatives, Loss, Penalty};

/// The number of weights: one for each feature, and the intercept.
const WIDTH: usize = Feature::COUNT + 1;

/// A fitted support vector machine.
pub struct Svm {
    weights: DVector<f64>,
}

impl Svm {
    /// Fits a machine in which all failures weigh as much as all passes.
    ///
    /// Returns `None` unless there are both.
    pub fn fit(samples: &[&TrainingSample]) -> Option<Self> {
        let examples: Vec<&Example> = samples.iter().flat_map(|sample| &sample.examples).collect();
        let loss = HingeLoss::new(&examples)?;
        let penalty = Penalty {
            prior: DVector::zeros(WIDTH),
            strength: 1.0,
        };
        Some(Self {
            weights: newton::minimize(&loss, &penalty, DVector::zeros(WIDTH)),
        })
    }

    /// The test's margin, which is positive if it is classed as failing.
    pub fn margin(&self, test: &TestProfile) -> f64 {
        inputs(test)
            .zip(self.weights.as_slice())
            .map(|(value, weight)| value * weight)
            .sum()
    }
}

/// Returns a test's features, and then the constant that the intercept multiplies.
fn inputs(test: &TestProfile) -> impl Iterator<Item = f64> {
    test.features.0.into_iter().map(f64::from).chain([1.0])
}

/// The training data, with one column or entry for each example.
struct HingeLoss {
    inputs: DMatrix<f64>,
    /// 1 for a failure, and -1 for a pass.
    labels: DVector<f64>,
    /// What each example's loss is multiplied by.
    costs: DVector<f64>,
}

impl HingeLoss {
    /// Gives each of the two classes a total cost that equals the number of sampled failures.
    fn new(examples: &[&Example]) -> Option<Self> {
        let mut failure_weight = 0.0;
        let mut pass_weight = 0.0;
        let mut class_cost = 0.0;
        for example in examples {
            if example.has_failed {
                failure_weight += f64::from(example.weight);
                class_cost += 1.0;
            } else {
                pass_weight += f64::from(example.weight);
            }
        }
        if failure_weight == 0.0 || pass_weight == 0.0 {
            return None;
        }
        let mut labels = Vec::with_capacity(examples.len());
        let mut costs = Vec::with_capacity(examples.len());
        for example in examples {
            let cost = class_cost * f64::from(example.weight);
            if example.has_failed {
                labels.push(1.0);
                costs.push(cost / failure_weight);
            } else {
                labels.push(-1.0);
                costs.push(cost / pass_weight);
            }
        }
        let values = examples.iter().flat_map(|example| inputs(&example.profile));
        Some(Self {
            inputs: DMatrix::from_iterator(WIDTH, examples.len(), values),
            labels: labels.into(),
            costs: costs.into(),
        })
    }

    /// The hinge of each example: by how much it falls short of a margin of 1 on its own side.
    fn hinges(&self, weights: &DVector<f64>) -> DVector<f64> {
        let margins = self.inputs.tr_mul(weights);
        margins.zip_map(&self.labels, |margin, label| {
            (1.0 - label * margin).max(0.0)
        })
    }
}

impl Loss for HingeLoss {
    fn value(&self, weights: &DVector<f64>) -> f64 {
        let squares = self.hinges(weights).map(|hinge| hinge * hinge);
        squares.dot(&self.costs)
    }

    fn derivatives(&self, weights: &DVector<f64>) -> Derivatives {
        let hinges = self.hinges(weights);
        // The first and second derivative of each example's loss by its margin. Both are zero for
        // an example that is beyond the margin.
        let slopes = hinges
            .component_mul(&self.labels)
            .component_mul(&self.costs)
            * -2.0;
        let curvatures = hinges.zip_map(&self.costs, |hinge, cost| {
            2.0 * cost * f64::from(hinge > 0.0)
        });
        Derivatives {
            gradient: &self.inputs * slopes,
            hessian: newton::weighted_gram(self.inputs.clone(), &curvatures),
        }
    }
}
