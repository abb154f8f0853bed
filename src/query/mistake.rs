//! What is wrong with a query, and how its place is shown.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A range of bytes in a query.
pub type Span = Range<usize>;

/// What is wrong with a query, and where.
#[derive(Debug)]
pub struct Mistake {
    pub span: Span,
    pub message: String,
    /// The next step. Empty if there is none.
    pub hint: String,
}

impl Mistake {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self {
            span: span.clone(),
            message: message.into(),
            hint: String::new(),
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// The message after its column, and after its line if the query has several.
    pub fn headline(&self, query: &str) -> String {
        let before = &query[..self.span.start];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        let mut place = format!("column {column}");
        if query.trim_end().contains('\n') {
            place = format!("line {}, {place}", before.matches('\n').count() + 1);
        }
        format!("{place} of the query: {:.300}", self.message)
    }

    /// The query's line, with marks below the mistake.
    pub fn excerpt(&self, query: &str) -> String {
        let marks = AnnotationKind::Primary.span(self.span.clone());
        let snippet = Snippet::source(query).annotation(marks);
        Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
    }
}
