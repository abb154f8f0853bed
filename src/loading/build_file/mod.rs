//! Evaluates one BUILD file into a package.
//!
//! `evaluate.rs` runs the file, and `finish.rs` adds what can only be known afterwards, such as the
//! members of suites and the source files. If the file fails, or calls something that tapsel cannot
//! follow, `unsure.rs` adds the nodes that stand for whatever it may have declared.

mod evaluate;
mod finish;
mod project_file;
mod unsure;

pub use evaluate::evaluate_package;
