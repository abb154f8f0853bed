//! Spotify's class-weighted linear support vector machine, with a squared hinge.

use nalgebra::{DMatrix, DVector};

use super::newton::{self, Loss};
use super::{Feature, TestProfile, TrainingSample};

/// The features, and a constant.
const WIDTH: usize = Feature::COUNT + 1;

pub struct Svm {
    weights: DVector<f64>,
}

/// One column and two numbers for each example.
struct Examples {
    features: DMatrix<f64>,
    /// 1 for a failure, -1 for a pass.
    sides: DVector<f64>,
    costs: DVector<f64>,
}

fn values(test: &TestProfile) -> impl Iterator<Item = f64> {
    test.features.0.into_iter().map(f64::from).chain([1.0])
}

impl Svm {
    /// Failures and passes weigh the same in all. Returns nothing unless there are both.
    pub fn fit(lessons: &[&TrainingSample]) -> Option<Self> {
        let all = || lessons.iter().flat_map(|lesson| &lesson.examples);
        let (count, mut totals) = (all().count(), [0.0; 2]);
        all().for_each(|it| totals[usize::from(it.has_failed)] += f64::from(it.weight));
        if totals.contains(&0.0) {
            return None;
        }
        let class_weight = all().filter(|it| it.has_failed).count() as f64;
        let costs = all()
            .map(|it| class_weight * f64::from(it.weight) / totals[usize::from(it.has_failed)]);
        let examples = Examples {
            features: DMatrix::from_iterator(
                WIDTH,
                count,
                all().flat_map(|it| values(&it.profile)),
            ),
            sides: DVector::from_iterator(
                count,
                all().map(|it| if it.has_failed { 1.0 } else { -1.0 }),
            ),
            costs: DVector::from_iterator(count, costs),
        };
        let zero = DVector::zeros(WIDTH);
        Some(Self {
            weights: newton::minimize(&examples, zero.clone(), &zero, 1.0),
        })
    }

    /// Positive for a test that is classed as failing.
    pub fn margin(&self, test: &TestProfile) -> f64 {
        values(test)
            .zip(self.weights.as_slice())
            .map(|(value, weight)| value * weight)
            .sum()
    }
}

impl Examples {
    fn shortfalls(&self, weights: &DVector<f64>) -> DVector<f64> {
        self.features
            .tr_mul(weights)
            .zip_map(&self.sides, |margin, side| (1.0 - side * margin).max(0.0))
    }
}

impl Loss for Examples {
    fn value(&self, weights: &DVector<f64>) -> f64 {
        self.shortfalls(weights)
            .map(|shortfall| shortfall * shortfall)
            .dot(&self.costs)
    }

    fn slopes(&self, weights: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let shortfalls = self.shortfalls(weights);
        let pulls = shortfalls
            .component_mul(&self.sides)
            .component_mul(&self.costs)
            * -2.0;
        let curvatures = shortfalls.zip_map(&self.costs, |shortfall, cost| {
            2.0 * cost * f64::from(shortfall > 0.0)
        });
        (
            &self.features * pulls,
            newton::weighted_gram(self.features.clone(), &curvatures),
        )
    }
}
