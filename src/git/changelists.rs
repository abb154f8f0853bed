//! Walks the first-parent line of a branch.
//!
//! Each commit on that line is one changelist: a change as it landed on the branch. The commits of
//! a merged branch are not on the line, and count only through their merge.

use foldhash::HashSet;

use super::entry::Id;
use super::header::Header;
use super::repository::{Commit, Repository};
use crate::error::{Error, Result};

impl Repository {
    /// The commits from `tip` back along first parents, for as long as the clone has them.
    pub fn first_parents(&self, tip: Id) -> impl Iterator<Item = Commit> {
        let replacements = self.replacements();
        let mut next = Some(tip);
        let mut seen = HashSet::default();
        std::iter::from_fn(move || {
            let id = next.take()?;
            // Only a replacement can lead back to a later commit, and so make a loop.
            if !replacements.is_empty() && !seen.insert(id) {
                return None;
            }
            let (commit, parent) = self.read_commit(id, &replacements)?;
            next = parent;
            Some(commit)
        })
    }

    /// The first-parent commits after `from`, up to and with `to`, oldest first.
    pub fn changelists(&self, from: Id, to: Id) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        let mut oldest = to;
        for commit in self.first_parents(to) {
            if commit.id == from {
                commits.reverse();
                return Ok(commits);
            }
            oldest = commit.id;
            commits.push(commit);
        }
        Err(self.not_reached(from, to, oldest))
    }

    /// The first line of a commit's message. It is empty if the clone lacks the commit.
    pub fn subject(&self, commit: Id) -> String {
        match self.handle.lock().find_commit(commit) {
            Ok(commit) => {
                String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into()
            }
            Err(_) => String::new(),
        }
    }

    /// Explains why the line from `to` ended at `oldest` without passing `from`.
    fn not_reached(&self, from: Id, to: Id, oldest: Id) -> Error {
        let merge_base = self.common_ancestor(from, to);
        let start = format!("{:.10}", from.to_string());
        let end = format!("{:.10}", to.to_string());
        let header = Header::read(&self.objects, oldest);
        let reached_first_commit = header.is_some_and(|header| header.parents.is_empty());
        let may_be_ancestor = merge_base.is_none() || merge_base == Some(from);
        if self.is_shallow() && !reached_first_commit && may_be_ancestor {
            return Error::git(format!(
                "this shallow clone does not reach back from {end} to {start}"
            ))
            .hint("run `git fetch --unshallow`, or clone with the whole history");
        }
        let hint = match merge_base {
            Some(base) if base == to => {
                format!("{start} is the later of the two; fetch, or name a newer commit")
            }
            Some(base) if base == from => {
                format!("{start} came in by a merge; start from that merge instead")
            }
            Some(base) => {
                format!("the branch was rewritten, or is another one; the two part at {base}")
            }
            None => {
                "the branch was rewritten, or is another one; start from a commit that is on it"
                    .into()
            }
        };
        Error::git(format!("{start} is not on the first-parent line of {end}")).hint(hint)
    }
}
