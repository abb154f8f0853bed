//! Runs a plan through Bazel and records the results.

mod recording;
mod runner;
mod saved_plan;
mod tally;

pub use runner::Runner;
pub use saved_plan::SavedPlan;
pub use tally::{Class, Shadow, Tally};
