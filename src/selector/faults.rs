//! Decides which faults in build files stop a run, and which are only worth a warning.

use crate::graph::Graph;
use crate::impact::Change;
use crate::loading::{Broken, Note, hubs};
use crate::problem::{Problem, Result};

/// A fault that the change brings in or touches is an error. Returns a warning for each of the others.
pub fn check(base: &Graph, head: &Graph, change: &Change) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (package, Note { why, broken }) in head.notes() {
        let was_broken = || base.note(package).is_some_and(|note| note.broken.is_some());
        match broken {
            Some(broken) if !was_broken() || broken.files.iter().any(|file| change.cause_of(file).is_some()) => {
                return Err(problem(broken, package));
            }
            Some(_) => warnings.push(format!("{why} (it was so before this change)")),
            None if package == hubs::PACKAGE => {
                warnings.push(format!("{why} (so any change to that file selects every test)"))
            }
            None => {}
        }
    }
    warnings.sort_unstable();
    warnings.dedup();
    for path in &head.unlisted {
        let cure = "run `git submodule update --init`";
        warnings.push(format!("submodule {path} is not checked out, so tests inside it cannot be listed; {cure}"));
    }
    Ok(warnings)
}

fn problem(broken: Broken, package: &str) -> Problem {
    let file = broken.files.first().map_or(hubs::display(package), String::as_str);
    let hint = if broken.is_past_limit {
        "make the file do less; docs/limits.md lists the limits"
    } else {
        "fix the file: Bazel cannot load it either"
    };
    let message = if file.is_empty() { broken.message } else { format!("{file}: {}", broken.message) };
    Problem::new(message).detail(broken.excerpt).hint(hint)
}
