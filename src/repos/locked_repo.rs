//! The repositories whose packages a lock file pins.

use std::collections::BTreeMap;

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::{RepoNameBuf, RepoPath, RepoPathBuf};
use crate::lockfile;
use crate::package::{ImplicitNode, PackageManager};

/// A repository of a package manager, such as `@maven` or `@pypi`.
///
/// Its lock files, its manifests and its list of packages are in no node's digest. They are
/// compared package by package, and only in a change that touches them.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub struct LockedRepo {
    pub name: RepoNameBuf,
    pub manager: PackageManager,
    /// The extension or the repository that has changed if the comparison can say nothing better.
    pub owner: ImplicitNode,
    /// Whether other modules may be built against its packages.
    pub is_shared: bool,
    pub lock_files: Vec<RepoPathBuf>,
    /// The files that a tool derives from the lock files, such as `cargo-bazel-lock.json`.
    pub derived_files: Vec<RepoPathBuf>,
    /// A hash of what the calls ask of each package, by its key in the lock file.
    pub requests: BTreeMap<String, u64>,
}

/// What a file is to a [`LockedRepo`].
#[derive(Clone, Copy)]
pub enum FileRole {
    Lock,
    Manifest,
    Derived,
}

impl LockedRepo {
    /// Whether a change to a file is left to this repository's comparison, and not to `node`.
    pub fn compares(&self, node: &ImplicitNode, path: &RepoPath) -> bool {
        self.owner == *node && self.role_of(path).is_some()
    }

    /// What a file is to this repository, if no other has a lock file that is nearer to it.
    pub fn role_of(&self, path: &RepoPath) -> Option<FileRole> {
        if self.lock_files.iter().any(|file| *file == path) {
            Some(FileRole::Lock)
        } else if self.derived_files.iter().any(|file| *file == path) {
            Some(FileRole::Derived)
        } else if lockfile::is_manifest(self.manager, path) && self.lock_above(path).is_some() {
            Some(FileRole::Manifest)
        } else {
            None
        }
    }

    /// The nearest directory above a path that holds one of the lock files.
    pub(super) fn lock_above(&self, path: &RepoPath) -> Option<&RepoPath> {
        let directories = self.lock_files.iter().map(|file| file.parent());
        directories
            .filter(|directory| path.is_within(directory))
            .max()
    }
}
