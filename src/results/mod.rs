//! Test outcomes as plain data, their readers, flakes and transitions.

pub mod bep;
pub mod csv;
pub mod input;
pub mod junit;
mod outcome;
mod streaks;
mod target;
mod transitions;
mod verdicts;

pub use outcome::{Outcome, Run, Sink, Status, is_commit_id};
pub use target::canonical_target;
pub use transitions::{MainLine, Transition, Turn};
pub use verdicts::{Flake, Verdicts};
