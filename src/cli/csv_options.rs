//! The flags that settle what a CSV file leaves open.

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
    /// The zone of CSV times that name none, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
}

impl CsvOptions {
    pub fn options(&self) -> Options {
        Options {
            date_order: (self.day_first.then_some(DateOrder::DayFirst))
                .or(self.month_first.then_some(DateOrder::MonthFirst)),
            decimal_mark: (self.decimal_comma.then_some(DecimalMark::Comma))
                .or(self.decimal_point.then_some(DecimalMark::Point)),
            time_zone: self.time_zone.clone(),
        }
    }
}
