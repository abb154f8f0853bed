//! Gets the results of a run into the store, or else into a file.
//!
//! Nothing here can fail the run, whose verdict matters more than its record. Results that the store
//! does not take go to a CSV file, which the user can import later.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::error::{Error, Result};
use crate::project::Project;
use crate::results::{Outcome, Run, csv};
use crate::store::{Source, Store};

/// The directory, inside the git directory, for results that the store did not take.
const FALLBACK_DIRECTORY: &str = "tapsel-unrecorded";

/// The results of one run on their way into the store.
pub struct Recording<'r> {
    project: &'r Project,
    /// The results that are not in the store yet.
    pending: Vec<(Run, Outcome)>,
    /// Why the last attempt to store them failed.
    error: Option<Error>,
    /// Whether a wave has ended since that failure. A store may take its time to fail, so it is
    /// tried again only at the end.
    needs_retry: bool,
}

impl<'r> Recording<'r> {
    pub fn new(project: &'r Project) -> Self {
        Self {
            project,
            pending: Vec::new(),
            error: None,
            needs_retry: false,
        }
    }

    /// Records the results of a wave at once, unless the store has already failed.
    pub fn add(&mut self, results: Vec<(Run, Outcome)>) {
        self.pending.extend(results);
        if self.error.is_some() {
            self.needs_retry = true;
        } else {
            self.flush();
        }
    }

    /// Ends the recording. Returns a warning if some results did not get into the store.
    pub fn finish(mut self) -> Option<String> {
        if self.needs_retry {
            self.flush();
        }
        let error = self.error.as_ref()?;
        let mut warning = format!("the results are not recorded: {error}");
        let in_git_directory = self.project.repository.common_dir.join(FALLBACK_DIRECTORY);
        let file = self
            .write_csv(&in_git_directory)
            .or_else(|_| self.write_csv(&env::temp_dir()));
        if let Ok(file) = file {
            warning += &format!("\nadd them with `tapsel results import {}`", file.display());
        }
        Some(warning)
    }

    /// Tries to store the pending results, and keeps them if that fails or even panics.
    fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        self.error = match catch_unwind(AssertUnwindSafe(|| self.store_pending())) {
            Ok(stored) => stored.err(),
            Err(_) => Some(Error::store("tapsel crashed")),
        };
        if self.error.is_none() {
            self.pending.clear();
        }
    }

    fn store_pending(&self) -> Result<()> {
        let _span = tracing::info_span!("record results").entered();
        let store = Store::open(&self.project.store.clone()?, Store::SHORT_WAIT)?;
        store.record(|recorder| {
            for (run, outcome) in &self.pending {
                recorder.add(Source::Rows, run, outcome)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Writes the pending results to a new file in a directory. The file is kept only if it is whole.
    fn write_csv(&self, directory: &Path) -> io::Result<PathBuf> {
        fs::create_dir_all(directory)?;
        let file = tempfile::Builder::new()
            .prefix("tapsel-")
            .suffix(".csv")
            .tempfile_in(directory)?;
        let mut writer = csv::Writer::new(&file)?;
        for (run, outcome) in &self.pending {
            writer.write(run, outcome)?;
        }
        writer.finish()?;
        let (_, path) = file.keep()?;
        Ok(path)
    }
}
