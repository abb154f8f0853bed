//! The job that runs everything, for when no selection can be made.
//!
//! It needs no graph: Bazel gets the user's own patterns and tags, or else `//...`.

use crate::pattern::{Scope, TargetPattern};
use crate::plan::job::{Job, Task};
use crate::project::Filter;

/// The job of all targets that the filter admits.
pub fn everything(filter: &Filter) -> Job {
    let mut job = Job::default();
    let mut labels = Vec::new();
    if starts_from_everything(&filter.scope) {
        labels.push("//...:all".to_owned());
    }
    for (adds, pattern) in filter.scope.patterns() {
        let text = match pattern {
            // With this name it counts as a wildcard.
            TargetPattern::Below(..) => format!("{pattern}:all"),
            _ => pattern.to_string(),
        };
        if !adds {
            job.filter.patterns.push(format!("-{text}"));
            continue;
        }
        // It may bring back what an earlier pattern took away.
        if !job.filter.patterns.is_empty() {
            job.filter.patterns.push(text.clone());
        }
        labels.push(text);
    }
    if !filter.tags.is_empty() {
        job.filter.tags = filter.tags.terms();
        job.filter.unchecked.extend(labels.iter().cloned());
    }
    for label in labels {
        job.tests.push(Task {
            label,
            distance: 1,
            ..Task::default()
        });
    }
    job
}

fn starts_from_everything(scope: &Scope) -> bool {
    scope.patterns().next().is_none_or(|(adds, _)| !adds)
}
