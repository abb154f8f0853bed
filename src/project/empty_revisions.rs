//! Refuses revisions that span no change.
//!
//! Such revisions select no test, and in CI that would pass for success. They are nearly always a
//! mistake: the main branch compared with itself, a branch that is already merged, or a variable
//! that is not set.

use super::open::Project;
use super::request::Request;
use crate::affected::Change;
use crate::error::{Error, Result};
use crate::git::{Commit, Revisions};

const ALLOW_EMPTY: &str = "if an empty selection is fine, add --allow-empty";

impl Project {
    /// Fails if the revisions span no commit and no edit, unless that is allowed. Returns a warning
    /// if they are reversed.
    ///
    /// `idle_paths` holds the changed paths that reach no target, sorted.
    pub(super) fn check_revisions(
        &self,
        change: &Change,
        idle_paths: &[String],
    ) -> Result<Option<String>> {
        let (Request::Revisions(revisions), Some(base)) = (&self.request, &self.base) else {
            return Ok(None);
        };
        let is_reversed = matches!(revisions, Revisions::Between(..)) && self.is_behind(base);
        let has_edits = self.has_edits(base, change, idle_paths);
        if has_edits && is_reversed {
            let warning = format!(
                "{revisions} goes back in history, so the selection is for undoing those commits"
            );
            return Ok(Some(warning));
        }
        if has_edits || self.allows_empty {
            return Ok(None);
        }
        let has_commits = base.id != self.head.id && !is_reversed;
        let last_commit =
            "name what to compare with: `tapsel affected HEAD~1` covers the last commit";
        match revisions {
            // The user named nothing, so even commits that cancel out suggest the wrong default
            // branch.
            Revisions::Default => {
                let branch = self.repository.default_branch();
                Err(Error::request(format!("nothing has changed since {branch}")).hint(last_commit))
            }
            _ if has_commits => Ok(None),
            // This asks about the work tree alone, which may well be clean.
            Revisions::Since(revision) if revision == "HEAD" => Ok(None),
            Revisions::Since(revision) => Err(Error::request(format!(
                "nothing has changed since {revision}, which holds every commit of HEAD"
            ))
            .hint(format!("{last_commit}; {ALLOW_EMPTY}"))),
            Revisions::Between(..) | Revisions::Branch(..) => Err(Error::request(format!(
                "{revisions} spans no commit and no edit"
            ))
            .hint(format!("name the older commit first; {ALLOW_EMPTY}"))),
        }
    }

    /// Whether the head is an ancestor of `base`, and not `base` itself.
    fn is_behind(&self, base: &Commit) -> bool {
        // Comparing the times first spares nearly every range a walk of the history.
        self.head.time <= base.time && self.repository.is_ancestor(self.head.id, base.id)
    }

    /// Whether the change has any path besides stray files.
    fn has_edits(&self, base: &Commit, change: &Change, idle_paths: &[String]) -> bool {
        if base.tree.root != self.head.tree.root {
            return !change.paths.is_empty();
        }
        !change
            .paths
            .iter()
            .all(|path| self.is_stray(path, idle_paths))
    }

    /// Whether a path is an untracked file that reaches no target or is empty, as the one is that a
    /// shell has just made for tapsel's output.
    fn is_stray(&self, path: &str, idle_paths: &[String]) -> bool {
        if !matches!(self.head.tree.resolve(path), Ok(None)) {
            return false;
        }
        if idle_paths
            .binary_search_by(|idle| idle.as_str().cmp(path))
            .is_ok()
        {
            return true;
        }
        let Some(work_dir) = &self.repository.work_dir else {
            return false;
        };
        work_dir
            .join(path)
            .metadata()
            .is_ok_and(|file| file.len() == 0)
    }
}
