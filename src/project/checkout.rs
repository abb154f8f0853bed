//! What is checked out, which is what Bazel tests.

use xxhash_rust::xxh3::xxh3_64;

use super::{Project, in_pool};
use crate::affected::{Change, Seeds};
use crate::bazel::{LOCK_FILE, is_placeholder};
use crate::error::{Error, Result};
use crate::git::{self, Commit, Repository, Tree};
use crate::graph::Graphs;
use crate::label;
use crate::results::Run;

pub struct Checkout {
    pub commit: Commit,
    pub branch: String,
    /// Each path that differs from the commit, and what is there.
    edits: Vec<(String, Option<git::Entry>)>,
}

impl Project {
    /// As it was when the tests were selected, if that took a look at it.
    pub fn checkout(&self) -> Result<Checkout> {
        match self.work_tree.get() {
            Some(tree) => self.checkout_of((self.head.clone(), tree.clone())),
            None => self.checkout_now(),
        }
    }

    pub fn checkout_now(&self) -> Result<Checkout> {
        self.checkout_of(on_disk(&self.repository)?)
    }

    fn checkout_of(&self, trees: (Commit, Tree)) -> Result<Checkout> {
        let idle = |commit: &Commit, tree: &Tree| {
            let mut graphs = Graphs::new(&self.cache, &self.root, &self.models, &|| {});
            let (before, change) = (
                graphs.of_commit(commit)?,
                Change::between(&commit.tree, tree, &self.root)?,
            );
            let after = graphs.near(&before, tree)?;
            Ok(Seeds::new(&before, &after, &change, &self.config.triggers)
                .idle_paths()
                .map(String::from)
                .collect())
        };
        Checkout::new(&self.repository, trees, |commit, tree| {
            in_pool(|| idle(commit, tree)).unwrap_or_default()
        })
    }
}

/// The commit that is checked out, and the work tree.
fn on_disk(repository: &Repository) -> Result<(Commit, Tree)> {
    let commit = repository.head_or_nothing()?;
    repository
        .work_tree(&commit.tree)
        .map(|tree| (commit, tree))
}

impl Checkout {
    /// For a repository that has no workspace.
    pub(crate) fn of(repository: &Repository) -> Result<Checkout> {
        Self::new(repository, on_disk(repository)?, |_, _| Vec::new())
    }

    /// A new file is no edit if Bazel makes it by itself, or if no target reads it, as with a log or a plan. `idle`
    /// gives the sorted paths that no target reads.
    fn new(
        repository: &Repository,
        (commit, tree): (Commit, Tree),
        idle: impl FnOnce(&Commit, &Tree) -> Vec<String>,
    ) -> Result<Checkout> {
        let is_bazels = |change: &git::Change| match label::file_name(&change.path) {
            LOCK_FILE => true,
            "MODULE.bazel" => change
                .new
                .as_ref()
                .and_then(|new| tree.read_start(new, 1 << 16).ok())
                .is_some_and(|text| is_placeholder(&text)),
            _ => false,
        };
        let mut changes = commit.tree.changes_to(&tree)?;
        changes.retain(|change| change.old.is_some() || !is_bazels(change));
        if changes.iter().any(|change| change.old.is_none()) {
            let idle = idle(&commit, &tree);
            changes
                .retain(|change| change.old.is_some() || idle.binary_search(&change.path).is_err());
        }
        let edits = changes
            .into_iter()
            .map(|change| (change.path, change.new))
            .collect();
        Ok(Checkout {
            commit,
            branch: repository.branch(),
            edits,
        })
    }

    pub fn is_dirty(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Bazel tests what is on disk, and a plan for another commit would miss tests.
    pub fn check_at(&self, wanted: &str) -> Result<()> {
        match self.commit.id.to_string() {
            found if found == wanted => Ok(()),
            found => Err(Error::request(format!(
                "these tests are for {wanted:.12}, but {found:.12} is checked out"
            ))
            .hint(format!("run `git checkout {wanted}`"))),
        }
    }

    pub fn check_clean(&self) -> Result<()> {
        let paths = self
            .edits
            .iter()
            .take(10)
            .map(|(path, _)| format!("  {path}\n"));
        let problem = Error::request(
            "the work tree differs from the commit, so its results would not count for it",
        );
        let hint =
            "undo these changes; put flags for Bazel after `--`, or in a file that git ignores";
        if self.is_dirty() {
            Err(problem.detail(paths.collect::<String>()).hint(hint))
        } else {
            Ok(())
        }
    }

    /// For results that come from it.
    pub fn run(&self) -> Run {
        let fingerprint = || format!("e{:016x}", xxh3_64(format!("{:?}", self.edits).as_bytes()));
        Run {
            commit: self.commit.id.to_string(),
            edits: if self.is_dirty() {
                fingerprint()
            } else {
                String::new()
            },
            branch: self.branch.clone(),
            ..Run::default()
        }
    }

    /// Bazel may rewrite its lock file as it runs.
    pub fn is_still(&self, later: &Checkout) -> bool {
        let is_ours = |(path, _): &&(String, _)| label::file_name(path) != LOCK_FILE;
        self.commit.id == later.commit.id
            && self
                .edits
                .iter()
                .filter(is_ours)
                .eq(later.edits.iter().filter(is_ours))
    }
}
