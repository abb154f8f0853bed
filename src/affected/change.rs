//! What changed, in terms of paths.

use std::collections::BTreeMap;

use crate::bazel::LOCK_FILE;
use crate::error::Result;
use crate::git::{self, Entry, Tree};
use crate::label::RepoPath;
use crate::lockfile::{MAX_LOCK_BYTES, ModuleLockDiff};

/// The index of a changed path in its [`Change`].
pub type Cause = u32;

/// The paths that differ between two trees, or that a user named.
#[derive(Clone, Default)]
pub struct Change {
    /// The paths from the root of the git repository, sorted.
    pub paths: Vec<String>,
    /// The paths that stand for all below them, such as a submodule that cannot be compared.
    pub directories: Vec<Cause>,
    /// Whether the paths were named. Their old contents are then not known, so all that they
    /// define counts as changed.
    pub is_named: bool,
    pub(super) module_lock: Option<ModuleLockChange>,
    /// The base and the head, for the files that are compared by their meaning. Named paths have none.
    pub(super) trees: Option<[Tree; 2]>,
}

/// A change to `MODULE.bazel.lock`. The file is large, so it is read only when it has changed.
#[derive(Clone)]
pub(super) struct ModuleLockChange {
    pub cause: Cause,
    pub diff: ModuleLockDiff,
}

impl Change {
    /// Compares two trees. `root` is the workspace's directory.
    pub fn between(base: &Tree, head: &Tree, root: &RepoPath) -> Result<Change> {
        let mut entries = base.changes_to(head)?;
        // An edit to `.gitattributes` alters files whose blobs stay the same.
        entries.extend(head.converted_by(&entries)?);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);

        let lock_path = root.join(LOCK_FILE);
        let mut change = Change {
            trees: Some([base.clone(), head.clone()]),
            ..Change::default()
        };
        for (entry, cause) in entries.into_iter().zip(0..) {
            if is_submodule(entry.old.as_ref()) || is_submodule(entry.new.as_ref()) {
                change.directories.push(cause);
            }
            if entry.path == lock_path.as_str() {
                let diff = compare_module_locks(head, &entry);
                change.module_lock = Some(ModuleLockChange { cause, diff });
            }
            change.paths.push(entry.path);
        }
        Ok(change)
    }

    /// The change in which these paths differ, and a tree to compare `head` with.
    ///
    /// That tree has the paths that `head` lacks, as if they had been deleted. It lacks the named
    /// BUILD files, as if they were new, since a new one takes files from the package around it.
    pub fn named(mut paths: Vec<String>, head: &Tree) -> Result<(Change, Tree)> {
        let mut found = Vec::new();
        for path in &paths {
            if let Some((real_path, entry)) = find_named(path, head)? {
                found.push(git::Change {
                    path: real_path,
                    old: None,
                    new: Some(entry),
                });
            }
        }
        found.extend(head.converted_by(&found)?);
        paths.extend(found.into_iter().map(|entry| entry.path));
        paths.sort();
        paths.dedup();

        let mut directories = Vec::new();
        let mut edits = BTreeMap::new();
        for (path, cause) in paths.iter().zip(0..) {
            let Some((real_path, entry)) = head.resolve(path)? else {
                edits.insert(path.clone(), Some(head.unsaved_file(Vec::new())));
                continue;
            };
            if !entry.kind.is_file() {
                directories.push(cause);
            } else if real_path == *path && may_be_new_package(RepoPath::new(path), head)? {
                edits.insert(real_path, None);
            }
        }
        let change = Change {
            paths,
            directories,
            is_named: true,
            ..Change::default()
        };
        Ok((change, head.edited(&edits)?))
    }

    pub fn path(&self, cause: Cause) -> &RepoPath {
        RepoPath::new(&self.paths[cause as usize])
    }

    /// The index of a path, if it has changed.
    pub fn cause_of(&self, path: &str) -> Option<Cause> {
        let index = self
            .paths
            .binary_search_by(|other| other.as_str().cmp(path));
        index.ok().map(|index| index as Cause)
    }

    /// The changed paths at or below a directory, in order.
    pub fn causes_within(&self, directory: &RepoPath) -> impl Iterator<Item = Cause> {
        let first = self
            .paths
            .partition_point(|path| path.as_str() < directory.as_str());
        // `a.txt` sorts between `a` and `a/b`, so a path can start right and not be within.
        (first as Cause..self.paths.len() as Cause)
            .take_while(|cause| self.path(*cause).starts_with(directory.as_str()))
            .filter(|cause| self.path(*cause).is_within(directory))
    }
}

fn is_submodule(entry: Option<&Entry>) -> bool {
    entry.is_some_and(|entry| entry.kind == git::Kind::Submodule)
}

/// Compares the two sides of the lock file. If it is gone or cannot be read, any module may differ.
fn compare_module_locks(tree: &Tree, lock_file: &git::Change) -> ModuleLockDiff {
    let read = |entry: &Option<Entry>| tree.read(entry.as_ref()?, MAX_LOCK_BYTES).ok();
    match (read(&lock_file.old), read(&lock_file.new)) {
        (Some(old), Some(new)) => ModuleLockDiff::between(Some(&old), &new),
        (None, Some(new)) if lock_file.old.is_none() => ModuleLockDiff::between(None, &new),
        _ => ModuleLockDiff::everything(),
    }
}

/// The real path and the entry that a named path stands for.
///
/// A path through a link, or into a submodule that is not there, changes what it leads to. One that
/// exists only in another letter case may have been renamed, or just be typed so.
fn find_named(path: &str, head: &Tree) -> Result<Option<(String, Entry)>> {
    if let Some(found) = head.resolve(path)? {
        return Ok(Some(found));
    }
    match head.respelt(path)? {
        Some(other_spelling) => head.resolve(&other_spelling),
        None => Ok(None),
    }
}

/// Whether a file is a BUILD file that may be taken for new. One with `.bzl` files beside it is
/// not, since every package that loads them would seem to have been broken before.
fn may_be_new_package(path: &RepoPath, head: &Tree) -> Result<bool> {
    if path.parent().is_root() || !path.is_build_file() {
        return Ok(false);
    }
    let Some((_, directory)) = head.resolve(path.parent())? else {
        return Ok(false);
    };
    let listing = head.listing(directory.id)?;
    Ok(!listing.iter().any(|entry| entry.name.ends_with(".bzl")))
}
