//! The value in one cell. A problem's message here follows the cell's text: "`x` is not a status".

use std::borrow::Cow;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::results::Status;

/// Spreadsheets take a cell that starts with this as text.
const GUARD: char = '\'';

/// Puts an apostrophe before text that a spreadsheet would run as a formula, or that reading would alter.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let is_plain = !text.starts_with(['=', '+', '-', '@', '"', GUARD])
        && trim(text).len() == text.len()
        && !has_line_break(text)
        && !is_rounded(text);
    if is_plain {
        return Cow::Borrowed(text);
    }
    // A closing apostrophe tells the text's own spaces from padding.
    let closing = if text.ends_with(|last| is_padding(last) || last == GUARD) {
        "'"
    } else {
        ""
    };
    format!("{GUARD}{text}{closing}").into()
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}

fn has_line_break(text: &str) -> bool {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some()
}

/// Whether text is a number as a spreadsheet shortens it: 1.23E+45.
fn is_rounded(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.contains('+')
        && text.replace(',', ".").parse::<f64>().is_ok()
}

fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

/// Without padding, the quotes that padding hid from the CSV parser, or a spreadsheet's `="..."`.
pub fn unwrap(cell: &str) -> &str {
    let cell = trim(cell);
    let quoted = cell.strip_prefix('=').unwrap_or(cell).strip_prefix('"');
    quoted
        .and_then(|rest| rest.strip_suffix('"'))
        .map_or(cell, trim)
}

/// Lower-case letters and digits only, so that `Reached By` is `reached_by`.
pub fn fold(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// What tools write for a number or flag that they do not have.
pub fn is_missing(cell: &str) -> bool {
    [
        "", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n",
    ]
    .iter()
    .any(|it| cell.eq_ignore_ascii_case(it))
}

pub fn filled(cell: &str) -> Result<&str> {
    if cell.is_empty() {
        return Err(
            Error::input("is empty").hint("every row needs one; fill it in, or delete the row")
        );
    }
    Ok(cell)
}

pub fn text(cell: &str) -> Result<&str> {
    match cell.strip_prefix(GUARD) {
        Some(rest) => Ok(rest.strip_suffix(GUARD).unwrap_or(rest)),
        None if has_line_break(cell) => Err(Error::input("runs over several lines").hint(
            "look for a stray quote; if the line break is meant, start the cell with an apostrophe",
        )),
        None => Ok(cell),
    }
}

/// Text that a spreadsheet may have taken for a number.
pub fn id(cell: &str) -> Result<&str> {
    if is_rounded(cell) {
        return Err(Error::input("is an id that a spreadsheet took for a number and rounded")
            .hint("its digits are lost; use the original file, or load this column into the spreadsheet as text"));
    }
    text(cell)
}

pub fn status(cell: &str) -> Result<Status> {
    if let Some(status) = Status::from_name(cell) {
        return Ok(status);
    }
    let word = fold(cell);
    Ok(match word.as_str() {
        "passed" | "pass" | "ok" | "success" | "successful" | "succeeded" => Status::Passed,
        "failed" | "fail" | "failure" | "error" | "errored" => Status::Failed,
        "flake" | "flakey" => Status::Flaky,
        "timedout" => Status::Timeout,
        "skip" | "ignored" | "disabled" => Status::Skipped,
        "cancelled" | "canceled" | "aborted" | "interrupted" => Status::Incomplete,
        "buildfailed" | "buildfailure" => Status::FailedToBuild,
        _ => Status::ALL
            .iter()
            .find(|(_, name)| fold(name) == word)
            .map(|(status, _)| *status)
            .ok_or_else(|| {
                let names = Status::ALL.iter().map(|(_, name)| name).join(", ");
                Error::input("is not a test status").hint(format!("use one of {names}"))
            })?,
    })
}

pub fn flag(cell: &str) -> Result<Option<bool>> {
    // Spreadsheets save these in the user's language.
    const TRUE: [&str; 10] = [
        "true",
        "yes",
        "1",
        "y",
        "t",
        "wahr",
        "vrai",
        "verdadero",
        "vero",
        "waar",
    ];
    const FALSE: [&str; 9] = [
        "false", "no", "0", "n", "f", "falsch", "faux", "falso", "onwaar",
    ];
    let is_among = |words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    match cell {
        _ if is_missing(cell) => Ok(None),
        _ if is_among(&FALSE) => Ok(Some(false)),
        _ if is_among(&TRUE) => Ok(Some(true)),
        _ => Err(Error::input("is neither true nor false")
            .hint("write true or false, or leave the cell empty")),
    }
}

pub fn count(cell: &str) -> Result<Option<u32>> {
    if is_missing(cell) {
        return Ok(None);
    }
    // Not three zeros, which may be a thousand.
    let whole = [".0", ",0", ".00", ",00"]
        .iter()
        .find_map(|zeros| cell.strip_suffix(zeros))
        .unwrap_or(cell);
    whole.parse().map(Some).map_err(|_| {
        Error::input("is not a whole number")
            .hint("write digits only, such as 2, or leave the cell empty")
    })
}
