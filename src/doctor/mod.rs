//! Finds out what widens the selection in a repository, and what would narrow it.
//!
//! Each recent commit is a *sample*. It is searched once as `tapsel affected` would, and once along
//! declared dependencies alone. Each test that only the first search finds is put down to a
//! cause, by the path that reaches it. A [`Cure`] is a setting that may remove a cause, and is
//! measured by searching the samples again with it.

mod cause;
mod cure;
mod diagnosis;
mod findings;
mod prescribe;
mod sample;
mod samples;

pub use cause::CauseKind;
pub use cure::Cure;
pub use diagnosis::Diagnosis;
pub use findings::{Example, Finding, MeasuredCure};
pub use samples::Basis;
