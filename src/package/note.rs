//! Why a package is unsure: why tapsel cannot vouch for its list of targets.

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::RepoNameBuf;
use crate::starlark::{Error, ErrorKind};

/// The reason for which a package is unsure.
#[derive(Clone, Debug, Hash, Archive, Serialize, Deserialize)]
pub struct UnsureNote {
    /// The reason, as a clause for users.
    pub why: String,
    /// The error, if evaluation failed.
    pub failure: Option<LoadFailure>,
    /// The symbols with no model that the package calls, in the order of their first calls.
    pub macros: Vec<ExternalMacro>,
}

/// A function that is loaded from an external repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct ExternalMacro {
    pub repo: RepoNameBuf,
    pub symbol: String,
    /// Whether the call has a `name`. One without is more likely to compute a value.
    pub is_given_name: bool,
}

/// An error that stopped the evaluation of a package.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct LoadFailure {
    pub message: String,
    /// The lines of source at which it happened.
    pub excerpt: String,
    /// The files on the way to the error.
    pub files: Vec<String>,
    /// Whether Bazel surely fails there too. Other errors may come from a gap in tapsel.
    pub is_certain: bool,
    /// Whether the package is past one of tapsel's limits.
    pub is_past_limit: bool,
}

impl UnsureNote {
    /// A note for a package that was evaluated to its end.
    pub fn new(why: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            failure: None,
            macros: Vec::new(),
        }
    }

    /// A note for a package whose evaluation failed.
    pub fn from_error(error: &Error) -> Self {
        let failure = LoadFailure {
            message: error.message().to_owned(),
            excerpt: error.excerpt(),
            files: error.files().map(str::to_owned).collect(),
            is_certain: matches!(
                error.kind(),
                ErrorKind::Syntax | ErrorKind::Load | ErrorKind::Limit
            ),
            is_past_limit: error.kind() == ErrorKind::Limit,
        };
        Self {
            why: error.to_string(),
            failure: Some(failure),
            macros: Vec::new(),
        }
    }

    /// Whether Bazel surely cannot load the package either.
    pub fn is_broken(&self) -> bool {
        let failure = self.failure.as_ref();
        failure.is_some_and(|failure| failure.is_certain)
    }
}
