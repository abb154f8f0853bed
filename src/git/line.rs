//! Branches, and the first-parent line of the main one.

use super::{Id, Repository};

impl Repository {
    /// The name of the branch that is checked out, or nothing.
    pub fn branch(&self) -> String {
        let handle = self.handle.lock();
        let head = handle.head().ok().filter(git2::Reference::is_branch);
        head.map(|head| String::from_utf8_lossy(head.shorthand_bytes()).into()).unwrap_or_default()
    }

    /// The remote's default branch, else a local one with a usual name, else what is checked out.
    pub fn main_branch(&self) -> String {
        let (remote, own) = (self.default_branch(), self.branch());
        let handle = self.handle.lock();
        let resolved = |name: &str| {
            let reference = handle.find_reference(name).and_then(|reference| reference.resolve()).ok()?;
            Some(String::from_utf8_lossy(reference.shorthand_bytes()).into_owned())
        };
        let local = || ["main", "master", "trunk"].into_iter().find_map(|name| resolved(&format!("refs/heads/{name}")));
        resolved(&format!("refs/remotes/{remote}")).or_else(local).unwrap_or(if own.is_empty() { remote } else { own })
    }

    /// Each commit and its time, from `tip` back along first parents, for as long as the clone has them.
    pub fn first_parents(&self, tip: Id) -> impl Iterator<Item = (Id, i64)> {
        let read = |id: Id| {
            let handle = self.handle.lock();
            let commit = handle.find_commit(id).ok()?;
            Some((id, commit.time().seconds(), commit.parent_id(0).ok()))
        };
        std::iter::successors(read(tip), move |(_, _, parent)| read((*parent)?)).map(|(id, time, _)| (id, time))
    }
}
