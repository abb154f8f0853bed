//! Simulation and metrics, through the same steps as live runs.

mod figures;
mod metrics;
mod recorded;
#[cfg(test)]
mod tests;
mod trial;

pub use figures::{Estimate, Figures, Quality};
pub use metrics::{Finds, Measures, Try};
pub use recorded::Recorded;
pub use trial::{Decisions, Replay, Trial, replay};
