//! Where a store is. No message repeats the text of a URL, since any part of a mistyped one may be the password.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const FOLDER: &str = "tapsel-store";
const FILE: &str = "store.sqlite";
const FORM: &str =
    "write it like postgres://USER:PASSWORD@HOST:5432/DATABASE, with %40 for an @ in the password";

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Postgres(String),
}

impl Location {
    pub fn inside(git_dir: &Path) -> Location {
        Self::File(git_dir.join(FOLDER).join(FILE))
    }

    /// A path from `folder`, to a file or a folder, or a URL.
    pub fn parse(text: &str, folder: &Path) -> Result<Location> {
        let text = text.trim();
        let scheme = text
            .split_once("://")
            .map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest));
        let has_password = text.contains("password=")
            || text
                .split_once('@')
                .is_some_and(|(user, _)| has_colon(user));
        match scheme
            .as_ref()
            .map(|(scheme, rest)| (scheme.as_str(), *rest))
        {
            Some(("postgres" | "postgresql", rest)) if rest.matches('@').count() <= 1 => {
                Ok(Self::Postgres(format!("postgres://{rest}")))
            }
            None if !has_password => {
                let path = folder.join(text);
                Ok(Self::File(
                    if path.is_dir() || text.ends_with(std::path::is_separator) {
                        path.join(FILE)
                    } else {
                        path
                    },
                ))
            }
            _ => Err(Self::malformed()),
        }
    }

    pub(super) fn malformed() -> Error {
        Error::store("the store is named by neither a path nor a valid postgres:// URL").hint(FORM)
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }
}

/// Apart from that of a drive letter.
fn has_colon(text: &str) -> bool {
    text.bytes().skip(2).any(|byte| byte == b':')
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
