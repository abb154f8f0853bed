//! What each database backend must provide.
//!
//! Everything that differs between SQLite and PostgreSQL is a method of [`Connection`]. The rest of
//! the store never asks which of the two it has.

use super::value::{Row, Value};
use crate::error::Result;

/// How many rows, or keys, one statement should list as parameters.
///
/// A statement with more gains little, and SQLite allows only so many parameters.
pub const ROWS_A_STATEMENT: usize = 256;

/// A callback that is given each row of a query. An error from it ends the query.
pub type EachRow<'e> = dyn FnMut(&dyn Row) -> Result<()> + 'e;

/// An open connection to one of the two databases.
pub trait Connection: Send {
    /// Starts a transaction, and waits until no other writer has one.
    fn begin_write(&mut self) -> Result<()>;

    /// Ends the transaction and keeps its changes.
    fn commit(&mut self) -> Result<()>;

    /// Ends the transaction and drops its changes.
    fn roll_back(&mut self) -> Result<()>;

    /// The query that counts the tables named `$1`.
    fn count_tables_sql(&self) -> &'static str;

    /// Runs statements that have no parameters and return no rows.
    fn run_script(&mut self, sql: &str) -> Result<()>;

    /// Runs one statement, and returns how many rows it changed.
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64>;

    /// Adds the rows whose key is new, and returns how many those are.
    ///
    /// `into` is like `table (a, b)`. `values` holds row after row, each of `width` values.
    fn insert(&mut self, into: &str, width: usize, values: &[Value]) -> Result<u64>;

    /// Runs one query, and gives its rows to `each` as they arrive.
    fn query(&mut self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()>;
}
