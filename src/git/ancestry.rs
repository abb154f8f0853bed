//! Answers how two commits are related.
//!
//! git2 answers where it can. It does not know where a shallow clone ends if that is a linked work
//! tree or belongs to another user, and then fails on a missing parent. So after a failure in a
//! shallow clone, the git program is asked.

use super::entry::Id;
use super::program;
use super::repository::Repository;

impl Repository {
    /// Whether `commit` is `ancestor` or comes after it.
    pub fn descends(&self, commit: Id, ancestor: Id) -> bool {
        if commit == ancestor {
            return true;
        }
        let answer = self.handle.lock().graph_descendant_of(commit, ancestor);
        match answer {
            Ok(descends) => descends,
            Err(_) => self.common_ancestor(commit, ancestor) == Some(ancestor),
        }
    }

    /// Whether `descendant` comes after `ancestor`, and is not the same commit.
    pub fn is_ancestor(&self, ancestor: Id, descendant: Id) -> bool {
        ancestor != descendant && self.descends(descendant, ancestor)
    }

    /// The merge base of two commits, if this clone holds one.
    pub(super) fn common_ancestor(&self, a: Id, b: Id) -> Option<Id> {
        let answer = self.handle.lock().merge_base(a, b);
        match answer {
            Ok(id) => Some(id),
            Err(_) if self.is_shallow() => {
                self.id_from_git(&["merge-base", &a.to_string(), &b.to_string()])
            }
            Err(_) => None,
        }
    }

    /// Whether the clone's history is cut off, as by `git clone --depth`.
    pub fn is_shallow(&self) -> bool {
        self.handle.lock().is_shallow()
    }

    /// The id that a git command prints, or `None` if it fails.
    pub(super) fn id_from_git(&self, arguments: &[&str]) -> Option<Id> {
        let mut command = program::git(self.handle.lock().path(), arguments);
        command.env("GIT_DIR", ".");
        let output = program::output(command, "resolve a revision").ok()?;
        self.objects.parse_id(output.trim_ascii())
    }
}
