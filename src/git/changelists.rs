//! A run of first-parent commits.

use foldhash::HashSet;

use super::log::header;
use super::{Commit, Id, Repository};
use crate::error::{Error, Result};

impl Repository {
    /// From `tip` back along first parents, for as long as the clone has them.
    pub fn first_parents(&self, tip: Id) -> impl Iterator<Item = Commit> {
        let (replacements, mut next, mut seen) =
            (self.replacements(), Some(tip), HashSet::default());
        std::iter::from_fn(move || {
            // Only a replacement can lead back to a later commit.
            let id = next
                .take()
                .filter(|id| replacements.is_empty() || seen.insert(*id))?;
            let (commit, parent) = self.read_commit(id, &replacements)?;
            next = parent;
            Some(commit)
        })
    }

    /// The first-parent commits after `from`, up to and with `to`, oldest first.
    pub fn changelists(&self, from: Id, to: Id) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        for commit in self.first_parents(to) {
            if commit.id == from {
                commits.reverse();
                return Ok(commits);
            }
            commits.push(commit);
        }
        Err(self.not_reached(from, to, commits.last().map_or(to, |oldest| oldest.id)))
    }

    /// Why the line from `to` ended at `oldest` without passing `from`.
    fn not_reached(&self, from: Id, to: Id, oldest: Id) -> Error {
        let handle = self.handle.lock();
        let common = handle.merge_base(from, to).ok();
        let is_cut = header(&self.objects, oldest).is_none_or(|header| !header.parents.is_empty());
        let [start, end] = [from, to].map(|id| format!("{:.10}", id.to_string()));
        if handle.is_shallow() && is_cut && common.is_none_or(|common| common == from) {
            return Error::git(format!(
                "this shallow clone does not reach back from {end} to {start}"
            ))
            .hint("run `git fetch --unshallow`, or clone with the whole history");
        }
        let hint = match common {
            Some(common) if common == to => {
                format!("{start} is the later of the two; fetch, or name a newer commit")
            }
            Some(common) if common == from => {
                format!("{start} came in by a merge; start from that merge instead")
            }
            Some(common) => {
                format!("the branch was rewritten, or is another one; the two part at {common}")
            }
            None => {
                "the branch was rewritten, or is another one; start from a commit that is on it"
                    .into()
            }
        };
        Error::git(format!("{start} is not on the first-parent line of {end}")).hint(hint)
    }
}
