//! Writes a commit's files to a directory of their own, so that Bazel can run on them.
//!
//! The copy is no clone and no linked work tree. git writes it from the repository itself, through an
//! index of its own. So git fetches what a partial clone lacks, and the repository keeps no trace.

use std::path::Path;

use bstr::ByteSlice;

use super::entry::Id;
use super::repository::Repository;
use super::{index, program};
use crate::error::{Context, ErrorKind, Result};

/// With these the copy is whole, runs no hook and leaves nothing in the git directory.
const SETTINGS: [&str; 6] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=",
    "submodule.recurse=false",
];

impl Repository {
    /// Puts a commit's files in an empty directory, with those of the submodules that are checked out.
    pub fn check_out(&self, commit: Id, directory: &Path) -> Result<()> {
        let state_dir =
            tempfile::tempdir().context(ErrorKind::Io, "cannot make a temporary directory")?;
        self.move_copy(&commit.to_string(), directory, state_dir.path())
    }

    /// Does what [`Repository::check_out`] does, for a directory that is used for commit after commit.
    ///
    /// `state_dir` records what the directory holds, so that only what differs is written.
    pub fn move_copy(&self, commit: &str, directory: &Path, state_dir: &Path) -> Result<()> {
        let _span = tracing::info_span!("check out a copy").entered();
        let source = Source {
            git_dir: &self.common_dir,
            work_dir: self.work_dir.as_deref(),
        };
        source.copy(commit, directory, state_dir)
    }
}

/// The repository or submodule that is copied from.
struct Source<'s> {
    git_dir: &'s Path,
    /// Where its submodules are checked out.
    work_dir: Option<&'s Path>,
}

impl Source<'_> {
    fn copy(&self, commit: &str, destination: &Path, state_dir: &Path) -> Result<()> {
        // Each submodule needs an index of its own, so the file is named after the destination.
        let destination_hash =
            xxhash_rust::xxh3::xxh3_64(destination.as_os_str().as_encoded_bytes());
        let index_file = state_dir.join(format!("{destination_hash:x}"));
        let git = |arguments: &[&str]| {
            let mut command = program::elsewhere(program::git(destination, &[]));
            for setting in SETTINGS {
                command.args(["-c", setting]);
            }
            command
                .args(arguments)
                .env("GIT_DIR", self.git_dir)
                .env("GIT_WORK_TREE", destination)
                .env("GIT_INDEX_FILE", &index_file);
            program::output(command, &format!("check out a temporary copy of {commit}"))
        };
        git(&["read-tree", "--reset", "-u", commit])?;

        let Some(work_dir) = self.work_dir else {
            return Ok(());
        };
        let output = git(&index::LIST_COMMAND)?;
        for entry in index::entries(&output).filter(|entry| entry.is_submodule()) {
            let path = entry.path.to_path_lossy();
            let submodule_dir = work_dir.join(&path);
            let submodule = Source {
                git_dir: &submodule_dir.join(".git"),
                work_dir: Some(&submodule_dir),
            };
            if !submodule.git_dir.exists() {
                continue;
            }
            let hint = format!("run `git fetch` in the submodule {}", path.display());
            submodule
                .copy(
                    &entry.id().to_str_lossy(),
                    &destination.join(&path),
                    state_dir,
                )
                .map_err(|error| error.hint(hint))?;
        }
        Ok(())
    }
}
