//! Reads and writes results as CSV, and reads files of changes.
//!
//! Files are read as people and spreadsheets save them. `header` finds the columns and `table` the rows. `cells`,
//! `times` and `durations` parse the values, and refuse one that could mean two things.

mod cells;
mod columns;
mod durations;
mod header;
mod lines;
mod reader;
mod table;
#[cfg(test)]
mod tests;
mod times;
mod writer;

pub use cells::spreadsheet_safe;
pub use durations::DecimalMark;
pub use reader::{ChangedFile, Options, read_changes, read_result_rows, read_results};
pub use table::RawRow;
pub use times::DateOrder;
pub use writer::{Writer, check_exportable, into_io};
