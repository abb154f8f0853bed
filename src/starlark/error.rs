//! Errors, with the chain of calls that led to them.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Source, Span};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    /// A file or symbol that cannot be loaded.
    Load,
    /// Past a bound in [`budget`](super::budget).
    Limit,
    /// The program called `fail`.
    Fail,
    Runtime,
    /// An operation needed a value that is unknown. The evaluator turns this into an unknown result.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Innermost first.
    trace: Vec<(Arc<Source>, Span)>,
    /// Whether the function that is being left already has its place in `trace`.
    placed: bool,
}

/// Returns a runtime error from the enclosing function.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::starlark::Error::runtime(format!($($message)*)))
    };
}
pub(crate) use bail;

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        const LONGEST_MESSAGE: usize = 2000;
        let mut message: String = message.into();
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        Self(Box::new(Details {
            kind,
            message,
            trace: Vec::new(),
            placed: false,
        }))
    }

    pub fn runtime(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Runtime, message)
    }

    pub fn unknown() -> Self {
        Self::new(
            ErrorKind::Unknown,
            "this needs a value that cannot be known without Bazel",
        )
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Notes where the error arose in the current function. The innermost expression wins.
    #[cold]
    pub fn at(mut self, source: &Arc<Source>, span: Span) -> Self {
        if !std::mem::replace(&mut self.0.placed, true) {
            self.0.trace.push((source.clone(), span));
        }
        self
    }

    /// Leaves a function or a file, so that the caller can add its own place.
    pub fn unwind(mut self) -> Self {
        self.0.placed = false;
        self
    }

    /// The files on the way to the error, innermost first.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.trace.iter().map(|(source, _)| source.path.as_str())
    }

    /// The place, an excerpt, and the chain of calls and loads.
    pub fn excerpt(&self) -> String {
        const LONGEST_CHAIN: usize = 12;
        let Some(((source, span), callers)) = self.0.trace.split_first() else {
            return String::new();
        };
        let (number, line, within) = source.line_at(*span);
        let snippet = Snippet::source(line)
            .line_start(number)
            .path(&source.path)
            .annotation(AnnotationKind::Primary.span(within));
        let chain = callers.iter().take(LONGEST_CHAIN).map(|(source, span)| {
            let (number, line, _) = source.line_at(*span);
            Level::NOTE.no_name().message(format!(
                "from {}:{number}: {:.80}",
                source.path,
                line.trim()
            ))
        });
        Renderer::plain().render(&[Group::with_level(Level::ERROR)
            .element(snippet)
            .elements(chain)])
    }
}

/// One line: the place and the message.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((source, span)) = self.0.trace.first() {
            write!(f, "{}:{}: ", source.path, source.line_at(*span).0)?;
        }
        f.write_str(&self.0.message)
    }
}
