//! Parses points in time, in the spellings of spreadsheets, databases and git.
//!
//! `01/02/2024` may start with the day or with the month. The user's word settles that, or else the other dates in the
//! file. If neither does, the cell is refused.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

use crate::error::{Error, Result};

/// How a date such as `01/02/2024` is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Formats in which the day cannot be taken for the month.
const UNAMBIGUOUS_DATES: [&str; 13] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
];
const DAY_FIRST_DATES: [&str; 5] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y"];
const MONTH_FIRST_DATES: [&str; 3] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const TIMES_OF_DAY: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// The default of `git log`.
const GIT_TIME: &str = "%a %b %d %H:%M:%S %Y %z";

/// Parses the times of one column, and learns from them how the file orders day and month.
pub struct TimeParser {
    /// The order that the user named.
    chosen: Option<DateOrder>,
    /// Whether some cell could be read only with the day first.
    saw_day_first: bool,
    /// Whether some cell could be read only with the month first.
    saw_month_first: bool,
    /// The zone of times that name none.
    zone: TimeZone,
    /// The last cell and its time. The rows of one build often share their time.
    last: Option<(String, Timestamp)>,
}

impl TimeParser {
    pub fn new(chosen: Option<DateOrder>, zone: Option<TimeZone>) -> Self {
        Self {
            chosen,
            saw_day_first: false,
            saw_month_first: false,
            zone: zone.unwrap_or(TimeZone::UTC),
            last: None,
        }
    }

    /// Learns from cells further on, which may settle the first ones.
    pub fn preview(&mut self, cells: &[impl AsRef<str>]) {
        for cell in cells {
            // A bad cell is reported when its row is read.
            self.parse(cell.as_ref()).ok();
        }
        self.last = None;
    }

    /// Parses a cell, to the microsecond as the store keeps times.
    pub fn parse(&mut self, cell: &str) -> Result<Timestamp> {
        if let Some((last_cell, last_time)) = &self.last
            && last_cell == cell
        {
            return Ok(*last_time);
        }
        let exact = match cell.parse() {
            Ok(time) => time,
            Err(_) => self.parse_loosely(cell)?,
        };
        let time = Timestamp::from_microsecond(exact.as_microsecond()).unwrap_or(exact);
        let (last_cell, last_time) = self.last.get_or_insert_default();
        cell.clone_into(last_cell);
        *last_time = time;
        Ok(time)
    }

    /// Parses a cell that is not in RFC 3339.
    fn parse_loosely(&mut self, cell: &str) -> Result<Timestamp> {
        // Some locales put a no-break space before AM and PM.
        let cell = &cell.replace(['\u{a0}', '\u{202f}'], " ");
        if cell.replace(',', ".").parse::<f64>().is_ok() {
            return parse_unix_time(cell).ok_or_else(|| {
                let hint = "if a spreadsheet wrote it, format the column as yyyy-mm-dd hh:mm:ss and save again";
                Error::input("is a number, but no Unix time").hint(hint)
            });
        }
        if let Some(time) = self.parse_with(cell, &UNAMBIGUOUS_DATES) {
            return Ok(time);
        }
        if let Ok(time) = rfc2822::DateTimeParser::new().parse_timestamp(cell) {
            return Ok(time);
        }
        if let Ok(parsed) = strtime::parse(GIT_TIME, cell)
            && let Ok(time) = parsed.to_timestamp()
        {
            return Ok(time);
        }
        self.parse_in_either_order(cell)
    }

    /// Parses a cell whose date starts with two numbers.
    fn parse_in_either_order(&mut self, cell: &str) -> Result<Timestamp> {
        let day_first = self.parse_with(cell, &DAY_FIRST_DATES);
        let month_first = self.parse_with(cell, &MONTH_FIRST_DATES);
        let order = match (self.chosen, day_first, month_first) {
            (_, None, None) => {
                let error = Error::input("is not a date and time");
                return Err(error.hint("write it like 2024-01-31T14:05:00Z"));
            }
            (Some(order), _, _) => order,
            (None, Some(_), None) => {
                self.saw_day_first = true;
                DateOrder::DayFirst
            }
            (None, None, Some(_)) => {
                self.saw_month_first = true;
                DateOrder::MonthFirst
            }
            (None, Some(one), Some(other)) if one == other => return Ok(one),
            (None, Some(_), Some(_)) => self.learned_order()?,
        };
        let time = match order {
            DateOrder::DayFirst => day_first,
            DateOrder::MonthFirst => month_first,
        };
        time.ok_or_else(|| {
            Error::input("has its day and month the other way round")
                .hint("check --day-first or --month-first against the file")
        })
    }

    /// Returns the order that the other cells have shown, unless they show none or both.
    fn learned_order(&self) -> Result<DateOrder> {
        match (self.saw_day_first, self.saw_month_first) {
            (true, false) => Ok(DateOrder::DayFirst),
            (false, true) => Ok(DateOrder::MonthFirst),
            _ => Err(Error::input("could start with the day or with the month")
                .hint("say which with --day-first or --month-first")),
        }
    }

    /// Parses a cell that starts with a date in one of `date_formats`.
    fn parse_with(&self, cell: &str, date_formats: &[&str]) -> Option<Timestamp> {
        for format in date_formats {
            // `%Y` would take a year of two digits, or a day, as it stands.
            if let Ok((parsed, length)) = BrokenDownTime::parse_prefix(format, cell)
                && let Ok(date) = parsed.to_date()
                && date.year() >= 1000
                && let Some(time) = self.parse_after_date(date, &cell[length..])
            {
                return Some(time);
            }
        }
        None
    }

    /// Parses what follows a date: nothing, or a time of day and perhaps a zone.
    fn parse_after_date(&self, date: Date, rest: &str) -> Option<Timestamp> {
        let (time, zone) = if rest.is_empty() {
            (Time::midnight(), "")
        } else {
            split_time_of_day(rest)?
        };
        let local = date.to_datetime(time);
        if zone.is_empty() {
            return self.zone.to_timestamp(local).ok();
        }
        format!("{local}{}", utc_offset(zone)).parse().ok()
    }
}

/// Parses the separator and the time of day that follow a date, and also returns the text after them.
fn split_time_of_day(text: &str) -> Option<(Time, &str)> {
    let text = text.strip_prefix([' ', ',', 'T', 't'])?;
    let text = text.trim_start().trim_start_matches("at ");
    for format in TIMES_OF_DAY {
        if let Ok((parsed, length)) = BrokenDownTime::parse_prefix(format, text) {
            return Some((parsed.to_time().ok()?, text[length..].trim()));
        }
    }
    None
}

/// Reduces a zone such as `UTC`, `GMT+01:00` or `+0000 UTC` to an offset as RFC 3339 writes it.
fn utc_offset(zone: &str) -> &str {
    let without_name = zone.strip_prefix("UTC").or(zone.strip_prefix("GMT"));
    let offset = without_name.unwrap_or(zone);
    let offset = offset.strip_suffix(" UTC").unwrap_or(offset);
    if offset.is_empty() { "Z" } else { offset }
}

/// Parses seconds, milliseconds, microseconds or nanoseconds since 1970.
///
/// From 2001 to 2286 these have 10, 13, 16 and 19 digits, so the first 16 digits are always the microseconds.
fn parse_unix_time(number: &str) -> Option<Timestamp> {
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    if !matches!(whole.len(), 10 | 13 | 16 | 19) || whole.starts_with('0') {
        return None;
    }
    let digits = format!("{whole}{fraction:0<9}");
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Timestamp::from_microsecond(digits[..16].parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::results::csv::Options;

    /// Parses the first of a column's cells, and returns the time or the error's message.
    fn first(cells: &[&str], options: &Options) -> String {
        let mut parser = TimeParser::new(options.date_order, options.time_zone.clone());
        parser.preview(cells);
        match parser.parse(cells[0]) {
            Ok(time) => time.to_string(),
            Err(error) => error.message,
        }
    }

    #[test]
    fn clear_spellings_need_no_help() {
        let spellings = "2024-01-31T14:05:00.0000009Z|2024-01-31 15:05:00+01:00|2024-01-31 14:05|2024-01-31T14:05:00|\
            2024-01-31 15:05:00 +0100|2024-01-31 14:05:00 UTC|2024/1/31 14:05|31.01.2024 14:05|31/01/24 14:05:00|\
            1/31/2024 2:05 PM|1/31/24, 2:05:00\u{202f}pm|31-Jan-24 14:05|31 January 2024 14:05|Jan 31, 2024 at 2:05 PM|\
            Wed, 31 Jan 2024 14:05:00 GMT|Wed Jan 31 09:05:00 2024 -0500|1706709900|1706709900000|1706709900.0";
        for cell in spellings.split('|') {
            assert_eq!(
                first(&[cell], &Options::default()),
                "2024-01-31T14:05:00Z",
                "{cell}"
            );
        }
    }

    #[test]
    fn the_order_of_day_and_month_is_settled_or_refused() {
        let plain = &Options::default();
        let unsettled = "could start with the day or with the month";
        assert_eq!(first(&["01/02/2024"], plain), unsettled);
        assert_eq!(
            first(&["01/02/2024", "13/02/2024", "02/13/2024"], plain),
            unsettled
        );
        assert_eq!(
            first(&["01/02/2024", "13/02/2024"], plain),
            "2024-02-01T00:00:00Z"
        );
        assert_eq!(
            first(&["01/02/2024", "02/13/2024"], plain),
            "2024-01-02T00:00:00Z"
        );
        let day_first = &Options {
            date_order: Some(DateOrder::DayFirst),
            ..Options::default()
        };
        assert_eq!(first(&["01/02/2024"], day_first), "2024-02-01T00:00:00Z");
        assert_eq!(
            first(&["02/13/2024"], day_first),
            "has its day and month the other way round"
        );
    }

    #[test]
    fn the_chosen_zone_is_for_times_that_name_none() {
        let options = &Options {
            time_zone: Some(TimeZone::fixed(jiff::tz::offset(2))),
            ..Options::default()
        };
        assert_eq!(
            first(&["2024-01-31 14:05"], options),
            "2024-01-31T12:05:00Z"
        );
        assert_eq!(
            first(&["2024-01-31 14:05 UTC"], options),
            "2024-01-31T14:05:00Z"
        );
    }

    #[test]
    fn lossy_spellings_are_refused() {
        for cell in ["45322.5868", "1.70671E+09", "1.7067E+12"] {
            assert_eq!(
                first(&[cell], &Options::default()),
                "is a number, but no Unix time",
                "{cell}"
            );
        }
        for cell in [
            "2024-02-30",
            "24-01-31",
            "2024-01-31 14:05 IST",
            "14:05",
            "05:00.0",
            "#####",
        ] {
            assert_eq!(
                first(&[cell], &Options::default()),
                "is not a date and time",
                "{cell}"
            );
        }
    }
}
