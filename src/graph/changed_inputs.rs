//! Tells which of the inputs that packages read in an earlier tree differ in this one.

use std::sync::Arc;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use roaring::RoaringBitmap;

use super::segment::ArchivedSegment;
use crate::cache::unarchive;
use crate::error::Result;
use crate::git::Tree;
use crate::label::{PackageIdBuf, RepoName, RepoPath, RepoPathBuf};
use crate::loading::ScannedDirectory;
use crate::package::{Input, Package, Question};

/// Looks up a directory of the earlier tree by its key.
type EarlierDirectories<'e> = &'e dyn Fn(&str) -> Option<ScannedDirectory>;

/// Asks the new tree the questions that were asked of the earlier one.
///
/// Most inputs lie in directories whose git id is as it was, and need no lookup of their own.
pub struct ChangedInputs<'c> {
    earlier: EarlierDirectories<'c>,
    tree: &'c Tree,
    /// The directory of the main repository.
    root: &'c RepoPath,
    /// The names in that directory, if it exists.
    root_names: Option<HashSet<EcoString>>,
    is_untouched: HashMap<RepoPathBuf, bool>,
}

impl<'c> ChangedInputs<'c> {
    pub fn new(
        earlier: EarlierDirectories<'c>,
        tree: &'c Tree,
        root: &'c RepoPath,
    ) -> Result<Self> {
        let listing = tree.listing_at(root)?;
        Ok(Self {
            earlier,
            tree,
            root,
            root_names: listing.map(|it| it.iter().map(|entry| entry.name.clone()).collect()),
            is_untouched: HashMap::default(),
        })
    }

    pub fn has_changed(&mut self, input: &Input) -> Result<bool> {
        self.answer_differs(&input.path, input.question, input.answer)
    }

    fn answer_differs(&mut self, path: &RepoPath, question: Question, answer: u64) -> Result<bool> {
        let is_still_absent = answer == 0 && self.is_plainly_absent(path);
        if is_still_absent || self.is_untouched(question.deciding_directory(path))? {
            return Ok(false);
        }
        let differs = question.answer(self.tree, path)? != answer;
        if differs {
            tracing::debug!("{path} has changed, so what read it is loaded again");
        }
        Ok(differs)
    }

    /// Whether the workspace's root lacks the first name of a path. A workspace may have thousands
    /// of such inputs, since any string in a repository's definition may be a path.
    fn is_plainly_absent(&self, path: &RepoPath) -> bool {
        let (Some(names), Some(path)) = (&self.root_names, path.relative_to(self.root)) else {
            return false;
        };
        let first = path.split('/').next().unwrap_or_default();
        !matches!(first, "" | "." | "..") && !names.contains(first)
    }

    /// Whether all in a directory is surely as it was. This looks from the root down, so that few
    /// directories are read.
    fn is_untouched(&mut self, directory: &RepoPath) -> Result<bool> {
        let Some(in_workspace) = directory.relative_to(self.root) else {
            return Ok(false);
        };
        if let Some(known) = self.is_untouched.get(directory) {
            return Ok(*known);
        }
        let is_parent_untouched =
            !in_workspace.is_root() && self.is_untouched(directory.parent())?;
        let is_untouched = is_parent_untouched || self.has_same_id(directory, in_workspace)?;
        self.is_untouched.insert(directory.to_owned(), is_untouched);
        Ok(is_untouched)
    }

    fn has_same_id(&self, directory: &RepoPath, in_workspace: &RepoPath) -> Result<bool> {
        let key = RepoName::MAIN.package(in_workspace).subpackage_prefix();
        let Some(before) = (self.earlier)(&key) else {
            return Ok(false);
        };
        let now = self.tree.resolve(directory)?;
        Ok(now.is_some_and(|(_, entry)| before.is_same_as(&entry)))
    }

    /// The indexes of the packages of a segment that read an input which has changed.
    pub fn stale_in_segment(&mut self, segment: &ArchivedSegment) -> Result<RoaringBitmap> {
        let mut changed = RoaringBitmap::new();
        for (index, input) in segment.inputs.iter().enumerate() {
            let question = unarchive(&input.question);
            if self.answer_differs(&input.path, question, input.answer.to_native())? {
                changed.insert(index as u32);
            }
        }
        let mut stale = RoaringBitmap::new();
        if changed.is_empty() {
            return Ok(stale);
        }
        let mut is_set_stale = Vec::new();
        for set in 0..segment.input_sets.len() {
            let mut inputs = segment.inputs_in(set);
            is_set_stale.push(inputs.any(|input| changed.contains(input as u32)));
        }
        for package in 0..segment.packages.len() {
            if is_set_stale[segment.input_set_of(package)] {
                stale.insert(package as u32);
            }
        }
        Ok(stale)
    }

    /// The ids of the packages that read an input which has changed.
    pub fn stale_among(&mut self, packages: &[Package]) -> Result<Vec<PackageIdBuf>> {
        // Packages that load the same files share one list of inputs.
        let mut is_list_stale = HashMap::<usize, bool>::default();
        let mut stale = Vec::new();
        for package in packages {
            let address = Arc::as_ptr(&package.inputs).addr();
            let is_stale = match is_list_stale.get(&address) {
                Some(known) => *known,
                None => self.has_any_changed(&package.inputs)?,
            };
            is_list_stale.insert(address, is_stale);
            if is_stale {
                stale.push(package.id.clone());
            }
        }
        Ok(stale)
    }

    fn has_any_changed(&mut self, inputs: &[Input]) -> Result<bool> {
        for input in inputs {
            if self.has_changed(input)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
