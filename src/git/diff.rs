//! Lists the files that differ between two trees.
//!
//! Directories with equal ids are skipped, so the cost follows the size of the change. Files are
//! compared by id and never read. A rename is a removal and an addition.

use std::sync::Arc;

use super::entry::{Entry, Id, Kind, Listing, differences};
use super::extent::Extent;
use super::tree::Tree;
use crate::error::Result;
use crate::label::RepoPath;

/// A file or link that differs, or a submodule whose content cannot be compared.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The entry before, or `None` if the path was added or was a directory.
    pub old: Option<Entry>,
    /// The entry after, or `None` if the path was removed or became a directory.
    pub new: Option<Entry>,
}

/// What one of two trees has at a path. At most one field is set.
#[derive(Default)]
struct Side {
    /// Anything but a directory.
    file: Option<Entry>,
    directory: Option<Arc<Listing>>,
}

impl Tree {
    /// The changes from this tree to `new`, sorted by path.
    ///
    /// In a partial clone, it also fetches the changed files that loading is likely to read.
    pub fn changes_to(&self, new: &Tree) -> Result<Vec<Change>> {
        let _span = tracing::trace_span!("compare trees").entered();
        let mut changes = self.unsorted_changes_to(new)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.objects.fetch(&likely_read(&changes))?;
        Ok(changes)
    }

    /// Fetches in two requests what a partial clone would otherwise ask for at each step from one of
    /// these trees to the next.
    pub fn fetch_steps(trees: &[&Tree]) -> Result<()> {
        let Some(first) = trees.first() else {
            return Ok(());
        };
        if !first.objects.is_partial() {
            return Ok(());
        }
        let roots: Vec<Id> = trees.iter().map(|tree| tree.root).collect();
        first.objects.fetch(&roots)?;
        let mut wanted = Vec::new();
        for (old, new) in trees.iter().zip(&trees[1..]) {
            wanted.extend(likely_read(&old.unsorted_changes_to(new)?));
        }
        first.objects.fetch(&wanted)
    }

    /// The changes from this tree to `new`, in the order of a walk. No file is fetched.
    pub(super) fn unsorted_changes_to(&self, new: &Tree) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.compare(
            RepoPath::ROOT,
            Some(&self.root_entry()),
            Some(&new.root_entry()),
            &Extent::default(),
            &mut changes,
        )?;
        Ok(changes)
    }

    /// Adds the changes at and below a path whose two entries differ.
    fn compare(
        &self,
        path: &RepoPath,
        old: Option<&Entry>,
        new: Option<&Entry>,
        extent: &Extent,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let old = self.side(path, old)?;
        let new = self.side(path, new)?;
        if old.file.is_some() || new.file.is_some() {
            changes.push(Change {
                path: path.to_string(),
                old: old.file,
                new: new.file,
            });
        }
        let old = old.directory.as_deref();
        let new = new.directory.as_deref();
        let sizes = [old, new]
            .into_iter()
            .flatten()
            .map(|listing| listing.len());
        let Some(size) = sizes.max() else {
            return Ok(());
        };
        extent.enter(path, size)?;
        for difference in differences(old, new) {
            let path = path.join(difference.name);
            self.compare(&path, difference.old, difference.new, extent, changes)?;
        }
        Ok(())
    }

    /// Reads an entry for comparing. A submodule counts as a directory if its content is there.
    fn side(&self, path: &RepoPath, entry: Option<&Entry>) -> Result<Side> {
        let mut side = Side::default();
        if let Some(entry) = entry {
            let entry = self.enter_submodule(path, entry);
            if entry.kind == Kind::Folder {
                side.directory = Some(self.objects.cached_listing(entry.id)?);
            } else {
                side.file = Some(entry);
            }
        }
        Ok(side)
    }
}

/// The ids, on either side of the changes, of the files that loading is likely to read.
fn likely_read(changes: &[Change]) -> Vec<Id> {
    let mut ids = Vec::new();
    for change in changes {
        for entry in change.old.iter().chain(&change.new) {
            if entry.is_likely_read() {
                ids.push(entry.id);
            }
        }
    }
    ids
}
