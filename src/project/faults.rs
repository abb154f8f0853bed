//! Decides which faults in build files stop a run, and which are only worth a warning.
//!
//! A fault stops the run if it is certainly the file's own, the change brings it in or touches it,
//! and Bazel would have to load the package for the patterns that were asked for. Any other package
//! with a fault is unsure, so Bazel judges it.

use roaring::RoaringBitmap;

use crate::affected::Change;
use crate::error::{Error, ErrorKind};
use crate::graph::{Graph, NodeId};
use crate::label::PackageId;
use crate::package::{IMPLICIT_PACKAGE, LoadFailure, NodeKind, UnsureNote};
use crate::pattern::Scope;

/// What is wrong with the build files at the head of a change.
#[derive(Default)]
pub struct Faults {
    /// One for each fault that is worth a word, including the one in `error`.
    pub warnings: Vec<String>,
    /// The first fault that should stop the run.
    pub error: Option<Error>,
}

impl Faults {
    /// Reviews every package of `head` that failed to load.
    pub fn find(base: &Graph, head: &Graph, change: &Change, scope: &Scope) -> Self {
        let mut faults = Self::default();
        for (package, UnsureNote { why, failure, .. }) in head.notes() {
            let Some(failure) = failure else { continue };
            let is_new = is_new_or_touched(base, package, &failure, change);
            let warning = if !failure.is_certain && package == IMPLICIT_PACKAGE {
                format!("{why} (so any change to that file selects every test)")
            } else if !failure.is_certain && is_new {
                format!(
                    "{why}\n{}\n{} is selected whole, so that Bazel can judge it",
                    failure.excerpt,
                    package.without_colon()
                )
            } else if !failure.is_certain {
                continue;
            } else if !is_new {
                format!("{why} (it was so before this change)")
            } else if !is_needed(head, package, scope) {
                format!("{why} (the patterns leave it out, and nothing in them depends on it)")
            } else {
                faults
                    .error
                    .get_or_insert_with(|| to_error(failure, package));
                format!("{why} (so all that it may define is selected)")
            };
            faults.warnings.push(warning);
        }
        // Many packages can fail for one `.bzl` file.
        faults.warnings.sort_unstable();
        faults.warnings.dedup();
        for path in &head.absent_submodules {
            faults.warnings.push(format!(
                "submodule {path} is not checked out, so tests inside it cannot be listed; \
                 run `git submodule update --init`"
            ));
        }
        faults
    }
}

/// Whether the change brings a package's failure in, makes it certain, or edits a file on the way
/// to it.
fn is_new_or_touched(
    base: &Graph,
    package: &PackageId,
    failure: &LoadFailure,
    change: &Change,
) -> bool {
    let Some(before) = base.note(package).and_then(|note| note.failure) else {
        return true;
    };
    let is_touched = failure
        .files
        .iter()
        .any(|file| change.cause_of(file).is_some());
    is_touched || failure.is_certain && !before.is_certain
}

/// Whether the scope holds any of the package, or anything that may depend on it.
fn is_needed(graph: &Graph, package: &PackageId, scope: &Scope) -> bool {
    if package == IMPLICIT_PACKAGE || scope.touches(package) {
        return true;
    }
    let mut pending: Vec<NodeId> = graph.nodes(package).collect();
    // Something unknown may depend on a label in the package that has no node.
    pending.extend(graph.ranges_overlapping(package));
    let global_nodes = graph.global_nodes();
    let mut seen = RoaringBitmap::new();
    while let Some(node) = pending.pop() {
        if !seen.insert(node.0) {
            continue;
        }
        let label = graph.label(node);
        let is_in_scope = match graph.kind(node) {
            NodeKind::UnknownRule | NodeKind::Wildcard => scope.touches(label.package()),
            kind if kind.is_rule() => scope.contains(label),
            _ => global_nodes.contains(&node),
        };
        if is_in_scope {
            return true;
        }
        graph.for_each_affected(node, |dependent| pending.push(dependent));
    }
    false
}

/// The error that stops a run for a package's failure.
fn to_error(failure: LoadFailure, package: &PackageId) -> Error {
    let file = match failure.files.first() {
        Some(file) => file.as_str(),
        None if package == IMPLICIT_PACKAGE => "",
        None => package.as_str(),
    };
    let message = if file.is_empty() {
        failure.message
    } else {
        format!("{file}: {}", failure.message)
    };
    let error = if failure.is_past_limit {
        Error::new(ErrorKind::Limit, message)
            .hint("make the file do less; docs/limits.md lists the limits")
    } else {
        Error::workspace(message).hint("fix the file: Bazel cannot load it either")
    };
    error.detail(failure.excerpt)
}
