//! Trees, diffs, the work tree and the log. The only user of git2 and the git program.

mod branches;
mod changelists;
mod conversions;
mod copy;
mod diff;
mod extent;
mod log;
mod objects;
mod path_list;
mod program;
mod replacements;
mod revisions;
mod tree;
mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use diff::Change;
pub use extent::Extent;
pub use git2::Oid as Id;
pub use log::{Changelist, path_hash};
use objects::Objects;
use parking_lot::Mutex;
pub use path_list::listed_paths;
pub use revisions::{Comparison, Revisions};
pub use tree::{Entry, Kind, Listing, Tree};

use crate::error::{Context, Error, ErrorKind, Result};

pub struct Repository {
    /// Shared by linked work trees.
    pub common_dir: PathBuf,
    /// Absent in a bare repository.
    pub work_dir: Option<PathBuf>,
    handle: Mutex<git2::Repository>,
    objects: Arc<Objects>,
}

#[derive(Clone)]
pub struct Commit {
    pub id: Id,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub tree: Tree,
}

impl Repository {
    /// Opens the repository that `folder` is in.
    pub fn discover(folder: &Path) -> Result<Self> {
        objects::configure();
        let ceilings: [&Path; 0] = [];
        let found = match std::env::var_os("GIT_DIR") {
            Some(_) => git2::Repository::open_from_env(),
            None => {
                git2::Repository::open_ext(folder, git2::RepositoryOpenFlags::CROSS_FS, ceilings)
            }
        };
        let handle = found.map_err(|error| match error.code() {
            git2::ErrorCode::NotFound => {
                Error::git(format!("{} is not in a git repository", folder.display()))
                    .hint("run tapsel inside a clone of a Bazel repository, or name one with -C")
            }
            git2::ErrorCode::Owner => Error::git(error.message())
                .hint("if you trust it, run `git config --global --add safe.directory <its path>`"),
            _ => Error::git(format!(
                "cannot open the git repository: {}",
                error.message()
            )),
        })?;
        let work_dir = handle
            .workdir()
            .map(dunce::canonicalize)
            .transpose()
            .context(ErrorKind::Git, "cannot find the work tree")?;
        let git_dir = dunce::canonicalize(handle.path())
            .context(ErrorKind::Git, "cannot find the git directory")?;
        if work_dir
            .as_ref()
            .is_some_and(|work_dir| !folder.starts_with(work_dir) && !folder.starts_with(git_dir))
        {
            return Err(Error::git(format!(
                "{} is outside the work tree of GIT_DIR",
                folder.display()
            ))
            .hint("unset GIT_DIR, or set GIT_WORK_TREE too"));
        }
        let objects = Arc::new(Objects::new(&handle, work_dir.clone()));
        Ok(Self {
            common_dir: handle.commondir().to_owned(),
            work_dir,
            handle: Mutex::new(handle),
            objects,
        })
    }

    /// A path on disk as git names it, if it is in the work tree. In a bare repository every path is the root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let Some(work_dir) = &self.work_dir else {
            return Some(String::new());
        };
        name_of(path.strip_prefix(work_dir).ok()?)
    }
}

/// A relative path of this system as git names it, unless it leaves its folder.
pub fn name_of(path: &Path) -> Option<String> {
    crate::label::normalize(
        "",
        &path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
    )
}
