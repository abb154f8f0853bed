//! What a run does about flaky tests: it retries the known ones, and forgives those in quarantine.
//!
//! Both must leave every other failure as it is. So Bazel is told the exact labels to retry, and an
//! exit code is forgiven only if the events explain all of it.

use std::fmt::Write;

use foldhash::HashSet;

use crate::bazel::{Exit, TestReport};
use crate::config::Quarantine;
use crate::label::Label;
use crate::plan::waves::Wave;
use crate::results::{Outcome, Status};

/// The tests that get more than one attempt.
#[derive(Default)]
pub struct Retries {
    pub labels: Vec<String>,
    pub attempts: u8,
}

impl Retries {
    /// The flags that retry those of the tests that a wave holds.
    pub(super) fn flags(&self, wave: &Wave) -> Vec<String> {
        let in_wave: HashSet<&str> = wave.labels().collect();
        let mut flags = Vec::new();
        for label in &self.labels {
            let mut covering = Label::new(label).with_wildcards();
            if covering.any(|it| in_wave.contains(it.as_str())) {
                let expression = exact_expression(label);
                flags.push(format!(
                    "--flaky_test_attempts={expression}@{}",
                    self.attempts
                ));
            }
        }
        flags
    }
}

/// A Java regular expression that matches one label as Bazel spells it.
///
/// Bazel splits the flag's value at `,` and `@`, so signs are written by their numbers.
fn exact_expression(label: &str) -> String {
    let (repository, rest) = label.split_once("//").unwrap_or(("", label));
    let mut expression = String::from("^");
    if !repository.is_empty() {
        // The canonical name has the repository's own in it, as in `@@name+` and `@@module++ext+name`.
        let name = escape(repository.trim_start_matches('@'));
        expression += &format!(r"\x40+(.*[+~])?{name}[+~]?");
    }
    format!("{expression}//{}$", escape(rest))
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || "/:_".contains(character) || !character.is_ascii() {
            escaped.push(character);
        } else {
            write!(escaped, r"\x{:02x}", character as u8).expect("a string takes any text");
        }
    }
    escaped
}

/// Whether an outcome is a failure that the quarantine forgives. A test must still build.
pub fn is_forgiven(outcome: &Outcome, quarantine: &Quarantine) -> bool {
    matches!(outcome.status, Status::Failed | Status::Timeout)
        && quarantine.contains(&outcome.target)
}

/// Whether a wave may run a test in quarantine, whose failure must not stop the others.
pub(super) fn may_hold_quarantined(wave: &Wave, quarantine: &Quarantine) -> bool {
    let may_be_one = |label| quarantine.contains(label) || Label::new(label).is_wildcard();
    !quarantine.is_empty() && wave.labels().any(may_be_one)
}

/// Bazel's exit code, or success if nothing but the failures of tests in quarantine caused it.
pub(super) fn exit_after_quarantine<'o>(
    report: &TestReport,
    outcomes: impl Iterator<Item = &'o Outcome>,
    quarantine: &Quarantine,
) -> Exit {
    let is_all_known = report.events_error.is_none() && !report.invocation.is_cut_short;
    if report.exit != Exit::TESTS_FAILED || !is_all_known {
        return report.exit;
    }
    let mut exit = report.exit;
    for outcome in outcomes {
        if is_forgiven(outcome, quarantine) {
            exit = Exit::SUCCESS;
        } else if !outcome.status.is_pass() && outcome.status != Status::Skipped {
            return report.exit;
        }
    }
    exit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_matches_one_label_and_has_no_separator() {
        for (label, same, other) in [
            ("//a:t", "//a:t", "//a:t2"),
            ("//a:t", "//a:t", "@@x+//a:t"),
            ("//a.b:c++,d@e", "//a.b:c++,d@e", "//aab:c++,d@e"),
            ("@dep//a:t", "@@dep+//a:t", "@@other_dep+//a:t"),
            ("@dep//a:t", "@@m~~ext~dep//a:t", "//a:t"),
        ] {
            let expression = exact_expression(label);
            assert!(!expression.contains([',', '@']), "{expression}");
            let expression = regex::Regex::new(&expression).unwrap();
            assert!(expression.is_match(same) && !expression.is_match(other));
        }
    }
}
