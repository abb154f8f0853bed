//! Parses a file and its statements.
//!
//! It also refuses statements that stand in the wrong place, such as `if` at the top level or `def`
//! in a BUILD file. Statements with no effect are dropped, so that a docstring is no part of the
//! digest of any code.

use std::sync::Arc;

use bstr::ByteSlice;

use super::ast::{Expr, ExprKind, File, Load, LoadedSymbol, Stmt, Variable};
use super::dialect::Dialect;
use super::parser::Parser;
use super::token::Token;
use crate::starlark::budget;
use crate::starlark::error::Result;
use crate::starlark::source::Source;
use crate::starlark::value::Name;

/// Parses a file, and leaves its names unresolved.
pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Result<File> {
    let mut parser = Parser::new(source, dialect)?;
    match parser.statements_until(Token::End) {
        Ok(body) => Ok(File {
            loads: parser.loads,
            body,
        }),
        // An error from the budget has no place yet.
        Err(error) => Err(parser.at_token(error)),
    }
}

impl Parser<'_> {
    /// Parses statements, and stops at the token `end`.
    fn statements_until(&mut self, end: Token) -> Result<Vec<Stmt>> {
        let mut body = Vec::new();
        while self.token() != end {
            if let Token::Def | Token::If | Token::For = self.token() {
                body.push(budget::nested(|| self.compound_statement())?);
            } else {
                self.line_of_statements(&mut body)?;
            }
        }
        Ok(body)
    }

    /// Parses a colon and the statements that it introduces, indented or on the same line.
    fn block(&mut self) -> Result<Vec<Stmt>> {
        self.expect(Token::Colon, "`:`")?;
        if self.eat(Token::Newline)? {
            self.expect(Token::Indent, "an indented block")?;
            let body = self.statements_until(Token::Outdent)?;
            self.advance()?;
            return Ok(body);
        }
        let mut body = Vec::new();
        self.line_of_statements(&mut body)?;
        Ok(body)
    }

    /// Parses a `def`, `for` or `if` statement.
    fn compound_statement(&mut self) -> Result<Stmt> {
        if self.token() == Token::Def {
            if self.dialect == Dialect::Build {
                return Err(self.error("functions belong in a .bzl file"));
            }
            return self.def_statement();
        }
        if !self.is_in_function {
            let keyword = self.lexer.token_text();
            return Err(self.error(format!("`{keyword}` statements belong in a function")));
        }
        if self.token() == Token::For {
            self.for_statement()
        } else {
            self.if_statement()
        }
    }

    /// Parses a `for` statement with its body.
    fn for_statement(&mut self) -> Result<Stmt> {
        let target = self.loop_target()?;
        let sequence = self.expression_list()?;
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        let body = self.block()?;
        self.is_in_loop = was_in_loop;
        Ok(Stmt::For {
            target,
            sequence,
            body,
        })
    }

    /// Parses from an `if` or an `elif`.
    fn if_statement(&mut self) -> Result<Stmt> {
        self.advance()?;
        let condition = self.expression()?;
        let then = self.block()?;
        let otherwise = if self.token() == Token::Elif {
            vec![budget::nested(|| self.if_statement())?]
        } else if self.eat(Token::Else)? {
            self.block()?
        } else {
            Vec::new()
        };
        Ok(Stmt::If {
            condition,
            then,
            otherwise,
        })
    }

    /// Parses a `def`, as an assignment of a function to its name.
    fn def_statement(&mut self) -> Result<Stmt> {
        self.advance()?;
        let span = self.lexer.span;
        let name = self.name()?;
        self.expect(Token::Open(b'('), "`(`")?;
        let signature = self.signature(Token::Close(b')'))?;
        self.skip_annotation(Token::Arrow)?;

        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, false);
        let body = self.block()?;
        self.is_in_function = was_in_function;
        self.is_in_loop = was_in_loop;

        let function = signature.into_function(name.clone(), body);
        let variable = ExprKind::Variable(Variable::unresolved(name));
        Ok(Stmt::Assign {
            target: Expr {
                kind: variable,
                span,
            },
            value: Expr {
                kind: function,
                span,
            },
        })
    }

    /// Parses simple statements that semicolons separate, to past the end of the line.
    fn line_of_statements(&mut self, body: &mut Vec<Stmt>) -> Result<()> {
        loop {
            if let Some(statement) = self.simple_statement()? {
                body.push(statement);
            }
            if !self.eat(Token::Semicolon)? || self.token() == Token::Newline {
                return self.expect(Token::Newline, "the end of the line");
            }
        }
    }

    /// Parses a statement that has no block. It returns `None` for one with no effect.
    ///
    /// A keyword in the wrong place falls through, and is reported as not being an expression.
    fn simple_statement(&mut self) -> Result<Option<Stmt>> {
        let statement = match self.token() {
            Token::Pass => {
                self.advance()?;
                return Ok(None);
            }
            Token::Load if !self.is_in_function => self.load_statement()?,
            Token::Break if self.is_in_loop => {
                self.advance()?;
                Stmt::Break
            }
            Token::Continue if self.is_in_loop => {
                self.advance()?;
                Stmt::Continue
            }
            Token::Return if self.is_in_function => {
                self.advance()?;
                match self.token() {
                    Token::Newline | Token::Semicolon => Stmt::Return(None),
                    _ => Stmt::Return(Some(self.expression_list()?)),
                }
            }
            _ => return self.assignment_or_expression(),
        };
        Ok(Some(statement))
    }

    /// Parses a statement that starts with an expression. It returns `None` for a bare constant,
    /// such as a docstring, and for a declaration of a type, such as `count: int`.
    fn assignment_or_expression(&mut self) -> Result<Option<Stmt>> {
        let target = self.expression_list()?;
        let is_annotated = self.dialect == Dialect::Bzl && self.skip_annotation(Token::Colon)?;
        let operator = match self.token() {
            Token::Assign => None,
            Token::AugmentedAssign(operator) => Some(operator),
            _ if is_annotated || matches!(target.kind, ExprKind::Constant(_)) => return Ok(None),
            _ => return Ok(Some(Stmt::Expr(target))),
        };
        self.check_assignable(&target)?;
        self.advance()?;
        let value = self.expression_list()?;
        Ok(Some(match operator {
            Some(operator) => Stmt::AugmentedAssign {
                operator,
                target,
                value,
            },
            None => Stmt::Assign { target, value },
        }))
    }

    /// Parses a `load` statement, and adds it to the file's loads.
    fn load_statement(&mut self) -> Result<Stmt> {
        let start = self.lexer.span;
        self.advance()?;
        self.expect(Token::Open(b'('), "`(`")?;
        let module = self.string_literal()?.to_string();
        let mut symbols = Vec::new();
        while self.eat(Token::Comma)? && self.token() != Token::Close(b')') {
            let alias = self.optional_name()?;
            if alias.is_some() {
                self.expect(Token::Assign, "`=`")?;
            }
            let exported = self.string_literal()?;
            let local = Variable::unresolved(alias.unwrap_or_else(|| exported.clone()));
            symbols.push(LoadedSymbol { local, exported });
        }
        self.expect(Token::Close(b')'), "`,` or `)`")?;
        self.loads.push(Load {
            module,
            symbols,
            span: start.to(self.previous_span),
        });
        Ok(Stmt::Load(self.loads.len() - 1))
    }

    /// Reads a string, as text.
    fn string_literal(&mut self) -> Result<Name> {
        let text = Name::from(self.lexer.string.to_str_lossy());
        self.expect(Token::String, "a string")?;
        Ok(text)
    }
}
