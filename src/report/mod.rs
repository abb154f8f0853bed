//! Tables, JSON and DOT.

pub mod affected;
pub mod graph;
pub mod verify;
pub mod why;

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Such as "1 test" or "2,048 tests".
pub fn count(number: usize, noun: &str) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if number == 1 || noun.is_empty() { "" } else { "s" })
}

/// Text from the repository, made unable to move a terminal's cursor.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| character.is_control() && character != '\n';
    if text.contains(is_unsafe) { text.replace(is_unsafe, " ").into() } else { text.into() }
}
