//! The command line, and the only module that writes to the terminal.
//!
//! Each command has a file with its arguments and a `run` function, which calls the lower modules
//! and prints what they return through `report`. `root` lists the commands, and `entry` starts the
//! one that was asked for. The doc comments on arguments are the help that the user sees.

mod affected;
mod bazel;
mod context;
mod csv_options;
mod culprit;
mod doctor;
mod entry;
mod files;
mod fit;
mod graph;
mod hashes;
mod insights;
mod limit_args;
mod manual;
mod milestone;
mod overlap;
mod pattern_args;
mod poison;
mod query;
mod replay;
mod reporting;
mod results;
mod risk;
mod root;
mod run_args;
mod running;
mod selection_args;
mod sync;
mod terminal;
mod test;
mod train;
mod variables;
mod verbose;
mod verify;
mod why;

pub use entry::main;
