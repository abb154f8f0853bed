//! Measures how closely a test is related to a change, from git and the graph alone.
//!
//! A test's relevance is a weighted sum of a few features of its sources, and is added to the
//! logarithm of its odds. It needs no test results. The weights come with tapsel, and were fitted
//! on the commits of public repositories that edit both code and tests.
//!
//! The features need the repository as it was, so they cannot be computed again when a result is
//! learnt from. Their sum is therefore recorded with each result, and the model has it as one
//! feature, whose weight the results correct.

mod co_changes;
mod facts;
mod feature;
mod fit;
mod identifiers;
mod measure;
mod paths;
#[cfg(test)]
mod tests;
mod weights;

pub use facts::{TestFacts, TestSources};
pub use feature::RelevanceFeature;
pub use fit::{CoChangeCase, CoChangeTest};
pub use identifiers::SourceReader;
pub use measure::{RELEVANCE_SCALE, Relevance, measure_relevance};
pub use paths::is_test_file;
pub use weights::RelevanceWeights;
