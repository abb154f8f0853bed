//! A store in one file.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, ErrorCode, OpenFlags};

use super::{Connection, EachRow, Row, Value, damaged};
use crate::error::{Context, Error, ErrorKind, Result};

/// Readers go on during a write, and a killed writer leaves nothing behind.
const SETTINGS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000; PRAGMA cache_size = -32000";

pub struct Sqlite {
    connection: rusqlite::Connection,
    path: PathBuf,
    unlocked: Option<Unlocked>,
}

/// Even a reader makes files beside the store, for its locks. Where it cannot, it reads without them.
struct Unlocked {
    /// What a write fails with.
    cause: Error,
    /// A reading is good only if this still holds after it.
    modified: SystemTime,
}

impl Sqlite {
    pub fn open(path: &Path, patience: Duration) -> Result<Sqlite> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).context(
            ErrorKind::Store,
            format!("cannot make the store's folder {}", folder.display()),
        )?;
        let connection = rusqlite::Connection::open_with_flags(
            path,
            OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI,
        );
        let sqlite = Sqlite {
            connection: connection.map_err(|error| problem(path, error))?,
            path: path.into(),
            unlocked: None,
        };
        sqlite.checked(sqlite.connection.busy_timeout(patience))?;
        // SQLite does not wait when two programs change the journal mode at once.
        let start = Instant::now();
        loop {
            match sqlite.connection.execute_batch(SETTINGS) {
                Err(error) if is_busy(&error) && start.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(fastrand::u64(1..20)));
                }
                Err(error) if is_unwritable(&error) => {
                    let cause = problem(path, error);
                    return Self::open_unlocked(path, cause.clone()).ok_or(cause);
                }
                done => return sqlite.checked(done).map(|()| sqlite),
            }
        }
    }

    fn open_unlocked(path: &Path, cause: Error) -> Option<Sqlite> {
        let (modified, name) = (
            modified(path)?,
            dunce::canonicalize(path)
                .ok()?
                .into_os_string()
                .into_string()
                .ok()?,
        );
        // This way of reading would not see the writes that are still in the log.
        if std::fs::metadata(format!("{name}-wal")).is_ok_and(|log| log.len() > 0) {
            return None;
        }
        let uri = format!(
            "file:{}?immutable=1",
            name.replace('%', "%25")
                .replace('?', "%3f")
                .replace('#', "%23")
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = rusqlite::Connection::open_with_flags(uri, flags).ok()?;
        Some(Sqlite {
            connection,
            path: path.into(),
            unlocked: Some(Unlocked { cause, modified }),
        })
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| match &self.unlocked {
            Some(unlocked) if is_unwritable(&error) => unlocked.cause.clone(),
            _ => problem(&self.path, error),
        })
    }

    fn bind(&self, sql: &str, values: &[Value]) -> rusqlite::Result<CachedStatement<'_>> {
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
    path.metadata().and_then(|file| file.modified()).ok()
}

fn problem(path: &Path, error: rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => {
            "another program is writing to it, so try again when that is done"
        }
        Some(ErrorCode::DiskFull) => "free some space on its disk",
        _ if is_unwritable(&error) => {
            "check that its folder can be written and its disk has space, or name another with --store or TAPSEL_STORE"
        }
        _ => "name another with --store or TAPSEL_STORE",
    };
    Error::store(format!("cannot use the store {}: {error}", path.display())).hint(hint)
}

impl Connection for Sqlite {
    fn begin(&self) -> &'static str {
        "BEGIN IMMEDIATE"
    }

    fn count_tables(&self) -> &'static str {
        "SELECT count(*) FROM sqlite_master WHERE name = $1"
    }

    fn run_script(&self, sql: &str) -> Result<()> {
        self.checked(self.connection.execute_batch(sql))
    }

    fn execute(&self, sql: &str, values: &[Value]) -> Result<u64> {
        self.checked(
            self.bind(sql, values)
                .and_then(|mut statement| statement.raw_execute()),
        )
        .map(|rows| rows as u64)
    }

    fn query(&self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()> {
        let mut statement = self.checked(self.bind(sql, values))?;
        let mut rows = statement.raw_query();
        while let Some(row) = self.checked(rows.next())? {
            each(row)?;
        }
        if self
            .unlocked
            .as_ref()
            .is_some_and(|unlocked| modified(&self.path) != Some(unlocked.modified))
        {
            let problem = Error::store(format!(
                "the store {} changed while it was read",
                self.path.display()
            ));
            return Err(problem.hint("try again"));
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
