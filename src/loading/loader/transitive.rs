//! The `.bzl` files that a file loads, directly or not.
//!
//! These are found from the `load` statements alone, so they are known even if evaluation fails.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::file::BzlFile;
use crate::label::{Label, LabelBuf, RepoNameBuf};
use crate::loading::context::LabelContext;
use crate::loading::targets::may_read_existing_rules;
use crate::package::Input;
use crate::starlark::{Digest, Program};

/// Some `.bzl` files, with all that they load.
#[derive(Default)]
pub struct TransitiveLoads {
    /// The files, in an order that is the same in every run.
    files: Vec<Arc<BzlFile>>,
    /// What was read to find them.
    pub inputs: Arc<[Input]>,
    /// The external repositories that are loaded from.
    pub external_repos: BTreeSet<RepoNameBuf>,
    /// Whether some file may call `existing_rule` or `existing_rules`.
    pub may_read_existing_rules: bool,
}

impl TransitiveLoads {
    /// Follows the loads from `labels`. `find` gives the file with a label, unless it is external.
    pub(super) fn of(labels: &[LabelBuf], find: impl Fn(&Label) -> Option<Arc<BzlFile>>) -> Self {
        let mut loads = Self::default();
        let mut pending = labels.to_vec();
        let mut seen = HashSet::default();
        while let Some(label) = pending.pop() {
            let Some(file) = find(&label) else {
                loads.external_repos.insert(label.repo().to_owned());
                continue;
            };
            if !seen.insert(label) {
                continue;
            }
            if let Some(program) = file.compiled() {
                pending.extend(loaded_labels(program, &file.context));
                loads.may_read_existing_rules |= may_read_existing_rules(program);
            }
            loads.files.push(file);
        }
        // Generated files have no inputs, so their labels decide.
        loads.files.sort_by(|left, right| {
            let by_label = || left.context.file_label().cmp(&right.context.file_label());
            left.inputs.cmp(&right.inputs).then_with(by_label)
        });
        let inputs = loads.files.iter().flat_map(|file| &file.inputs);
        loads.inputs = inputs.cloned().collect();
        loads
    }

    /// Whether anything is loaded from an external repository.
    pub fn has_externals(&self) -> bool {
        !self.external_repos.is_empty()
    }

    /// Returns a hash of the files' code, which comments and layout do not change.
    pub fn digest(&self) -> u64 {
        let mut digests = Vec::with_capacity(self.files.len());
        for file in &self.files {
            digests.push(match file.compiled() {
                Some(program) => program.digest(),
                None => Digest::of(&file.inputs),
            });
        }
        Digest::of(digests)
    }

    /// Returns a hash of the unknown conditions under which one of the files that have run would
    /// fail to load.
    pub fn failure_conditions(&self) -> u64 {
        let mut sum = 0_u64;
        for file in &self.files {
            if let Some(Ok(evaluated)) = file.evaluated.get()
                && let Some(conditions) = evaluated.module.failure_conditions.get()
            {
                sum = sum.wrapping_add(*conditions);
            }
        }
        sum
    }

    /// The code of each file that compiles, with the file's place in the workspace.
    pub fn programs(&self) -> impl Iterator<Item = (&Program, &Arc<LabelContext>)> {
        let files = self.files.iter();
        files.filter_map(|file| Some((file.compiled()?, &file.context)))
    }
}

/// Returns the labels in a file's own `load` statements, without those that are malformed.
pub fn loaded_labels(program: &Program, context: &LabelContext) -> Vec<LabelBuf> {
    let loads = program.loads.iter();
    loads
        .filter_map(|load| context.resolve(&load.module).ok())
        .collect()
}
