//! Compares trees, skipping the folders that are equal.

use std::sync::Arc;

use super::tree::is_likely_read;
use super::{Entry, Id, Kind, Listing, Tree};
use crate::label;
use crate::problem::Result;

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
        let mut changes = Vec::new();
        self.compare("", Some(&self.root_entry()), Some(&new.root_entry()), &mut changes)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.objects.fetch(&likely_read(&changes))?;
        Ok(changes)
    }

    /// Fetches in two requests what a partial clone would otherwise ask for at each step from one tree to the next.
    pub fn fetch_steps(trees: &[&Tree]) -> Result<()> {
        let Some(objects) = trees.first().map(|tree| &tree.objects).filter(|objects| objects.is_partial()) else {
            return Ok(());
        };
        objects.fetch(&trees.iter().map(|tree| tree.root).collect::<Vec<_>>())?;
        let mut wanted = Vec::new();
        for (old, new) in trees.iter().zip(&trees[1..]) {
            let mut changes = Vec::new();
            new.compare("", Some(&old.root_entry()), Some(&new.root_entry()), &mut changes)?;
            wanted.extend(likely_read(&changes));
        }
        objects.fetch(&wanted)
    }

    fn compare(&self, path: &str, old: Option<&Entry>, new: Option<&Entry>, changes: &mut Vec<Change>) -> Result<()> {
        Tree::check_depth(path)?;
        let [old, new] = [old, new].map(|entry| entry.map(|entry| self.enter(path, entry)));
        let [old_listing, new_listing] =
            [&old, &new].map(|entry| folder(entry.as_ref()).map(|id| self.objects.kept_listing(id)));
        let [old, new] = [old, new].map(|entry| entry.filter(|entry| entry.kind != Kind::Folder));
        if old.is_some() || new.is_some() {
            changes.push(Change { path: path.to_owned(), old, new });
        }
        for (name, old, new) in differing(&old_listing.transpose()?, &new_listing.transpose()?) {
            self.compare(&label::join(path, name), old, new, changes)?;
        }
        Ok(())
    }
}

fn likely_read(changes: &[Change]) -> Vec<Id> {
    let sides = changes.iter().flat_map(|change| change.old.iter().chain(&change.new));
    sides.filter(|entry| is_likely_read(entry)).map(|entry| entry.id).collect()
}

pub fn folder(entry: Option<&Entry>) -> Option<Id> {
    entry.filter(|entry| entry.kind == Kind::Folder).map(|entry| entry.id)
}

/// The name and both entries, wherever two folders differ.
pub fn differing<'l>(
    old: &'l Option<Arc<Listing>>,
    new: &'l Option<Arc<Listing>>,
) -> impl Iterator<Item = (&'l str, Option<&'l Entry>, Option<&'l Entry>)> {
    let entries = |listing: &'l Option<Arc<Listing>>| listing.iter().flat_map(|listing| listing.iter());
    itertools::merge_join_by(entries(old), entries(new), |a, b| a.name.cmp(&b.name)).filter_map(|pair| {
        let (old, new) = pair.left_and_right();
        (old != new).then_some((old.or(new)?.name.as_str(), old, new))
    })
}
