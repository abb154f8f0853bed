//! Reads results from JUnit XML, and from directories laid out as `bazel-testlogs`.
//!
//! `read` finds the files. A test that Bazel ran is put together by `testlogs`, from its reports and from what Bazel
//! wrote beside them (`sidecars`). Any other report is taken suite by suite. `report` parses one file, and `suite` and
//! `case` know the dialects of the test frameworks.

mod attributes;
mod case;
mod files;
mod lines;
mod log_paths;
mod read;
mod report;
mod sidecars;
mod suite;
mod summary;
mod testlogs;
#[cfg(test)]
mod tests;

pub use read::{Options, read};
