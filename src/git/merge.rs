//! Merges two trees in memory, and writes nothing to the repository.
//!
//! Only the directories that both sides change are entered, so the cost follows the size of the
//! changes. Renames are not detected: a file that one side moves and the other edits is a conflict.

use std::collections::BTreeSet;

use git2::MergeFileInput;

use super::entry::{Entry, Id, Kind, Listing};
use super::extent::Extent;
use super::tree::Tree;
use crate::error::{Context, ErrorKind, Result};
use crate::label::{RepoPath, RepoPathBuf};

/// A larger file that both sides edit is a conflict.
const MAX_MERGED_BYTES: usize = 64 << 20;

/// The outcome of a merge.
pub struct Merged {
    /// The merged files. Where there is a conflict, it has our side.
    pub tree: Tree,
    /// The paths that cannot be merged.
    pub conflicts: Vec<RepoPathBuf>,
}

/// What the common ancestor, our side and their side have at one path.
type Sides<'s> = [Option<&'s Entry>; 3];

struct Merger<'m> {
    tree: &'m Tree,
    extent: Extent,
    conflicts: Vec<RepoPathBuf>,
}

impl Tree {
    /// Merges the changes that two trees make to this one.
    pub fn merge(&self, ours: &Tree, theirs: &Tree) -> Result<Merged> {
        let _span = tracing::info_span!("merge trees").entered();
        let mut merger = Merger {
            tree: self,
            extent: Extent::default(),
            conflicts: Vec::new(),
        };
        let roots = [self, ours, theirs].map(Tree::root_entry);
        let tree = match merger.entry(RepoPath::ROOT, roots.each_ref().map(Some))? {
            Some(root) => Tree::new(self.objects.clone(), root.id),
            None => Tree::empty(self.objects.clone()),
        };
        Ok(Merged {
            tree,
            conflicts: merger.conflicts,
        })
    }
}

impl Merger<'_> {
    /// What is at a path after the merge, if anything is.
    fn entry(&mut self, path: &RepoPath, sides: Sides) -> Result<Option<Entry>> {
        let [base, ours, theirs] = sides;
        if let Some(entry) = merge_values(base, ours, theirs) {
            return Ok(entry.cloned());
        }
        let mut present = sides.into_iter().flatten();
        if present.all(|entry| entry.kind == Kind::Folder) {
            return self.directory(path, sides);
        }
        if let [Some(base), Some(ours), Some(theirs)] = sides
            && let Some(merged) = self.file([base, ours, theirs])?
        {
            return Ok(Some(merged));
        }
        self.conflicts.push(path.to_owned());
        Ok(ours.cloned())
    }

    fn directory(&mut self, path: &RepoPath, sides: Sides) -> Result<Option<Entry>> {
        let mut listings = Vec::new();
        for side in sides {
            listings.push(match side {
                Some(directory) => self.tree.listing(directory.id)?,
                None => Default::default(),
            });
        }
        let all_entries = listings.iter().flat_map(|listing| listing.iter());
        let names = BTreeSet::from_iter(all_entries.map(|entry| &entry.name));
        self.extent.enter(path, names.len())?;

        let mut entries = Vec::new();
        for name in names {
            let sides = [0, 1, 2].map(|side| listings[side].find(name));
            entries.extend(self.entry(&path.join(name), sides)?);
        }
        if entries.is_empty() {
            return Ok(None);
        }
        Ok(Some(Entry {
            name: path.file_name().into(),
            kind: Kind::Folder,
            id: self.tree.objects.keep_folder(Listing::from_sorted(entries)),
        }))
    }

    /// Merges a file that both sides change. Returns `None` for a conflict.
    fn file(&self, sides: [&Entry; 3]) -> Result<Option<Entry>> {
        let [base, ours, theirs] = sides;
        if !sides.iter().all(|entry| entry.kind.is_file()) {
            return Ok(None);
        }
        let id = match merge_values(base.id, ours.id, theirs.id) {
            Some(id) => Some(id),
            None => self.lines(sides)?,
        };
        let kind = merge_values(base.kind, ours.kind, theirs.kind);
        let name = ours.name.clone();
        Ok(id.zip(kind).map(|(id, kind)| Entry { name, kind, id }))
    }

    /// Merges three versions of a text line by line, as git does.
    fn lines(&self, sides: [&Entry; 3]) -> Result<Option<Id>> {
        let mut texts = Vec::new();
        for entry in sides {
            let text = self.tree.read_start(entry, MAX_MERGED_BYTES + 1)?;
            if text.len() > MAX_MERGED_BYTES || text.contains(&0) {
                return Ok(None);
            }
            texts.push(text);
        }
        let [base, ours, theirs] = [0, 1, 2].map(|side| {
            let mut input = MergeFileInput::new();
            input.content(&texts[side]);
            input
        });
        let merged = git2::merge_file(&base, &ours, &theirs, None)
            .context(ErrorKind::Git, format!("cannot merge {}", sides[0].name))?;
        if !merged.is_automergeable() {
            return Ok(None);
        }
        let (_, id) = self.tree.unsaved_file(merged.content().to_vec());
        Ok(Some(id))
    }
}

/// The value after a merge, unless the two sides change it in different ways.
fn merge_values<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if base == ours {
        Some(theirs)
    } else if base == theirs || ours == theirs {
        Some(ours)
    } else {
        None
    }
}
