//! Decides which faults in build files stop a run, and which are only worth a warning.

use crate::affected::Change;
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::loading::{Failure, Note, hubs};

/// A certain fault that the change brings in or touches is an error. Returns warnings for the others.
pub fn check(base: &Graph, head: &Graph, change: &Change) -> Result<Vec<String>> {
    let (warnings, error) = review(base, head, change);
    error.map_or(Ok(warnings), Err)
}

/// For history, which cannot be mended: every fault is a warning.
pub fn tolerate(base: &Graph, head: &Graph, change: &Change) -> Vec<String> {
    review(base, head, change).0
}

fn review(base: &Graph, head: &Graph, change: &Change) -> (Vec<String>, Option<Error>) {
    let (mut warnings, mut error) = (Vec::new(), None);
    for (package, Note { why, failure }) in head.notes() {
        let Some(failure) = failure else { continue };
        let before = base.note(package).and_then(|note| note.failure);
        let is_new = before.is_none_or(|before| failure.is_certain && !before.is_certain)
            || failure
                .files
                .iter()
                .any(|file| change.cause_of(file).is_some());
        match (failure.is_certain, is_new) {
            (true, true) => {
                warnings.push(format!("{why} (so all that it may define is selected)"));
                error.get_or_insert_with(|| problem(failure, package));
            }
            (true, false) => warnings.push(format!("{why} (it was so before this change)")),
            _ if package == hubs::PACKAGE => warnings.push(format!(
                "{why} (so any change to that file selects every test)"
            )),
            (false, true) => {
                let outcome = format!(
                    "{} is selected whole, so that Bazel can judge it",
                    package.trim_end_matches(':')
                );
                warnings.push(format!("{why}\n{}\n{outcome}", failure.excerpt));
            }
            (false, false) => {}
        }
    }
    warnings.sort_unstable();
    warnings.dedup();
    for path in &head.unlisted {
        let cure = "run `git submodule update --init`";
        warnings.push(format!(
            "submodule {path} is not checked out, so tests inside it cannot be listed; {cure}"
        ));
    }
    (warnings, error)
}

fn problem(failure: Failure, package: &str) -> Error {
    let file = failure
        .files
        .first()
        .map_or(hubs::display(package), String::as_str);
    let hint = if failure.is_past_limit {
        "make the file do less; docs/limits.md lists the limits"
    } else {
        "fix the file: Bazel cannot load it either"
    };
    let message = if file.is_empty() {
        failure.message
    } else {
        format!("{file}: {}", failure.message)
    };
    Error::request(message).detail(failure.excerpt).hint(hint)
}
