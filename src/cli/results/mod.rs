//! `tapsel results`: keeps and reads the history of test results.
//!
//! `command` lists the subcommands. `import` and `prune` write to the store, and the others only read.

mod command;
mod export;
mod filter;
mod findings;
mod history;
mod import;
mod prune;

pub use command::{Args, run};
