//! Looks a password up in libpq's password file, which is `~/.pgpass` by default.
//!
//! Each line is `HOST:PORT:DATABASE:USER:PASSWORD`. Any of the first four fields may be `*`, and a
//! backslash escapes the next character. The first line that matches wins.

use std::path::Path;

use super::errors::cannot_use;
use super::options::{Options, default_file};
use crate::error::Result;

/// What a line must match.
pub struct Login<'l> {
    pub host: &'l str,
    pub port: u16,
    pub database: &'l str,
    /// If this is `None`, only `*` matches.
    pub user: Option<&'l str>,
}

/// Returns the file's password for a login, or `None` if there is no such file or line.
///
/// A file that others can read is not used. That is an error only if the server wants a password.
pub fn find_password(options: &Options, login: &Login) -> Result<Option<String>> {
    let named = options.path("passfile");
    let Some(path) = named.or_else(|| default_file(".pgpass", "pgpass.conf")) else {
        return Ok(None);
    };
    let Ok(bytes) = std::fs::read(&path) else {
        return Ok(None);
    };
    check_private(&path, 0o077)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.lines().find_map(|line| password_in(line, login)))
}

/// Fails if a file that holds a secret has any of these bits in its mode.
#[cfg(unix)]
pub fn check_private(path: &Path, forbidden_bits: u32) -> Result<()> {
    use std::os::unix::fs::MetadataExt;

    if path
        .metadata()
        .is_ok_and(|file| file.mode() & forbidden_bits != 0)
    {
        let path = path.display();
        return Err(cannot_use(format!("other users have access to {path}"))
            .hint(format!("run `chmod 600 {path}`")));
    }
    Ok(())
}

/// libpq checks no permissions on Windows.
#[cfg(not(unix))]
pub fn check_private(_: &Path, _: u32) -> Result<()> {
    Ok(())
}

/// The password of a line, if the line matches.
fn password_in(line: &str, login: &Login) -> Option<String> {
    if line.starts_with('#') {
        return None;
    }
    let port = login.port.to_string();
    let mut rest = line;
    for wanted in [
        Some(login.host),
        Some(&port),
        Some(login.database),
        login.user,
    ] {
        let is_wildcard = rest.starts_with("*:");
        let field = take_field(&mut rest);
        if !is_wildcard && Some(field.as_str()) != wanted {
            return None;
        }
    }
    Some(take_field(&mut rest))
}

/// Removes the first field and its colon from `rest`, and returns the field without its escapes.
fn take_field(rest: &mut &str) -> String {
    let mut field = String::new();
    let mut characters = rest.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => break,
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    *rest = characters.as_str();
    field
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_matches_by_each_field_or_a_wildcard() {
        let login = Login {
            host: "::1",
            port: 7,
            database: "d",
            user: Some("u"),
        };
        assert_eq!(password_in(r"\:\:1:7:d:u:a\:b\\", &login).unwrap(), r"a:b\");
        assert_eq!(password_in("*:*:*:*:p", &login).unwrap(), "p");
        for other in [
            "h:*:*:*:p",
            "*:8:*:*:p",
            "*:*:e:*:p",
            r"*:*:*:\*:p",
            "#*:*:*:*:p",
        ] {
            assert_eq!(password_in(other, &login), None);
        }
    }
}
