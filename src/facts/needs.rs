//! What the packages of a package manager need, where its lock files do not say.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::Tree;
use crate::label::{LabelBuf, RepoPathBuf};
use crate::lockfile::{MAX_LOCK_BYTES, PinFormat, Pins};

/// The edges among the repositories of one extension.
#[derive(Serialize, Deserialize)]
pub struct Needs {
    pub extension: String,
    pub format: PinFormat,
    /// The lock files.
    pub files: BTreeSet<RepoPathBuf>,
    /// What they pinned.
    pub pins: Pins,
    /// The definitions of all else that decides the edges.
    pub definitions: BTreeSet<u64>,
    /// The extension's repositories that each of its targets is built from, by the names that the
    /// extension gives them. `None` if Bazel could not load all that the target depends on.
    pub targets: BTreeMap<LabelBuf, Option<BTreeSet<String>>>,
}

impl Needs {
    /// Reads what the lock files pin in a tree.
    pub fn pins_in(&self, tree: &Tree) -> Result<Pins> {
        let mut pins = Pins::default();
        for path in &self.files {
            if let Some((_, entry)) = tree.resolve(path)?
                && entry.kind.is_file()
            {
                pins.add_file(self.format, path, &tree.read(&entry, MAX_LOCK_BYTES)?);
            }
        }
        Ok(pins)
    }
}
