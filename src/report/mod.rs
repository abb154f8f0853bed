//! Tables, JSON, CSV, HTML and DOT.

pub mod affected;
mod charts;
pub mod culprit;
pub mod decisions;
mod estimates;
pub mod graph;
pub mod insights;
pub mod milestone;
pub mod page;
pub mod pipelines;
pub mod replay;
pub mod results;
pub mod risk;
pub mod sheet;
pub mod simulation;
pub mod status;
mod table;
pub mod test;
pub mod train;
pub mod verify;
pub mod why;

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Such as "1 test" or "2,048 tests".
pub fn count(things: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        number(things),
        if things == 1 { "" } else { "s" }
    )
}

/// Such as "2,048".
pub fn number(number: usize) -> String {
    let digits = number.to_string();
    digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect::<Vec<_>>()
        .join(",")
}

/// Text from the repository, made unable to move a terminal's cursor.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| character.is_control() && character != '\n';
    if text.contains(is_unsafe) {
        text.replace(is_unsafe, " ").into()
    } else {
        text.into()
    }
}

/// Such as "0.4 s", "12 min" or "3.5 h".
pub fn span(seconds: f64) -> String {
    const UNITS: [(f64, f64, &str); 3] = [
        (172_800.0, 86_400.0, "days"),
        (5400.0, 3600.0, "h"),
        (90.0, 60.0, "min"),
    ];
    let (_, unit, name) = UNITS
        .into_iter()
        .find(|(least, ..)| seconds >= *least)
        .unwrap_or((0.0, 1.0, "s"));
    format!(
        "{:.*} {name}",
        usize::from(seconds / unit < 9.95),
        seconds / unit
    )
}

/// Whether a factor differs from 1 by enough to be worth a line.
fn is_notable(factor: f64) -> bool {
    factor.ln().abs() > 0.05
}

/// In UTC.
pub fn minute(time: jiff::Timestamp) -> String {
    time.strftime("%F %R").to_string()
}

/// The start of a commit's id. Any other name of a build stays whole.
pub fn short(commit: &str) -> &str {
    if crate::results::is_commit_id(commit) {
        &commit[..10]
    } else {
        commit
    }
}

pub fn write_json(out: &mut impl Write, document: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out).and_then(|()| out.flush())
}

/// With `version` before its own fields.
pub fn write_versioned(out: &mut impl Write, fields: &impl serde::Serialize) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Document<T> {
        version: u32,
        #[serde(flatten)]
        fields: T,
    }
    write_json(out, &Document { version: 1, fields })
}
