//! The parser's state, and the small steps that all of its rules use.
//!
//! The grammar needs one token of lookahead. Each rule starts at the first token of its construct
//! and stops at the first token after it. The rules are in `statements.rs`, `parameters.rs`,
//! `expressions.rs` and `operands.rs`.

use std::sync::Arc;

use super::ast::Load;
use super::dialect::Dialect;
use super::lexer::Lexer;
use super::token::Token;
use crate::starlark::budget;
use crate::starlark::error::{Error, Result};
use crate::starlark::source::{Source, Span};
use crate::starlark::value::Name;

/// A parser partway through a file.
pub struct Parser<'s> {
    pub lexer: Lexer<'s>,
    /// The span of the token before the current one.
    pub previous_span: Span,
    pub dialect: Dialect,
    /// The `load` statements so far.
    pub loads: Vec<Load>,
    pub is_in_function: bool,
    /// Whether a loop of the innermost function is open.
    pub is_in_loop: bool,
}

impl<'s> Parser<'s> {
    /// Makes a parser at the first token of a file.
    pub fn new(source: &'s Arc<Source>, dialect: Dialect) -> Result<Self> {
        Ok(Self {
            lexer: Lexer::new(source)?,
            previous_span: Span::default(),
            dialect,
            loads: Vec::new(),
            is_in_function: false,
            is_in_loop: false,
        })
    }

    /// Returns the current token.
    pub fn token(&self) -> Token {
        self.lexer.token
    }

    /// Moves on to the next token.
    pub fn advance(&mut self) -> Result<()> {
        self.previous_span = self.lexer.span;
        self.lexer.advance()
    }

    /// Skips the current token if it is `token`, and returns whether it was.
    pub fn eat(&mut self, token: Token) -> Result<bool> {
        let is_found = self.token() == token;
        if is_found {
            self.advance()?;
        }
        Ok(is_found)
    }

    /// Skips the current token, which must be `token`. `wanted` describes it for the error.
    pub fn expect(&mut self, token: Token, wanted: &str) -> Result<()> {
        if !self.eat(token)? {
            return Err(self.unexpected(wanted));
        }
        Ok(())
    }

    /// Reads a name.
    pub fn name(&mut self) -> Result<Name> {
        if self.token() != Token::Name {
            return Err(self.unexpected("a name"));
        }
        let name = budget::check_name(self.lexer.token_text());
        let name = Name::from(name.map_err(|error| self.at_token(error))?);
        self.advance()?;
        Ok(name)
    }

    /// Reads a name, if the current token is one.
    pub fn optional_name(&mut self) -> Result<Option<Name>> {
        if self.token() != Token::Name {
            return Ok(None);
        }
        Ok(Some(self.name()?))
    }

    /// Makes the error for a current token that is not what was `wanted`.
    pub fn unexpected(&self, wanted: &str) -> Error {
        let text = self.lexer.token_text();
        let found = match self.token() {
            Token::Newline => "the end of the line".to_owned(),
            Token::End => "the end of the file".to_owned(),
            Token::Indent => "an indented line".to_owned(),
            Token::Outdent => "the end of the block".to_owned(),
            Token::String => "a string".to_owned(),
            Token::Reserved => format!("`{text}`, which Starlark does not have"),
            _ => format!("`{text}`"),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    /// Makes a syntax error at the current token.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.lexer.error(self.lexer.span, message)
    }

    /// Places an error at the current token, unless it has a place already.
    pub fn at_token(&self, error: Error) -> Error {
        error.at(self.lexer.source, self.lexer.span)
    }
}
