//! Parses the text, status, flag or count in one cell, and guards text against spreadsheets.
//!
//! The message of an error here is the end of a sentence that starts with the cell: "`x` is not a test status".

use std::borrow::Cow;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::results::outcome::Status;

/// Spreadsheets take a cell that starts with this as text.
const GUARD: char = '\'';

/// What tools write for a number or a flag that they do not have.
const MISSING_WORDS: &[&str] = &[
    "", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n",
];
// Spreadsheets save flags in the user's language.
const TRUE_WORDS: &[&str] = &[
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
const FALSE_WORDS: &[&str] = &[
    "false", "no", "0", "n", "f", "falsch", "faux", "falso", "onwaar",
];

/// Puts an apostrophe before text that a spreadsheet would run as a formula, or that reading would alter.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let needs_guard = text.starts_with(['=', '+', '-', '@', '"', GUARD])
        || trim(text).len() != text.len()
        || has_line_break(text)
        || is_rounded_number(text);
    if !needs_guard {
        return Cow::Borrowed(text);
    }
    let mut guarded = format!("{GUARD}{text}");
    // A closing apostrophe tells the text's own spaces from padding.
    if text.ends_with(|last| is_padding(last) || last == GUARD) {
        guarded.push(GUARD);
    }
    guarded.into()
}

/// Whether a character is white space, a stray byte-order mark or a space of no width.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}

fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

fn has_line_break(text: &str) -> bool {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some()
}

/// Whether text is a number as a spreadsheet shortens it: 1.23E+45.
fn is_rounded_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.contains('+')
        && text.replace(',', ".").parse::<f64>().is_ok()
}

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Strips a cell of padding, of the quotes that padding hid from the CSV parser, and of a spreadsheet's `="..."`.
pub fn strip(cell: &str) -> &str {
    let cell = trim(cell);
    let without_equals = cell.strip_prefix('=').unwrap_or(cell);
    if let Some(after_quote) = without_equals.strip_prefix('"')
        && let Some(inside) = after_quote.strip_suffix('"')
    {
        return trim(inside);
    }
    cell
}

/// Keeps only letters and digits, in lower case, so that `Reached By` equals `reached_by`.
pub fn normalize(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether a cell says that its number or flag is not known.
pub fn is_missing(cell: &str) -> bool {
    is_among(cell, MISSING_WORDS)
}

/// Reads text, which undoes [`spreadsheet_safe`].
pub fn text(cell: &str) -> Result<&str> {
    if let Some(guarded) = cell.strip_prefix(GUARD) {
        return Ok(guarded.strip_suffix(GUARD).unwrap_or(guarded));
    }
    if has_line_break(cell) {
        let hint =
            "look for a stray quote; if the line break is meant, start the cell with an apostrophe";
        return Err(Error::input("runs over several lines").hint(hint));
    }
    Ok(cell)
}

/// Reads an id such as a commit's, and refuses one that a spreadsheet has taken for a number.
pub fn id(cell: &str) -> Result<&str> {
    if is_rounded_number(cell) {
        let hint = "its digits are lost; use the original file, or load this column into the spreadsheet as text";
        return Err(
            Error::input("is an id that a spreadsheet took for a number and rounded").hint(hint),
        );
    }
    text(cell)
}

/// Reads one of Bazel's statuses in any spelling, or a word that other tools have for it.
pub fn status(cell: &str) -> Result<Status> {
    // The exact name is the common case, and needs no allocation.
    if let Some(status) = Status::from_name(cell) {
        return Ok(status);
    }
    let word = normalize(cell);
    if let Some(status) = status_of_synonym(&word) {
        return Ok(status);
    }
    for (status, name) in Status::ALL {
        if normalize(name) == word {
            return Ok(status);
        }
    }
    let names = Status::ALL.iter().map(|(_, name)| name).join(", ");
    Err(Error::input("is not a test status").hint(format!("use one of {names}")))
}

fn status_of_synonym(word: &str) -> Option<Status> {
    Some(match word {
        "passed" | "pass" | "ok" | "success" | "successful" | "succeeded" => Status::Passed,
        "failed" | "fail" | "failure" | "error" | "errored" => Status::Failed,
        "flake" | "flakey" => Status::Flaky,
        "timedout" => Status::Timeout,
        "skip" | "ignored" | "disabled" => Status::Skipped,
        "cancelled" | "canceled" | "aborted" | "interrupted" => Status::Incomplete,
        "buildfailed" | "buildfailure" => Status::FailedToBuild,
        _ => return None,
    })
}

/// Reads true or false. Returns nothing if the value is missing.
pub fn flag(cell: &str) -> Result<Option<bool>> {
    if is_missing(cell) {
        Ok(None)
    } else if is_among(cell, FALSE_WORDS) {
        Ok(Some(false))
    } else if is_among(cell, TRUE_WORDS) {
        Ok(Some(true))
    } else {
        let error = Error::input("is neither true nor false");
        Err(error.hint("write true or false, or leave the cell empty"))
    }
}

/// Reads a whole number, to which a spreadsheet may have added a fraction of zero. Returns nothing if it is missing.
pub fn count(cell: &str) -> Result<Option<u32>> {
    if is_missing(cell) {
        return Ok(None);
    }
    // Three zeros after the mark may mean a thousand, so they are refused.
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => cell,
    };
    match whole.parse() {
        Ok(count) => Ok(Some(count)),
        Err(_) => Err(Error::input("is not a whole number")
            .hint("write digits only, such as 2, or leave the cell empty")),
    }
}
