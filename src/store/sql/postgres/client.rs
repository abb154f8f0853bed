//! Runs the store's statements on a PostgreSQL server.
//!
//! A pooler such as PgBouncer may give each transaction another session, and give that session to
//! another program afterwards. So nothing here outlives a transaction: statements are unnamed,
//! settings are `SET LOCAL`, and the write lock is released by the commit.

use std::time::Duration;

use postgres::Client;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::private::BytesMut;
use postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use super::connect::connect;
use super::errors::client_error;
use super::options::Options;
use crate::error::Result;
use crate::store::sql::connection::{Connection, EachRow};
use crate::store::sql::value::{Row, Value, damaged};

/// The key of the advisory lock that a writer holds. It is "tapsel" in ASCII.
const WRITE_LOCK: i64 = 0x74_61_70_73_65_6c;

/// A connection to a PostgreSQL server, or to a pooler in front of one.
pub struct Postgres {
    client: Client,
    /// How long a statement waits for another program's lock.
    lock_timeout: Duration,
    is_in_transaction: bool,
}

impl Postgres {
    /// Connects with the settings of the URL and of the environment.
    pub fn open(url: &str, lock_timeout: Duration) -> Result<Postgres> {
        let options = Options::read(url, &|name| std::env::var_os(name))?;
        Ok(Postgres {
            client: connect(&options)?,
            lock_timeout,
            is_in_transaction: false,
        })
    }

    /// Starts a transaction in which the lock timeout holds.
    fn begin(&mut self) -> Result<()> {
        // Zero would mean no limit.
        let milliseconds = self.lock_timeout.as_millis().max(1);
        self.is_in_transaction = true;
        // At this level, whatever the server's default is, each statement sees what the last holder
        // of the write lock wrote.
        self.run_script(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {milliseconds}"
        ))
    }

    fn stream_rows(&mut self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()> {
        let parameters = values.iter().map(|value| (value, type_of(value)));
        let mut rows = self
            .client
            .query_typed_raw(sql, parameters)
            .map_err(client_error)?;
        while let Some(row) = rows.next().map_err(client_error)? {
            each(&row)?;
        }
        Ok(())
    }
}

impl Connection for Postgres {
    fn begin_write(&mut self) -> Result<()> {
        self.begin()?;
        self.run_script(&format!("SELECT pg_advisory_xact_lock({WRITE_LOCK})"))
    }

    fn commit(&mut self) -> Result<()> {
        self.is_in_transaction = false;
        self.run_script("COMMIT")
    }

    fn roll_back(&mut self) -> Result<()> {
        self.is_in_transaction = false;
        self.run_script("ROLLBACK")
    }

    fn count_tables_sql(&self) -> &'static str {
        "SELECT count(*) FROM pg_tables WHERE tablename = $1 AND schemaname = current_schema()"
    }

    fn run_script(&mut self, sql: &str) -> Result<()> {
        // The migrations have this one clause that only SQLite knows.
        let sql = sql.replace(" WITHOUT ROWID", "");
        self.client.batch_execute(&sql).map_err(client_error)
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        let mut parameters: Vec<(&(dyn ToSql + Sync), Type)> = Vec::new();
        for value in values {
            parameters.push((value, type_of(value)));
        }
        let changed = self.client.execute_typed(sql, &parameters);
        changed.map_err(client_error)
    }

    fn insert(&mut self, into: &str, width: usize, values: &[Value]) -> Result<u64> {
        // The server parses an unnamed statement each time, which is slow if it has a parameter for
        // each value. So each column goes as one array.
        let mut columns: Vec<Vec<Value>> = vec![Vec::new(); width];
        for (index, value) in values.iter().enumerate() {
            columns[index % width].push(*value);
        }
        let mut parameters: Vec<(&(dyn ToSql + Sync), Type)> = Vec::new();
        let mut expressions = Vec::new();
        for column in &columns {
            match column.iter().find_map(array_type_of) {
                Some(array_type) => {
                    parameters.push((column, array_type));
                    expressions.push(format!("unnest(${})", parameters.len()));
                }
                None => expressions.push("NULL".to_owned()),
            }
        }
        let expressions = expressions.join(", ");
        let sql = format!("INSERT INTO {into} SELECT {expressions} ON CONFLICT DO NOTHING");
        let added = self.client.execute_typed(&sql, &parameters);
        added.map_err(client_error)
    }

    fn query(&mut self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()> {
        if self.is_in_transaction {
            return self.stream_rows(sql, values, each);
        }
        // A reader too can meet a lock, as during a migration, and its timeout needs a transaction.
        let mut result = self.begin();
        if result.is_ok() {
            result = self.stream_rows(sql, values, each);
        }
        // The server takes the commit of a failed transaction as a rollback.
        let ended = self.commit();
        result.and(ended)
    }
}

/// The type that a parameter is declared to have. The server works out that of a NULL.
fn type_of(value: &Value) -> Type {
    match value {
        Value::Null => Type::UNKNOWN,
        Value::Integer(_) => Type::INT8,
        Value::Real(_) => Type::FLOAT8,
        Value::Text(_) => Type::TEXT,
        Value::Bytes(_) => Type::BYTEA,
    }
}

/// The type of an array of such values, or `None` for a NULL, which fits in any.
fn array_type_of(value: &Value) -> Option<Type> {
    match value {
        Value::Null => None,
        Value::Integer(_) => Some(Type::INT8_ARRAY),
        Value::Real(_) => Some(Type::FLOAT8_ARRAY),
        Value::Text(_) => Some(Type::TEXT_ARRAY),
        Value::Bytes(_) => Some(Type::BYTEA_ARRAY),
    }
}

impl Row for postgres::Row {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        let value = match *self.columns().get(column).ok_or_else(damaged)?.type_() {
            Type::INT8 => self.try_get::<_, Option<i64>>(column).map(Value::from),
            Type::FLOAT8 => self.try_get::<_, Option<f64>>(column).map(Value::from),
            Type::BYTEA => self.try_get(column).map(Value::Bytes),
            _ => self.try_get::<_, Option<&str>>(column).map(Value::from),
        };
        value.map_err(|_| damaged())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        wanted: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Value::Null => Ok(IsNull::Yes),
            Value::Integer(number) => number.to_sql_checked(wanted, out),
            Value::Real(number) => number.to_sql_checked(wanted, out),
            Value::Text(text) => text.to_sql_checked(wanted, out),
            Value::Bytes(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    /// Any type is accepted here, since `to_sql` checks each value against it.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
