//! The small pieces that all reports are written with.
//!
//! These are the styles, and the wording of numbers, durations, times and commits.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use crate::results::is_commit_id;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// How many digits of a commit's id are shown.
const SHORT_ID_DIGITS: usize = 10;

/// Counts things in words, such as "1 test" or "2,048 tests".
pub fn count(things: usize, noun: &str) -> String {
    let plural = if things == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", number(things))
}

/// Writes a number with its thousands apart, such as "2,048".
pub fn number(number: usize) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    groups.map(String::from_utf8_lossy).join(",")
}

/// Writes an amount that is not negative with its thousands apart, such as "2,048.5".
pub fn decimal(amount: f64, decimals: usize) -> String {
    let text = format!("{amount:.decimals$}");
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    match whole.parse() {
        Ok(whole) => number(whole) + fraction,
        Err(_) => text,
    }
}

/// Formats a share as a percentage, such as "12.5%". One that rounds to zero has no minus sign.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share).replace("-0.0%", "0.0%")
}

/// Formats a share that was chosen and not measured, with only the decimals that it needs.
pub fn round_percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}

/// Replaces control characters but the newline, so that text from the repository cannot move a
/// terminal's cursor.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| character.is_control() && character != '\n';
    if text.contains(is_unsafe) {
        text.replace(is_unsafe, " ").into()
    } else {
        text.into()
    }
}

/// Words a duration in the unit that suits it, such as "0.4 s", "12 min" or "3.5 h".
pub fn span(seconds: f64) -> String {
    const MINUTE: f64 = 60.0;
    const HOUR: f64 = 60.0 * MINUTE;
    const DAY: f64 = 24.0 * HOUR;
    let (amount, unit) = if seconds >= 2.0 * DAY {
        (seconds / DAY, "days")
    } else if seconds >= 1.5 * HOUR {
        (seconds / HOUR, "h")
    } else if seconds >= 1.5 * MINUTE {
        (seconds / MINUTE, "min")
    } else {
        (seconds, "s")
    };
    // What rounds to 10 or more needs no decimal.
    if amount < 9.95 {
        format!("{amount:.1} {unit}")
    } else {
        format!("{amount:.0} {unit}")
    }
}

/// Formats a score in at most five characters, such as "0.21", "0.004" or "<.001".
pub fn score(score: f64) -> String {
    match score {
        ..0.0005 => "<.001".into(),
        ..0.0095 => format!("{score:.3}"),
        _ => format!("{score:.2}"),
    }
}

/// Whether a factor differs from 1 by enough to be worth a line, which is about 5%.
pub fn is_notable(factor: f64) -> bool {
    factor.ln().abs() > 0.05
}

/// Writes a time to the minute and in UTC, such as "2024-01-31 14:05".
pub fn minute(time: jiff::Timestamp) -> String {
    time.strftime("%F %R").to_string()
}

/// Shortens a commit's id. Any other name of a build stays whole.
pub fn short(commit: &str) -> &str {
    if is_commit_id(commit) {
        &commit[..SHORT_ID_DIGITS]
    } else {
        commit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_takes_the_unit_that_suits_it() {
        assert_eq!(
            [0.44, 9.96, 89.0, 90.0, 5400.0, 172_799.0, 172_800.0].map(span),
            [
                "0.4 s", "10 s", "89 s", "1.5 min", "1.5 h", "48 h", "2.0 days"
            ]
        );
    }

    #[test]
    fn a_count_has_its_thousands_apart_and_its_plural() {
        assert_eq!(
            [0, 1, 999, 1_002_048].map(|tests| count(tests, "test")),
            ["0 tests", "1 test", "999 tests", "1,002,048 tests"]
        );
    }
}
