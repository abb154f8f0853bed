//! Reads from the graph and from git what the relevance of a change's tests is computed from.
//!
//! `risk::relevance` does the computing. All that is read here is bounded and comes from this
//! machine alone. What cannot be read is left out, which weakens the order and never the selection.

mod co_change;
mod graph;
mod identifier_cache;
mod measure;
mod series;

pub use co_change::CoChange;
pub use graph::files_by_rule;
pub use series::SeriesRelevance;
