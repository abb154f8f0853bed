//! A temporary place for copies of a workspace, and for what Bazel writes about them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Bazel;
use crate::problem::{Context, Result};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        TempDir::with_prefix("tapsel-").map(Self).context("cannot make a temporary folder")
    }

    /// A new, empty folder, as a real path.
    pub fn folder(&self) -> Result<PathBuf> {
        let folder =
            TempDir::with_prefix_in("copy-", self.0.path()).and_then(|folder| dunce::canonicalize(folder.keep()));
        folder.context("cannot make a temporary folder")
    }

    /// A server that stops when it is dropped. All share one output base, so a repository is fetched only once.
    pub fn bazel(&self, program: &Path, workspace: &Path) -> Bazel {
        let mut bazel = Bazel::new(program, workspace);
        bazel.output_base = Some(self.0.path().join("output"));
        bazel
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        unlock(self.0.path());
    }
}

/// Repository rules leave read-only folders, whose files could not be removed. Links are not followed.
fn unlock(folder: &Path) {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|entry| unlock(&entry.path()));
}
