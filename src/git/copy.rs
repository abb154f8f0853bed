//! A commit's files in a folder of their own.

use std::path::Path;

use bstr::ByteSlice;

use super::{Id, Repository, program};
use crate::error::{Context, ErrorKind, Result};

/// The copy is whole, runs no hook and leaves nothing in the git directory.
const SETTINGS: [&str; 6] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=",
    "submodule.recurse=false",
];

impl Repository {
    /// Puts the files of a commit in an empty folder, with those of the submodules that are checked out.
    pub fn check_out(&self, commit: Id, folder: &Path) -> Result<()> {
        let state =
            tempfile::tempdir().context(ErrorKind::Git, "cannot make a temporary folder")?;
        self.move_copy(&commit.to_string(), folder, state.path())
    }

    /// As `check_out`, for a folder that is used again. With the same `state` folder, only what differs is written.
    pub fn move_copy(&self, commit: &str, folder: &Path, state: &Path) -> Result<()> {
        copy(
            &self.common_dir,
            self.work_dir.as_deref(),
            commit,
            folder,
            state,
        )
    }
}

/// It goes through an index of its own, and no clone, so that git fetches what a partial clone lacks.
fn copy(
    git_dir: &Path,
    work_dir: Option<&Path>,
    commit: &str,
    folder: &Path,
    state: &Path,
) -> Result<()> {
    let index = state.join(format!(
        "{:x}",
        xxhash_rust::xxh3::xxh3_64(folder.as_os_str().as_encoded_bytes())
    ));
    let git = |arguments: &[&str]| {
        let mut command = program::elsewhere(program::git(folder, &[]));
        command
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments);
        command
            .env("GIT_DIR", git_dir)
            .env("GIT_WORK_TREE", folder)
            .env("GIT_INDEX_FILE", &index);
        program::output(command, &format!("check out a temporary copy of {commit}"))
    };
    git(&["read-tree", "--reset", "-u", commit])?;
    for record in git(&["ls-files", "--stage", "-z"])?.split_str("\0") {
        let Some((entry, path)) = record
            .strip_prefix(b"160000 ")
            .and_then(|rest| rest.split_once_str("\t"))
        else {
            continue;
        };
        let (commit, path) = (
            entry.fields().next().unwrap_or_default().to_str_lossy(),
            path.to_path_lossy(),
        );
        if let Some(inner) = work_dir
            .map(|outer| outer.join(&path))
            .filter(|inner| inner.join(".git").exists())
        {
            copy(
                &inner.join(".git"),
                Some(&inner),
                &commit,
                &folder.join(&path),
                state,
            )
            .map_err(|problem| {
                problem.hint(format!(
                    "run `git fetch` in the submodule {}",
                    path.display()
                ))
            })?;
        }
    }
    Ok(())
}
