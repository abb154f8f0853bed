//! Turns the history and a change into the numbers that models are given.
//!
//! A test's features tell it from the other tests of the same change. A change's features tell it
//! from other changes, and are the same for all of its tests.

mod change;
mod extractor;
mod profile;
mod vector;

pub use change::ChangeFeatures;
pub use extractor::FeatureExtractor;
pub use profile::{Candidate, TestProfile};
pub use vector::{Feature, FeatureGroup, FeatureVector};
