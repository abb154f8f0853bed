//! Reads files from the tree on behalf of evaluation.
//!
//! Each look-up gives an [`Input`], from which a later run can tell whether the result still holds.
//! A read that git cannot serve does not stop the evaluation, which would take it for a mistake in
//! the package. It gives an empty result, and [`TreeReader::check`] reports it afterwards.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::git::{Entry, Tree};
use crate::label::RepoPath;
use crate::lockfile::{MAX_LOCK_BYTES, PnpmLock};
use crate::package::{Input, Question};
use crate::starlark::budget;

/// Access to one tree, shared by all threads that evaluate its files.
pub struct TreeReader {
    pub tree: Tree,
    /// The first error that makes all results unusable, such as an object that git lacks.
    failure: Mutex<Option<Error>>,
    /// The pnpm lock files that have been parsed. Most packages of a workspace ask for the same
    /// one.
    pnpm_locks: Mutex<HashMap<Input, Option<Arc<PnpmLock>>>>,
}

impl TreeReader {
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            failure: Mutex::default(),
            pnpm_locks: Mutex::default(),
        }
    }

    /// Returns a reader of another tree, in which none of [`Self::cached_inputs`] has changed.
    pub fn moved_to(&self, tree: Tree) -> Self {
        Self {
            tree,
            failure: Mutex::new(self.failure.lock().clone()),
            pnpm_locks: Mutex::new(self.pnpm_locks.lock().clone()),
        }
    }

    /// The files whose parsed contents this reader keeps.
    pub fn cached_inputs(&self) -> Vec<Input> {
        self.pnpm_locks.lock().keys().cloned().collect()
    }

    /// Fails if a failure has been noted. Nothing that was read may be used then.
    pub fn check(&self) -> Result<()> {
        match &*self.failure.lock() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Keeps an error for [`Self::check`], unless there is an earlier one.
    pub fn note_failure(&self, error: Error) {
        self.failure.lock().get_or_insert(error);
    }

    /// Returns the value in `result`, or notes its error and returns an empty value.
    pub fn or_note_failure<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.note_failure(error);
            T::default()
        })
    }

    /// Returns what is at a path, with the record of having looked.
    pub fn look_up(&self, path: &RepoPath) -> (Option<Entry>, Input) {
        self.or_note_failure(Input::look_up(&self.tree, path))
    }

    /// Asks a question about a path.
    pub fn ask(&self, path: &RepoPath, question: Question) -> Input {
        self.or_note_failure(Input::ask(&self.tree, path, question))
    }

    /// Asks a yes-or-no question about a path, and adds it to `inputs`.
    pub fn holds(
        &self,
        question: Question,
        path: &RepoPath,
        inputs: &mut impl Extend<Input>,
    ) -> bool {
        let input = self.ask(path, question);
        let is_yes = input.is_yes();
        inputs.extend([input]);
        is_yes
    }

    /// Returns the file at a path, if there is one, and adds the look-up to `inputs`.
    pub fn file(&self, path: &RepoPath, inputs: &mut impl Extend<Input>) -> Option<Entry> {
        let (entry, input) = self.look_up(path);
        inputs.extend([input]);
        entry.filter(|entry| entry.kind.is_file())
    }

    /// Returns the contents of the file at a path, if there is one, and adds it to `inputs`.
    pub fn text(&self, path: &RepoPath, inputs: &mut impl Extend<Input>) -> Option<Vec<u8>> {
        Some(self.read(&self.file(path, inputs)?))
    }

    /// Returns what a directory holds. Only the names and kinds are added to `inputs`.
    pub fn entries(&self, directory: &RepoPath, inputs: &mut impl Extend<Input>) -> Vec<Entry> {
        let (entries, input) = self.or_note_failure(Input::list(&self.tree, directory));
        inputs.extend([input]);
        entries
    }

    /// Reads a file that people write. One that is too large is a failure.
    pub fn read(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read(file, budget::MAX_FILE_BYTES))
    }

    /// Reads a lock file or a patch, which may be far larger than what people write.
    pub fn read_large(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read(file, MAX_LOCK_BYTES))
    }

    /// Reads a Starlark file. One that is too large is cut off a byte past the limit, so that the
    /// parser refuses it and only the packages that need it fail.
    pub fn read_starlark(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read_start(file, budget::MAX_FILE_BYTES + 1))
    }

    /// Returns the pnpm lock file at a path, unless it is missing or cannot be understood, and adds
    /// it to `inputs`.
    pub fn pnpm_lock(&self, path: &RepoPath, inputs: &mut Vec<Input>) -> Option<Arc<PnpmLock>> {
        let (entry, input) = self.look_up(path);
        inputs.push(input.clone());
        // The lock is held while parsing, so that other threads wait and do not parse it too.
        let mut locks = self.pnpm_locks.lock();
        let lock = locks.entry(input).or_insert_with(|| {
            let file = entry.filter(|entry| entry.kind.is_file())?;
            PnpmLock::parse(&self.read_large(&file), path.parent()).map(Arc::new)
        });
        lock.clone()
    }
}
