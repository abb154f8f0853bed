//! Gets the results of a run into the store, or else into a file. Nothing here can fail the run.

use std::fs;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::project::Project;
use crate::results::{Outcome, Run, csv};
use crate::store::{Source, Store};

const SPARE_FOLDER: &str = "tapsel-unrecorded";

pub struct Recording<'r> {
    project: &'r Project,
    pending: Vec<(Run, Outcome)>,
    /// Whether a wave came after a failure. A store may take its time to fail, so it is tried again only at the end.
    has_untried: bool,
    fault: Option<Error>,
}

impl<'r> Recording<'r> {
    pub fn new(project: &'r Project) -> Self {
        Self {
            project,
            pending: Vec::new(),
            has_untried: false,
            fault: None,
        }
    }

    /// Records at once, so that a runner that dies later loses little.
    pub fn add(&mut self, results: Vec<(Run, Outcome)>) {
        self.pending.extend(results);
        self.has_untried = self.fault.is_some();
        if !self.has_untried {
            self.flush();
        }
    }

    /// Returns a warning if results did not get into the store.
    pub fn finish(mut self) -> Option<String> {
        if self.has_untried {
            self.flush();
        }
        let fault = self.fault.as_ref()?;
        let beside_git = self.project.repository.common_dir.join(SPARE_FOLDER);
        Some(
            match self
                .spare(&beside_git)
                .or_else(|_| self.spare(&std::env::temp_dir()))
            {
                Ok(file) => format!(
                    "the results are not recorded: {fault}\nadd them with `tapsel results import {}`",
                    file.display()
                ),
                Err(_) => format!("the results are not recorded: {fault}"),
            },
        )
    }

    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let stored = catch_unwind(AssertUnwindSafe(|| self.store()));
            self.fault = stored
                .unwrap_or_else(|_| Err(Error::request("tapsel crashed")))
                .err();
            self.pending.retain(|_| self.fault.is_some());
        }
    }

    fn store(&self) -> Result<()> {
        let store = Store::open(&self.project.store.clone()?, Store::SHORT_WAIT)?;
        let mut results = self.pending.iter();
        store
            .record(|recorder| {
                results.try_for_each(|(run, outcome)| recorder.add(Source::Rows, run, outcome))
            })
            .map(drop)
    }

    /// The file is kept only if it is whole.
    fn spare(&self, folder: &Path) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new()
            .prefix("tapsel-")
            .suffix(".csv")
            .tempfile_in(folder)?;
        let mut writer = csv::Writer::new(&file)?;
        self.pending
            .iter()
            .try_for_each(|(run, outcome)| writer.write(run, outcome))?;
        writer.finish()?;
        Ok(file.keep()?.1)
    }
}
