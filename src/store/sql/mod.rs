//! One way to talk to both databases. Queries are written once, in what both accept, with `$1` for a parameter.

mod postgres;
mod sqlite;
mod tls;

use std::fmt::Write;
use std::time::Duration;

use parking_lot::Mutex;

use super::Location;
use crate::error::{Error, Result};

/// A statement with more rows gains little, and SQLite allows only so many parameters.
pub const ROWS_A_STATEMENT: usize = 256;

#[derive(Clone, Copy, Debug)]
pub enum Value<'v> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'v str),
    Bytes(&'v [u8]),
}

pub trait Row {
    fn value(&self, column: usize) -> Result<Value<'_>>;
}

pub type EachRow<'e> = dyn FnMut(&dyn Row) -> Result<()> + 'e;

/// What differs between the databases.
trait Connection: Send {
    /// Starts a transaction, and waits until no other writer has one.
    fn begin(&self) -> &'static str;
    /// Counts the tables named `$1`.
    fn count_tables(&self) -> &'static str;
    fn run_script(&self, sql: &str) -> Result<()>;
    fn execute(&self, sql: &str, values: &[Value]) -> Result<u64>;
    fn query(&self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()>;
}

pub struct Database(Mutex<Box<dyn Connection>>);

impl Database {
    pub fn open(location: &Location, patience: Duration) -> Result<Database> {
        Ok(Database(Mutex::new(match location {
            Location::File(path) => Box::new(sqlite::Sqlite::open(path, patience)?),
            Location::Postgres(url) => Box::new(postgres::Postgres::open(url, patience)?),
        })))
    }

    pub fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let begin = self.0.lock().begin();
        let done = self.run_script(begin).and_then(|()| work());
        done.and_then(|value| self.run_script("COMMIT").map(|()| value))
            .inspect_err(|_| {
                self.run_script("ROLLBACK").ok();
            })
    }

    pub fn has_table(&self, name: &str) -> Result<bool> {
        let sql = self.0.lock().count_tables();
        self.one(sql, &[name.into()], |row| Ok(row.integer(0)? > 0))
    }

    pub fn run_script(&self, sql: &str) -> Result<()> {
        self.0.lock().run_script(sql)
    }

    /// Returns how many rows changed.
    pub fn execute(&self, sql: &str, values: &[Value]) -> Result<u64> {
        self.0.lock().execute(sql, values)
    }

    /// Adds the rows whose key is new, and returns how many those are. `into` is like `table (a, b)`.
    pub fn insert<const WIDTH: usize>(&self, into: &str, rows: &[[Value; WIDTH]]) -> Result<u64> {
        let (mut sql, mut size, mut added) = (String::new(), 0, 0);
        for rows in rows.chunks(ROWS_A_STATEMENT) {
            if std::mem::replace(&mut size, rows.len()) != rows.len() {
                sql = format!("INSERT INTO {into} VALUES ");
                for index in 0..rows.len() * WIDTH {
                    let before = if index % WIDTH > 0 {
                        ","
                    } else if index > 0 {
                        "),("
                    } else {
                        "("
                    };
                    write!(sql, "{before}${}", index + 1).ok();
                }
                sql += ") ON CONFLICT DO NOTHING";
            }
            added += self.execute(&sql, rows.as_flattened())?;
        }
        Ok(added)
    }

    /// `each` must not use the database.
    pub fn each(
        &self,
        sql: &str,
        values: &[Value],
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        self.0.lock().query(sql, values, &mut each)
    }

    pub fn all<T>(
        &self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, values, |row| read(row).map(|value| all.push(value)))
            .map(|()| all)
    }

    pub fn one<T>(
        &self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<T> {
        self.all(sql, values, read)?.pop().ok_or_else(damaged)
    }
}

pub fn damaged() -> Error {
    Error::store("the store holds something that tapsel did not write")
        .hint("restore it from a backup")
}

impl dyn Row + '_ {
    pub fn maybe_integer(&self, column: usize) -> Result<Option<i64>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            Value::Integer(number) => Ok(Some(number)),
            _ => Err(damaged()),
        }
    }

    pub fn integer(&self, column: usize) -> Result<i64> {
        self.maybe_integer(column)?.ok_or_else(damaged)
    }

    pub fn maybe_real(&self, column: usize) -> Result<Option<f64>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            Value::Real(number) => Ok(Some(number)),
            _ => Err(damaged()),
        }
    }

    pub fn time(&self, column: usize) -> Result<jiff::Timestamp> {
        jiff::Timestamp::from_microsecond(self.integer(column)?).map_err(|_| damaged())
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        if let Value::Text(text) = self.value(column)? {
            Ok(text)
        } else {
            Err(damaged())
        }
    }

    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        if let Value::Bytes(bytes) = self.value(column)? {
            Ok(bytes)
        } else {
            Err(damaged())
        }
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<jiff::Timestamp> for Value<'_> {
    fn from(time: jiff::Timestamp) -> Self {
        Self::Integer(time.as_microsecond())
    }
}

impl<'v> From<&'v str> for Value<'v> {
    fn from(text: &'v str) -> Self {
        Self::Text(text)
    }
}

impl<'v, T: Into<Value<'v>>> From<Option<T>> for Value<'v> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}
