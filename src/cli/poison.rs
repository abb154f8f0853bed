//! Keeps a pipeline that ignores tapsel's exit code from going green on an empty list of labels.
//!
//! When a command that was to print labels fails, it prints a poison line in their place: a pattern
//! that Bazel rejects. The `bazel test` that reads the list then fails too.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::terminal::{self, Failure};
use crate::error::Error;

/// The line that Bazel rejects as a pattern.
const POISON: &str = "//tapsel:failed:see-its-error-message";
/// The commands that print labels by default when their output is not a terminal.
const LABEL_COMMANDS: [&str; 2] = ["affected", "cut"];
/// Their other formats.
const OTHER_FORMATS: [&str; 7] = [
    "markdown",
    "json",
    "json-list",
    "bazel-diff",
    "table",
    "github",
    "buildkite",
];

/// Runs `work`, and prints the poison if it fails or panics and was to print labels.
pub fn on_failure(
    prints_labels: bool,
    work: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let outcome = catch_crash(work);
    if outcome.is_err() && prints_labels {
        print_poison();
    }
    outcome
}

/// Runs `work`, and turns a panic into a failure.
pub fn catch_crash<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_panic| {
        let error = Error::request("tapsel crashed")
            .hint("run every test for now, and report the message above");
        Err(error.into())
    })
}

/// Prints the poison if arguments that do not parse look as if they asked for labels.
pub fn after_bad_usage() {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().replace("--format=", ""))
        .collect();
    let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    if has_any(&LABEL_COMMANDS) && !has_any(&OTHER_FORMATS) && !terminal::stdout_is_terminal() {
        print_poison();
    }
}

/// Prints the poison. An error in that is dropped, since the first failure is the one to report.
fn print_poison() {
    terminal::print(|out| writeln!(out, "{POISON}"), false).ok();
}
