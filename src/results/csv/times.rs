//! Points in time, in the spellings of spreadsheets, databases and git.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

use super::Options;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const CLEAR_DATES: [&str; 13] = [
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
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// The default of `git log`.
const GIT_TIME: &str = "%a %b %d %H:%M:%S %Y %z";

pub struct Times {
    chosen: Option<DateOrder>,
    /// By order, whether some cell could only be read in it.
    seen: [bool; 2],
    zone: TimeZone,
    /// The rows of one build often share their time.
    last: Option<(String, Timestamp)>,
}

impl Times {
    /// `preview` holds cells from further on, which may settle the first ones.
    pub fn new(options: &Options, preview: impl Iterator<Item = String>) -> Self {
        let zone = options.time_zone.clone().unwrap_or(TimeZone::UTC);
        let mut times = Self {
            chosen: options.date_order,
            seen: [false; 2],
            zone,
            last: None,
        };
        preview.for_each(|cell| drop(times.read(&cell)));
        Self {
            last: None,
            ..times
        }
    }

    pub fn read(&mut self, cell: &str) -> Result<Timestamp> {
        if let Some((text, time)) = &self.last
            && text == cell
        {
            return Ok(*time);
        }
        let exact = cell.parse().or_else(|_| self.read_loosely(cell))?;
        let time = Timestamp::from_microsecond(exact.as_microsecond()).unwrap_or(exact);
        let (text, last) = self.last.get_or_insert_default();
        cell.clone_into(text);
        *last = time;
        Ok(time)
    }

    fn read_loosely(&mut self, cell: &str) -> Result<Timestamp> {
        let cell = &cell.replace(['\u{a0}', '\u{202f}'], " ");
        if cell.replace(',', ".").parse::<f64>().is_ok() {
            return since_1970(cell).ok_or_else(|| {
                Error::input("is a number, but no Unix time")
                    .hint("if a spreadsheet wrote it, format the column as yyyy-mm-dd hh:mm:ss and save again")
            });
        }
        let clear = (self.in_formats(cell, &CLEAR_DATES))
            .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(cell).ok())
            .or_else(|| strtime::parse(GIT_TIME, cell).ok()?.to_timestamp().ok());
        clear.map_or_else(|| self.in_either_order(cell), Ok)
    }

    fn in_either_order(&mut self, cell: &str) -> Result<Timestamp> {
        let readings = [
            self.in_formats(cell, &DAY_FIRST_DATES),
            self.in_formats(cell, &MONTH_FIRST_DATES),
        ];
        let time = match (self.chosen, readings) {
            (Some(order), _) => readings[order as usize],
            (None, [Some(day_first), Some(month_first)]) if day_first != month_first => {
                match self.seen {
                    [true, false] => Some(day_first),
                    [false, true] => Some(month_first),
                    _ => {
                        return Err(Error::input("could start with the day or with the month")
                            .hint("say which with --day-first or --month-first"));
                    }
                }
            }
            (None, [day_first, month_first]) => {
                self.seen[0] |= day_first.is_some() && month_first.is_none();
                self.seen[1] |= month_first.is_some() && day_first.is_none();
                day_first.or(month_first)
            }
        };
        time.ok_or_else(|| match readings {
            [None, None] => {
                Error::input("is not a date and time").hint("write it like 2024-01-31T14:05:00Z")
            }
            _ => Error::input("has its day and month the other way round")
                .hint("check --day-first or --month-first against the file"),
        })
    }

    fn in_formats(&self, cell: &str, dates: &[&str]) -> Option<Timestamp> {
        dates.iter().find_map(|format| {
            let (parsed, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
            // `%Y` would take a year of two digits, or a day, as it stands.
            let date: Date = parsed.to_date().ok().filter(|date| date.year() >= 1000)?;
            self.on_date(date, &cell[length..])
        })
    }

    fn on_date(&self, date: Date, rest: &str) -> Option<Timestamp> {
        let (time, zone) = if rest.is_empty() {
            (Time::midnight(), "")
        } else {
            let rest = rest
                .strip_prefix([' ', ',', 'T', 't'])?
                .trim_start()
                .trim_start_matches("at ");
            let (parsed, length) = CLOCKS
                .iter()
                .find_map(|format| BrokenDownTime::parse_prefix(format, rest).ok())?;
            (parsed.to_time().ok()?, rest[length..].trim())
        };
        let local = date.to_datetime(time);
        if zone.is_empty() {
            return self.zone.to_timestamp(local).ok();
        }
        let offset = ["UTC", "GMT"]
            .iter()
            .find_map(|name| zone.strip_prefix(name))
            .unwrap_or(zone);
        let offset = offset.strip_suffix(" UTC").unwrap_or(offset);
        format!("{local}{}", if offset.is_empty() { "Z" } else { offset })
            .parse()
            .ok()
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds, which the number of digits tells apart from 2001 to 2286.
fn since_1970(number: &str) -> Option<Timestamp> {
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    let is_plain = matches!(whole.len(), 10 | 13 | 16 | 19) && !whole.starts_with(['-', '+', '0']);
    let digits = format!("{whole}{fraction:0<9}");
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    Timestamp::from_microsecond(
        digits
            .get(..16)?
            .parse()
            .ok()
            .filter(|_| is_plain && is_whole)?,
    )
    .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(cells: &[&str], options: &Options) -> String {
        let mut times = Times::new(options, cells.iter().map(|cell| cell.to_string()));
        times
            .read(cells[0])
            .map_or_else(|problem| problem.message, |time| time.to_string())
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
        let (plain, unsettled) = (
            &Options::default(),
            "could start with the day or with the month",
        );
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
