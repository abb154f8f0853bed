//! Keeps what an earlier sync knew and a later one could not find out, as when a download fails.
//!
//! An earlier fact comes with its own key and definitions, so it holds exactly where it did before.

use crate::facts::{Document, Facts, QueryScope};

/// Adds to a new document from the facts that it replaces. `has_errors` says whether Bazel failed to
/// load or fetch something.
pub fn keep_earlier(document: &mut Document, earlier: &Facts, has_errors: bool) {
    let definitions = &earlier.workspace().definitions;
    for (id, facts) in &mut document.packages {
        if facts.is_left_out
            && let Some(before) = earlier.package(id)
            && !before.is_left_out
        {
            for digest in &before.definitions {
                if let Some(definition) = definitions.get(digest) {
                    let kept = &mut document.workspace.definitions;
                    kept.insert(*digest, definition.clone());
                }
            }
            *facts = before;
        }
    }
    if !has_errors && document.scope == QueryScope::All {
        return;
    }

    // These only add edges. A target that the new facts do not list leads where its repository does.
    let reads = earlier.workspace().reads.iter().cloned();
    document.workspace.reads.extend(reads);
    let external = &mut document.external;
    for (repo, ends) in &earlier.external().repos {
        let kept = external.repos.entry(repo.clone()).or_default();
        kept.extend(ends.iter().cloned());
    }
    for (label, ends) in &earlier.external().targets {
        if let Some(kept) = external.targets.get_mut(label) {
            kept.extend(ends.iter().cloned());
        }
    }
    for (repo, labels) in &earlier.external().macros {
        let kept = external.macros.entry(repo.clone()).or_default();
        kept.extend(labels.iter().cloned());
    }
    for (class, labels) in &earlier.external().classes {
        let kept = external.classes.entry(class.clone()).or_default();
        kept.extend(labels.iter().cloned());
    }
}
