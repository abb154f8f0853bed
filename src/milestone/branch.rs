//! The branch that a ledger follows, as far as one clone can tell.
//!
//! A cut on another branch would put commits into the ledger that the followed one never gets. Where that is certain, the
//! cut is refused. Often it is not: a CI job checks out a bare commit, and its copy of the branch is stale or missing. Such
//! a cut is provisional, and a later cut goes back on it if the branch turns out to have gone another way.

use crate::error::{Error, Result};
use crate::git::{Commit, Id, Repository};

/// A branch, by its name without a remote.
pub struct Branch<'r> {
    repository: &'r Repository,
    pub name: String,
}

impl<'r> Branch<'r> {
    /// The branch of this name, or with none the repository's main branch.
    pub fn new(repository: &'r Repository, name: Option<&str>) -> Self {
        if let Some(name) = name {
            let name = name.to_owned();
            return Self { repository, name };
        }
        let main = repository.main_branch();
        let name = without_remote(repository, &main)
            .unwrap_or(&main)
            .to_owned();
        Self { repository, name }
    }

    /// The branch that a revision names. `HEAD` names the one that is checked out, if any is.
    pub fn named_by(repository: &'r Repository, revision: &str) -> Option<Self> {
        if revision == "HEAD" {
            let name = repository.branch();
            return (!name.is_empty()).then_some(Self { repository, name });
        }
        // Git would also resolve `main~2` below `refs/heads`, but these characters are in no branch's name.
        if revision.contains(['~', '^', ':', '{']) {
            return None;
        }
        let local = revision.trim_start_matches("refs/heads/");
        if repository.commit(&format!("refs/heads/{local}")).is_ok() {
            return Some(Self::new(repository, Some(local)));
        }
        match without_remote(repository, revision.trim_start_matches("refs/remotes/"))? {
            "HEAD" => Some(Self::new(repository, None)),
            name => Some(Self::new(repository, Some(name))),
        }
    }

    /// The newest commit of the remote's copy of the branch, or else of the local one.
    pub fn tip(&self) -> Option<Commit> {
        let default_branch = self.repository.default_branch();
        let remote = match default_branch.split_once('/') {
            Some((remote, _)) => remote,
            None => "origin",
        };
        let references = [
            format!("refs/remotes/{remote}/{}", self.name),
            format!("refs/heads/{}", self.name),
        ];
        references
            .iter()
            .find_map(|reference| self.repository.commit(reference).ok())
    }

    /// Whether a commit is known to be one of the branch's first-parent commits.
    pub fn holds(&self, commit: Id) -> bool {
        let Some(tip) = self.tip() else {
            return false;
        };
        // The first test spares most other commits a walk of the whole history.
        self.repository.descends(tip.id, commit)
            && self
                .repository
                .first_parents(tip.id)
                .any(|it| it.id == commit)
    }

    /// Whether the branch is known to have gone another way than to this commit.
    pub fn has_passed_by(&self, commit: Id) -> bool {
        let Some(tip) = self.tip() else {
            return false;
        };
        !self.repository.descends(commit, tip.id) && !self.holds(commit)
    }

    /// Refuses a cut at `revision` if that names a side branch. `last_commit` is where the ledger ends.
    pub fn check_cut(&self, revision: &str, head: Id, last_commit: &str) -> Result<()> {
        let Some(named) = Self::named_by(self.repository, revision) else {
            return Ok(());
        };
        // A baseline may have been set on a branch that was then merged, so the main branch is never a side branch.
        let main = Self::new(self.repository, None);
        if named.name == self.name || named.name == main.name || self.holds(head) {
            return Ok(());
        }
        // A ledger that has left this branch already may be meant for the other one.
        let last = self.repository.commit(last_commit);
        if !last.is_ok_and(|last| self.holds(last.id)) {
            return Ok(());
        }
        let followed = &self.name;
        let other = &named.name;
        let hint = format!(
            "cut at a commit of {followed}, or try this one with --dry-run; to follow {other} instead, run `tapsel milestone start {other}`"
        );
        let message = format!("the milestones follow {followed}, and this commit is on {other}");
        Err(Error::request(message).hint(hint))
    }
}

/// The `main` of `origin/main`, if the clone has such a remote branch.
fn without_remote<'n>(repository: &Repository, name: &'n str) -> Option<&'n str> {
    repository.commit(&format!("refs/remotes/{name}")).ok()?;
    let (_remote, branch) = name.split_once('/')?;
    Some(branch)
}
