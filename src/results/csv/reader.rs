//! Turns the rows of a file into results, or into changed files.
//!
//! One value is filled in again for each row and lent to the caller, so that a row costs no allocation.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::cells;
use super::columns::{CHANGE_COLUMNS, RESULT_COLUMNS};
use super::durations::{DecimalMark, DurationParser};
use super::table::{RawRow, Table};
use super::times::{DateOrder, TimeParser};
use crate::error::{Error, Result};
use crate::results::outcome::{Outcome, Run, Sink};
use crate::results::target::canonical_target;

/// What the user says about the things that a file leaves open.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// The zone of times that name none. UTC if absent.
    pub time_zone: Option<TimeZone>,
}

/// One file that one commit touched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    pub commit: String,
    pub time: Timestamp,
    pub author: String,
    /// As the row spells it.
    pub path: String,
}

/// Reads a file of results, and stops at the first row that is malformed.
pub fn read_results(path: &Path, options: &Options, sink: &mut Sink) -> Result<()> {
    read_result_rows(path, options, &mut |run, outcome, _| sink(run, outcome))
}

/// As [`read_results`], and also gives `sink` the row that each result was read from.
pub fn read_result_rows(
    path: &Path,
    options: &Options,
    sink: &mut impl FnMut(&Run, &Outcome, &RawRow) -> Result<()>,
) -> Result<()> {
    let (mut table, fields) = Table::open(path, &RESULT_COLUMNS)?;
    let [commit, time, target, status, duration, optional @ ..] = fields;
    let [
        invocation,
        attempt,
        cached,
        dirty,
        edits,
        branch,
        base,
        configuration,
        distance,
        reached_by,
        relevance,
    ] = optional;
    let mut times = TimeParser::new(options.date_order, options.time_zone.clone());
    times.preview(&table.preview(time));
    let mut durations = DurationParser::new(options.decimal_mark, table.delimiter());
    durations.preview(&table.preview(duration));
    let mut run = Run::default();
    let mut outcome = Outcome::default();

    while table.advance()? {
        assign(&mut run.commit, table.read_required(commit, cells::id)?);
        outcome.time = table.read_required(time, |cell| times.parse(cell))?;
        let name = table.read_required(target, cells::text)?;
        assign(&mut outcome.target, &canonical_target(name));
        outcome.status = table.read_required(status, cells::status)?;
        outcome.seconds = table.read(duration, |cell| durations.parse(cell))?;
        outcome.attempt = table.read(attempt, cells::count)?.unwrap_or(0);
        outcome.is_cached = table.read(cached, cells::flag)?.unwrap_or(false);
        outcome.distance = table.read(distance, cells::count)?;
        outcome.reached_by = table.read(reached_by, cells::count)?;
        outcome.relevance = table.read(relevance, cells::count)?;
        assign(&mut run.invocation, table.read(invocation, cells::id)?);
        assign(
            &mut run.configuration,
            table.read(configuration, cells::id)?,
        );
        assign(&mut run.branch, table.read(branch, cells::text)?);
        assign(&mut run.base, table.read(base, cells::id)?);
        let fingerprint = table.read(edits, cells::id)?;
        let agreed = table.read(dirty, |cell| reconcile_edits(cell, fingerprint))?;
        assign(&mut run.edits, agreed);
        sink(&run, &outcome, &table.raw_row())?;
    }
    Ok(())
}

/// Returns the [`Run::edits`] that the cells of the columns `dirty` and `edits` stand for together.
fn reconcile_edits<'e>(dirty: &str, edits: &'e str) -> Result<&'e str> {
    match cells::flag(dirty)? {
        Some(true) if edits.is_empty() => Ok(Run::UNKNOWN_EDITS),
        Some(false) if !edits.is_empty() => {
            let error = Error::input("contradicts the column `edits`, which is not empty");
            Err(error.hint("empty `edits` for a clean work tree, or set `dirty` to true"))
        }
        _ => Ok(edits),
    }
}

/// Reads a file of changes, and stops at the first row that is malformed.
pub fn read_changes(
    path: &Path,
    options: &Options,
    sink: &mut dyn FnMut(&ChangedFile) -> Result<()>,
) -> Result<()> {
    let (mut table, [commit, time, author, file]) = Table::open(path, &CHANGE_COLUMNS)?;
    let mut times = TimeParser::new(options.date_order, options.time_zone.clone());
    times.preview(&table.preview(time));
    let mut change = ChangedFile::default();

    while table.advance()? {
        assign(&mut change.commit, table.read_required(commit, cells::id)?);
        change.time = table.read_required(time, |cell| times.parse(cell))?;
        assign(&mut change.author, table.read(author, cells::text)?);
        assign(&mut change.path, table.read_required(file, cells::text)?);
        sink(&change)?;
    }
    Ok(())
}

/// Sets a string's text, and keeps its allocation.
fn assign(string: &mut String, text: &str) {
    text.clone_into(string);
}
