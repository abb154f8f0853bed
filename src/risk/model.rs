//! The default policy's model: given that a change breaks something, which of its tests is it?
//!
//! This is a conditional logit. It compares tests only within a build, so a bad week or a burst of failures does not
//! skew it, and it starts from weights that are useful before there is anything to fit.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::newton::{self, Loss};
use super::{Feature, FeatureGroup, Features, TrainingSample};

/// A lesson counts half after this many further builds with a failure.
const HALF_LIFE: f64 = 200.0;

#[derive(Clone, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Model {
    weights: Features,
}

/// What a fit is for.
#[derive(Clone, Copy)]
pub enum Aim {
    /// Finding a build's failures early, where each build counts the same.
    Order,
    /// Leaving out few failures, where a build counts for more the more it has.
    Recall,
}

/// One column and one number for each example.
struct Builds {
    features: DMatrix<f64>,
    /// How many tests each stands for.
    counts: Vec<f64>,
    /// Its part in the weight of its build, if it failed.
    blame: DVector<f64>,
    /// Each build's examples and weight.
    spans: Vec<(Range<usize>, f64)>,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            weights: Features(Feature::ALL.map(|(.., prior)| prior)),
        }
    }
}

impl Model {
    /// Only the ratio between two tests' odds has a meaning.
    pub fn odds(&self, features: &Features) -> f64 {
        let sum: f32 = self
            .weights
            .0
            .iter()
            .zip(&features.0)
            .map(|(weight, signal)| weight * signal)
            .sum();
        f64::from(sum.clamp(-60.0, 60.0).exp())
    }

    /// What each theme adds to the logarithm of the odds.
    pub fn terms(&self, features: &Features) -> Vec<(FeatureGroup, f64)> {
        let terms = Feature::ALL
            .map(|(signal, theme, _)| (theme, f64::from(self.weights[signal] * features[signal])));
        terms
            .into_iter()
            .coalesce(|a, b| {
                if a.0 == b.0 {
                    Ok((a.0, a.1 + b.1))
                } else {
                    Err((a, b))
                }
            })
            .collect()
    }

    /// `lessons` come newest first.
    pub(super) fn refit<'l>(
        &mut self,
        lessons: impl Iterator<Item = &'l TrainingSample>,
        aim: Aim,
    ) {
        // A build weighs its number of failures to this power. The stiffness holds the weights to their first values.
        let (burst_power, stiffness) = match aim {
            Aim::Order => (0.0, 8.0),
            Aim::Recall => (0.5, 20.0),
        };
        let vector =
            |model: &Model| DVector::from_iterator(Feature::COUNT, model.weights.0.map(f64::from));
        let builds = Builds::new(lessons, burst_power);
        let fitted = newton::minimize(&builds, vector(self), &vector(&Model::default()), stiffness);
        self.weights = Features(std::array::from_fn(|index| fitted[index] as f32));
    }
}

impl Builds {
    fn new<'l>(lessons: impl Iterator<Item = &'l TrainingSample>, burst_power: f64) -> Self {
        let (mut features, mut counts, mut blame, mut spans) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (age, lesson) in lessons
            .filter(|lesson| lesson.has_failure && !lesson.examples.is_empty())
            .enumerate()
        {
            // A flaky test's failure counts for little.
            let failures: f64 = lesson
                .failures()
                .map(|it| f64::from(it.weight * it.profile.reliability.powi(2)))
                .sum();
            let weight =
                failures.min(failures.powf(burst_power)) * 0.5_f64.powf(age as f64 / HALF_LIFE);
            spans.push((counts.len()..counts.len() + lesson.examples.len(), weight));
            for example in &lesson.examples {
                let mut own = example.profile.features;
                own[Feature::FlakeRate] = 0.0;
                features.extend(own.0.map(f64::from));
                counts.push(f64::from(example.weight));
                let part = f32::from(example.has_failed)
                    * example.weight
                    * example.profile.reliability.powi(2);
                blame.push(weight * f64::from(part) / failures);
            }
        }
        Self {
            features: DMatrix::from_vec(Feature::COUNT, counts.len(), features),
            counts,
            blame: blame.into(),
            spans,
        }
    }

    /// The loss, and each example's share of its build's odds.
    fn shares(&self, weights: &DVector<f64>) -> (f64, DVector<f64>) {
        let mut shares = self.features.tr_mul(weights);
        let mut loss = -shares.dot(&self.blame);
        for (span, weight) in &self.spans {
            let own = &mut shares.as_mut_slice()[span.clone()];
            let highest = own.iter().copied().fold(f64::MIN, f64::max);
            own.iter_mut()
                .zip(&self.counts[span.clone()])
                .for_each(|(it, count)| *it = count * (*it - highest).exp());
            let sum: f64 = own.iter().sum();
            own.iter_mut().for_each(|share| *share /= sum);
            loss += weight * (highest + sum.ln());
        }
        (loss, shares)
    }
}

impl Loss for Builds {
    fn value(&self, weights: &DVector<f64>) -> f64 {
        self.shares(weights).0
    }

    fn slopes(&self, weights: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let (mut expected, mut centred) = (self.shares(weights).1, self.features.clone());
        for (span, weight) in &self.spans {
            let mut shares = expected.rows_range_mut(span.clone());
            let mean = self.features.columns_range(span.clone()) * &shares;
            centred
                .columns_range_mut(span.clone())
                .column_iter_mut()
                .for_each(|mut column| column -= &mean);
            shares *= *weight;
        }
        (
            &self.features * (&expected - &self.blame),
            newton::weighted_gram(centred, &expected),
        )
    }
}
