//! Keeps a pipeline that ignores tapsel's exit code from going green on an empty list of labels.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::terminal::{self, Failure};
use crate::error::Error;

/// Bazel rejects this as a pattern.
const POISON: &str = "//tapsel:failed:see-its-error-message";

pub fn on_failure(
    prints_labels: bool,
    work: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let crashed = || {
        Error::request("tapsel crashed")
            .hint("run every test for now, and report the message above")
    };
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(crashed().into()))
        .inspect_err(|_| {
            if prints_labels {
                terminal::print(|out| writeln!(out, "{POISON}"), false).ok();
            }
        })
}

/// The format is not known when the arguments do not parse, so this goes by their look.
pub fn after_bad_usage() {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().replace("--format=", ""))
        .collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    if has(&["affected", "cut"])
        && !has(&["json", "bazel-diff", "table", "github", "buildkite"])
        && !terminal::stdout_is_terminal()
    {
        terminal::print(|out| writeln!(out, "{POISON}"), false).ok();
    }
}
