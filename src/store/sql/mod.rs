//! One way to talk to both SQLite and PostgreSQL.
//!
//! Queries are written once, in the SQL that both accept, with `$1` for a parameter. [`Database`]
//! runs them, and each backend implements the few things that differ.

mod connection;
mod database;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod value;

pub use connection::{EachRow, ROWS_A_STATEMENT};
pub use database::Database;
pub use value::{Row, Value, damaged};
