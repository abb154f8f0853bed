//! Simulation and metrics, through the same steps as live runs.

mod distances;
mod figures;
pub mod insights;
mod metrics;
pub mod past;
mod recorded;
pub mod simulation;
#[cfg(test)]
mod tests;
mod training;
mod trial;

pub use distances::Distances;
pub use figures::{Estimate, Figures, Quality};
pub use metrics::{Finds, Measures, Try};
pub use recorded::Recorded;
pub use training::Training;
pub use trial::{Decisions, Replay, Trial, replay};
