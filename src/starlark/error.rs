//! Errors, with the chain of calls and loads that led to them.
//!
//! An error is made with no place. As it travels outwards, each function or file that it leaves
//! adds one place, so code that does not fail pays nothing for the chain.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::source::{Source, Span};

/// A message can quote a value of any size, so it is cut here.
const MAX_MESSAGE_BYTES: usize = 2000;
/// How many callers an excerpt lists.
const MAX_CALLERS_SHOWN: usize = 12;

/// The result of compiling or running Starlark.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an evaluation stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not Starlark.
    Syntax,
    /// A file or symbol cannot be loaded.
    Load,
    /// The file passed a bound in [`budget`](super::budget).
    Limit,
    /// The program called `fail`.
    Fail,
    /// Any other mistake in the program, such as a wrong type or an undefined name.
    Runtime,
    /// An operation needed a value that is unknown. The evaluator turns this error into an
    /// unknown result.
    Unknown,
}

/// An error in compiling or running a file. It is boxed to keep every `Result` small.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

/// The contents of an [`Error`].
#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// One place for each function or file that the error passed through, innermost first.
    trace: Vec<Place>,
    /// Whether the function or file that the error is now in already has its place in `trace`.
    has_current_place: bool,
}

/// A range of text in a file.
#[derive(Clone, Debug)]
struct Place {
    source: Arc<Source>,
    span: Span,
}

/// Returns a runtime error from the enclosing function. It takes the arguments of `format!`.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::starlark::Error::runtime(format!($($message)*)))
    };
}
pub(crate) use bail;

impl Error {
    /// Makes an error that has no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let mut message: String = message.into();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Self(Box::new(Details {
            kind,
            message,
            trace: Vec::new(),
            has_current_place: false,
        }))
    }

    /// Makes an error of the kind [`ErrorKind::Runtime`].
    pub fn runtime(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Runtime, message)
    }

    /// Returns the error by which an operation says that it needs an unknown value.
    pub fn unknown() -> Self {
        Self::new(
            ErrorKind::Unknown,
            "this needs a value that cannot be known without Bazel",
        )
    }

    /// Returns why the evaluation stopped.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the message, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Records where the error arose in the current function. Only the first call counts, so the
    /// innermost expression wins.
    #[cold]
    pub fn at(mut self, source: &Arc<Source>, span: Span) -> Self {
        if !self.0.has_current_place {
            self.0.has_current_place = true;
            self.0.trace.push(Place {
                source: source.clone(),
                span,
            });
        }
        self
    }

    /// Marks the error as leaving a function or a file, so that the caller can add its own place.
    pub fn unwind(mut self) -> Self {
        self.0.has_current_place = false;
        self
    }

    /// Returns the path of each file on the way to the error, innermost first.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.trace.iter().map(|place| place.source.path.as_str())
    }

    /// Renders the line of the error, and the chain of calls and loads below it. The result is
    /// empty for an error with no place.
    pub fn excerpt(&self) -> String {
        let Some((place, callers)) = self.0.trace.split_first() else {
            return String::new();
        };
        let line = place.source.line_at(place.span);
        let snippet = Snippet::source(line.text)
            .line_start(line.number)
            .path(&place.source.path)
            .annotation(AnnotationKind::Primary.span(line.covered));
        let mut group = Group::with_level(Level::ERROR).element(snippet);
        for caller in callers.iter().take(MAX_CALLERS_SHOWN) {
            let line = caller.source.line_at(caller.span);
            let path = &caller.source.path;
            let note = format!("from {path}:{}: {:.80}", line.number, line.text.trim());
            group = group.element(Level::NOTE.no_name().message(note));
        }
        Renderer::plain().render(&[group])
    }
}

/// Prints one line: the place, if there is one, and the message.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { source, span }) = self.0.trace.first() {
            write!(f, "{}:{}: ", source.path, source.line_at(*span).number)?;
        }
        f.write_str(&self.0.message)
    }
}

/// Returns `result`, or what `fallback` gives if the operation failed for an unknown value.
#[inline]
pub(super) fn or_unknown<T>(result: Result<T>, fallback: impl FnOnce() -> Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unknown => fallback(),
        result => result,
    }
}
