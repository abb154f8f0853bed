//! Formats shares, estimates and times for the cells of tables.

use super::page::NO_VALUE;
use super::text::{decimal, number, percent};
use crate::replay::metrics::Estimate;

/// What a table with intervals must say of them.
pub const INTERVAL_MEANING: &str = "In brackets is its 95% confidence interval.";

/// The units of a column of times, each with its seconds.
const TIME_UNITS: [(f64, &str); 3] = [(1.0, "s"), (60.0, "min"), (3600.0, "h")];

/// The one unit in which a column of times is written, so that its numbers can be compared.
pub struct TimeColumn {
    unit_seconds: f64,
    unit: &'static str,
    decimals: usize,
}

impl TimeColumn {
    /// Chooses the largest unit in which the shortest of some times is still half of one.
    pub fn new(seconds: impl IntoIterator<Item = Option<f64>>) -> Self {
        let positive = seconds.into_iter().flatten().filter(|time| *time > 0.0);
        let shortest = positive.reduce(f64::min).unwrap_or(1.0);
        let mut units = TIME_UNITS.into_iter();
        let fitting = units.rfind(|(unit_seconds, _)| shortest >= 0.5 * unit_seconds);
        let (unit_seconds, unit) = fitting.unwrap_or(TIME_UNITS[0]);
        let decimals = match shortest / unit_seconds {
            ..0.05 => 3,
            ..0.5 => 2,
            ..10.0 => 1,
            _ => 0,
        };
        Self {
            unit_seconds,
            unit,
            decimals,
        }
    }

    pub fn cell(&self, seconds: Option<f64>) -> String {
        optional(seconds, |seconds| {
            let amount = decimal(seconds / self.unit_seconds, self.decimals);
            format!("{amount} {}", self.unit)
        })
    }
}

/// Formats a value that may be absent.
pub fn optional(value: Option<f64>, show: impl Fn(f64) -> String) -> String {
    value.map_or(NO_VALUE.into(), show)
}

/// Formats a share with the counts that it comes from, such as "75.0% (3 of 4)".
pub fn fraction(part: usize, whole: usize) -> String {
    if whole == 0 {
        return NO_VALUE.into();
    }
    let share = percent(part as f64 / whole as f64);
    format!("{share} ({} of {})", number(part), number(whole))
}

/// Formats an estimate's value with `show`, and leaves its interval out.
pub fn plain(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    optional(estimate.map(|estimate| estimate.value), show)
}

/// Formats an estimate's interval, such as "86.8% to 94.1%".
pub fn interval(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match estimate.and_then(|estimate| estimate.interval) {
        Some([low, high]) => format!("{} to {}", show(low), show(high)),
        None => NO_VALUE.into(),
    }
}

/// Formats an estimate with its interval, such as "91.0% (86.8% to 94.1%)".
pub fn with_interval(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    let value = plain(estimate, &show);
    match interval(estimate, show).as_str() {
        NO_VALUE => value,
        interval => format!("{value} ({interval})"),
    }
}

pub fn three_decimals(value: f64) -> String {
    decimal(value, 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_of_times_has_one_unit() {
        for (seconds, expected) in [
            ([4.1, 186.0], ["4.1 s", "186.0 s"]),
            ([40.0, 90_000.0], ["0.7 min", "1,500.0 min"]),
            ([0.0, 72_000.0], ["0 h", "20 h"]),
            ([0.004, 1.0], ["0.004 s", "1.000 s"]),
        ] {
            let column = TimeColumn::new(seconds.map(Some));
            assert_eq!(seconds.map(|time| column.cell(Some(time))), expected);
        }
    }
}
