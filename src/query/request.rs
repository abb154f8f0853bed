//! A query as the user wrote it.

use super::answer::Answer;
use super::evaluate::Evaluator;
use super::mistake::Mistake;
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
    let error = Error::new(kind, mistake.headline(query));
    error.detail(mistake.excerpt(query)).hint(mistake.hint)
}
