//! The file of `tapsel replay --decisions`: each build's tests in run order, and whether each was selected.

use std::io::{Result, Write};

use crate::plan::Plan;
use crate::results::csv::spreadsheet_safe;
use crate::risk::Build;

pub struct Writer<W: Write>(csv::Writer<W>);

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["commit", "target", "selected"])?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, build: &Build, plan: &Plan) -> Result<()> {
        let commit = spreadsheet_safe(&build.run.commit);
        for (picks, is_selected) in [(&plan.tests, "true"), (&plan.deferred, "false")] {
            picks.iter().try_for_each(|pick| {
                self.0
                    .write_record([&commit, &spreadsheet_safe(&pick.label), is_selected])
            })?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.0.flush()
    }
}
