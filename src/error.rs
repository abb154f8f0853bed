//! The error that stops a command, worded for the person who ran it.
//!
//! An error has a kind for programs to match on, and three texts for people: the cause, lines to show as they are, and
//! the next step. Code that adds to an error keeps all four.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What an error is about, and so who can cure it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is malformed, or two do not go together.
    Usage,
    /// The arguments are well formed, but ask for what does not exist or cannot be done now.
    Request,
    /// `tapsel.toml`, or a file that it names, is wrong.
    Config,
    /// The git repository cannot be read, or lacks a commit or an object.
    Git,
    /// The Bazel workspace is missing, or one of its files is broken.
    Workspace,
    /// A file of results or a plan file is malformed.
    Input,
    /// The store cannot be reached, read or written.
    Store,
    /// Bazel cannot be run, or its answer cannot be used.
    Bazel,
    /// An input is past one of the bounds in `docs/limits.md`.
    Limit,
    /// The operating system refused to read, write or start something.
    Io,
}

/// Why tapsel could not do what it was asked.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause, in one line.
    pub message: String,
    /// Lines to show as they are, such as a source excerpt. Empty if there are none.
    pub detail: String,
    /// The next step. Empty if there is none.
    pub hint: String,
}

impl Error {
    /// An error with no detail and no hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            detail: String::new(),
            hint: String::new(),
        }
    }

    /// An error of the kind [`ErrorKind::Limit`]. `what` says which bound was passed.
    pub fn past_limit(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format!("{what}, which is tapsel's limit"))
    }

    /// Sets the lines that are shown below the message.
    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    /// Sets the next step.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Puts what was being done before the message, and keeps the kind, detail and hint.
    pub fn during(mut self, doing: impl fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }
}

/// One short constructor for each kind.
impl Error {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn request(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Request, message)
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn git(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Git, message)
    }

    pub(crate) fn workspace(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Workspace, message)
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn store(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Store, message)
    }

    pub(crate) fn bazel(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Bazel, message)
    }

    pub(crate) fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns another library's error into tapsel's. For tapsel's own errors use [`Error::during`], which keeps the hint.
pub trait Context<T> {
    /// Gives the error a kind, and puts what was being done before its message.
    fn context(self, kind: ErrorKind, doing: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, kind: ErrorKind, doing: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Error::new(kind, format!("{doing}: {error}")))
    }
}
