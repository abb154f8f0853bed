//! Runs queries and transactions on whichever database holds the store.
//!
//! This is the interface that the rest of the store uses. It adds locking between threads, and
//! conveniences for reading rows, to a backend's [`Connection`].

use std::time::Duration;

use parking_lot::Mutex;

use super::connection::Connection;
use super::sqlite::Sqlite;
use super::value::{Row, Value, damaged};
use crate::error::Result;
use crate::store::location::Location;

/// One connection, which threads may share.
pub struct Database {
    connection: Mutex<Box<dyn Connection>>,
}

impl Database {
    /// Connects. A statement fails once it has waited `lock_timeout` for another program's lock.
    pub fn open(location: &Location, lock_timeout: Duration) -> Result<Database> {
        tracing::debug!("using {location}");
        let connection: Box<dyn Connection> = match location {
            Location::File(path) => Box::new(Sqlite::open(path, lock_timeout)?),
            Location::Postgres(url) => connect_to_postgres(url, lock_timeout)?,
        };
        Ok(Database {
            connection: Mutex::new(connection),
        })
    }

    /// Runs `work` as one transaction, while no other writer does. If it fails, nothing changes.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.begin_and_commit(work);
        if result.is_err() {
            // The first error says more than a failure to roll back would.
            self.connection.lock().roll_back().ok();
        }
        result
    }

    fn begin_and_commit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let waiting = tracing::info_span!("wait for the store's write lock").entered();
        self.connection.lock().begin_write()?;
        drop(waiting);
        let value = work()?;
        self.connection.lock().commit()?;
        Ok(value)
    }

    pub fn has_table(&self, name: &str) -> Result<bool> {
        let sql = self.connection.lock().count_tables_sql();
        let count = self.one(sql, &[name.into()], |row| row.integer(0))?;
        Ok(count > 0)
    }

    /// Runs statements that have no parameters and return no rows.
    pub fn run_script(&self, sql: &str) -> Result<()> {
        self.connection.lock().run_script(sql)
    }

    /// Runs one statement, and returns how many rows it changed.
    pub fn execute(&self, sql: &str, values: &[Value]) -> Result<u64> {
        self.connection.lock().execute(sql, values)
    }

    /// Adds the rows whose key is new, and returns how many those are.
    ///
    /// `into` is like `table (a, b)`.
    pub fn insert<const WIDTH: usize>(&self, into: &str, rows: &[[Value; WIDTH]]) -> Result<u64> {
        if rows.is_empty() {
            return Ok(0);
        }
        let values = rows.as_flattened();
        self.connection.lock().insert(into, WIDTH, values)
    }

    /// Gives each row of a query to `each`, which must not use the database.
    pub fn each(
        &self,
        sql: &str,
        values: &[Value],
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        // The values are left out, since they can be large.
        let _span = tracing::trace_span!("query", sql).entered();
        self.connection.lock().query(sql, values, &mut each)
    }

    /// Returns what `read` makes of each row of a query.
    pub fn all<T>(
        &self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, values, |row| {
            all.push(read(row)?);
            Ok(())
        })?;
        Ok(all)
    }

    /// Returns what `read` makes of a query's only row. A store that lacks the row is damaged.
    pub fn one<T>(
        &self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<T> {
        self.all(sql, values, read)?.pop().ok_or_else(damaged)
    }
}

/// Connects to the server that a `postgres://` URL names.
#[cfg(feature = "postgres")]
fn connect_to_postgres(url: &str, lock_timeout: Duration) -> Result<Box<dyn Connection>> {
    let connection = super::postgres::Postgres::open(url, lock_timeout)?;
    Ok(Box::new(connection))
}

/// Refuses a `postgres://` URL, since this build has no client for it.
#[cfg(not(feature = "postgres"))]
fn connect_to_postgres(_url: &str, _lock_timeout: Duration) -> Result<Box<dyn Connection>> {
    let message =
        "cannot use the PostgreSQL store: tapsel was built without its `postgres` feature";
    Err(crate::error::Error::store(message)
        .hint("turn the feature on, or name a store by its path"))
}

#[cfg(all(test, not(feature = "postgres")))]
mod tests {
    use super::*;

    #[test]
    fn a_build_without_postgres_names_the_missing_feature() {
        let location = Location::Postgres("postgres://me:secret@/results".into());
        let error = Database::open(&location, Duration::ZERO).err().unwrap();
        assert!(error.message.contains("`postgres` feature"), "{error}");
        assert!(!format!("{error:?}").contains("secret"));
    }
}
