//! Runs a plan through Bazel and records the results.
//!
//! A [`Runner`] starts Bazel once for each wave of a job, stores each wave's results as they come,
//! and adds them up in a [`RunSummary`]. A [`SavedPlan`] carries a job from the CI job that planned
//! it to those that run it.

mod completion;
mod everything;
mod flaky;
mod recording;
mod runner;
mod saved_plan;
mod shadow;
mod summary;
mod tags;
mod wildcards;

pub use everything::everything;
pub use flaky::Retries;
pub use runner::{Runner, Work};
pub use saved_plan::SavedPlan;
pub use shadow::ShadowReport;
pub use summary::{RunSummary, RunSummary as Tally, TestClass};
pub use tags::tag_flags;
pub use wildcards::wildcard_filter;
