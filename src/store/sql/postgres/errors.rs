//! Words the errors of the PostgreSQL store.
//!
//! No message may repeat the URL or the value of an option, other than a file's path. Any part of a
//! mistyped URL may be the password.

use crate::error::Error;

/// An error whose cause is the server or the settings for it.
pub fn cannot_use(why: impl std::fmt::Display) -> Error {
    Error::store(format!("cannot use the PostgreSQL store: {why}"))
        .hint("check the server, and TAPSEL_STORE or --store")
}

/// Turns the client library's error into tapsel's.
pub fn client_error(error: postgres::Error) -> Error {
    cannot_use(describe(&error))
}

/// The server's own message, or else the client library's with all its causes.
pub fn describe(error: &postgres::Error) -> String {
    if let Some(from_server) = error.as_db_error() {
        return from_server.message().to_owned();
    }
    let mut text = error.to_string();
    let mut cause = std::error::Error::source(error);
    while let Some(inner) = cause {
        text += &format!(": {inner}");
        cause = inner.source();
    }
    text
}
