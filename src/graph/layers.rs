//! The one incremental update: from the packages of one tree to those of another.
//!
//! A package is evaluated again only if its directory lists other files, its BUILD file differs, or
//! it is *stale*: one of its other inputs, such as a `.bzl` file, has changed. A scan of the tree
//! finds the first two. A stale package is evaluated from the source that it has kept.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::assemble::GraphParts;
use super::changed_inputs::ChangedInputs;
use super::evaluate::{LoadOptions, StalePackage, evaluate_again, scan};
use super::snapshot::Snapshot;
use super::view::Graph;
use crate::error::Result;
use crate::git::Tree;
use crate::label::{PackageId, PackageIdBuf, RepoPath, RepoPathBuf};
use crate::loading::{EarlierScan, Link, Loader, PackageScan, ScannedDirectory, Workspace};
use crate::package::{IMPLICIT_PACKAGE, Package};
use crate::repos::WorkspaceInfo;

/// The packages and directories of one tree: those of a snapshot that still hold, and a patch.
pub struct Layers {
    snapshot: Arc<Snapshot>,
    /// The indexes of the snapshot's packages that still hold.
    kept_packages: RoaringBitmap,
    /// The indexes of the snapshot's directories that still hold.
    kept_directories: RoaringBitmap,
    /// The packages that the snapshot does not have as they are.
    patch: Vec<Package>,
    /// The directories that the snapshot does not have as they are, by key.
    directories: BTreeMap<String, ScannedDirectory>,
    workspace: Arc<WorkspaceInfo>,
    links: Vec<Link>,
    absent_submodules: Vec<RepoPathBuf>,
    /// The loader of the last update. It holds the `.bzl` files that have been evaluated.
    loader: Option<Arc<Loader>>,
}

/// The packages of some layers that read an input which differs in another tree.
pub struct StalePackages {
    /// Indexes into the snapshot's packages.
    in_snapshot: RoaringBitmap,
    /// Sorted.
    in_patch: Vec<PackageIdBuf>,
}

impl StalePackages {
    pub fn count(&self) -> usize {
        self.in_snapshot.len() as usize + self.in_patch.len()
    }
}

impl EarlierScan for Layers {
    fn directory(&self, key: &str) -> Option<ScannedDirectory> {
        if let Some(directory) = self.directories.get(key) {
            return Some(*directory);
        }
        let index = self.snapshot.find_directory(key)?;
        if !self.kept_directories.contains(index) {
            return None;
        }
        Some(self.snapshot.directory(index))
    }
}

impl Layers {
    /// Loads every package of a tree into a new snapshot.
    pub fn load(tree: &Tree, options: LoadOptions) -> Result<Self> {
        let workspace = options.workspace(tree)?;
        Self::load_with(workspace, tree, options)
    }

    fn load_with(workspace: Workspace, tree: &Tree, options: LoadOptions) -> Result<Self> {
        let loader = options.loader(tree, workspace.info.repos.clone());
        let mut scan = scan(&loader, None, options)?;
        scan.packages.push(workspace.implicit_nodes);
        let _span = tracing::info_span!("pack a snapshot").entered();
        scan.directories.par_sort_by(|(a, _), (b, _)| a.cmp(b));
        let directories = scan.directories.iter().map(|(key, it)| (key.as_str(), *it));
        let snapshot = Snapshot::new(scan.packages, directories, workspace.info);
        Ok(Self {
            links: scan.links,
            absent_submodules: scan.absent_submodules,
            loader: Some(loader),
            ..Self::of_snapshot(Arc::new(snapshot))
        })
    }

    /// The layers of the snapshot's own tree, but for its links and submodules. A snapshot does
    /// not keep those, since every update finds them again.
    pub fn of_snapshot(snapshot: Arc<Snapshot>) -> Self {
        let mut kept_packages = RoaringBitmap::new();
        kept_packages.insert_range(snapshot.segment().packages_starting_with(""));
        let mut kept_directories = RoaringBitmap::new();
        kept_directories.insert_range(snapshot.directories_starting_with(""));
        Self {
            workspace: Arc::new(snapshot.workspace()),
            snapshot,
            kept_packages,
            kept_directories,
            patch: Vec::new(),
            directories: BTreeMap::new(),
            links: Vec::new(),
            absent_submodules: Vec::new(),
            loader: None,
        }
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    pub fn patch(&self) -> &[Package] {
        &self.patch
    }

    /// The number of directories that have been read since the snapshot was made.
    pub fn patched_directory_count(&self) -> usize {
        self.directories.len()
    }

    pub fn graph(&self) -> Graph {
        let parts = GraphParts {
            snapshot: self.snapshot.clone(),
            kept_packages: self.kept_packages.clone(),
            patch: &self.patch,
            workspace: self.workspace.clone(),
            facts: self.loader.as_ref().and_then(|loader| loader.facts()),
            links: self.links.clone(),
            absent_submodules: self.absent_submodules.clone(),
        };
        parts.assemble()
    }

    /// The packages that an update to this tree must evaluate again, wherever they are.
    pub fn stale_packages(&self, tree: &Tree, root: &RepoPath) -> Result<StalePackages> {
        let earlier = |key: &str| self.directory(key);
        let mut inputs = ChangedInputs::new(&earlier, tree, root)?;
        let in_snapshot = inputs.stale_in_segment(self.snapshot.segment())? & &self.kept_packages;
        let mut in_patch = inputs.stale_among(&self.patch)?;
        in_patch.sort_unstable();
        Ok(StalePackages {
            in_snapshot,
            in_patch,
        })
    }

    /// Moves the layers to another tree, whose [stale packages](Self::stale_packages) are given.
    /// Returns whether the graph may differ.
    pub fn update(
        &mut self,
        tree: &Tree,
        stale: &StalePackages,
        options: LoadOptions,
    ) -> Result<bool> {
        self.update_with(tree, stale, None, options)
    }

    /// Does what [`Layers::update`] does. `at_hand` is the tree's workspace, if that has been loaded.
    pub fn update_with(
        &mut self,
        tree: &Tree,
        stale: &StalePackages,
        at_hand: Option<Workspace>,
        options: LoadOptions,
    ) -> Result<bool> {
        let mut workspace = None;
        if self.is_workspace_stale(stale) {
            let loaded = at_hand.map_or_else(|| options.workspace(tree), Ok)?;
            if loaded.info.repos != self.workspace.repos {
                tracing::info!("the repositories differ, so no package can be reused");
                *self = Self::load_with(loaded, tree, options)?;
                return Ok(true);
            }
            workspace = Some(loaded);
        }
        let loader = self.take_loader(tree, options)?;
        let mut scan = scan(&loader, Some(self), options)?;
        match workspace {
            Some(workspace) => {
                scan.packages.push(workspace.implicit_nodes);
                self.workspace = Arc::new(workspace.info);
            }
            None => scan.reused.push(IMPLICIT_PACKAGE.to_owned()),
        }

        let package_count = self.package_count();
        scan.skipped.sort_unstable();
        self.keep_unchanged_packages(&scan);
        self.keep_skipped_directories(&scan.skipped);
        let mut renewed = self.renew_stale_packages(stale, &loader, options)?;
        let is_same = scan.packages.is_empty()
            && renewed.is_empty()
            && self.package_count() == package_count
            && scan.links == self.links
            && scan.absent_submodules == self.absent_submodules;

        // The order of the patch does not matter, and the renewed packages may be too many to copy.
        if renewed.len() > self.patch.len() {
            std::mem::swap(&mut renewed, &mut self.patch);
        }
        self.patch.extend(renewed.into_iter().chain(scan.packages));
        self.directories.extend(scan.directories);
        self.links = scan.links;
        self.absent_submodules = scan.absent_submodules;
        self.loader = Some(loader);
        Ok(!is_same)
    }

    fn is_workspace_stale(&self, stale: &StalePackages) -> bool {
        let in_snapshot = self.snapshot.segment().find_package(IMPLICIT_PACKAGE);
        in_snapshot.is_some_and(|index| stale.in_snapshot.contains(index as u32))
            || stale.in_patch.iter().any(|id| *id == IMPLICIT_PACKAGE)
    }

    /// Takes out the stale packages that are still in the layers, and returns them evaluated anew.
    fn renew_stale_packages(
        &mut self,
        stale: &StalePackages,
        loader: &Loader,
        options: LoadOptions,
    ) -> Result<Vec<Package>> {
        if stale.count() == 0 {
            return Ok(Vec::new());
        }
        let is_stale = |package: &mut Package| stale.in_patch.binary_search(&package.id).is_ok();
        let in_patch: Vec<Package> = self.patch.extract_if(.., is_stale).collect();
        let mut packages = Vec::new();
        for Package { id, source, .. } in &in_patch {
            packages.push(StalePackage { id, source });
        }
        let segment = self.snapshot.segment();
        for index in &stale.in_snapshot & &self.kept_packages {
            packages.push(StalePackage {
                id: segment.package_id(index as usize),
                source: segment.sources.get(index as usize),
            });
        }
        self.kept_packages -= &stale.in_snapshot;
        evaluate_again(&packages, loader, options)
    }

    /// A loader for the next tree, with the `.bzl` files of the last update if none has changed.
    fn take_loader(&mut self, tree: &Tree, options: LoadOptions) -> Result<Arc<Loader>> {
        let Some(loader) = self.loader.take().and_then(Arc::into_inner) else {
            let repos = self.workspace.repos.clone();
            return Ok(options.loader(tree, repos));
        };
        let earlier = |key: &str| self.directory(key);
        let mut inputs = ChangedInputs::new(&earlier, tree, options.root)?;
        loader.moved_to(tree.clone(), |input| inputs.has_changed(input))
    }

    fn package_count(&self) -> usize {
        self.kept_packages.len() as usize + self.patch.len()
    }

    /// Keeps the packages that a scan reused, or that lie in a directory which it skipped.
    fn keep_unchanged_packages(&mut self, scan: &PackageScan) {
        let segment = self.snapshot.segment();
        let mut unchanged = RoaringBitmap::new();
        for key in &scan.skipped {
            unchanged.insert_range(segment.packages_starting_with(key));
            // The id of the directory's own package has a colon where its key has a slash.
            let own_package = [key.strip_suffix('/').unwrap_or(key), ":"].concat();
            unchanged.insert_range(segment.packages_starting_with(&own_package));
        }
        for id in &scan.reused {
            unchanged.insert_range(segment.packages_starting_with(id));
        }
        self.kept_packages &= unchanged;

        let reused: HashSet<&PackageId> = scan.reused.iter().map(|id| &**id).collect();
        self.patch.retain(|package| {
            reused.contains(&*package.id)
                || is_under(&scan.skipped, &package.id.subpackage_prefix())
        });
    }

    /// Keeps the directories at or below those with the `skipped` keys, which are sorted.
    fn keep_skipped_directories(&mut self, skipped: &[String]) {
        let mut unchanged = RoaringBitmap::new();
        for key in skipped {
            unchanged.insert_range(self.snapshot.directories_starting_with(key));
        }
        self.kept_directories &= unchanged;
        if self.directories.is_empty() {
            return;
        }

        // The patch may have many directories and a commit touches few, so this visits only the
        // gaps between the skipped ones.
        let mut gap_start = String::new();
        for key in skipped {
            self.remove_directories(gap_start, Bound::Excluded(key.clone()));
            // A key ends in `/`, and `0` is the next character.
            gap_start = [&key[..key.len() - 1], "0"].concat();
        }
        self.remove_directories(gap_start, Bound::Unbounded);
    }

    fn remove_directories(&mut self, start: String, end: Bound<String>) {
        let range = (Bound::Included(start), end);
        self.directories.extract_if(range, |_, _| true).count();
    }

    /// Makes a new snapshot of both layers, and leaves the patch empty.
    pub fn fold(&mut self) {
        let _span = tracing::info_span!("fold the patch into a new snapshot").entered();
        let mut packages = std::mem::take(&mut self.patch);
        packages.extend(self.snapshot.segment().unpack(&self.kept_packages));
        let kept = self.kept_directories.iter().map(|index| {
            let key = self.snapshot.directory_key(index);
            (key, self.snapshot.directory(index))
        });
        let patched = self.directories.iter().map(|(key, it)| (key.as_str(), *it));
        let directories = kept.merge_by(patched, |(kept, _), (patched, _)| kept < patched);
        let snapshot = Snapshot::new(packages, directories, (*self.workspace).clone());
        *self = Self {
            links: std::mem::take(&mut self.links),
            absent_submodules: std::mem::take(&mut self.absent_submodules),
            loader: self.loader.take(),
            ..Self::of_snapshot(Arc::new(snapshot))
        };
    }
}

/// Whether a directory's key starts with one of `sorted_keys`, none of which starts with another.
fn is_under(sorted_keys: &[String], key: &str) -> bool {
    let after = sorted_keys.partition_point(|other| other.as_str() <= key);
    after > 0 && key.starts_with(&sorted_keys[after - 1])
}
