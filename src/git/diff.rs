//! Compares trees, skipping the folders that are equal.

use std::sync::Arc;

use super::tree::is_likely_read;
use super::{Entry, Extent, Id, Kind, Listing, Tree};
use crate::error::Result;
use crate::label;

/// A file or link that differs, or a submodule whose content cannot be compared.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Tree {
    /// The changes from this tree to `new`, sorted by path.
    pub fn changes_to(&self, new: &Tree) -> Result<Vec<Change>> {
        let mut changes = self.differences(new)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.objects.fetch(&likely_read(&changes))?;
        Ok(changes)
    }

    /// Fetches in two requests what a partial clone would otherwise ask for at each step from one tree to the next.
    pub fn fetch_steps(trees: &[&Tree]) -> Result<()> {
        let Some(objects) = trees
            .first()
            .map(|tree| &tree.objects)
            .filter(|objects| objects.is_partial())
        else {
            return Ok(());
        };
        objects.fetch(&trees.iter().map(|tree| tree.root).collect::<Vec<_>>())?;
        let mut wanted = Vec::new();
        for (old, new) in trees.iter().zip(&trees[1..]) {
            wanted.extend(likely_read(&old.differences(new)?));
        }
        objects.fetch(&wanted)
    }

    pub(super) fn differences(&self, new: &Tree) -> Result<Vec<Change>> {
        let (roots, mut changes) = ([self, new].map(Tree::root_entry), Vec::new());
        self.compare(
            "",
            roots.each_ref().map(Some),
            &Extent::default(),
            &mut changes,
        )
        .map(|()| changes)
    }

    fn compare(
        &self,
        path: &str,
        sides: [Option<&Entry>; 2],
        extent: &Extent,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let [old, new] = sides.map(|entry| entry.map(|entry| self.enter(path, entry)));
        let [old_listing, new_listing] = [&old, &new]
            .map(|entry| folder(entry.as_ref()).map(|id| self.objects.kept_listing(id)));
        let [old, new] = [old, new].map(|entry| entry.filter(|entry| entry.kind != Kind::Folder));
        if old.is_some() || new.is_some() {
            changes.push(Change {
                path: path.to_owned(),
                old,
                new,
            });
        }
        let listings = [old_listing.transpose()?, new_listing.transpose()?];
        if let Some(entries) = listings.iter().flatten().map(|listing| listing.len()).max() {
            extent.enter(path, entries)?;
        }
        for (name, old, new) in differing(&listings[0], &listings[1]) {
            self.compare(&label::join(path, name), [old, new], extent, changes)?;
        }
        Ok(())
    }
}

fn likely_read(changes: &[Change]) -> Vec<Id> {
    let sides = changes
        .iter()
        .flat_map(|change| change.old.iter().chain(&change.new));
    sides
        .filter(|entry| is_likely_read(entry))
        .map(|entry| entry.id)
        .collect()
}

pub fn folder(entry: Option<&Entry>) -> Option<Id> {
    entry
        .filter(|entry| entry.kind == Kind::Folder)
        .map(|entry| entry.id)
}

/// The name and both entries, wherever two folders differ.
pub fn differing<'l>(
    old: &'l Option<Arc<Listing>>,
    new: &'l Option<Arc<Listing>>,
) -> impl Iterator<Item = (&'l str, Option<&'l Entry>, Option<&'l Entry>)> {
    let entries =
        |listing: &'l Option<Arc<Listing>>| listing.iter().flat_map(|listing| listing.iter());
    itertools::merge_join_by(entries(old), entries(new), |a, b| a.name.cmp(&b.name)).filter_map(
        |pair| {
            let (old, new) = pair.left_and_right();
            (old != new).then_some((old.or(new)?.name.as_str(), old, new))
        },
    )
}
