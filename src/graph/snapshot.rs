//! All packages of one revision, with what is needed to tell which of them another revision shares.

use rayon::prelude::*;
use rkyv::{Archive, Serialize};
use roaring::RoaringBitmap;

use super::Stored;
use super::probe::Probe;
use super::segment::{Segment, native};
use crate::error::Result;
use crate::git::Tree;
use crate::loading::{Earlier, Folder, Package, PackageScan, Setup, StringTable};

#[derive(Archive, Serialize)]
pub struct Snapshot {
    pub segment: Segment,
    pub setup: Setup,
    /// Sorted.
    folder_keys: StringTable,
    folders: Vec<Folder>,
}

/// A snapshot as seen from another tree.
pub struct Reuse<'s> {
    pub snapshot: &'s ArchivedSnapshot,
    /// The packages that read a file which differs in that tree.
    pub stale: RoaringBitmap,
}

impl Snapshot {
    pub fn store(
        packages: Vec<Package>,
        mut folders: Vec<(String, Folder)>,
        setup: Setup,
    ) -> Stored<Snapshot> {
        folders.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (folder_keys, folders): (StringTable, Vec<Folder>) = (
            folders.iter().map(|(key, _)| key).collect(),
            folders.iter().map(|(_, folder)| *folder).collect(),
        );
        let snapshot = Snapshot {
            segment: Segment::new(packages),
            setup,
            folder_keys,
            folders,
        };
        let capacity = snapshot.segment.bytes()
            + snapshot.folder_keys.bytes()
            + 32 * snapshot.folders.len()
            + (1 << 20);
        Stored::new(&snapshot, capacity)
    }
}

impl ArchivedSnapshot {
    pub fn folders(&self) -> impl Iterator<Item = (String, Folder)> {
        self.folder_keys.all().map(|index| self.folder_at(index))
    }

    fn folder_at(&self, index: usize) -> (String, Folder) {
        (
            self.folder_keys.get(index).to_owned(),
            native(&self.folders[index]),
        )
    }

    fn packages(&self, prefix: &str) -> std::ops::Range<u32> {
        let names = &self.segment.package_names;
        let range = names.starting_with(prefix, names.all());
        range.start as u32..range.end as u32
    }

    /// The packages that a survey found to be as they were.
    pub fn kept(&self, survey: &PackageScan) -> RoaringBitmap {
        let mut kept = RoaringBitmap::new();
        for key in &survey.skipped {
            kept.insert_range(self.packages(key));
            kept.insert_range(self.packages(&[key.strip_suffix('/').unwrap_or(key), ":"].concat()));
        }
        kept.extend(survey.reused.iter().flat_map(|name| self.packages(name)));
        kept
    }
}

impl<'s> Reuse<'s> {
    pub fn new(snapshot: &'s ArchivedSnapshot, tree: &Tree, root: &str) -> Result<Self> {
        let fresh = Self {
            snapshot,
            stale: RoaringBitmap::new(),
        };
        Ok(Self {
            snapshot,
            stale: Probe::new(&fresh, tree, root).stale(&snapshot.segment)?,
        })
    }

    /// The folders that a survey skipped.
    pub fn skipped_folders(&self, survey: &PackageScan) -> Vec<(String, Folder)> {
        let keys = &self.snapshot.folder_keys;
        let indexes = survey
            .skipped
            .iter()
            .flat_map(|key| keys.starting_with(key, keys.all()));
        indexes
            .map(|index| self.snapshot.folder_at(index))
            .collect()
    }
}

impl Earlier for Reuse<'_> {
    fn folder(&self, key: &str) -> Option<Folder> {
        let keys = &self.snapshot.folder_keys;
        keys.find(key, keys.all())
            .map(|index| native(&self.snapshot.folders[index]))
    }

    fn is_stale(&self, prefix: &str) -> bool {
        !self.stale.is_empty() && self.stale.range_cardinality(self.snapshot.packages(prefix)) > 0
    }
}
