//! Runs Bazel on a revision: in the work tree, or else in a temporary copy.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::bazel::{Attributes, Bazel, Expression, Scratch, Startup, Targets};
use crate::error::{Error, Result};
use crate::facts::QueryScope;
use crate::git::Commit;
use crate::project::Project;

/// Real Bazel, for the revisions of one project.
pub struct Oracle<'o> {
    pub(super) project: &'o Project,
    program: &'o Startup,
    on_target: &'o dyn Fn(),
    /// Holds the temporary copies. It is made when the first one is needed.
    scratch: OnceCell<Result<Scratch>>,
}

/// One revision on disk, and Bazel in it.
pub struct BazelCheckout<'c> {
    /// The directory that stands for the root of the git repository.
    pub directory: PathBuf,
    pub bazel: Bazel,
    /// Whether it is the work tree, and no copy.
    pub is_work_tree: bool,
    on_target: &'c dyn Fn(),
}

impl<'o> Oracle<'o> {
    /// Makes an oracle, and starts nothing yet. `on_target` is called for each target that Bazel
    /// reports.
    pub fn new(project: &'o Project, program: &'o Startup, on_target: &'o dyn Fn()) -> Self {
        Self {
            project,
            program,
            on_target,
            scratch: OnceCell::new(),
        }
    }

    /// Returns the project's head: the work tree if the change ends there, and otherwise a copy of
    /// the commit.
    pub(super) fn head(&self) -> Result<BazelCheckout<'_>> {
        match &self.project.repository.work_dir {
            Some(work_dir) if self.project.with_work_tree => Ok(self.work_tree(work_dir)),
            _ => self.copy(&self.project.head),
        }
    }

    /// Does what [`Oracle::head`] does, but spares the copy if the work tree is that commit. Bazel
    /// then also sees what git ignores.
    pub fn head_in_place(&self) -> Result<BazelCheckout<'_>> {
        match &self.project.repository.work_dir {
            Some(work_dir) if self.project.with_work_tree || self.is_head_checked_out() => {
                Ok(self.work_tree(work_dir))
            }
            _ => self.copy(&self.project.head),
        }
    }

    /// Whether the work tree has exactly the files of the project's head commit.
    pub fn is_head_checked_out(&self) -> bool {
        let repository = &self.project.repository;
        let head = &self.project.head.tree;
        !repository.is_sparse()
            && repository
                .commit("HEAD")
                .is_ok_and(|current| current.tree.root == head.root)
            && repository
                .work_tree(head)
                .is_ok_and(|tree| tree.root == head.root)
    }

    fn work_tree(&self, work_dir: &Path) -> BazelCheckout<'_> {
        let bazel = Bazel::new(self.program, &work_dir.join(&self.project.root));
        self.checkout(work_dir.to_owned(), bazel)
    }

    /// Checks a commit out in a temporary directory.
    pub(super) fn copy(&self, commit: &Commit) -> Result<BazelCheckout<'_>> {
        let scratch = self.scratch.get_or_init(Scratch::new);
        let scratch = scratch.as_ref().map_err(Error::clone)?;
        let directory = scratch.folder()?;
        self.project.repository.check_out(commit.id, &directory)?;
        let bazel = scratch.bazel(self.program, &directory.join(&self.project.root));
        Ok(self.checkout(directory, bazel))
    }

    fn checkout(&self, directory: PathBuf, bazel: Bazel) -> BazelCheckout<'_> {
        BazelCheckout {
            is_work_tree: self.project.repository.work_dir.as_ref() == Some(&directory),
            directory,
            bazel: self.project.shield(bazel),
            on_target: self.on_target,
        }
    }
}

impl BazelCheckout<'_> {
    /// Runs `bazel query`.
    pub fn query(&self, expression: &Expression, attributes: Attributes) -> Result<Targets> {
        self.bazel.query(expression, attributes, self.on_target)
    }

    /// Asks about the main repository, and as far beyond it as `scope` says. Returns how far that was.
    ///
    /// A repository that is broken can make Bazel give up on all, even with `--keep_going`, and it is
    /// then asked about the main one alone.
    pub fn query_workspace(&self, scope: QueryScope) -> Result<(Targets, QueryScope)> {
        let mut errors = String::new();
        if scope == QueryScope::All {
            let expression = Expression::repositories([""]).with_dependencies();
            match self.query(&expression, Attributes::Few) {
                Ok(targets) => return Ok((targets, scope)),
                Err(error) => errors = format!("{}\n{}\n", error.message, error.detail),
            }
        }
        let mut targets = self.query(&Expression::repositories([""]), Attributes::Few)?;
        targets.errors.insert_str(0, &errors);
        Ok((targets, QueryScope::Main))
    }
}
