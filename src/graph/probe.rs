//! Tells which of the files that packages read differ between an earlier tree and this one.

use std::collections::BTreeSet;

use ecow::EcoString;
use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::Graph;
use super::segment::ArchivedSegment;
use crate::error::Result;
use crate::git::Tree;
use crate::label;
use crate::loading::{Earlier, Folder, Input};

pub struct Probe<'p> {
    earlier: &'p dyn Earlier,
    tree: &'p Tree,
    root: &'p str,
    untouched: HashMap<EcoString, bool>,
}

impl<'p> Probe<'p> {
    pub fn new(earlier: &'p dyn Earlier, tree: &'p Tree, root: &'p str) -> Self {
        Self {
            earlier,
            tree,
            root,
            untouched: HashMap::default(),
        }
    }

    /// `fingerprint` is what the earlier tree had at the path.
    pub fn has_changed(&mut self, path: &str, fingerprint: u64) -> Result<bool> {
        Ok(!self.is_untouched(label::parent(path))?
            && Input::probe(self.tree, path)?.1.fingerprint != fingerprint)
    }

    /// Looks from the root down, so that few folders are read.
    fn is_untouched(&mut self, folder: &str) -> Result<bool> {
        let Some(within) = label::below(self.root, folder) else {
            return Ok(false);
        };
        if let Some(answer) = self.untouched.get(folder) {
            return Ok(*answer);
        }
        let answer = !within.is_empty() && self.is_untouched(label::parent(folder))? || {
            let before = self
                .earlier
                .folder(&Folder::key(&label::canonical("", within, "")));
            before.is_some()
                && before
                    .zip(self.tree.resolve(folder)?)
                    .is_some_and(|(before, (_, entry))| before.is_still(&entry))
        };
        self.untouched.insert(folder.into(), answer);
        Ok(answer)
    }

    /// The packages of a segment that read a file which has changed.
    pub fn stale(&mut self, segment: &ArchivedSegment) -> Result<RoaringBitmap> {
        let mut changed = RoaringBitmap::new();
        for (input, index) in segment.inputs.iter().zip(0..) {
            changed.extend(
                self.has_changed(&input.path, input.fingerprint.to_native())?
                    .then_some(index),
            );
        }
        if changed.is_empty() {
            return Ok(changed);
        }
        let is_stale = |set: usize| {
            segment
                .inputs_of(set)
                .any(|input| changed.contains(input as u32))
        };
        let stale_sets: Vec<bool> = (0..segment.input_sets.len()).map(is_stale).collect();
        let packages = segment.packages.iter().zip(0..);
        let stale =
            packages.filter(|(package, _)| stale_sets[package.input_set.to_native() as usize]);
        Ok(stale.map(|(_, index)| index).collect())
    }

    /// By name.
    pub fn stale_packages<'g>(&mut self, graph: &'g Graph) -> Result<BTreeSet<&'g str>> {
        let [old, new] = graph.segments();
        let (in_old, in_new) = (self.stale(old)? & &graph.kept, self.stale(new)?);
        let names = in_old
            .iter()
            .map(|index| old.package_names.get(index as usize));
        Ok(names
            .chain(
                in_new
                    .iter()
                    .map(|index| new.package_names.get(index as usize)),
            )
            .collect())
    }
}
