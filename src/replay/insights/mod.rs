//! Describes what affects a repository's tests and what breaks them.
//!
//! It repeats the study that Memon et al. (2017) made at Google, and finds the edges and libraries
//! that cost the most test runs. [`Insights`] is the whole result, and each of the other files
//! computes some of its tables. Field names are those of the JSON.

mod charges;
mod costs;
mod distances;
mod dominators;
mod edges;
mod library_parts;
mod outcomes;
mod splits;
mod study;
mod transition_rates;

pub use charges::CostSource;
pub use outcomes::ChangelistOutcomes;
pub use splits::Split;
pub use study::Insights;
pub use transition_rates::{TransitionRate, TransitionRates};
