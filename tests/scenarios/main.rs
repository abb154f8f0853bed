//! Plays `testdata/scenarios/*.toml`, with one test for each case. The README there has the format.
//!
//! A test is named `FILE: CASE`, so `cargo test --test scenarios TEXT` picks a file or some cases.

mod case;
mod hashes;
// The end-to-end tests use the rest of this module.
#[allow(dead_code)]
#[path = "../e2e/repo.rs"]
mod repo;

use std::collections::BTreeMap;
use std::process::ExitCode;

use itertools::Itertools;
use libtest_mimic::{Arguments, Failed, Trial};
use regex::Regex;
use serde_json::Value as Json;

use case::{ANY_DISTANCE, Case};
use repo::{Outcome, Repo, distances};

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for case in Case::all() {
        trials.push(Trial::test(case.name.clone(), move || case.play()));
    }
    assert!(!trials.is_empty(), "there are no scenarios");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Case {
    /// Builds the repository, runs tapsel in it, and fails with all that is wrong in the answer.
    fn play(&self) -> Result<(), Failed> {
        let repo = Repo::from(&self.script());
        let args = self.arguments();
        let outcome = repo.finish(repo.tapsel("affected --format json").args(args));
        if self.error.is_some() {
            return check_exit(&outcome, 1, self.error.as_deref());
        }
        check_exit(&outcome, 0, self.warning.as_deref())?;

        let answer = outcome.json();
        let mut faults = self.selection_faults(&distances(&answer));
        faults.extend(self.list_faults(&answer));
        faults.extend(self.hash_faults(&repo));
        if faults.is_empty() {
            Ok(())
        } else {
            Err(faults.join("\n").into())
        }
    }

    /// The tests that are missed, at the wrong distance, or extra.
    fn selection_faults(&self, selected: &BTreeMap<String, u64>) -> Vec<String> {
        let expected = self.expected();
        let mut faults = Vec::new();
        for (label, &distance) in &expected {
            let wildcard = format!("{}:all", label.split(':').next().unwrap());
            match selected.get(label) {
                None if selected.contains_key(&wildcard) && self.allows(&wildcard) => {}
                None => faults.push(format!("MISSED {label}")),
                Some(&found) if distance == ANY_DISTANCE || distance == found => {}
                Some(found) => faults.push(format!("{label} at distance {found}, not {distance}")),
            }
        }
        for label in selected.keys() {
            if !expected.contains_key(label) && !self.allows(label) {
                faults.push(format!("extra {label}"));
            }
        }
        faults
    }

    /// Whether a label may be selected though it is not expected.
    fn allows(&self, label: &String) -> bool {
        self.wide || self.allow.contains(label)
    }

    /// The differences in the order, the deferred tests, the other targets and the reasons.
    fn list_faults(&self, answer: &Json) -> Vec<String> {
        let mut faults = Vec::new();
        let mut compare = |key: &str, expected: &[String], found: Vec<&str>| {
            if expected != found {
                faults.push(format!("{key} {found:?}, not {expected:?}"));
            }
        };
        if let Some(order) = &self.order {
            compare("order", order, column(answer, "tests", "label").collect());
        }
        let deferred = column(answer, "deferred", "label").sorted();
        compare("deferred", &self.deferred, deferred.collect());
        let builds = column(answer, "builds", "label").sorted();
        compare("builds", &self.builds, builds.collect());
        if let Some(reasons) = &self.reasons {
            let found = column(answer, "tests", "reason").sorted().dedup();
            compare("reasons", reasons, found.collect());
        }
        faults
    }
}

/// Checks the exit code, and that standard error matches the pattern if there is one.
fn check_exit(outcome: &Outcome, status: i32, pattern: Option<&str>) -> Result<(), Failed> {
    let is_said = match pattern {
        Some(pattern) => Regex::new(pattern)?.is_match(&outcome.stderr),
        None => true,
    };
    if outcome.status != Some(status) || !is_said {
        return Err(format!("wanted exit {status} saying {pattern:?}, got {outcome}").into());
    }
    Ok(())
}

/// One field of each entry in a list of the answer. A list that is absent counts as empty.
fn column<'j>(answer: &'j Json, list: &str, field: &'j str) -> impl Iterator<Item = &'j str> {
    let entries = answer[list].as_array().map(Vec::as_slice).unwrap_or(&[]);
    entries
        .iter()
        .map(move |entry| entry[field].as_str().unwrap())
}
