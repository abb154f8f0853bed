//! Seconds, in a file that may use either decimal mark.

use jiff::SignedDuration;

use super::{Options, cells};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Marks that group thousands and never start a fraction.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

pub struct Durations {
    chosen: Option<DecimalMark>,
    /// The mark that goes with the file's delimiter.
    usual: DecimalMark,
    /// By mark, whether some cell could only be read with it.
    seen: [bool; 2],
}

impl DecimalMark {
    fn character(self) -> char {
        ['.', ','][self as usize]
    }

    fn other(self) -> Self {
        [Self::Comma, Self::Point][self as usize]
    }

    fn read(self, number: &str) -> Option<f64> {
        let (whole, fraction) = number.split_once(self.character()).unwrap_or((number, ""));
        let groups: Vec<&str> = whole
            .split(|it| it == self.other().character() || SPACERS.contains(&it))
            .collect();
        let (first, rest) = groups.split_first()?;
        let is_grouped = matches!(first.len(), 1..=3)
            && !first.starts_with('0')
            && rest.iter().all(|it| it.len() == 3);
        let point = if fraction.is_empty() { "" } else { "." };
        (rest.is_empty() || is_grouped)
            .then(|| [&groups.concat(), point, fraction].concat().parse().ok())?
    }
}

impl Durations {
    /// `preview` holds cells from further on, which may settle the first ones.
    pub fn new(options: &Options, delimiter: u8, preview: impl Iterator<Item = String>) -> Self {
        let usual = if delimiter == b';' {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        };
        let mut durations = Self {
            chosen: options.decimal_mark,
            usual,
            seen: [false; 2],
        };
        preview.for_each(|cell| drop(durations.read(&cell)));
        durations
    }

    pub fn read(&mut self, cell: &str) -> Result<Option<f64>> {
        if cells::is_missing(cell) {
            return Ok(None);
        }
        let with_unit = || {
            cell.parse::<SignedDuration>()
                .ok()
                .map(|duration| duration.as_secs_f64())
        };
        match self.number(cell)?.or_else(with_unit) {
            Some(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(Some(seconds)),
            _ => Err(Error::input("is not a duration")
                .hint("write seconds, zero or more, such as 1.5, or leave the cell empty if they are not known")),
        }
    }

    fn number(&mut self, cell: &str) -> Result<Option<f64>> {
        if self.chosen.is_none()
            && self.means_fraction(DecimalMark::Point)
            && let Ok(number) = cell.parse()
        {
            return Ok(Some(number));
        }
        if let Some(mark) = self.chosen {
            return Ok(mark.read(cell));
        }
        match (DecimalMark::Point.read(cell), DecimalMark::Comma.read(cell)) {
            (Some(point), Some(comma)) if point != comma => {
                let written = if cell.contains('.') {
                    DecimalMark::Point
                } else {
                    DecimalMark::Comma
                };
                if self.means_fraction(written) {
                    return Ok(Some(point.min(comma)));
                }
                Err(Error::input(format!(
                    "could be {} or {} seconds",
                    point.min(comma),
                    point.max(comma)
                ))
                .hint("say which mark starts a fraction with --decimal-point or --decimal-comma"))
            }
            (Some(number), Some(_)) => Ok(Some(number)),
            (Some(number), None) => Ok(self.learn(DecimalMark::Point, number)),
            (None, Some(number)) => Ok(self.learn(DecimalMark::Comma, number)),
            (None, None) => Ok(None),
        }
    }

    fn learn(&mut self, mark: DecimalMark, number: f64) -> Option<f64> {
        self.seen[mark as usize] = true;
        Some(number)
    }

    fn means_fraction(&self, mark: DecimalMark) -> bool {
        !self.seen[mark.other() as usize] && (self.seen[mark as usize] || mark == self.usual)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(
        cells: &[&str],
        delimiter: u8,
        decimal_mark: Option<DecimalMark>,
    ) -> Result<Option<f64>, String> {
        let options = Options {
            decimal_mark,
            ..Options::default()
        };
        let mut durations = Durations::new(
            &options,
            delimiter,
            cells.iter().map(|cell| cell.to_string()),
        );
        durations.read(cells[0]).map_err(|problem| problem.message)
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
