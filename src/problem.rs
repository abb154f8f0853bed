//! What stops a command, worded for the person who ran it.

use std::fmt;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Problem {
    /// The cause, in one line.
    pub message: String,
    /// Lines to show as they are, such as a source excerpt.
    pub detail: String,
    /// The next step.
    pub hint: String,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), detail: String::new(), hint: String::new() }
    }

    pub fn past_limit(what: impl fmt::Display) -> Self {
        Self::new(format!("{what}, which is tapsel's limit"))
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// Turns another library's error into a problem.
pub trait Context<T> {
    fn context(self, doing: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, doing: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Problem::new(format!("{doing}: {error}")))
    }
}
