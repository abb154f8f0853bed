//! All packages of one revision, with what is needed to tell which of them another revision shares.

use foldhash::HashMap;
use rayon::prelude::*;
use rkyv::{Archive, Serialize};
use roaring::RoaringBitmap;

use super::Stored;
use super::segment::{Segment, native};
use crate::git::Tree;
use crate::label;
use crate::loading::{Earlier, Folder, Input, Package, Setup, Survey, Texts};
use crate::problem::Result;

#[derive(Archive, Serialize)]
pub struct Snapshot {
    pub segment: Segment,
    pub setup: Setup,
    /// Sorted.
    folder_keys: Texts,
    folders: Vec<Folder>,
}

/// A snapshot as seen from another tree.
pub struct Reuse<'s> {
    pub snapshot: &'s ArchivedSnapshot,
    /// The packages that read a file which differs in that tree.
    pub stale: RoaringBitmap,
}

impl Snapshot {
    pub fn store(packages: Vec<Package>, mut folders: Vec<(String, Folder)>, setup: Setup) -> Stored<Snapshot> {
        folders.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (folder_keys, folders): (Texts, Vec<Folder>) =
            (folders.iter().map(|(key, _)| key).collect(), folders.iter().map(|(_, folder)| *folder).collect());
        let snapshot = Snapshot { segment: Segment::new(packages), setup, folder_keys, folders };
        let capacity =
            snapshot.segment.bytes() + snapshot.folder_keys.bytes() + 32 * snapshot.folders.len() + (1 << 20);
        Stored::new(&snapshot, capacity)
    }
}

impl<'s> Reuse<'s> {
    pub fn new(snapshot: &'s ArchivedSnapshot, tree: &Tree, root: &str) -> Result<Self> {
        let (mut reuse, segment) = (Self { snapshot, stale: RoaringBitmap::new() }, &snapshot.segment);
        let (mut untouched, mut changed) = (HashMap::default(), RoaringBitmap::new());
        for (index, input) in segment.inputs.iter().enumerate() {
            let is_untouched = reuse.is_untouched(tree, root, label::parent(&input.path), &mut untouched)?;
            if !is_untouched && Input::probe(tree, &input.path)?.1.fingerprint != input.fingerprint {
                changed.insert(index as u32);
            }
        }
        if !changed.is_empty() {
            let is_stale = |set: usize| segment.inputs_of(set).any(|input| changed.contains(input as u32));
            let stale_sets: Vec<bool> = (0..segment.input_sets.len()).map(is_stale).collect();
            let packages = segment.packages.iter().zip(0..);
            reuse.stale.extend(
                packages
                    .filter(|(package, _)| stale_sets[package.input_set.to_native() as usize])
                    .map(|(_, index)| index),
            );
        }
        Ok(reuse)
    }

    /// Looks from the root down, so that few folders are read.
    fn is_untouched<'p>(
        &self,
        tree: &Tree,
        root: &str,
        folder: &'p str,
        known: &mut HashMap<&'p str, bool>,
    ) -> Result<bool> {
        let Some(within) = label::below(root, folder) else { return Ok(false) };
        if let Some(answer) = known.get(folder) {
            return Ok(*answer);
        }
        let answer = !within.is_empty() && self.is_untouched(tree, root, label::parent(folder), known)? || {
            let before = self.folder(&Folder::key(&label::canonical("", within, "")));
            before.is_some()
                && before.zip(tree.resolve(folder)?).is_some_and(|(before, (_, entry))| before.is_still(&entry))
        };
        known.insert(folder, answer);
        Ok(answer)
    }

    fn packages(&self, prefix: &str) -> std::ops::Range<u32> {
        let names = &self.snapshot.segment.package_names;
        let range = names.starting_with(prefix, names.all());
        range.start as u32..range.end as u32
    }

    /// The packages that a survey found to be as they were.
    pub fn kept(&self, survey: &Survey) -> RoaringBitmap {
        let mut kept = RoaringBitmap::new();
        for key in &survey.skipped {
            kept.insert_range(self.packages(key));
            kept.insert_range(self.packages(&[key.strip_suffix('/').unwrap_or(key), ":"].concat()));
        }
        kept.extend(survey.reused.iter().flat_map(|name| self.packages(name)));
        kept
    }

    /// The folders that a survey skipped.
    pub fn skipped_folders(&self, survey: &Survey) -> Vec<(String, Folder)> {
        let keys = &self.snapshot.folder_keys;
        let indexes = survey.skipped.iter().flat_map(|key| keys.starting_with(key, keys.all()));
        indexes.map(|index| (keys.get(index).to_owned(), native(&self.snapshot.folders[index]))).collect()
    }
}

impl Earlier for Reuse<'_> {
    fn folder(&self, key: &str) -> Option<Folder> {
        let keys = &self.snapshot.folder_keys;
        keys.find(key, keys.all()).map(|index| native(&self.snapshot.folders[index]))
    }

    fn is_stale(&self, prefix: &str) -> bool {
        !self.stale.is_empty() && self.stale.range_cardinality(self.packages(prefix)) > 0
    }
}
