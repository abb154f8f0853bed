//! Makes a tree that differs from another in some files, without writing to the repository.
//!
//! Only the directories above an edit are rebuilt, and they exist only in memory. All others keep
//! their ids, so comparing the two trees skips them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entry::{Entry, Id, Kind, Listing};
use super::extent::Extent;
use super::tree::Tree;
use crate::error::Result;
use crate::label::RepoPath;

/// What is at a path after an edit, or `None` if the path is removed.
pub type Content = Option<(Kind, Id)>;

/// The new content of each edited path.
pub type Edits = BTreeMap<String, Content>;

/// One edit, with its path from the directory that is being rebuilt.
struct Edit<'e> {
    path: &'e str,
    content: Content,
}

impl Tree {
    /// Returns this tree with some paths set or removed.
    pub fn edited(&self, edits: &Edits) -> Result<Tree> {
        if edits.is_empty() {
            return Ok(self.clone());
        }
        let mut from_root = Vec::new();
        for (path, &content) in edits {
            Extent::check_depth(RepoPath::new(path).parent())?;
            from_root.push(Edit { path, content });
        }
        Ok(match self.edit_directory(Some(self.root), &from_root)? {
            Some(root) => Tree::new(self.objects.clone(), root),
            None => Tree::empty(self.objects.clone()),
        })
    }

    /// Applies edits to a directory, which need not exist yet, and returns its new id.
    ///
    /// Returns `None` if it ends up empty, since git has no empty directories.
    fn edit_directory(&self, directory: Option<Id>, edits: &[Edit]) -> Result<Option<Id>> {
        let old = match directory {
            Some(id) => self.objects.cached_listing(id)?,
            None => Arc::default(),
        };
        let mut entries: BTreeMap<&str, Entry> = BTreeMap::new();
        for entry in old.iter() {
            entries.insert(&entry.name, entry.clone());
        }
        let entry = |name: &str, kind, id| Entry {
            name: name.into(),
            kind,
            id,
        };

        // The directory's own entries go first, since a file may make way for a directory.
        let mut deeper_edits: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
        for &Edit { path, content } in edits {
            if let Some((name, path)) = path.split_once('/') {
                deeper_edits
                    .entry(name)
                    .or_default()
                    .push(Edit { path, content });
            } else if let Some((kind, id)) = content {
                entries.insert(path, entry(path, kind, id));
            } else {
                entries.remove(path);
            }
        }
        for (name, edits) in deeper_edits {
            let subdirectory = entries.get(name).and_then(Entry::directory_id);
            if let Some(id) = self.edit_directory(subdirectory, &edits)? {
                entries.insert(name, entry(name, Kind::Folder, id));
            } else if subdirectory.is_some() {
                entries.remove(name);
            }
        }

        if entries.is_empty() {
            return Ok(None);
        }
        let listing = Listing::from_sorted(entries.into_values().collect());
        Ok(Some(self.objects.keep_folder(listing)))
    }
}
