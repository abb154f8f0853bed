//! Describes what affects a repository's tests and what breaks them.
//!
//! It repeats the study that Memon et al. (2017) made at Google. [`Insights`] is the whole result,
//! and each of the other files computes some of its tables. Field names are those of the JSON.

mod costs;
mod distances;
mod outcomes;
mod study;
mod transition_rates;

pub use costs::CostSource;
pub use outcomes::ChangelistOutcomes;
pub use study::Insights;
pub use transition_rates::{TransitionRate, TransitionRates};
