//! Finds the changelist that broke a test.
//!
//! Between the test's last pass and its first failure, only the changelists that affect it are suspects. An
//! [`Investigation`] lists and ranks them without running anything. A [`Bisector`] then runs the test at some of them,
//! and the store keeps what that proves. [`RedTests`] does the same for all tests that are failing.

mod all;
mod history;
mod investigation;
mod run;

pub use crate::plan::bisect::Finding;
pub use all::RedTests;
pub use investigation::{Ends, Investigation, Suspect};
pub use run::Bisector;
