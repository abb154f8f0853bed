//! Test outcomes as plain data, their readers, flakes and transitions.

pub mod csv;
pub mod junit;
mod outcome;

pub use outcome::{Outcome, Run, Sink, Status};
