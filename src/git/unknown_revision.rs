//! Explains why a revision names no commit, and what to do about it.
//!
//! git2 only says that it was not found. The usual causes are a shallow clone, a branch that exists
//! only at the remote, and a typing error, and each has its own cure.

use std::path::Path;

use super::branches::short_name;
use crate::error::Error;

/// A reference is suggested only if it is at most this many edits from what was typed.
const MAX_TYPOS: usize = 2;

/// Makes the error for a revision that git2 could not resolve to a commit.
pub fn unknown_revision(
    repository: &git2::Repository,
    revision: &str,
    cause: &git2::Error,
) -> Error {
    // In `main~2^`, the name is `main` and the rest leads to one of its ancestors.
    let (name, ancestry) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
    let exists = |name: &str| repository.revparse_single(name).is_ok();
    let name_exists = exists(name);
    let unknown = Error::git(format!("unknown revision `{revision}`"));

    if !name_exists && name == "HEAD" {
        return Error::git("this repository has no commits yet")
            .hint("commit once, or name the changed files with --files");
    }
    if revision.contains("..") {
        return unknown.hint("name one commit here, not a range");
    }
    if revision.starts_with("//") {
        return unknown.hint("this is a label; --help shows where the revision goes");
    }
    if name_exists {
        let steps = steps_back(ancestry);
        if steps == 0 {
            return unknown
                .detail(cause.message())
                .hint("name a commit, a branch or a tag");
        }
        if repository.is_shallow() {
            return Error::git(format!(
                "this shallow clone does not reach back to {revision}"
            ))
            .hint(format!("run `git fetch --deepen={steps}`"));
        }
        return unknown.hint(format!(
            "the history of {name} does not reach back that far"
        ));
    }
    if exists(&format!("origin/{name}")) {
        return unknown.hint(format!("did you mean origin/{revision}?"));
    }
    if repository.is_shallow() {
        let branch = name.strip_prefix("origin/").unwrap_or(name);
        let refspec = format!("{branch}:refs/remotes/origin/{branch}");
        return Error::git(format!("this shallow clone does not hold `{revision}`")).hint(format!(
            "run `git fetch --unshallow --filter=tree:0 origin {refspec}`, and use origin/{branch}"
        ));
    }
    if Path::new(revision).is_file() {
        return unknown.hint("put --files before a file's path");
    }
    match similar_reference(repository, name) {
        Some(meant) => unknown.hint(format!("did you mean {meant}{ancestry}?")),
        None => unknown.hint("check the spelling with `git branch --all`, or run `git fetch`"),
    }
}

/// How many commits back a suffix such as `~2^` may lead.
fn steps_back(ancestry: &str) -> u64 {
    let mut steps: u64 = 0;
    for count in ancestry.split(['~', '^']).skip(1) {
        // A sign with no number is one step, and one such as `^{tree}` is none.
        let count = if count.is_empty() {
            1
        } else {
            count.parse().unwrap_or(0)
        };
        steps = steps.saturating_add(count);
    }
    steps
}

/// A branch or tag that is a typing error away, or the main branch under its other name.
fn similar_reference(repository: &git2::Repository, name: &str) -> Option<String> {
    let mut candidates = Vec::new();
    for reference in repository.references().ok()?.flatten() {
        let candidate = short_name(&reference);
        candidates.push((typos(name, &candidate), candidate));
    }
    let (typos, nearest) = candidates.into_iter().min()?;
    // Any two short names are only a few edits apart.
    if typos > MAX_TYPOS.min(name.len() / 3) {
        return None;
    }
    Some(nearest)
}

/// How many edits turn one name into the other. `master` for `main` counts as none.
fn typos(a: &str, b: &str) -> usize {
    let as_typed = strsim::damerau_levenshtein(a, b);
    let renamed =
        strsim::damerau_levenshtein(&a.replace("master", "main"), &b.replace("master", "main"));
    as_typed.min(renamed)
}
