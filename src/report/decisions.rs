//! Writes the file of `tapsel replay --decisions`.
//!
//! It is CSV, with each build's tests in run order, and whether each was selected.

use std::io::{Result, Write};

use crate::plan::Plan;
use crate::results::csv::spreadsheet_safe;
use crate::risk::Build;

/// The file, while a replay adds to it.
pub struct Writer<W: Write>(csv::Writer<W>);

impl<W: Write> Writer<W> {
    /// Starts the file with its header.
    pub fn new(out: W) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["commit", "target", "selected"])?;
        Ok(Self(writer))
    }

    /// Adds a row for each test of one build's plan.
    pub fn write(&mut self, build: &Build, plan: &Plan) -> Result<()> {
        let commit = spreadsheet_safe(&build.run.commit);
        for (tests, selected) in [(&plan.tests, "true"), (&plan.deferred, "false")] {
            for test in tests {
                let target = spreadsheet_safe(&test.label);
                self.0.write_record([&commit, &target, selected])?;
            }
        }
        Ok(())
    }

    /// Writes what is still buffered. Dropping the writer would hide an error in that.
    pub fn finish(mut self) -> Result<()> {
        self.0.flush()
    }
}
