//! Writes results so that they read back the same, and open safely in a spreadsheet.
//!
//! Every column is written, in the order of `RESULT_COLUMNS`. A value that is not known is an empty cell.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::num::NonZeroU32;

use super::cells::spreadsheet_safe;
use super::columns::RESULT_COLUMNS;
use super::lines::MAX_ROW_BYTES;
use crate::error::{Error, Result};
use crate::results::outcome::{Outcome, Run};

/// Writes a file of results, one row at a time.
pub struct Writer<W: Write> {
    rows: csv::Writer<W>,
    /// A buffer in which values are formatted.
    cell: String,
}

/// Refuses a result whose row might be too long to read back, once its quotes are doubled.
pub fn check_exportable(run: &Run, outcome: &Outcome) -> Result<()> {
    const MAX_BYTES: usize = MAX_ROW_BYTES / 4;
    let run_bytes: usize = run.fields().iter().map(|text| text.len()).sum();
    if run_bytes + outcome.target.len() > MAX_BYTES {
        let what = format!(
            "the names in a result of {:.80} are longer than {} KiB",
            outcome.target,
            MAX_BYTES >> 10
        );
        return Err(Error::past_limit(what).hint("look for a quote that is never closed"));
    }
    Ok(())
}

impl<W: Write> Writer<W> {
    /// Starts a file by writing its header.
    pub fn new(out: W) -> io::Result<Self> {
        let mut rows = csv::Writer::from_writer(out);
        rows.write_record(RESULT_COLUMNS.map(|column| column.name))
            .map_err(into_io)?;
        Ok(Self {
            rows,
            cell: String::new(),
        })
    }

    pub fn write(&mut self, run: &Run, outcome: &Outcome) -> io::Result<()> {
        self.required_text(&run.commit)?;
        self.value(Some(outcome.time))?;
        self.required_text(&outcome.target)?;
        self.text(outcome.status.name())?;
        self.value(outcome.seconds)?;
        self.text(&run.invocation)?;
        self.value(NonZeroU32::new(outcome.attempt))?;
        self.value(Some(outcome.is_cached))?;
        self.value(Some(run.is_dirty()))?;
        for text in [&run.edits, &run.branch, &run.base, &run.configuration] {
            self.text(text)?;
        }
        self.value(outcome.distance)?;
        self.value(outcome.reached_by)?;
        self.value(outcome.relevance)?;
        // A record with no more fields ends the row.
        self.rows.write_record(None::<&[u8]>).map_err(into_io)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.rows.flush()
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.rows
            .write_field(spreadsheet_safe(text).as_bytes())
            .map_err(into_io)
    }

    /// Writes text that must not be an empty cell, which reading would refuse as an oversight.
    fn required_text(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            self.value(Some("''"))
        } else {
            self.text(text)
        }
    }

    /// Writes a number, a time or a flag, none of which a spreadsheet takes for a formula.
    fn value(&mut self, value: Option<impl Display>) -> io::Result<()> {
        self.cell.clear();
        if let Some(value) = value {
            write!(self.cell, "{value}").map_err(io::Error::other)?;
        }
        self.rows.write_field(&self.cell).map_err(into_io)
    }
}

/// Converts the CSV library's error and keeps its kind, so that a caller can tell a closed pipe.
pub fn into_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
