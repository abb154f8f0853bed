//! Turns results into output: tables, JSON, CSV, HTML and DOT.
//!
//! Each command's output has a file of its own, whose functions write to any `Write` and decide
//! nothing. `text`, `table`, `json` and `page` hold what they share.

pub mod affected;
pub mod co_changes;
mod comparison;
pub mod culprit;
pub mod decisions;
mod distances;
pub mod doctor;
mod estimates;
pub mod evaluation;
pub mod graph;
pub mod hashes;
pub mod insights;
mod json;
pub mod lists;
pub mod markdown;
pub mod milestone;
pub mod overlap;
pub mod page;
pub mod path;
pub mod pipelines;
pub mod query;
pub mod results;
pub mod risk;
pub mod simulation;
pub mod spreadsheet;
pub mod status;
pub mod sync;
mod table;
pub mod test;
mod text;
pub mod train;
pub mod verify;
mod verify_causes;
pub mod why;

pub use json::{write_json, write_versioned};
pub use text::{BOLD, ERROR, WARNING, count, printable, short};
