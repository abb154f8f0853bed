//! Carries out `load` statements.
//!
//! A [`Loader`] compiles and evaluates each `.bzl` file once, for all the packages that load it.
//! For a file of an external repository it evaluates a model instead, and a symbol that no model
//! describes is unknown. `cache.rs` finds and compiles the files, and `evaluate.rs` runs them.

mod cache;
mod evaluate;
mod fact_mode;
mod file;
mod transitive;

pub use cache::Loader;
pub use fact_mode::{Evaluation, FactMode};
pub use transitive::{TransitiveLoads, loaded_labels};
