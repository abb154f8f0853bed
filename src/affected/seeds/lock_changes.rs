//! Works out which packages of a package manager's repository a change moves.

use std::collections::BTreeSet;

use super::paths::ChangedPath;
use crate::affected::change::{Cause, Change};
use crate::git::Tree;
use crate::label::{Label, RepoPath};
use crate::lockfile::{self, LockFormat, MAX_LOCK_BYTES, MovedTargets};
use crate::repos::{FileRole, LockedRepo, WorkspaceInfo};

/// What a change does to one repository.
pub enum LockChange {
    /// It alters no package.
    None,
    /// It alters only some.
    Some(MovedPackages),
    /// It may alter any, for the changed path that is given.
    Any(Option<Cause>),
}

/// The packages of a repository that moved.
pub struct MovedPackages {
    /// The lock file that changed.
    pub cause: Cause,
    pub format: LockFormat,
    pub targets: MovedTargets,
}

impl MovedPackages {
    /// Whether a target of the repository may differ. One that the lock file does not list may.
    pub fn may_hold(&self, label: &Label, root: &RepoPath) -> bool {
        let name = self.format.target_name(label, root);
        self.targets.moved.contains(&name) || !self.targets.known.contains(&name)
    }
}

/// The changed files of one repository.
#[derive(Default)]
struct ChangedFiles<'c> {
    locks: Vec<&'c ChangedPath>,
    manifests: Vec<&'c ChangedPath>,
    derived: Vec<&'c ChangedPath>,
}

/// Compares the two versions of a repository. `workspace` is that of the new one.
pub fn compare(
    old: &LockedRepo,
    new: &LockedRepo,
    workspace: &WorkspaceInfo,
    change: &Change,
    paths: &[ChangedPath],
) -> LockChange {
    let mut files = ChangedFiles::default();
    for changed in paths {
        if changed.is_directory {
            let mut own_files = new.lock_files.iter().chain(&new.derived_files);
            if own_files.any(|file| changed.covers(file)) {
                return LockChange::Any(Some(changed.cause));
            }
            continue;
        }
        match workspace.role_of(&changed.path, new) {
            Some(FileRole::Lock) => files.locks.push(changed),
            Some(FileRole::Manifest) => files.manifests.push(changed),
            Some(FileRole::Derived) => files.derived.push(changed),
            None => {}
        }
    }
    let mut all_files = files
        .locks
        .iter()
        .chain(&files.manifests)
        .chain(&files.derived);
    let cause = all_files.next().map(|changed| changed.cause);
    let requested = BTreeSet::from_iter(lockfile::differing_keys(&old.requests, &new.requests));
    if cause.is_none() && requested.is_empty() {
        return LockChange::None;
    }
    // Files that a user names have no old contents.
    let Some(trees) = &change.trees else {
        return LockChange::Any(cause);
    };
    compare_files(new, &files, requested, trees).unwrap_or(LockChange::Any(cause))
}

/// Returns `None` if the files cannot tell which packages moved.
fn compare_files(
    repo: &LockedRepo,
    files: &ChangedFiles,
    mut requested: BTreeSet<String>,
    trees: &[Tree; 2],
) -> Option<LockChange> {
    for changed in &files.manifests {
        let (old, new) = parse_both(trees, &changed.path, lockfile::parse_manifest)?;
        if old.settings != new.settings {
            return None;
        }
        requested.extend(lockfile::differing_keys(&old.packages, &new.packages));
    }
    let Some(first_lock) = files.locks.first() else {
        // A request that the lock file does not follow makes the package manager fail, or resolve
        // all over again.
        let is_unchanged = requested.is_empty() && files.derived.is_empty();
        return is_unchanged.then_some(LockChange::None);
    };
    let format = LockFormat::of(repo.manager, &first_lock.path)?;
    let mut targets = MovedTargets::default();
    for changed in &files.locks {
        let format = LockFormat::of(repo.manager, &changed.path)?;
        let (old, new) = parse_both(trees, &changed.path, |bytes, path| {
            format.parse(bytes, path)
        })?;
        let mut in_file = old.compare(&new, &requested)?;
        targets.has_changes |= in_file.has_changes;
        targets.moved.append(&mut in_file.moved);
        targets.known.append(&mut in_file.known);
    }
    if !targets.has_changes {
        return files.derived.is_empty().then_some(LockChange::None);
    }
    Some(LockChange::Some(MovedPackages {
        cause: first_lock.cause,
        format,
        targets,
    }))
}

/// Parses a file in both trees. Returns `None` if either lacks it, or it cannot be read or parsed.
fn parse_both<T: Send>(
    [old, new]: &[Tree; 2],
    path: &RepoPath,
    parse: impl Fn(&[u8], &RepoPath) -> Option<T> + Sync,
) -> Option<(T, T)> {
    let (old, new) = rayon::join(
        || parse_in(old, path, &parse),
        || parse_in(new, path, &parse),
    );
    old.zip(new)
}

/// Parses a file. Returns `None` if the tree lacks it, or it cannot be read or parsed.
pub fn parse_in<T>(
    tree: &Tree,
    path: &RepoPath,
    parse: impl Fn(&[u8], &RepoPath) -> Option<T>,
) -> Option<T> {
    let (_, entry) = tree.resolve(path).ok()??;
    parse(&tree.read(&entry, MAX_LOCK_BYTES).ok()?, path)
}
