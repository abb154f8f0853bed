//! Finds the Bazel workspace in a git repository.
//!
//! A workspace is a directory with a marker file, such as `MODULE.bazel`. It need not be the
//! repository's root, and a repository may hold several.

use std::path::Path;

use crate::error::{Error, Result};
use crate::git::{Kind, Repository, Tree, name_of};
use crate::label::RepoPath;
use crate::repos::WORKSPACE_MARKERS;

/// Whether a directory of a tree has a marker file.
pub fn is_workspace(tree: &Tree, directory: &str) -> bool {
    WORKSPACE_MARKERS.iter().any(|marker| {
        let path = RepoPath::new(directory).join(marker);
        matches!(tree.resolve(&path), Ok(Some((_, entry))) if entry.kind.is_file())
    })
}

/// Looks for a workspace. Directories are from the root of the git repository.
pub struct WorkspaceFinder<'f> {
    pub repository: &'f Repository,
    /// The head commit's tree, which also has what a sparse or bare clone does not have on disk.
    pub tree: &'f Tree,
    /// Whether a marker that is only on disk counts.
    pub with_work_tree: bool,
}

impl WorkspaceFinder<'_> {
    /// Returns the nearest workspace at or above a directory.
    pub fn nearest(&self, start: &str) -> Result<String> {
        for directory in RepoPath::new(start).ancestors() {
            if self.has_marker(directory) {
                return Ok(directory.to_string());
            }
        }
        self.not_found(start)
    }

    /// Returns the workspace that the user named, by an absolute path or by one from the
    /// repository's root.
    pub fn named(&self, written: &str) -> Result<String> {
        let path = Path::new(written);
        let inside = if path.has_root() {
            let real_path = dunce::canonicalize(path).ok();
            real_path.and_then(|real_path| self.repository.relative(&real_path))
        } else {
            name_of(path)
        };
        let Some(directory) = inside else {
            let message = format!("the workspace {written} is outside the repository");
            return Err(Error::request(message).hint("use -C to go there"));
        };
        if !self.has_marker(&directory) {
            return self.not_found(&directory);
        }
        Ok(directory)
    }

    fn has_marker(&self, directory: &str) -> bool {
        if is_workspace(self.tree, directory) {
            return true;
        }
        match &self.repository.work_dir {
            Some(work_dir) if self.with_work_tree => {
                let on_disk = work_dir.join(directory);
                WORKSPACE_MARKERS
                    .iter()
                    .any(|marker| on_disk.join(marker).is_file())
            }
            _ => false,
        }
    }

    /// Fails for a directory that is no workspace, and suggests those directly inside it.
    fn not_found(&self, directory: &str) -> Result<String> {
        let place = if directory.is_empty() {
            "the repository's root"
        } else {
            directory
        };
        let error = Error::workspace(format!(
            "no Bazel workspace at {place}: there is no MODULE.bazel, REPO.bazel or WORKSPACE file"
        ));
        let inside = self.workspaces_inside(directory)?;
        if inside.is_empty() {
            let hint =
                "run tapsel inside a Bazel workspace, or name its directory with --workspace";
            return Err(error.hint(hint));
        }
        Err(error.hint(format!(
            "choose one with --workspace: {}",
            inside.join(", ")
        )))
    }

    /// The committed workspaces that are children of a directory.
    fn workspaces_inside(&self, directory: &str) -> Result<Vec<String>> {
        let mut workspaces = Vec::new();
        if let Some((_, entry)) = self.tree.resolve(directory)?
            && entry.kind == Kind::Folder
        {
            for child in self.tree.listing(entry.id)?.iter() {
                let path = RepoPath::new(directory).join(&child.name);
                if child.kind == Kind::Folder && is_workspace(self.tree, &path) {
                    workspaces.push(path.to_string());
                }
            }
        }
        Ok(workspaces)
    }
}
