//! What a graph knows of its packages: which there are, what they read, and which are unsure.

use foldhash::HashSet;
use itertools::Itertools;
use roaring::RoaringBitmap;

use super::segment::{ArchivedSegment, NodeId};
use super::view::Graph;
use crate::cache::unarchive;
use crate::label::{Label, LabelBuf, PackageId, RepoPath, WILDCARDS};
use crate::package::{Coverage, Input, NodeKind, Question, UnsureNote};

/// A package in the snapshot or in the patch.
#[derive(Clone, Copy)]
pub(super) struct PackageRef<'g> {
    pub segment: &'g ArchivedSegment,
    pub index: usize,
}

impl<'g> PackageRef<'g> {
    pub fn id(self) -> &'g PackageId {
        self.segment.package_id(self.index)
    }

    fn coverage(self) -> Coverage {
        unarchive(&self.segment.packages[self.index].coverage)
    }

    fn input_paths(self) -> impl Iterator<Item = &'g RepoPath> {
        let segment = self.segment;
        let inputs = segment.inputs_in(segment.input_set_of(self.index));
        inputs.map(|input| &*segment.inputs[input].path)
    }
}

impl Graph {
    /// All packages, sorted by id.
    pub(super) fn packages(&self) -> impl Iterator<Item = PackageRef<'_>> {
        self.patch_and(self.kept_packages.clone())
    }

    /// The packages of the patch and some of the snapshot's, sorted by id.
    pub(super) fn patch_and(&self, kept: RoaringBitmap) -> impl Iterator<Item = PackageRef<'_>> {
        let kept = kept.into_iter().map(|index| PackageRef {
            segment: self.snapshot_segment(),
            index: index as usize,
        });
        let patch = self.patch_segment();
        let patched = (0..patch.packages.len()).map(|index| PackageRef {
            segment: patch,
            index,
        });
        kept.merge_by(patched, |kept, patched| kept.id() < patched.id())
    }

    fn package(&self, id: &PackageId) -> Option<PackageRef<'_>> {
        let segment = self.patch_segment();
        if let Some(index) = segment.find_package(id) {
            return Some(PackageRef { segment, index });
        }
        let segment = self.snapshot_segment();
        let index = segment.find_package(id)?;
        if !self.kept_packages.contains(index as u32) {
            return None;
        }
        Some(PackageRef { segment, index })
    }

    pub fn has_package(&self, id: &PackageId) -> bool {
        self.package(id).is_some()
    }

    /// Whether Bazel may find targets in a package that no node stands for.
    pub fn is_approximate(&self, id: &PackageId) -> bool {
        self.package(id)
            .is_some_and(|package| package.segment.packages[package.index].is_approximate)
    }

    /// How far facts cover a package.
    pub fn coverage(&self, id: &PackageId) -> Coverage {
        self.package(id)
            .map_or(Coverage::Stale, PackageRef::coverage)
    }

    /// How far facts cover each package of the main repository.
    pub fn coverages(&self) -> impl Iterator<Item = Coverage> {
        self.packages()
            .filter(|package| package.id().starts_with("//"))
            .map(PackageRef::coverage)
    }

    /// The paths that a package read, apart from its own directory.
    pub fn inputs(&self, id: &PackageId) -> Vec<&RepoPath> {
        match self.package(id) {
            Some(package) => package.input_paths().collect(),
            None => Vec::new(),
        }
    }

    /// The files whose contents a package read, apart from its own BUILD file.
    pub(super) fn files_read_by(&self, id: &PackageId) -> Vec<Input> {
        let Some(PackageRef { segment, index }) = self.package(id) else {
            return Vec::new();
        };
        let inputs = segment.inputs_in(segment.input_set_of(index));
        let found = inputs.filter(|input| segment.inputs[*input].answer != 0);
        let mut files: Vec<Input> = found.map(|it| unarchive(&segment.inputs[it])).collect();
        files.retain(|input| input.question == Question::Contents);
        files
    }

    /// The packages that read a path for which `is_wanted` holds, each with the first such path.
    pub fn readers(&self, is_wanted: impl Fn(&RepoPath) -> bool) -> Vec<(&PackageId, &RepoPath)> {
        let mut wanted = HashSet::default();
        for segment in [self.snapshot_segment(), self.patch_segment()] {
            let paths = segment.inputs.iter().map(|input| &*input.path);
            wanted.extend(paths.filter(|path| is_wanted(path)));
        }
        let mut readers = Vec::new();
        if wanted.is_empty() {
            return readers;
        }
        for package in self.packages() {
            if let Some(path) = package.input_paths().find(|path| wanted.contains(path)) {
                readers.push((package.id(), path));
            }
        }
        readers
    }

    /// Why a package is unsure, if it is.
    pub fn note(&self, id: &PackageId) -> Option<UnsureNote> {
        let package = self.package(id)?;
        package.segment.note(package.index)
    }

    /// Each unsure package, sorted, and why it is.
    pub fn notes(&self) -> Vec<(&PackageId, UnsureNote)> {
        let mut ids = Vec::new();
        for segment in [self.snapshot_segment(), self.patch_segment()] {
            for entry in segment.notes.iter() {
                ids.push(segment.package_id(entry.package.to_native() as usize));
            }
        }
        // The snapshot's note may be for a package that has since been mended or removed.
        let distinct = ids.into_iter().sorted().dedup();
        distinct
            .filter_map(|id| Some((id, self.note(id)?)))
            .collect()
    }

    /// The node that stands for a package's unknown tests, if the package is unsure.
    pub fn wildcard(&self, package: &PackageId) -> Option<NodeId> {
        WILDCARDS
            .into_iter()
            .filter_map(|name| self.find(&package.label(name)))
            .find(|node| self.kind(*node) == NodeKind::Wildcard)
    }

    /// The wildcard that stands for a node, if that is an unknown rule which may be a test.
    pub fn wildcard_over(&self, node: NodeId) -> Option<NodeId> {
        if self.kind(node) != NodeKind::UnknownRule {
            return None;
        }
        self.dependents(node)
            .find(|user| self.kind(*user) == NodeKind::Wildcard)
    }

    /// The pattern for all rules of a package, whether or not it is unsure. A target named `all`
    /// shadows `:all`, and then another spelling is needed.
    pub fn wildcard_label(&self, package: &PackageId) -> LabelBuf {
        if let Some(wildcard) = self.wildcard(package) {
            return self.label(wildcard).to_owned();
        }
        let mut patterns = WILDCARDS.into_iter().map(|name| package.label(name));
        let unshadowed = patterns.find(|pattern| self.find(pattern).is_none());
        unshadowed.unwrap_or_else(|| package.label("*"))
    }

    /// Whether a label is that of a test or of an unsure package's wildcard.
    pub fn may_hold_tests(&self, label: &Label) -> bool {
        let kind = self.find(label).map(|node| self.kind(node));
        kind.is_some_and(|kind| kind.is_test() || kind == NodeKind::Wildcard)
    }

    /// Whether a label is that of a test, or is in a package whose tests are not all known.
    pub fn may_be_test(&self, label: &Label) -> bool {
        self.may_hold_tests(label) || self.wildcard(label.package()).is_some()
    }
}
