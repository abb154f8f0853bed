//! The store in one SQLite file.
//!
//! The file is in write-ahead-log mode, so readers go on during a write and a killed writer leaves
//! nothing behind. Where its directory cannot be written, the file is opened for reading only.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, ErrorCode, OpenFlags};

use super::connection::{Connection, EachRow, ROWS_A_STATEMENT};
use super::value::{Row, Value, damaged};
use crate::error::{Context, Error, ErrorKind, Result};

const SETTINGS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000; PRAGMA cache_size = -32000";

/// A connection to a SQLite file.
pub struct Sqlite {
    connection: rusqlite::Connection,
    path: PathBuf,
    /// Set if the file had to be opened without locks.
    read_only: Option<ReadOnly>,
}

/// The state of a connection that reads without locks.
///
/// Even a reader makes files beside the store, for its locks. Where it cannot, it tells SQLite that
/// the file never changes, and checks that for itself.
struct ReadOnly {
    /// Why the file could not be opened as usual. A write fails with this error.
    cause: Error,
    /// When the file was last modified. A query is good only if this still holds after it.
    modified: SystemTime,
}

impl Sqlite {
    /// Opens the file, and creates it and its directory if they are missing.
    pub fn open(path: &Path, lock_timeout: Duration) -> Result<Sqlite> {
        let directory = path.parent().unwrap_or(path);
        std::fs::create_dir_all(directory).context(
            ErrorKind::Store,
            format!("cannot make the store's directory {}", directory.display()),
        )?;
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
        let connection = rusqlite::Connection::open_with_flags(path, flags)
            .map_err(|error| store_error(path, error))?;
        match configure(&connection, lock_timeout) {
            Ok(()) => Ok(Sqlite {
                connection,
                path: path.into(),
                read_only: None,
            }),
            Err(error) if is_unwritable(&error) => {
                let cause = store_error(path, error);
                Self::open_read_only(path, cause.clone()).ok_or(cause)
            }
            Err(error) => Err(store_error(path, error)),
        }
    }

    /// Opens the file without locks, or returns `None` if that would not show all that it holds.
    fn open_read_only(path: &Path, cause: Error) -> Option<Sqlite> {
        let modified = modified(path)?;
        let real_path = dunce::canonicalize(path).ok()?;
        let name = real_path.to_str()?;
        // This way of reading would not see the writes that are still in the log.
        if std::fs::metadata(format!("{name}-wal")).is_ok_and(|log| log.len() > 0) {
            return None;
        }
        let escaped = name
            .replace('%', "%25")
            .replace('?', "%3f")
            .replace('#', "%23");
        let uri = format!("file:{escaped}?immutable=1");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Some(Sqlite {
            connection: rusqlite::Connection::open_with_flags(uri, flags).ok()?,
            path: path.into(),
            read_only: Some(ReadOnly { cause, modified }),
        })
    }

    /// Turns SQLite's error into tapsel's.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| match &self.read_only {
            Some(read_only) if is_unwritable(&error) => read_only.cause.clone(),
            _ => store_error(&self.path, error),
        })
    }

    /// Prepares a statement and sets its parameters.
    fn bind(&self, sql: &str, values: &[Value]) -> rusqlite::Result<CachedStatement<'_>> {
        // To SQLite `$1` is a name, and `?1` is the first parameter.
        let mut statement = self.connection.prepare_cached(&sql.replace('$', "?"))?;
        for (index, value) in values.iter().enumerate() {
            let value = match *value {
                Value::Null => ValueRef::Null,
                Value::Integer(number) => ValueRef::Integer(number),
                Value::Real(number) => ValueRef::Real(number),
                Value::Text(text) => text.into(),
                Value::Bytes(bytes) => ValueRef::Blob(bytes),
            };
            statement.raw_bind_parameter(index + 1, value)?;
        }
        Ok(statement)
    }
}

/// Applies [`SETTINGS`] and the time to wait for locks.
fn configure(connection: &rusqlite::Connection, lock_timeout: Duration) -> rusqlite::Result<()> {
    connection.busy_timeout(lock_timeout)?;
    // SQLite does not wait when two programs change the journal mode at once.
    let start = Instant::now();
    loop {
        match connection.execute_batch(SETTINGS) {
            Err(error) if is_busy(&error) && start.elapsed() < lock_timeout => {
                std::thread::sleep(Duration::from_millis(fastrand::u64(1..20)));
            }
            result => return result,
        }
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn is_unwritable(error: &rusqlite::Error) -> bool {
    use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
    matches!(
        error.sqlite_error_code(),
        Some(CannotOpen | DiskFull | ReadOnly | SystemIoFailure)
    )
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Words SQLite's error for the user, with the next step.
fn store_error(path: &Path, error: rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => {
            "another program is writing to it, so try again when that is done"
        }
        Some(ErrorCode::DiskFull) => "free some space on its disk",
        _ if is_unwritable(&error) => {
            "check that its directory can be written and its disk has space, or name another with \
             --store or TAPSEL_STORE"
        }
        _ => "name another with --store or TAPSEL_STORE",
    };
    Error::store(format!("cannot use the store {}: {error}", path.display())).hint(hint)
}

/// Writes `INSERT INTO table VALUES ($1,$2),($3,$4) ...` for so many rows.
fn insert_sql(into: &str, width: usize, rows: usize) -> String {
    let mut sql = format!("INSERT INTO {into} VALUES ");
    for index in 0..rows * width {
        let separator = if index == 0 {
            "("
        } else if index % width == 0 {
            "),("
        } else {
            ","
        };
        write!(sql, "{separator}${}", index + 1).expect("a string takes any text");
    }
    sql + ") ON CONFLICT DO NOTHING"
}

impl Connection for Sqlite {
    fn begin_write(&mut self) -> Result<()> {
        self.run_script("BEGIN IMMEDIATE")
    }

    fn commit(&mut self) -> Result<()> {
        self.run_script("COMMIT")
    }

    fn roll_back(&mut self) -> Result<()> {
        self.run_script("ROLLBACK")
    }

    fn count_tables_sql(&self) -> &'static str {
        "SELECT count(*) FROM sqlite_master WHERE name = $1"
    }

    fn run_script(&mut self, sql: &str) -> Result<()> {
        self.checked(self.connection.execute_batch(sql))
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        let mut statement = self.checked(self.bind(sql, values))?;
        let changed = self.checked(statement.raw_execute())?;
        Ok(changed as u64)
    }

    fn insert(&mut self, into: &str, width: usize, values: &[Value]) -> Result<u64> {
        let mut added = 0;
        // All chunks but the last have the same size, and so share their statement.
        let mut sql = String::new();
        let mut rows_in_sql = 0;
        for chunk in values.chunks(ROWS_A_STATEMENT * width) {
            let rows = chunk.len() / width;
            if rows != rows_in_sql {
                sql = insert_sql(into, width, rows);
                rows_in_sql = rows;
            }
            added += self.execute(&sql, chunk)?;
        }
        Ok(added)
    }

    fn query(&mut self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()> {
        let mut statement = self.checked(self.bind(sql, values))?;
        let mut rows = statement.raw_query();
        while let Some(row) = self.checked(rows.next())? {
            each(row)?;
        }
        if let Some(read_only) = &self.read_only
            && modified(&self.path) != Some(read_only.modified)
        {
            let path = self.path.display();
            let message = format!("the store {path} changed while it was read");
            return Err(Error::store(message).hint("try again"));
        }
        Ok(())
    }
}

impl Row for rusqlite::Row<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(column).map_err(|_| damaged())? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(text) => Value::Text(str::from_utf8(text).map_err(|_| damaged())?),
            ValueRef::Blob(bytes) => Value::Bytes(bytes),
        })
    }
}
