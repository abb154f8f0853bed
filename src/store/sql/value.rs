//! The values that go into statements and come out of queries.
//!
//! There are only the five types that SQLite has. Reading a column as another type than it holds is
//! an error, since tapsel did not write that row.

use crate::error::{Error, Result};

/// A parameter of a statement, or a column of a row.
#[derive(Clone, Copy, Debug)]
pub enum Value<'v> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'v str),
    Bytes(&'v [u8]),
}

/// One row of a query's result.
pub trait Row {
    /// The value in a column. The first column is 0.
    fn value(&self, column: usize) -> Result<Value<'_>>;
}

/// The error for a row that is missing or has the wrong form.
pub fn damaged() -> Error {
    Error::store("the store holds something that tapsel did not write")
        .hint("restore it from a backup")
}

impl dyn Row + '_ {
    /// Reads an integer, or `None` for NULL.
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

    /// Reads a floating-point number, or `None` for NULL.
    pub fn maybe_real(&self, column: usize) -> Result<Option<f64>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            Value::Real(number) => Ok(Some(number)),
            _ => Err(damaged()),
        }
    }

    /// Reads a time, which is stored as microseconds since 1970.
    pub fn time(&self, column: usize) -> Result<jiff::Timestamp> {
        jiff::Timestamp::from_microsecond(self.integer(column)?).map_err(|_| damaged())
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        match self.value(column)? {
            Value::Text(text) => Ok(text),
            _ => Err(damaged()),
        }
    }

    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self.value(column)? {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(damaged()),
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
        match value {
            Some(value) => value.into(),
            None => Self::Null,
        }
    }
}
