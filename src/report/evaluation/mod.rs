//! The report of `tapsel replay --results`, which compares policies on recorded builds.
//!
//! [`EvaluationReport`] is its JSON and CSV, and [`page`] makes its text and HTML.

mod figures;
mod layout;

pub use figures::{EvaluationReport, PolicyRow};
pub use layout::page;
