//! Parses the parameters of a `def` or a `lambda`.
//!
//! Type annotations are parsed and then dropped, so adding one changes no digest.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, FunctionDef, Stmt};
use super::parser::Parser;
use super::token::Token;
use crate::starlark::error::Result;
use crate::starlark::value::Name;

/// The parameters of a function whose body has yet to be parsed.
#[derive(Default)]
pub struct Signature {
    definition: FunctionDef,
    defaults: Vec<Option<Expr>>,
}

impl Signature {
    /// Makes the expression for a function with these parameters and this body.
    pub fn into_function(mut self, name: Name, body: Vec<Stmt>) -> ExprKind {
        self.definition.name = name;
        self.definition.body = body;
        ExprKind::Function(Arc::new(self.definition), self.defaults)
    }
}

impl Parser<'_> {
    /// Parses the parameters of a function, to past the token `end`.
    pub fn signature(&mut self, end: Token) -> Result<Signature> {
        let mut signature = Signature::default();
        let mut is_after_star = false;
        while self.token() != end {
            let definition = &mut signature.definition;
            let mut is_named = false;
            if self.eat(Token::StarStar)? {
                definition.kwargs = Some(self.name()?);
            } else if self.eat(Token::STAR)? {
                // A bare `*` only ends the positional parameters.
                definition.args = self.optional_name()?;
                is_after_star = true;
            } else {
                is_named = true;
                definition.parameters.push(self.name()?);
                if !is_after_star {
                    definition.positional_count += 1;
                }
            }
            // In a lambda, a colon starts the body.
            if end != Token::Colon {
                self.skip_annotation(Token::Colon)?;
            }
            if is_named {
                let default = self.expression_after(Token::Assign)?;
                signature.defaults.push(default);
            }
            if self.token() != end {
                self.expect(Token::Comma, "`,`")?;
            }
        }
        self.advance()?;
        Ok(signature)
    }

    /// Parses `introducer` and an expression, if the current token is `introducer`.
    fn expression_after(&mut self, introducer: Token) -> Result<Option<Expr>> {
        if !self.eat(introducer)? {
            return Ok(None);
        }
        Ok(Some(self.expression()?))
    }

    /// Skips a type annotation, and returns whether there was one. Bazel 9 parses annotations,
    /// and they change no value.
    pub fn skip_annotation(&mut self, introducer: Token) -> Result<bool> {
        Ok(self.expression_after(introducer)?.is_some())
    }
}
