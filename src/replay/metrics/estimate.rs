//! Means and shares with their 95% confidence intervals.
//!
//! The tests of one build fail together, so they are not independent samples. Each function here
//! takes one sample for each build, and finds the interval from how the builds differ.

use serde::Serialize;

use crate::risk::{Z_95, wilson};

/// A measured value, and how far the true one may be from it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// The low and high ends of the 95% interval. One sample is too few for an interval.
    pub interval: Option<[f64; 2]>,
}

/// One sample of a ratio, such as the 2 failures that a build caught of the 3 that it had.
#[derive(Clone, Copy, Debug)]
pub struct Proportion {
    pub part: f64,
    pub whole: f64,
}

impl Proportion {
    /// Makes a sample from counts or from amounts.
    pub fn new(part: impl Into<f64>, whole: impl Into<f64>) -> Self {
        Self {
            part: part.into(),
            whole: whole.into(),
        }
    }
}

impl Estimate {
    /// Estimates the mean of some values. Returns `None` if there are none.
    pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let samples: Vec<Proportion> = values
            .into_iter()
            .map(|value| Proportion::new(value, 1.0))
            .collect();
        Self::ratio(&samples)
    }

    /// Estimates a share of an amount, such as time. Returns `None` if the amount is zero.
    pub fn share(samples: &[Proportion]) -> Option<Self> {
        Some(Self::ratio(samples)?.clamped(0.0, 1.0))
    }

    /// Estimates a share of counted things, such as failures.
    ///
    /// Samples that all agree have no variance, which would make catching 3 of 3 a certainty. So
    /// the interval is widened to hold Wilson's score interval.
    pub fn rate(samples: &[Proportion]) -> Option<Self> {
        let mut estimate = Self::share(samples)?;
        if let Some([low, high]) = estimate.interval {
            let count: f64 = samples.iter().map(|sample| sample.whole).sum();
            let [wilson_low, wilson_high] = wilson(estimate.value * count, count);
            estimate.interval = Some([low.min(wilson_low), high.max(wilson_high)]);
        }
        Some(estimate.clamped(0.0, 1.0))
    }

    /// Estimates the sum of the parts over the sum of the wholes.
    fn ratio(samples: &[Proportion]) -> Option<Self> {
        let samples: Vec<&Proportion> =
            samples.iter().filter(|sample| sample.whole > 0.0).collect();
        if samples.is_empty() {
            return None;
        }
        let parts: f64 = samples.iter().map(|sample| sample.part).sum();
        let wholes: f64 = samples.iter().map(|sample| sample.whole).sum();
        let value = parts / wholes;

        let mut interval = None;
        if samples.len() > 1 {
            // This is the standard error of a ratio estimator under cluster sampling.
            let squared_residuals: f64 = samples
                .iter()
                .map(|sample| (sample.part - value * sample.whole).powi(2))
                .sum();
            let count = samples.len() as f64;
            let margin = Z_95 * (squared_residuals * count / (count - 1.0)).sqrt() / wholes;
            interval = Some([value - margin, value + margin]);
        }
        Some(Self { value, interval })
    }

    /// Cuts the interval down to the values that are possible.
    pub(super) fn clamped(mut self, min: f64, max: f64) -> Self {
        if let Some([low, high]) = self.interval {
            self.interval = Some([low.clamp(min, max), high.clamp(min, max)]);
        }
        self
    }
}

/// Returns the middle of some sorted values, or the mean of the two in the middle.
pub fn median(sorted: &[f64]) -> Option<f64> {
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}
