//! A temporary place for copies of a workspace, and for the files that Bazel reads and writes.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Bazel;
use crate::error::{Context, ErrorKind, Result};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        // Only its owner may enter, since Bazel's events and logs hold the environment.
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(PermissionsExt::from_mode(0o700));
        builder
            .prefix("tapsel-")
            .tempdir()
            .map(Self)
            .context(ErrorKind::Io, "cannot make a temporary folder")
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A new, empty folder, as a real path.
    pub fn folder(&self) -> Result<PathBuf> {
        let folder = TempDir::with_prefix_in("copy-", self.0.path())
            .and_then(|folder| dunce::canonicalize(folder.keep()));
        folder.context(ErrorKind::Io, "cannot make a temporary folder")
    }

    /// A server that stops when it is dropped. All share one output base, so a repository is fetched only once.
    pub fn bazel(&self, program: &Path, workspace: &Path) -> Bazel {
        let mut bazel = Bazel::new(program, workspace);
        bazel.output_base = Some(self.path("output"));
        bazel
    }
}

#[cfg(unix)]
impl Drop for Scratch {
    fn drop(&mut self) {
        unlock(self.0.path());
    }
}

/// Repository rules leave read-only folders, whose files could not be removed. Links are not followed.
#[cfg(unix)]
fn unlock(folder: &Path) {
    std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700)).ok();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .for_each(|entry| unlock(&entry.path()));
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn other_users_cannot_enter() {
        let scratch = Scratch::new().unwrap();
        assert_eq!(
            scratch.path(".").metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }

    #[test]
    fn removal_spares_what_an_output_base_links_to() {
        let install = tempfile::tempdir().unwrap();
        let tools = install.path().join("embedded_tools");
        std::fs::create_dir(&tools).unwrap();
        let scratch = Scratch::new().unwrap();
        let link = scratch.path("install");
        std::os::unix::fs::symlink(install.path(), &link).unwrap();
        drop(scratch);
        assert!(tools.is_dir() && !link.is_symlink());
    }
}
