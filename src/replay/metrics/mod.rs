//! Measures how well tests were ordered and selected.
//!
//! [`BuildMetrics`] scores one build from its [`PlannedTest`]s. A [`Summary`] combines many builds
//! into [`Estimate`]s, which have confidence intervals. [`DistanceHistogram`] counts distances.

mod build;
mod distances;
mod estimate;
mod summary;
#[cfg(test)]
mod tests;

pub use build::{BuildMetrics, FailureMetrics, PlannedTest};
pub use distances::DistanceHistogram;
pub use estimate::{Estimate, Proportion, median};
pub use summary::Summary;
