//! A query as the user wrote it, and errors that point at their place in it.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::answer::Answer;
use super::evaluate::Evaluator;
use super::lexer::Mistake;
use super::patterns::Origin;
use super::syntax::{Expression, parse};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Graph;

/// A query that is well formed.
pub struct Query {
    text: String,
    expression: Expression,
}

impl Query {
    pub fn parse(text: &str) -> Result<Query> {
        match parse(text) {
            Ok(expression) => Ok(Query {
                text: text.to_owned(),
                expression,
            }),
            Err(mistake) => Err(to_error(ErrorKind::Usage, text, mistake)),
        }
    }

    /// Puts the query to a graph.
    ///
    /// A pattern that names nothing is an error. Around a change, `other` is the graph on its other
    /// side, and it is enough that the pattern names something there.
    pub fn answer<'g>(
        &self,
        graph: &'g Graph,
        other: Option<&Graph>,
        origin: &Origin,
    ) -> Result<Answer<'g>> {
        let _span = tracing::info_span!("evaluate the query").entered();
        let answer = Evaluator::new(graph, other, origin).answer(&self.expression);
        answer.map_err(|mistake| to_error(ErrorKind::Request, &self.text, mistake))
    }
}

fn to_error(kind: ErrorKind, query: &str, mistake: Mistake) -> Error {
    let before = &query[..mistake.span.start];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    let mut place = format!("column {column}");
    if query.trim_end().contains('\n') {
        place = format!("line {line}, {place}");
    }
    let snippet = Snippet::source(query).annotation(AnnotationKind::Primary.span(mistake.span));
    let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
    let message = format!("{place} of the query: {:.300}", mistake.message);
    Error::new(kind, message).detail(excerpt).hint(mistake.hint)
}
