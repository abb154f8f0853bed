//! Parses durations, in a file that may use either decimal mark.
//!
//! `1,234` may be a little over one, or over a thousand. The user's word settles that, or else the other durations in
//! the file, or else its delimiter. A cell is refused unless they show that its mark starts a fraction.

use jiff::SignedDuration;

use super::cells;
use crate::error::{Error, Result};

/// The character that starts a fraction. The other of the two may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Characters that group thousands and never start a fraction.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

impl DecimalMark {
    fn character(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    /// Parses a number in which this mark starts the fraction. Any groups before it must be groups of thousands.
    fn parse(self, number: &str) -> Option<f64> {
        let (whole, fraction) = number.split_once(self.character()).unwrap_or((number, ""));
        let is_separator =
            |it: char| it == self.other().character() || GROUP_SEPARATORS.contains(&it);
        let groups: Vec<&str> = whole.split(is_separator).collect();
        let (first, rest) = groups.split_first()?;
        let are_thousands = matches!(first.len(), 1..=3)
            && !first.starts_with('0')
            && rest.iter().all(|group| group.len() == 3);
        if !rest.is_empty() && !are_thousands {
            return None;
        }
        let mut plain = groups.concat();
        if !fraction.is_empty() {
            plain.push('.');
            plain.push_str(fraction);
        }
        plain.parse().ok()
    }
}

/// Parses the durations of one column, and learns from them which decimal mark the file uses.
pub struct DurationParser {
    /// The mark that the user named.
    chosen: Option<DecimalMark>,
    /// The mark that goes with the file's delimiter.
    usual: DecimalMark,
    /// Whether some cell could be read only with a decimal point.
    saw_point: bool,
    /// Whether some cell could be read only with a decimal comma.
    saw_comma: bool,
}

impl DurationParser {
    pub fn new(chosen: Option<DecimalMark>, delimiter: u8) -> Self {
        // Spreadsheets delimit by semicolons in the locales that have a decimal comma.
        let usual = match delimiter {
            b';' => DecimalMark::Comma,
            _ => DecimalMark::Point,
        };
        Self {
            chosen,
            usual,
            saw_point: false,
            saw_comma: false,
        }
    }

    /// Learns from cells further on, which may settle the first ones.
    pub fn preview(&mut self, cells: &[impl AsRef<str>]) {
        for cell in cells {
            // A bad cell is reported when its row is read.
            self.parse(cell.as_ref()).ok();
        }
    }

    /// Parses a number of seconds, or a duration with units. Returns nothing for a cell that says it is not known.
    pub fn parse(&mut self, cell: &str) -> Result<Option<f64>> {
        if cells::is_missing(cell) {
            return Ok(None);
        }
        let mut seconds = self.parse_number(cell)?;
        if seconds.is_none()
            && let Ok(duration) = cell.parse::<SignedDuration>()
        {
            seconds = Some(duration.as_secs_f64());
        }
        if seconds.is_some_and(|seconds| seconds.is_finite() && seconds >= 0.0) {
            return Ok(seconds);
        }
        let hint = "write seconds, zero or more, such as 1.5, or leave the cell empty if they are not known";
        Err(Error::input("is not a duration").hint(hint))
    }

    /// Returns nothing for a cell that is no number, and an error for one that could be two.
    fn parse_number(&mut self, cell: &str) -> Result<Option<f64>> {
        if let Some(mark) = self.chosen {
            return Ok(mark.parse(cell));
        }
        // The common case, which needs no allocation.
        if self.starts_fraction(DecimalMark::Point)
            && let Ok(number) = cell.parse()
        {
            return Ok(Some(number));
        }
        match (
            DecimalMark::Point.parse(cell),
            DecimalMark::Comma.parse(cell),
        ) {
            (Some(one), Some(other)) if one == other => Ok(Some(one)),
            (Some(one), Some(other)) => {
                let seconds = self.settle(cell, one.min(other), one.max(other))?;
                Ok(Some(seconds))
            }
            (Some(number), None) => {
                self.saw_point = true;
                Ok(Some(number))
            }
            (None, Some(number)) => {
                self.saw_comma = true;
                Ok(Some(number))
            }
            (None, None) => Ok(None),
        }
    }

    /// Chooses between the two readings of a cell with one mark and three digits after it.
    fn settle(&self, cell: &str, as_fraction: f64, as_thousands: f64) -> Result<f64> {
        let written = if cell.contains('.') {
            DecimalMark::Point
        } else {
            DecimalMark::Comma
        };
        if self.starts_fraction(written) {
            return Ok(as_fraction);
        }
        let error = Error::input(format!("could be {as_fraction} or {as_thousands} seconds"));
        Err(error.hint("say which mark starts a fraction with --decimal-point or --decimal-comma"))
    }

    /// Whether the file so far speaks for `mark` as its decimal mark, and nowhere against it.
    fn starts_fraction(&self, mark: DecimalMark) -> bool {
        !self.has_seen(mark.other()) && (self.has_seen(mark) || mark == self.usual)
    }

    fn has_seen(&self, mark: DecimalMark) -> bool {
        match mark {
            DecimalMark::Point => self.saw_point,
            DecimalMark::Comma => self.saw_comma,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parses the first of a column's cells.
    fn first(
        cells: &[&str],
        delimiter: u8,
        chosen: Option<DecimalMark>,
    ) -> Result<Option<f64>, String> {
        let mut parser = DurationParser::new(chosen, delimiter);
        parser.preview(cells);
        parser.parse(cells[0]).map_err(|error| error.message)
    }

    #[test]
    fn plain_spellings_need_no_help() {
        for cell in [
            "1234.5",
            "1234,5",
            "1,234.50",
            "1.234,50",
            "1 234,5",
            "1.2345E+03",
            "20m 34.5s",
            "00:20:34.5",
        ] {
            assert_eq!(first(&[cell], b',', None), Ok(Some(1234.5)), "{cell}");
            assert_eq!(first(&[cell], b';', None), Ok(Some(1234.5)), "{cell}");
        }
        assert_eq!(first(&["N/A"], b',', None), Ok(None));
        for cell in ["-1", "inf", "1,2,3", "1:30", "12%", "fast"] {
            assert_eq!(
                first(&[cell], b',', None),
                Err("is not a duration".into()),
                "{cell}"
            );
        }
    }

    #[test]
    fn three_digits_after_the_mark_are_settled_or_refused() {
        let unsettled = Err("could be 1.234 or 1234 seconds".to_string());
        assert_eq!(first(&["1.234"], b',', None), Ok(Some(1.234)));
        assert_eq!(first(&["1,234"], b';', None), Ok(Some(1.234)));
        assert_eq!(first(&["1.234", "0.5"], b';', None), Ok(Some(1.234)));
        assert_eq!(first(&["1,234", "0,5"], b'\t', None), Ok(Some(1.234)));
        assert_eq!(first(&["1.234"], b';', None), unsettled);
        assert_eq!(first(&["1,234"], b',', None), unsettled);
        assert_eq!(first(&["1.234", "0,5"], b',', None), unsettled);
        assert_eq!(
            first(&["1,234"], b',', Some(DecimalMark::Point)),
            Ok(Some(1234.0))
        );
        assert_eq!(
            first(&["1.234"], b',', Some(DecimalMark::Comma)),
            Ok(Some(1234.0))
        );
    }
}
