//! Parses statements. Expressions are in `expressions.rs`.

use std::sync::Arc;

use bstr::ByteSlice;

use super::ast::{Binding, Definition, Expr, ExprKind, Load, LoadedSymbol, Stmt, Variable};
use super::lexer::Lexer;
use super::token::Token;
use super::{Dialect, Source, Span};
use crate::starlark::{Error, Name, Result, Value, budget};

pub struct Parser<'s> {
    pub lexer: Lexer<'s>,
    /// The span of the token before the current one.
    pub previous: Span,
    dialect: Dialect,
    loads: Vec<Load>,
    in_function: bool,
    in_loop: bool,
}

pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Result<(Vec<Load>, Vec<Stmt>)> {
    let lexer = Lexer::new(source)?;
    let mut parser = Parser {
        lexer,
        previous: Span::default(),
        dialect,
        loads: Vec::new(),
        in_function: false,
        in_loop: false,
    };
    let body = parser
        .statements_until(Token::End)
        .map_err(|error| error.at(source, parser.lexer.span))?;
    Ok((parser.loads, body))
}

impl Parser<'_> {
    pub fn advance(&mut self) -> Result<()> {
        self.previous = self.lexer.span;
        self.lexer.advance()
    }

    pub fn eat(&mut self, token: Token) -> Result<bool> {
        let found = self.lexer.token == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, token: Token, wanted: &str) -> Result<()> {
        if self.eat(token)? {
            Ok(())
        } else {
            Err(self.unexpected(wanted))
        }
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.lexer.token {
            Token::Newline => "the end of the line".to_owned(),
            Token::End => "the end of the file".to_owned(),
            Token::Indent => "an indented line".to_owned(),
            Token::Outdent => "the end of the block".to_owned(),
            Token::String => "a string".to_owned(),
            Token::Reserved => format!("`{}`, which Starlark does not have", self.lexer.word()),
            _ => format!("`{}`", self.lexer.word()),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.lexer.error(self.lexer.span, message)
    }

    pub fn name(&mut self) -> Result<Name> {
        let name = if self.lexer.token == Token::Name {
            self.word()?
        } else {
            Name::new()
        };
        self.expect(Token::Name, "a name")?;
        Ok(name)
    }

    /// The current token, which is a name.
    pub fn word(&self) -> Result<Name> {
        self.placed(budget::check_name(self.lexer.word()))
            .map(Name::from)
    }

    /// Puts an error at the current token.
    pub fn placed<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.lexer.source, self.lexer.span))
    }

    fn statements_until(&mut self, end: Token) -> Result<Vec<Stmt>> {
        let mut body = Vec::new();
        while self.lexer.token != end {
            match self.lexer.token {
                Token::Def | Token::If | Token::For => {
                    body.push(budget::nested(|| self.compound())?)
                }
                _ => self.simple_statements(&mut body)?,
            }
        }
        Ok(body)
    }

    fn block(&mut self) -> Result<Vec<Stmt>> {
        self.expect(Token::Colon, "`:`")?;
        let mut body = Vec::new();
        if self.eat(Token::Newline)? {
            self.expect(Token::Indent, "an indented block")?;
            body = self.statements_until(Token::Outdent)?;
            self.advance()?;
        } else {
            self.simple_statements(&mut body)?;
        }
        Ok(body)
    }

    fn compound(&mut self) -> Result<Stmt> {
        match self.lexer.token {
            Token::Def if self.dialect == Dialect::Build => {
                Err(self.error("functions belong in a .bzl file"))
            }
            Token::Def => self.def(),
            _ if !self.in_function => Err(self.error(format!(
                "`{}` statements belong in a function",
                self.lexer.word()
            ))),
            Token::For => {
                let (target, sequence) = (self.loop_target()?, self.expressions()?);
                let outer = std::mem::replace(&mut self.in_loop, true);
                let body = self.block()?;
                self.in_loop = outer;
                Ok(Stmt::For(target, sequence, body))
            }
            _ => {
                self.advance()?;
                let (condition, then) = (self.expression()?, self.block()?);
                let otherwise = match self.lexer.token {
                    Token::Elif => vec![budget::nested(|| self.compound())?],
                    Token::Else => self.advance().and_then(|()| self.block())?,
                    _ => Vec::new(),
                };
                Ok(Stmt::If(condition, then, otherwise))
            }
        }
    }

    fn def(&mut self) -> Result<Stmt> {
        self.advance()?;
        let (span, name) = (self.lexer.span, self.name()?);
        self.expect(Token::Open(b'('), "`(`")?;
        let (mut definition, defaults) = self.parameters(Token::Close(b')'))?;
        self.advance()?;
        self.skip_annotation(Token::Arrow)?;
        let outer = (self.in_function, self.in_loop);
        (self.in_function, self.in_loop) = (true, false);
        (definition.name, definition.body) = (name.clone(), self.block()?);
        (self.in_function, self.in_loop) = outer;
        let function = Expr {
            kind: ExprKind::Function(Arc::new(definition), defaults),
            span,
        };
        Ok(Stmt::Assign(
            Expr {
                kind: ExprKind::Variable(unresolved(name)),
                span,
            },
            function,
        ))
    }

    /// Parses up to `end`, and returns a definition with no body yet, and the defaults.
    pub fn parameters(&mut self, end: Token) -> Result<(Definition, Vec<Option<Expr>>)> {
        let (mut definition, mut defaults, mut after_star) =
            (Definition::default(), Vec::new(), false);
        while self.lexer.token != end {
            let mut is_named = false;
            if self.eat(Token::StarStar)? {
                definition.kwargs = Some(self.name()?);
            } else if self.eat(Token::STAR)? {
                after_star = true;
                definition.args = (self.lexer.token == Token::Name)
                    .then(|| self.name())
                    .transpose()?;
            } else {
                is_named = true;
                definition.parameters.push(self.name()?);
                definition.positional += usize::from(!after_star);
            }
            if end != Token::Colon {
                self.skip_annotation(Token::Colon)?;
            }
            if is_named {
                defaults.push(
                    self.eat(Token::Assign)?
                        .then(|| self.expression())
                        .transpose()?,
                );
            }
            if self.lexer.token != end {
                self.expect(Token::Comma, "`,`")?;
            }
        }
        Ok((definition, defaults))
    }

    /// Bazel 9 parses type annotations, and they change no value.
    fn skip_annotation(&mut self, introducer: Token) -> Result<bool> {
        Ok(self
            .eat(introducer)?
            .then(|| self.expression())
            .transpose()?
            .is_some())
    }

    fn simple_statements(&mut self, body: &mut Vec<Stmt>) -> Result<()> {
        loop {
            body.extend(self.simple_statement()?);
            if !self.eat(Token::Semicolon)? || self.lexer.token == Token::Newline {
                return self.expect(Token::Newline, "the end of the line");
            }
        }
    }

    /// Returns nothing for a statement with no effect, such as a docstring.
    fn simple_statement(&mut self) -> Result<Option<Stmt>> {
        match self.lexer.token {
            Token::Pass => self.advance().map(|()| None),
            Token::Load if !self.in_function => {
                self.load().map(|()| Some(Stmt::Load(self.loads.len() - 1)))
            }
            Token::Break if self.in_loop => self.advance().map(|()| Some(Stmt::Break)),
            Token::Continue if self.in_loop => self.advance().map(|()| Some(Stmt::Continue)),
            Token::Return if self.in_function => {
                self.advance()?;
                let has_value = !matches!(self.lexer.token, Token::Newline | Token::Semicolon);
                Ok(Some(Stmt::Return(
                    has_value.then(|| self.expressions()).transpose()?,
                )))
            }
            _ => {
                let left = self.expressions()?;
                let annotated =
                    self.dialect == Dialect::Bzl && self.skip_annotation(Token::Colon)?;
                let token = self.lexer.token;
                if !matches!(token, Token::Assign | Token::Update(_)) {
                    let has_effect = !annotated && !matches!(left.kind, ExprKind::Constant(_));
                    return Ok(has_effect.then_some(Stmt::Expr(left)));
                }
                self.check_assignable(&left)?;
                self.advance()?;
                Ok(Some(match token {
                    Token::Update(operator) => Stmt::Update(operator, left, self.expressions()?),
                    _ => Stmt::Assign(left, self.expressions()?),
                }))
            }
        }
    }

    pub fn check_assignable(&self, target: &Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Variable(_) | ExprKind::Index(_) | ExprKind::Member(..) => Ok(()),
            ExprKind::List(items) | ExprKind::Tuple(items) => items
                .iter()
                .try_for_each(|item| self.check_assignable(item)),
            _ => Err(self
                .lexer
                .error(target.span, "cannot assign to this expression")),
        }
    }

    fn load(&mut self) -> Result<()> {
        let start = self.lexer.span;
        self.advance()?;
        self.expect(Token::Open(b'('), "`(`")?;
        let (module, mut symbols) = (self.quoted()?.to_string(), Vec::new());
        while self.eat(Token::Comma)? && self.lexer.token != Token::Close(b')') {
            let alias = (self.lexer.token == Token::Name)
                .then(|| self.name())
                .transpose()?;
            if alias.is_some() {
                self.expect(Token::Assign, "`=`")?;
            }
            let exported = self.quoted()?;
            symbols.push(LoadedSymbol {
                local: unresolved(alias.unwrap_or_else(|| exported.clone())),
                exported,
            });
        }
        self.expect(Token::Close(b')'), "`,` or `)`")?;
        self.loads.push(Load {
            module,
            symbols,
            span: start.to(self.previous),
        });
        Ok(())
    }

    fn quoted(&mut self) -> Result<Name> {
        let text = Name::from(self.lexer.string.to_str_lossy());
        self.expect(Token::String, "a string")?;
        Ok(text)
    }

    pub fn constant(&self, value: Value) -> Expr {
        Expr {
            kind: ExprKind::Constant(value),
            span: self.lexer.span,
        }
    }
}

pub fn unresolved(name: Name) -> Variable {
    Variable {
        name,
        binding: Binding::Unresolved,
    }
}
