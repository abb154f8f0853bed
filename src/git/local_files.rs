//! Reads files only if they are on this machine, for uses that are never worth a fetch or an error.

use super::entry::{Entry, Id};
use super::tree::Tree;
use crate::label::RepoPath;

impl Tree {
    /// Finds a regular file, without following links or entering submodules.
    ///
    /// Returns `None` if there is none, or if a partial clone lacks a directory on the way.
    pub fn local_entry(&self, path: &RepoPath) -> Option<Entry> {
        let mut entry = self.root_entry();
        for name in path.as_str().split('/') {
            let listing = self.objects.cached_local_listing(entry.directory_id()?)?;
            entry = listing.find(name)?.clone();
        }
        if entry.kind.is_file() {
            Some(entry)
        } else {
            None
        }
    }

    /// Reads a whole file, unless a partial clone lacks it or it has more than `limit` bytes.
    pub fn read_local(&self, file: Id, limit: usize) -> Option<Vec<u8>> {
        // Git unpacks an object whole, so a large one is refused by its header.
        if self
            .objects
            .stored_size(file)
            .is_some_and(|size| size > limit)
        {
            return None;
        }
        let bytes = self.objects.local_file(file, limit + 1)?;
        if bytes.len() > limit {
            None
        } else {
            Some(bytes)
        }
    }
}
