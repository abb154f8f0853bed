//! A temporary directory for copies of a workspace, and for the files that Bazel reads and writes.
//!
//! Only its owner may enter it, since Bazel's events and logs hold the environment. It is removed
//! when it is dropped, with any output base in it.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::program::Bazel;
use super::startup::Startup;
use crate::error::{Context, ErrorKind, Result};

const CREATING: &str = "cannot make a temporary directory";

/// A private temporary directory.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("tapsel-");
        #[cfg(unix)]
        builder.permissions(PermissionsExt::from_mode(0o700));
        let directory = builder.tempdir().context(ErrorKind::Io, CREATING)?;
        Ok(Self(directory))
    }

    /// The path for a file of this name. Nothing is created.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes a new, empty directory, and returns its path with no symbolic link in it.
    pub fn folder(&self) -> Result<PathBuf> {
        let directory =
            TempDir::with_prefix_in("copy-", self.0.path()).context(ErrorKind::Io, CREATING)?;
        dunce::canonicalize(directory.keep()).context(ErrorKind::Io, CREATING)
    }

    /// Bazel on a private server, which stops when the result is dropped. All such servers share one
    /// output base, so that an external repository is fetched only once.
    pub fn bazel(&self, startup: &Startup, workspace: &Path) -> Bazel {
        Bazel::new(startup, workspace).with_output_base(self.path("output"))
    }
}

#[cfg(unix)]
impl Drop for Scratch {
    fn drop(&mut self) {
        make_writable(self.0.path());
    }
}

/// Makes a directory and those below it writable, without following links. Repository rules leave
/// read-only directories, whose files could not be removed otherwise.
#[cfg(unix)]
fn make_writable(directory: &Path) {
    std::fs::set_permissions(directory, PermissionsExt::from_mode(0o700)).ok();
    let Ok(entries) = std::fs::read_dir(directory) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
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
