//! Splits a `postgres://` URL into libpq's options.
//!
//! The form is `postgres://[USER[:PASSWORD]@][HOST[:PORT]][,...][/DATABASE][?OPTION=VALUE&...]`, and
//! each part is percent-encoded. It is not quite a web URL: it may have several hosts, and `+` and
//! `#` stand for themselves.

use super::errors::cannot_use;
use crate::error::{Error, Result};

/// One option that a URL sets.
#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub value: String,
    /// Whether the name may really be the tail of a password whose `&` or `?` was not encoded.
    pub may_be_secret: bool,
}

/// Returns the options in the URL's order, in which a later one overrides an earlier one.
pub fn parse(url: &str) -> Result<Vec<Parameter>> {
    let (_scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let (credentials, rest) = split_credentials(rest);
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    if address.contains('@') {
        return Err(malformed("has an @ in its host or database"));
    }
    let (servers, database) = address.split_once('/').unwrap_or((address, ""));
    let mut hosts = Vec::new();
    let mut ports = Vec::new();
    for server in servers.split(',') {
        let Some((host, port)) = split_port(server) else {
            return Err(malformed("has a malformed host or port"));
        };
        hosts.push(host);
        ports.push(port);
    }

    let mut parameters = Vec::new();
    for (name, value) in [
        ("user", user),
        ("password", password),
        ("host", &hosts.join(",")),
        ("port", &ports.join(",")),
        ("dbname", database),
    ] {
        // A part that is left out may still come from a variable.
        if !value.is_empty() {
            parameters.push(Parameter {
                name: name.to_owned(),
                value: decode(value)?,
                may_be_secret: false,
            });
        }
    }
    parameters.extend(parse_query(query)?);
    Ok(parameters)
}

/// Splits `USER:PASSWORD@REST` at the `@`. The credentials are empty if there are none.
fn split_credentials(text: &str) -> (&str, &str) {
    let Some((credentials, rest)) = text.split_once('@') else {
        return ("", text);
    };
    // An `@` after the first `/` belongs to a later part, as in `host/db?user=me@example`. But if
    // what precedes the `/` cannot be a list of hosts, then the `/` is in the password.
    if let Some((start, _)) = credentials.split_once('/') {
        let (servers, _query) = start.split_once('?').unwrap_or((start, ""));
        let mut servers = servers.split(',');
        if servers.all(|server| split_port(server).is_some()) {
            return ("", text);
        }
    }
    (credentials, rest)
}

/// Splits `HOST:PORT` or `[IPV6]:PORT`. Either part may be empty.
fn split_port(server: &str) -> Option<(&str, &str)> {
    let (host, port) = match server.strip_prefix('[') {
        Some(bracketed) => match bracketed.split_once(']')? {
            (host, "") => (host, ""),
            (host, rest) => (host, rest.strip_prefix(':')?),
        },
        None => server.split_once(':').unwrap_or((server, "")),
    };
    if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some((host, port))
}

/// Reads the `OPTION=VALUE` pairs after the `?`.
fn parse_query(query: &str) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    let mut follows_password = false;
    let mut rest = query;
    while !rest.is_empty() {
        let may_be_secret = follows_password || rest.contains('@');
        let (pair, later_pairs) = rest.split_once('&').unwrap_or((rest, ""));
        rest = later_pairs;
        if pair.is_empty() {
            continue;
        }
        let Some((name, value)) = pair.split_once('=') else {
            return Err(malformed("has an option with no `=`"));
        };
        // In `a=b?sslmode=require`, the second option would silently be a part of the first.
        if value.contains('=') && value.contains('?') {
            return Err(malformed("has a second `?` where an `&` belongs"));
        }
        let name = decode(name)?;
        follows_password |= name.ends_with("password");
        parameters.push(Parameter {
            name,
            value: decode(value)?,
            may_be_secret,
        });
    }
    Ok(parameters)
}

fn decode(text: &str) -> Result<String> {
    match percent_encoding::percent_decode_str(text).decode_utf8() {
        Ok(decoded) if !decoded.contains('\0') => Ok(decoded.into_owned()),
        _ => Err(malformed("has a % that does not encode text")),
    }
}

fn malformed(fault: &str) -> Error {
    cannot_use(format!("its URL {fault}")).hint(
        "write it like postgres://USER:PASSWORD@HOST:5432/DATABASE, with %40 for an @, %2F for a / \
         and %25 for a % in the password",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(url: &str) -> String {
        let parameters = parse(url).unwrap();
        let pairs = parameters
            .iter()
            .map(|it| format!("{}={}", it.name, it.value));
        pairs.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_part_is_decoded() {
        assert_eq!(
            parsed("postgres://a%40b:p%2F+#@%2Ftmp:1/d%20b?ssl%6dode=verify%2Dfull"),
            "user=a@b password=p/+# host=/tmp port=1 dbname=d b sslmode=verify-full"
        );
        assert_eq!(
            parsed("postgres://[::1]:1,b/d"),
            "host=::1,b port=1, dbname=d"
        );
        assert_eq!(parsed("postgres://"), "");
    }

    #[test]
    fn an_at_sign_ends_the_credentials_only_where_they_can_be() {
        assert_eq!(
            parsed("postgres://h:1/d?user=a@b"),
            "host=h port=1 dbname=d user=a@b"
        );
        assert_eq!(
            parsed("postgres://u:a/b?c@h"),
            "user=u password=a/b?c host=h"
        );
        for ambiguous in [
            "u:1/b@h/d",
            "u:a@b@h/d",
            "h:x/d",
            "h/d?a",
            "h/%00",
            "h/d?a=b?c=d",
        ] {
            assert!(
                parse(&format!("postgres://{ambiguous}")).is_err(),
                "{ambiguous}"
            );
        }
    }
}
