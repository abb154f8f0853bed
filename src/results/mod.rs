//! Test outcomes as plain data, their readers, flakes and transitions.

pub mod csv;
pub mod input;
pub mod junit;
mod outcome;
mod target;

pub use outcome::{Outcome, Run, Sink, Status};
pub use target::canonical_target;
