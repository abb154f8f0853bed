//! Results and changes as CSV, read as people and spreadsheets save them.

mod cells;
mod durations;
mod header;
mod lines;
mod table;
#[cfg(test)]
mod tests;
mod times;
mod writer;

use std::path::Path;

pub use cells::spreadsheet_safe;
pub use durations::DecimalMark;
use durations::Durations;
use header::Column;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use table::Table;
pub use times::DateOrder;
use times::Times;
pub use writer::{Writer, check_exportable, into_io};

use super::{Outcome, Run, Sink, canonical_target};
use crate::error::{Error, Result};

/// Settles what a file leaves open.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// For times that name no zone. UTC if absent.
    pub time_zone: Option<TimeZone>,
}

/// One file that one commit touched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    pub commit: String,
    pub time: Timestamp,
    pub author: String,
    pub path: String,
}

const COMMIT: Column = Column::required(
    "commit",
    &["sha", "commitsha", "commitid", "commithash", "revision"],
);
const TIME: Column = Column::required("time", &["timestamp", "datetime", "date", "timeutc"]);

const RESULT_COLUMNS: [Column; 15] = [
    COMMIT,
    TIME,
    Column::required("target", &["label", "test"]),
    Column::required("status", &["result", "outcome"]),
    Column::required(
        "duration",
        &[
            "seconds",
            "durations",
            "durationsec",
            "durationsecs",
            "durationseconds",
        ],
    ),
    Column::optional("invocation", &["invocationid"]),
    Column::optional("attempt", &["attempts"]),
    Column::optional("cached", &["iscached"]),
    Column::optional("dirty", &["isdirty"]),
    Column::optional("edits", &[]),
    Column::optional("branch", &[]),
    Column::optional("base", &[]),
    Column::optional("configuration", &[]),
    Column::optional("distance", &[]),
    Column::optional("reached_by", &[]),
];

const CHANGE_COLUMNS: [Column; 4] = [
    COMMIT,
    TIME,
    Column::required("author", &[]),
    Column::required("path", &["file", "filename", "filepath"]),
];

pub fn read_results(path: &Path, options: &Options, sink: &mut Sink) -> Result<()> {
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
    ] = optional;
    let mut times = Times::new(options, table.preview(time));
    let mut durations = Durations::new(options, table.delimiter(), table.preview(duration));
    let (mut run, mut outcome) = (Run::default(), Outcome::default());

    while table.advance()? {
        table
            .read(commit, |cell| cells::id(cells::filled(cell)?))?
            .clone_into(&mut run.commit);
        outcome.time = table.read(time, |cell| times.read(cells::filled(cell)?))?;
        let name = table.read(target, |cell| cells::text(cells::filled(cell)?))?;
        canonical_target(name)
            .as_ref()
            .clone_into(&mut outcome.target);
        outcome.status = table.read(status, |cell| cells::status(cells::filled(cell)?))?;
        outcome.seconds = table.read(duration, |cell| durations.read(cell))?;
        outcome.attempt = table.read(attempt, cells::count)?.unwrap_or(0);
        outcome.is_cached = table.read(cached, cells::flag)?.unwrap_or(false);
        outcome.distance = table.read(distance, cells::count)?;
        outcome.reached_by = table.read(reached_by, cells::count)?;
        table
            .read(invocation, cells::id)?
            .clone_into(&mut run.invocation);
        table
            .read(configuration, cells::id)?
            .clone_into(&mut run.configuration);
        table.read(branch, cells::text)?.clone_into(&mut run.branch);
        table.read(base, cells::id)?.clone_into(&mut run.base);
        let fingerprint = table.read(edits, cells::id)?;
        table
            .read(dirty, |cell| agreed_edits(cells::flag(cell)?, fingerprint))?
            .clone_into(&mut run.edits);
        sink(&run, &outcome)?;
    }
    Ok(())
}

fn agreed_edits(is_dirty: Option<bool>, fingerprint: &str) -> Result<&str> {
    match (is_dirty, fingerprint) {
        (Some(true), "") => Ok(Run::UNKNOWN_EDITS),
        (Some(false), "") | (Some(true) | None, _) => Ok(fingerprint),
        (Some(false), _) => Err(
            Error::input("contradicts the column `edits`, which is not empty")
                .hint("empty `edits` for a clean work tree, or set `dirty` to true"),
        ),
    }
}

pub fn read_changes(
    path: &Path,
    options: &Options,
    sink: &mut dyn FnMut(&ChangedFile) -> Result<()>,
) -> Result<()> {
    let (mut table, [commit, time, author, file]) = Table::open(path, &CHANGE_COLUMNS)?;
    let mut times = Times::new(options, table.preview(time));
    let mut change = ChangedFile::default();

    while table.advance()? {
        table
            .read(commit, |cell| cells::id(cells::filled(cell)?))?
            .clone_into(&mut change.commit);
        change.time = table.read(time, |cell| times.read(cells::filled(cell)?))?;
        table
            .read(author, cells::text)?
            .clone_into(&mut change.author);
        table
            .read(file, |cell| cells::text(cells::filled(cell)?))?
            .clone_into(&mut change.path);
        sink(&change)?;
    }
    Ok(())
}
