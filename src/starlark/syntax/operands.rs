//! Parses what operators apply to: names, literals and anything in brackets, each with the members,
//! calls and subscripts that follow it.
//!
//! The order of a call's arguments is checked here, so that the evaluator need not.

use super::ast::{
    Argument, ArgumentKind, Clause, Comprehension, DictEntry, Expr, ExprKind, Variable,
};
use super::parser::Parser;
use super::token::Token;
use crate::starlark::budget;
use crate::starlark::error::Result;
use crate::starlark::value::{Value, parse_int};

impl Parser<'_> {
    /// Parses a primary and the members, calls and subscripts that follow it.
    pub fn suffixed(&mut self) -> Result<Expr> {
        let start = self.lexer.span;
        let mut value = self.primary()?;
        for _ in 0..budget::MAX_NESTING {
            let kind = match self.token() {
                Token::Dot => {
                    self.advance()?;
                    ExprKind::Member(Box::new(value), self.name()?)
                }
                Token::Open(b'(') => {
                    self.advance()?;
                    let arguments = self.rest_of_items(Vec::new(), b')', Self::checked_argument)?;
                    ExprKind::Call(Box::new(value), arguments)
                }
                Token::Open(b'[') => self.subscript(value)?,
                _ => return Ok(value),
            };
            value = self.finish(start, kind);
        }
        Err(budget::too_deep())
    }

    /// Adds to `items` those that follow, with commas between them, to past the bracket `close`.
    /// `parse_item` is handed the items so far.
    fn rest_of_items<T>(
        &mut self,
        mut items: Vec<T>,
        close: u8,
        parse_item: impl Fn(&mut Self, &[T]) -> Result<T>,
    ) -> Result<Vec<T>> {
        loop {
            let is_separated = items.is_empty() || self.eat(Token::Comma)?;
            if self.eat(Token::Close(close))? {
                return Ok(items);
            }
            if !is_separated {
                return Err(self.unexpected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(parse_item(self, &items)?);
        }
    }

    /// Parses an argument, and checks that it may follow the `earlier` ones.
    fn checked_argument(&mut self, earlier: &[Argument]) -> Result<Argument> {
        let start = self.lexer.span;
        let argument = self.argument()?;
        let is_in_order = match earlier.last().map(|last| &last.kind) {
            None | Some(ArgumentKind::Positional) => true,
            Some(ArgumentKind::Named(_)) => argument.kind != ArgumentKind::Positional,
            Some(ArgumentKind::Star) => argument.kind == ArgumentKind::StarStar,
            Some(ArgumentKind::StarStar) => false,
        };
        if !is_in_order {
            let message = "arguments go in the order positional, named, *args, **kwargs";
            return Err(self.lexer.error(start, message));
        }
        if let ArgumentKind::Named(name) = &argument.kind {
            budget::charge_steps(earlier.len())?;
            if earlier.iter().any(|other| other.kind == argument.kind) {
                let message = format!("argument `{name}` is given twice");
                return Err(self.lexer.error(start, message));
            }
        }
        Ok(argument)
    }

    /// Parses one argument of a call, with its keyword or its stars.
    fn argument(&mut self) -> Result<Argument> {
        let kind = if self.eat(Token::STAR)? {
            ArgumentKind::Star
        } else if self.eat(Token::StarStar)? {
            ArgumentKind::StarStar
        } else if self.token() == Token::Name && self.lexer.is_before_spaced_assign() {
            let keyword = self.name()?;
            self.advance()?;
            ArgumentKind::Named(keyword)
        } else {
            // In any other layout, a keyword looks like a variable until the `=` after it.
            let value = self.expression()?;
            match value.kind {
                ExprKind::Variable(keyword) if self.eat(Token::Assign)? => {
                    ArgumentKind::Named(keyword.name)
                }
                _ => {
                    return Ok(Argument {
                        kind: ArgumentKind::Positional,
                        value,
                    });
                }
            }
        };
        let value = self.expression()?;
        Ok(Argument { kind, value })
    }

    /// Parses `[index]` or `[start:stop:step]` after `container`.
    fn subscript(&mut self, container: Expr) -> Result<ExprKind> {
        self.advance()?;
        let first = match self.token() {
            Token::Colon => self.slice_bound()?,
            _ => self.expression_list()?,
        };
        let kind = if self.eat(Token::Colon)? {
            let stop = self.slice_bound()?;
            self.eat(Token::Colon)?;
            let step = self.slice_bound()?;
            ExprKind::Slice(Box::new([container, first, stop, step]))
        } else {
            ExprKind::Index(Box::new([container, first]))
        };
        self.expect(Token::Close(b']'), "`]`")?;
        Ok(kind)
    }

    /// Parses one part of a slice, which is the constant `None` if it is left out.
    fn slice_bound(&mut self) -> Result<Expr> {
        match self.token() {
            Token::Colon | Token::Close(_) => Ok(Expr {
                kind: ExprKind::Constant(Value::None),
                span: self.lexer.span,
            }),
            _ => self.expression_list(),
        }
    }

    /// Parses a name, a literal, or anything in brackets.
    pub fn primary(&mut self) -> Result<Expr> {
        let start = self.lexer.span;
        let kind = match self.token() {
            Token::Name => ExprKind::Variable(Variable::unresolved(self.name()?)),
            Token::String => {
                let text = std::mem::take(&mut self.lexer.string);
                self.advance()?;
                ExprKind::Constant(Value::Str(text))
            }
            Token::Number => ExprKind::Constant(self.number()?),
            Token::Open(b'(') => self.parenthesized()?,
            Token::Open(b'[') => self.list()?,
            Token::Open(_) => self.dict()?,
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(self.finish(start, kind))
    }

    /// Parses an int or a float.
    fn number(&mut self) -> Result<Value> {
        let text = self.lexer.token_text();
        let is_float = !text.contains(['x', 'X']) && text.contains(['.', 'e', 'E']);
        let value = if is_float {
            text.parse().ok().map(Value::Float)
        } else {
            parse_int(text, 0).map_err(|error| self.at_token(error))?
        };
        let Some(value) = value else {
            return Err(self.error("invalid number"));
        };
        self.advance()?;
        Ok(value)
    }

    /// Parses a tuple, or one expression in parentheses.
    fn parenthesized(&mut self) -> Result<ExprKind> {
        self.advance()?;
        if self.eat(Token::Close(b')'))? {
            return Ok(ExprKind::Tuple(Vec::new()));
        }
        let first = self.expression()?;
        if self.eat(Token::Close(b')'))? {
            return Ok(first.kind);
        }
        let items = self.rest_of_items(vec![first], b')', |parser, _| parser.expression())?;
        Ok(ExprKind::Tuple(items))
    }

    /// Parses a list or a list comprehension.
    fn list(&mut self) -> Result<ExprKind> {
        self.advance()?;
        if self.eat(Token::Close(b']'))? {
            return Ok(ExprKind::List(Vec::new()));
        }
        let first = self.expression()?;
        if self.token() == Token::For {
            return self.comprehension(None, first, b']');
        }
        let items = self.rest_of_items(vec![first], b']', |parser, _| parser.expression())?;
        Ok(ExprKind::List(items))
    }

    /// Parses a dict or a dict comprehension.
    fn dict(&mut self) -> Result<ExprKind> {
        self.advance()?;
        if self.eat(Token::Close(b'}'))? {
            return Ok(ExprKind::Dict(Vec::new()));
        }
        let first = self.dict_entry()?;
        if self.token() == Token::For {
            return self.comprehension(Some(first.key), first.value, b'}');
        }
        let entries = self.rest_of_items(vec![first], b'}', |parser, _| parser.dict_entry())?;
        Ok(ExprKind::Dict(entries))
    }

    /// Parses `key: value`.
    fn dict_entry(&mut self) -> Result<DictEntry> {
        let key = self.expression()?;
        self.expect(Token::Colon, "`:`")?;
        let value = self.expression()?;
        Ok(DictEntry { key, value })
    }

    /// Parses the clauses of a comprehension, to past the bracket `close`.
    fn comprehension(&mut self, key: Option<Expr>, value: Expr, close: u8) -> Result<ExprKind> {
        let mut clauses = Vec::new();
        while !self.eat(Token::Close(close))? {
            clauses.push(budget::nested(|| self.clause(close))?);
        }
        let comprehension = Comprehension {
            key,
            value,
            clauses,
        };
        Ok(ExprKind::Comprehension(Box::new(comprehension)))
    }

    /// Parses one clause. Its expression cannot be a conditional, since `if` starts the next.
    fn clause(&mut self, close: u8) -> Result<Clause> {
        if self.token() == Token::For {
            let target = self.loop_target()?;
            let sequence = self.operator_expression()?;
            return Ok(Clause::For { target, sequence });
        }
        if self.eat(Token::If)? {
            return Ok(Clause::If(self.operator_expression()?));
        }
        Err(self.unexpected(&format!("`for`, `if` or `{}`", char::from(close))))
    }
}
