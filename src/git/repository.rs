//! An open git repository.
//!
//! This file has the type and how it is opened. The other files of the module each add the methods
//! for one job, such as resolving revisions or reading the work tree.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::entry::Id;
use super::objects::Objects;
use super::open;
use super::tree::Tree;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::label::RepoPath;

/// An open repository, which threads may share.
pub struct Repository {
    /// The git directory that linked work trees share.
    pub common_dir: PathBuf,
    /// The root of the work tree. A bare repository has none.
    pub work_dir: Option<PathBuf>,
    /// git2's view, for references and commits. Only one thread may use it at a time.
    pub(super) handle: Mutex<git2::Repository>,
    /// Reads trees and files, on many threads at once.
    pub(super) objects: Arc<Objects>,
}

/// A commit and its files.
#[derive(Clone)]
pub struct Commit {
    pub id: Id,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub tree: Tree,
}

impl Repository {
    /// Opens the repository that `directory` is in.
    pub fn discover(directory: &Path) -> Result<Self> {
        let _span = tracing::info_span!("open the repository").entered();
        let handle = open::discover(directory)?;
        let work_dir = handle
            .workdir()
            .map(dunce::canonicalize)
            .transpose()
            .context(ErrorKind::Git, "cannot find the work tree")?;
        let git_dir = dunce::canonicalize(handle.path())
            .context(ErrorKind::Git, "cannot find the git directory")?;
        if let Some(work_dir) = &work_dir
            && !directory.starts_with(work_dir)
            && !directory.starts_with(git_dir)
        {
            let message = format!(
                "{} is outside the work tree of GIT_DIR",
                directory.display()
            );
            return Err(Error::git(message).hint("unset GIT_DIR, or set GIT_WORK_TREE too"));
        }
        Ok(Self {
            common_dir: handle.commondir().to_owned(),
            objects: Arc::new(Objects::new(&handle, work_dir.clone())),
            work_dir,
            handle: Mutex::new(handle),
        })
    }

    /// Turns a path on disk into git's name for it, or `None` if it is outside the work tree.
    ///
    /// In a bare repository every path is the root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        match &self.work_dir {
            Some(work_dir) => name_of(path.strip_prefix(work_dir).ok()?),
            None => Some(String::new()),
        }
    }
}

/// Turns a relative path of this system into git's form, or `None` if it leaves its directory.
pub fn name_of(path: &Path) -> Option<String> {
    let with_slashes = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    RepoPath::ROOT.resolve(&with_slashes).map(String::from)
}
