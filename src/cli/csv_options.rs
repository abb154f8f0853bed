//! The flags that settle what a CSV file leaves open.
//!
//! Each command that reads CSV flattens them into its own arguments.

use jiff::tz::TimeZone;

use crate::results::csv::{DateOrder, DecimalMark, Options};

#[derive(clap::Args)]
pub struct CsvOptions {
    /// Read 01/02/2024 in a CSV file as 1 February
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,
    /// Read 01/02/2024 in a CSV file as January 2
    #[arg(long)]
    month_first: bool,
    /// Read 1,234 in a CSV file as a little over one, and 1.234 as over a thousand
    #[arg(long, conflicts_with = "decimal_point")]
    decimal_comma: bool,
    /// Read 1.234 in a CSV file as a little over one, and 1,234 as over a thousand
    #[arg(long)]
    decimal_point: bool,
    /// The zone of a file's times that name none, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
}

impl CsvOptions {
    pub fn options(&self) -> Options {
        let date_order = if self.day_first {
            Some(DateOrder::DayFirst)
        } else if self.month_first {
            Some(DateOrder::MonthFirst)
        } else {
            None
        };
        let decimal_mark = if self.decimal_comma {
            Some(DecimalMark::Comma)
        } else if self.decimal_point {
            Some(DecimalMark::Point)
        } else {
            None
        };
        Options {
            date_order,
            decimal_mark,
            time_zone: self.time_zone.clone(),
        }
    }
}
