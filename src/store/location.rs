//! Where a store is: in a SQLite file, or on a PostgreSQL server.
//!
//! The user names either with one piece of text. Text that looks meant for a server is never taken
//! for a path, since results would then go to a stray file that may have a password in its name.
//! For the same reason, no message repeats text that is not a path.

use std::fmt;
use std::path::{Path, PathBuf, is_separator};

use crate::error::{Error, Result};

const DIRECTORY_NAME: &str = "tapsel-store";
const FILE_NAME: &str = "store.sqlite";
const QUOTES: [char; 7] = ['"', '\'', '`', '‘', '’', '“', '”'];

/// Where a store is. Neither `Display` nor `Debug` shows a URL.
#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    /// A `postgres://` URL, whose parts are checked on connecting.
    Postgres(String),
}

impl Location {
    /// The default store of a repository.
    pub fn inside(git_dir: &Path) -> Location {
        Self::File(git_dir.join(DIRECTORY_NAME).join(FILE_NAME))
    }

    /// Reads a URL, or the path of a file or directory. A relative path starts at `directory`.
    pub fn parse(text: &str, directory: &Path) -> Result<Location> {
        let text = text.trim();
        if let Some((scheme, rest)) = text.split_once("://")
            && matches!(
                scheme.to_ascii_lowercase().as_str(),
                "postgres" | "postgresql"
            )
        {
            return Ok(Self::Postgres(format!("postgres://{rest}")));
        }
        if text.starts_with(QUOTES) || text.ends_with(QUOTES) {
            return Err(Error::usage("the name of the store has quotes around it")
                .hint("remove them from TAPSEL_STORE or --store"));
        }
        if text.starts_with(['$', '%']) {
            return Err(
                Error::usage("the name of the store is a variable that was not expanded")
                    .hint("set TAPSEL_STORE or --store to its value"),
            );
        }
        if is_connection_string(text) {
            let message = "the store is named by neither a path nor a valid postgres:// URL";
            return Err(Error::usage(message).hint(
                "write it like postgres://USER:PASSWORD@HOST:5432/DATABASE, or start a path with ./",
            ));
        }
        let path = directory.join(text);
        if path.is_dir() || text.ends_with(is_separator) {
            return Ok(Self::File(path.join(FILE_NAME)));
        }
        Ok(Self::File(path))
    }

    /// The SQLite file, if the store is one.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }
}

/// Whether text looks like any client's way to name a database server.
fn is_connection_string(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let text = without_drive(&text);
    // A scheme, a `host:port`, a `user@host` and a `key=value` all show before the first slash.
    let first_part = text.split(is_separator).next().unwrap_or_default();
    let has_credentials = text
        .split_once('@')
        .is_some_and(|(before, _)| before.contains(':'));
    let markers = ["://", "password=", "dbname=", "sslmode="];
    let starts = ["postgres//", "postgresql//", "psql ", "-h "];
    first_part.contains([':', '@', '='])
        || has_credentials
        || markers.iter().any(|marker| text.contains(marker))
        || starts.iter().any(|start| text.starts_with(start))
}

/// Removes the `C:` of a Windows path, whose colon is no sign of a server.
fn without_drive(text: &str) -> &str {
    match text.as_bytes() {
        [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => &text[2..],
        _ => text,
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "the store {}", path.display()),
            Self::Postgres(_) => f.write_str("the PostgreSQL store"),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Location> {
        Location::parse(text, Path::new("/work"))
    }

    #[test]
    fn a_connection_string_is_never_a_file() {
        for text in [
            "host=/run/db dbname=results",
            "host = db",
            "service=ci",
            "Server=db;Database=results",
            "/run/db dbname=results",
            "DATABASE_URL=postgres://db/results",
            "jdbc:postgresql://db/results",
            "jdbc:postgresql:results",
            "postgresql+psycopg://db/results",
            "mysql://db/results",
            "postgres:/db/results",
            "postgres:results",
            "postgres//db/results",
            "postgres ://db/results",
            "\"postgres://db/results\"",
            "'host=db'",
            "db.example:5432/results",
            "me@db/results",
            "//me:secret@db/results",
            "psql -h db",
            "${DATABASE_URL}",
            "sqlite:results.db",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
        for text in [" postgres://db\n", "PostgreSQL://db"] {
            assert!(matches!(parse(text), Ok(Location::Postgres(url)) if url == "postgres://db"));
        }
    }

    #[test]
    fn a_path_may_hold_the_same_signs_after_its_first_part() {
        for text in [
            "a.db",
            "my results",
            "./a=b",
            "/ci/job@2/a.db",
            "x/12:00/a",
            "C:/a@b/c",
        ] {
            assert!(parse(text).unwrap().file().is_some(), "{text}");
        }
    }
}
