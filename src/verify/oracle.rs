//! Runs Bazel on a revision: in the work tree, or else in a temporary copy.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::bazel::{Attributes, Bazel, Expression, Scratch, Targets};
use crate::error::Result;
use crate::git::Commit;
use crate::project::Project;

pub struct Oracle<'o> {
    pub(super) project: &'o Project,
    program: &'o Path,
    on_target: &'o dyn Fn(),
    scratch: OnceCell<Result<Scratch>>,
}

/// One revision on disk, and Bazel in it.
pub(super) struct Site<'c> {
    /// Stands for the root of the git repository.
    pub folder: PathBuf,
    bazel: Bazel,
    on_target: &'c dyn Fn(),
}

impl<'o> Oracle<'o> {
    /// Starts nothing yet. `on_target` is called for each target that Bazel reports.
    pub fn new(project: &'o Project, program: &'o Path, on_target: &'o dyn Fn()) -> Self {
        Self {
            project,
            program,
            on_target,
            scratch: OnceCell::new(),
        }
    }

    pub(super) fn head(&self) -> Result<Site<'_>> {
        self.work_tree()
            .filter(|_| self.project.with_work_tree)
            .map_or_else(|| self.copy(&self.project.head), Ok)
    }

    /// As `head`, but spares the copy if the work tree is that commit. Bazel then also sees what git ignores.
    pub(super) fn nearest_head(&self) -> Result<Site<'_>> {
        let Project {
            repository,
            head,
            with_work_tree,
            ..
        } = self.project;
        let is_checked_out = || {
            repository
                .commit("HEAD")
                .is_ok_and(|current| current.tree.root == head.tree.root)
                && repository
                    .work_tree(&head.tree)
                    .is_ok_and(|tree| tree.root == head.tree.root)
        };
        self.work_tree()
            .filter(|_| *with_work_tree || is_checked_out())
            .map_or_else(|| self.copy(head), Ok)
    }

    fn work_tree(&self) -> Option<Site<'_>> {
        let folder = self.project.repository.work_dir.clone()?;
        let bazel = self
            .project
            .shield(Bazel::new(self.program, &folder.join(&self.project.root)));
        Some(Site {
            folder,
            bazel,
            on_target: self.on_target,
        })
    }

    pub(super) fn copy(&self, commit: &Commit) -> Result<Site<'_>> {
        let scratch = self
            .scratch
            .get_or_init(Scratch::new)
            .as_ref()
            .map_err(Clone::clone)?;
        let folder = scratch.folder()?;
        self.project.repository.check_out(commit.id, &folder)?;
        let bazel = self
            .project
            .shield(scratch.bazel(self.program, &folder.join(&self.project.root)));
        Ok(Site {
            folder,
            bazel,
            on_target: self.on_target,
        })
    }
}

impl Site<'_> {
    pub fn query(&self, expression: &Expression, attributes: Attributes) -> Result<Targets> {
        self.bazel.query(expression, attributes, self.on_target)
    }
}
