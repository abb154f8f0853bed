//! Writes results so that they read back the same, and open safely in a spreadsheet.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use super::lines::LONGEST_ROW;
use super::{RESULT_COLUMNS, spreadsheet_safe};
use crate::error::{Error, Result};
use crate::results::{Outcome, Run};

pub struct Writer<W: Write> {
    rows: csv::Writer<W>,
    cell: String,
}

/// Refuses a result whose row might be too long to read back, once its quotes are doubled.
pub fn check_exportable(run: &Run, outcome: &Outcome) -> Result<()> {
    const MAX_BYTES: usize = LONGEST_ROW / 4;
    let Run {
        commit,
        invocation,
        configuration,
        edits,
        branch,
        base,
    } = run;
    let texts = [
        &outcome.target,
        commit,
        invocation,
        configuration,
        edits,
        branch,
        base,
    ];
    if texts.iter().map(|text| text.len()).sum::<usize>() > MAX_BYTES {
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
    /// Writes the header.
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
        self.value(Some(outcome.attempt).filter(|attempt| *attempt > 0))?;
        self.value(Some(outcome.is_cached))?;
        self.value(Some(run.is_dirty()))?;
        for text in [&run.edits, &run.branch, &run.base, &run.configuration] {
            self.text(text)?;
        }
        self.value(outcome.distance)?;
        self.value(outcome.reached_by)?;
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

    /// An empty cell would be refused as an oversight.
    fn required_text(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            self.value(Some("''"))
        } else {
            self.text(text)
        }
    }

    fn value(&mut self, value: Option<impl Display>) -> io::Result<()> {
        self.cell.clear();
        if let Some(value) = value {
            write!(self.cell, "{value}").map_err(io::Error::other)?;
        }
        self.rows.write_field(&self.cell).map_err(into_io)
    }
}

/// Keeps the kind of error, so that a caller can tell a closed pipe.
pub fn into_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
