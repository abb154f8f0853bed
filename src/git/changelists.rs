//! A run of first-parent commits.

use super::log::header;
use super::{Commit, Id, Repository, Tree};
use crate::problem::{Problem, Result};

impl Repository {
    /// The first-parent commits after `from`, up to and with `to`, oldest first.
    pub fn changelists(&self, from: Id, to: Id) -> Result<Vec<Commit>> {
        let (mut commits, is_replaced) = (Vec::new(), self.has_replacements());
        let mut commit = self.commit(&to.to_string())?;
        while commit.id != from {
            let parent =
                if is_replaced { self.commit(&format!("{}^", commit.id)).ok() } else { self.first_parent(&commit) };
            let parent = parent.ok_or_else(|| self.not_reached(from, to, &commit))?;
            commits.push(std::mem::replace(&mut commit, parent));
        }
        commits.reverse();
        Ok(commits)
    }

    fn first_parent(&self, commit: &Commit) -> Option<Commit> {
        let id = *header(&self.objects, commit.id)?.parents.first()?;
        let parent = header(&self.objects, id)?;
        Some(Commit { id, time: parent.time, tree: Tree::new(self.objects.clone(), parent.tree) })
    }

    /// Why the line from `to` ended at `oldest` without passing `from`.
    fn not_reached(&self, from: Id, to: Id, oldest: &Commit) -> Problem {
        let handle = self.handle.lock();
        let common = handle.merge_base(from, to).ok();
        let is_cut = header(&self.objects, oldest.id).is_none_or(|header| !header.parents.is_empty());
        let [start, end] = [from, to].map(|id| format!("{:.10}", id.to_string()));
        if handle.is_shallow() && is_cut && common.is_none_or(|common| common == from) {
            return Problem::new(format!("this shallow clone does not reach back from {end} to {start}"))
                .hint("run `git fetch --unshallow`, or clone with the whole history");
        }
        let hint = match common {
            Some(common) if common == to => format!("{start} is the later of the two; fetch, or name a newer commit"),
            Some(common) if common == from => format!("{start} came in by a merge; start from that merge instead"),
            Some(common) => format!("the branch was rewritten, or is another one; the two part at {common}"),
            None => "the branch was rewritten, or is another one; start from a commit that is on it".into(),
        };
        Problem::new(format!("{start} is not on the first-parent line of {end}")).hint(hint)
    }
}
