//! libpq's connection options, gathered from a URL and from the `PG*` variables.
//!
//! The URL wins over a variable. [`KNOWN`] lists every option and how far tapsel supports it, so that
//! none which asks for safety is dropped in silence.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use foldhash::HashMap;

use super::errors::cannot_use;
use super::url::{self, Parameter};
use crate::error::{Error, Result};

/// How far tapsel supports an option.
#[derive(Clone, Copy)]
enum Support {
    /// tapsel acts on it as libpq does.
    Full,
    /// It changes neither where tapsel connects nor how safely.
    Ignored,
    /// These values ask for what tapsel does anyway. Any other is refused.
    Only(&'static [&'static str]),
}

use Support::{Full, Ignored, Only};

const UNSUPPORTED: Support = Only(&[]);

/// One of libpq's options.
struct KnownOption {
    name: &'static str,
    /// The variable that sets it. Empty if there is none.
    variable: &'static str,
    support: Support,
}

const fn option(name: &'static str, variable: &'static str, support: Support) -> KnownOption {
    KnownOption {
        name,
        variable,
        support,
    }
}

#[rustfmt::skip]
const KNOWN: &[KnownOption] = &[
    option("host", "PGHOST", Full),
    option("hostaddr", "PGHOSTADDR", Full),
    option("port", "PGPORT", Full),
    option("dbname", "PGDATABASE", Full),
    option("user", "PGUSER", Full),
    option("password", "PGPASSWORD", Full),
    option("passfile", "PGPASSFILE", Full),
    option("options", "PGOPTIONS", Full),
    option("application_name", "PGAPPNAME", Full),
    option("fallback_application_name", "", Full),
    option("connect_timeout", "PGCONNECT_TIMEOUT", Full),
    option("tcp_user_timeout", "", Full),
    option("keepalives", "", Full),
    option("keepalives_idle", "", Full),
    option("keepalives_interval", "", Full),
    option("keepalives_count", "", Full),
    option("target_session_attrs", "PGTARGETSESSIONATTRS", Full),
    option("load_balance_hosts", "PGLOADBALANCEHOSTS", Full),
    option("channel_binding", "PGCHANNELBINDING", Full),
    option("sslmode", "PGSSLMODE", Full),
    option("sslnegotiation", "PGSSLNEGOTIATION", Full),
    option("sslrootcert", "PGSSLROOTCERT", Full),
    option("sslcrl", "PGSSLCRL", Full),
    option("sslcert", "PGSSLCERT", Full),
    option("sslkey", "PGSSLKEY", Full),
    option("sslcertmode", "PGSSLCERTMODE", Full),
    option("sslsni", "PGSSLSNI", Full),
    option("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Full),
    option("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Full),
    option("client_encoding", "PGCLIENTENCODING", Ignored),
    option("sslcompression", "PGSSLCOMPRESSION", Ignored),
    // These matter only once GSSAPI is in use, and a server that asks for it is refused.
    option("krbsrvname", "PGKRBSRVNAME", Ignored),
    option("gsslib", "PGGSSLIB", Ignored),
    option("gssdelegation", "PGGSSDELEGATION", Ignored),
    option("gssencmode", "PGGSSENCMODE", Only(&["disable", "prefer"])),
    option("min_protocol_version", "PGMINPROTOCOLVERSION", Only(&["3.0"])),
    option("max_protocol_version", "PGMAXPROTOCOLVERSION", Ignored),
    option("service", "PGSERVICE", UNSUPPORTED),
    option("require_auth", "PGREQUIREAUTH", UNSUPPORTED),
    option("requirepeer", "PGREQUIREPEER", UNSUPPORTED),
    option("sslcrldir", "PGSSLCRLDIR", UNSUPPORTED),
    option("sslpassword", "", UNSUPPORTED),
    option("replication", "", UNSUPPORTED),
];

/// An option's value, and where it was set.
struct Setting {
    value: String,
    /// The variable's name, or the option's if it is in the URL. Messages use it.
    source: &'static str,
}

/// The options for one connection. It has no `Debug`, since it holds the password.
pub struct Options {
    settings: HashMap<&'static str, Setting>,
}

impl Options {
    /// Reads the URL, and then the variables for what the URL leaves out.
    pub fn read(url: &str, variable: &dyn Fn(&str) -> Option<OsString>) -> Result<Options> {
        let mut options = Options {
            settings: HashMap::default(),
        };
        for parameter in url::parse(url)? {
            options.set_from_url(parameter)?;
        }
        for known in KNOWN {
            if known.variable.is_empty() || options.settings.contains_key(known.name) {
                continue;
            }
            if let Some(value) = variable(known.variable) {
                let Ok(value) = value.into_string() else {
                    return Err(cannot_use(format!("{} is not UTF-8", known.variable)));
                };
                options.set(known.name, value, known.variable);
            }
        }
        // This is the old spelling of PGSSLMODE=require.
        if let Some(value) = variable("PGREQUIRESSL")
            && value.as_encoded_bytes().starts_with(b"1")
            && !options.settings.contains_key("sslmode")
        {
            options.set("sslmode", "require".into(), "PGREQUIRESSL");
        }
        options.refuse_unsupported()?;
        Ok(options)
    }

    fn set(&mut self, name: &'static str, value: String, source: &'static str) {
        self.settings.insert(name, Setting { value, source });
    }

    fn set_from_url(&mut self, parameter: Parameter) -> Result<()> {
        // Some options have a second spelling, from JDBC or from older clients.
        let (name, value) = match (parameter.name.as_str(), parameter.value.as_str()) {
            ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
            ("requiressl", "0") => ("sslmode", "prefer"),
            ("keepalives_retries", count) => ("keepalives_count", count),
            as_written => as_written,
        };
        if let Some(known) = KNOWN.iter().find(|known| known.name == name) {
            self.set(known.name, value.to_owned(), known.name);
            return Ok(());
        }
        if parameter.may_be_secret {
            return Err(cannot_use("its URL has an option that is not supported")
                .hint("remove it, or write %26 for an & and %3F for a ? in the password"));
        }
        Err(cannot_use(format!("the option `{name}` is not supported"))
            .hint("remove it from the URL"))
    }

    fn refuse_unsupported(&self) -> Result<()> {
        for known in KNOWN {
            let Only(allowed) = known.support else {
                continue;
            };
            if let Some(value) = self.text(known.name)
                && !allowed.contains(&value)
            {
                if !allowed.is_empty() {
                    return Err(self.invalid(known.name, &allowed.join(" or ")));
                }
                let source = self.source(known.name);
                return Err(cannot_use(format!("{source} is not supported"))
                    .hint("tapsel does not connect without what it asks for, so unset it"));
            }
        }
        Ok(())
    }

    /// An option's value. An empty one counts as not set.
    pub fn text(&self, name: &str) -> Option<&str> {
        let value = self.settings.get(name)?.value.as_str();
        if value.is_empty() { None } else { Some(value) }
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.text(name).map(PathBuf::from)
    }

    /// The items of an option that has one for each host. An item may be empty.
    pub fn list(&self, name: &str) -> Vec<&str> {
        match self.text(name) {
            Some(text) => text.split(',').collect(),
            None => Vec::new(),
        }
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.text(name) else {
            return Ok(None);
        };
        match text.trim().parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(self.invalid(name, "a whole number")),
        }
    }

    /// The meaning of an option that takes one of some words.
    ///
    /// As in libpq, an empty value is an error here. It is often a variable that was meant to hold a
    /// strict setting.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(setting) = self.settings.get(name) else {
            return Ok(None);
        };
        if let Some((_, meaning)) = choices.iter().find(|(word, _)| *word == setting.value) {
            return Ok(Some(*meaning));
        }
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        Err(self.invalid(name, &format!("one of {}", words.join(", "))))
    }

    /// What to call an option in a message: the variable that set it, or else its own name.
    pub fn source<'n>(&self, name: &'n str) -> &'n str {
        match self.settings.get(name) {
            Some(setting) => setting.source,
            None => name,
        }
    }

    /// The error for an option whose value tapsel cannot use.
    pub fn invalid(&self, name: &str, expected: &str) -> Error {
        let source = self.source(name);
        cannot_use(format!("the value of {source} is not supported"))
            .hint(format!("it must be {expected}"))
    }
}

/// The path of one of libpq's files in the user's home directory, such as `.postgresql/root.crt`.
///
/// On Windows they are all in `%APPDATA%\postgresql`, under the name `on_windows`.
pub fn default_file(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        let application_data = PathBuf::from(std::env::var_os("APPDATA")?);
        return Some(application_data.join("postgresql").join(on_windows));
    }
    Some(std::env::home_dir()?.join(on_unix))
}
