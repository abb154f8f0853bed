//! The command `tapsel replay`.
//!
//! It has two modes, which share the options in `args`. `repository` simulates a range of commits,
//! and `csv_files` evaluates policies on the history that `--results` names.

mod args;
mod command;
mod compare;
mod csv_files;
mod decisions;
mod repository;

pub use args::Args;
pub use command::run;
