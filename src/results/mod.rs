//! Test results as plain data: how they are read from files, and what follows from them.
//!
//! A result is an [`Outcome`] in a [`Run`]. `bep`, `junit` and `csv` read results from their formats. [`Verdicts`] adds
//! results up by their inputs, and from that tells flakes and the transitions of tests along the main line.

pub mod bep;
pub mod csv;
mod flakes;
pub mod input;
#[cfg(feature = "cli")]
pub mod junit;
mod main_line;
mod outcome;
mod proposals;
mod streaks;
mod target;
mod transitions;
mod verdicts;

pub use flakes::Flake;
pub use main_line::MainLine;
pub use outcome::{Outcome, Run, Sink, Status, is_commit_id};
pub use proposals::Proposals;
pub use target::canonical_target;
pub use transitions::{Transition, TransitionKind};
pub use verdicts::Verdicts;
