//! `tapsel results`: keeps and reads the history of test results.
//!
//! `command` lists the subcommands. `import` writes to the store, and the others read the results that `filter` picks.

mod command;
mod export;
mod filter;
mod findings;
mod import;

pub use command::{Args, run};
