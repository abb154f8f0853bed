//! Parses expressions.

use std::sync::Arc;

use super::Span;
use super::ast::{Clause, Comprehension, Expr, ExprKind, Operator, Passing, Stmt, Unary};
use super::parser::{Parser, unresolved};
use super::token::Token;
use crate::starlark::value::parse_int;
use crate::starlark::{Result, Value, budget};

impl Parser<'_> {
    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr {
            kind,
            span: start.to(self.previous),
        }
    }

    /// An expression, or a tuple without parentheses.
    pub fn expressions(&mut self) -> Result<Expr> {
        self.bare_tuple(Self::expression)
    }

    /// From `for` to past `in`.
    pub fn loop_target(&mut self) -> Result<Expr> {
        self.advance()?;
        let target = self.bare_tuple(Self::postfix)?;
        self.check_assignable(&target)?;
        self.expect(Token::IN, "`in`")?;
        Ok(target)
    }

    fn bare_tuple(&mut self, item: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = item(self)?;
        if self.lexer.token != Token::Comma {
            return Ok(first);
        }
        let (start, mut items) = (first.span, vec![first]);
        while self.eat(Token::Comma)? {
            items.push(item(self)?);
        }
        Ok(self.node(start, ExprKind::Tuple(items)))
    }

    pub fn expression(&mut self) -> Result<Expr> {
        budget::nested(|| {
            let start = self.lexer.span;
            if self.eat(Token::Lambda)? {
                let (mut definition, defaults) = self.parameters(Token::Colon)?;
                self.advance()?;
                (definition.name, definition.body) = (
                    "lambda".into(),
                    vec![Stmt::Return(Some(self.expression()?))],
                );
                return Ok(self.node(start, ExprKind::Function(Arc::new(definition), defaults)));
            }
            let value = self.binary(0)?;
            if !self.eat(Token::If)? {
                return Ok(value);
            }
            let condition = self.binary(0)?;
            self.expect(Token::Else, "`else`")?;
            let parts = Box::new([condition, value, self.expression()?]);
            Ok(self.node(start, ExprKind::Conditional(parts)))
        })
    }

    /// Operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Expr> {
        let start = self.lexer.span;
        let mut left = if floor <= Operator::NOT_PRECEDENCE && self.eat(Token::Not)? {
            let operand = budget::nested(|| self.binary(Operator::NOT_PRECEDENCE))?;
            self.node(start, ExprKind::Unary(Unary::Not, Box::new(operand)))
        } else {
            self.unary()?
        };
        for _ in 0..budget::MAX_NESTING {
            let operator = match self.lexer.token {
                Token::Operator(operator) => operator,
                Token::Not => Operator::NotIn,
                _ => return Ok(left),
            };
            let (_, precedence) = operator.syntax();
            if precedence <= floor {
                return Ok(left);
            }
            self.advance()?;
            if operator == Operator::NotIn {
                self.expect(Token::IN, "`in`")?;
            }
            let operands = Box::new([left, self.binary(precedence)?]);
            left = self.node(start, ExprKind::Binary(operator, operands));
            if operator.is_comparison()
                && matches!(self.lexer.token, Token::Operator(next) if next.is_comparison())
            {
                return Err(self.error("comparisons do not chain; add parentheses"));
            }
        }
        Err(budget::too_deep())
    }

    fn unary(&mut self) -> Result<Expr> {
        let operator = match self.lexer.token {
            Token::Operator(Operator::Subtract) => Unary::Minus,
            Token::Operator(Operator::Add) => Unary::Plus,
            Token::Tilde => Unary::Invert,
            _ => return self.postfix(),
        };
        let start = self.lexer.span;
        self.advance()?;
        let operand = budget::nested(|| self.unary())?;
        Ok(self.node(start, ExprKind::Unary(operator, Box::new(operand))))
    }

    fn postfix(&mut self) -> Result<Expr> {
        let (start, mut value) = (self.lexer.span, self.primary()?);
        for _ in 0..budget::MAX_NESTING {
            let kind = match self.lexer.token {
                Token::Dot => {
                    self.advance()?;
                    ExprKind::Member(Box::new(value), self.name()?)
                }
                Token::Open(b'(') => ExprKind::Call(Box::new(value), self.arguments()?),
                Token::Open(b'[') => self.subscript(value)?,
                _ => return Ok(value),
            };
            value = self.node(start, kind);
        }
        Err(budget::too_deep())
    }

    /// Adds items that commas separate, to past the closing bracket.
    fn items<T>(
        &mut self,
        mut items: Vec<T>,
        bracket: u8,
        mut item: impl FnMut(&mut Self, &[T]) -> Result<T>,
    ) -> Result<Vec<T>> {
        loop {
            if !items.is_empty()
                && !self.eat(Token::Comma)?
                && self.lexer.token != Token::Close(bracket)
            {
                return Err(self.unexpected(&format!("`,` or `{}`", char::from(bracket))));
            }
            if self.eat(Token::Close(bracket))? {
                return Ok(items);
            }
            items.push(item(self, &items)?);
        }
    }

    fn arguments(&mut self) -> Result<Vec<(Passing, Expr)>> {
        self.advance()?;
        self.items(Vec::new(), b')', |parser, earlier| {
            let start = parser.lexer.span;
            let (passing, value) = parser.argument()?;
            let in_order = match (earlier.last(), &passing) {
                (None | Some((Passing::Positional, _)), _)
                | (Some((Passing::Star, _)), Passing::StarStar) => true,
                (Some((Passing::Named(_), _)), later) => *later != Passing::Positional,
                _ => false,
            };
            if !in_order {
                return Err(parser.lexer.error(
                    start,
                    "arguments go in the order positional, named, *args, **kwargs",
                ));
            }
            if let Passing::Named(name) = &passing {
                budget::charge_steps(earlier.len())?;
                if earlier.iter().any(|(other, _)| *other == passing) {
                    return Err(parser
                        .lexer
                        .error(start, format!("argument `{name}` is given twice")));
                }
            }
            Ok((passing, value))
        })
    }

    fn argument(&mut self) -> Result<(Passing, Expr)> {
        for (token, passing) in [
            (Token::STAR, Passing::Star),
            (Token::StarStar, Passing::StarStar),
        ] {
            if self.eat(token)? {
                return Ok((passing, self.expression()?));
            }
        }
        match self.expression()? {
            Expr {
                kind: ExprKind::Variable(variable),
                ..
            } if self.eat(Token::Assign)? => {
                Ok((Passing::Named(variable.name), self.expression()?))
            }
            value => Ok((Passing::Positional, value)),
        }
    }

    fn subscript(&mut self, sequence: Expr) -> Result<ExprKind> {
        let bound = |parser: &mut Self| match parser.lexer.token {
            Token::Colon | Token::Close(_) => Ok(parser.constant(Value::None)),
            _ => parser.expressions(),
        };
        self.advance()?;
        let start = if self.lexer.token == Token::Colon {
            bound(self)?
        } else {
            self.expressions()?
        };
        let kind = if self.eat(Token::Colon)? {
            let stop = bound(self)?;
            self.eat(Token::Colon)?;
            ExprKind::Slice(Box::new([sequence, start, stop, bound(self)?]))
        } else {
            ExprKind::Index(Box::new([sequence, start]))
        };
        self.expect(Token::Close(b']'), "`]`")?;
        Ok(kind)
    }

    fn primary(&mut self) -> Result<Expr> {
        let (start, token) = (self.lexer.span, self.lexer.token);
        let kind = match token {
            Token::Name => ExprKind::Variable(unresolved(self.word()?)),
            Token::String => ExprKind::Constant(Value::Str(std::mem::take(&mut self.lexer.string))),
            Token::Number => ExprKind::Constant(self.number()?),
            Token::Open(bracket) => {
                self.advance()?;
                let kind = match bracket {
                    b'(' => self.parenthesized()?,
                    b'[' => self.list()?,
                    _ => self.dict()?,
                };
                return Ok(self.node(start, kind));
            }
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance()?;
        Ok(Expr { kind, span: start })
    }

    fn number(&self) -> Result<Value> {
        let word = self.lexer.word();
        let is_float = !word.contains(['x', 'X']) && word.contains(['.', 'e', 'E']);
        let value = if is_float {
            word.parse().ok().map(Value::Float)
        } else {
            self.placed(parse_int(word, 0))?
        };
        value.ok_or_else(|| self.error("invalid number"))
    }

    fn parenthesized(&mut self) -> Result<ExprKind> {
        let mut items = Vec::new();
        if self.lexer.token != Token::Close(b')') {
            let first = self.expression()?;
            if self.eat(Token::Close(b')'))? {
                return Ok(first.kind);
            }
            items.push(first);
        }
        Ok(ExprKind::Tuple(
            self.items(items, b')', |parser, _| parser.expression())?,
        ))
    }

    fn list(&mut self) -> Result<ExprKind> {
        if self.eat(Token::Close(b']'))? {
            return Ok(ExprKind::List(Vec::new()));
        }
        let first = self.expression()?;
        if self.lexer.token == Token::For {
            return self.comprehension(None, first, b']');
        }
        Ok(ExprKind::List(self.items(
            vec![first],
            b']',
            |parser, _| parser.expression(),
        )?))
    }

    fn dict(&mut self) -> Result<ExprKind> {
        if self.eat(Token::Close(b'}'))? {
            return Ok(ExprKind::Dict(Vec::new()));
        }
        let first = self.entry()?;
        if self.lexer.token == Token::For {
            return self.comprehension(Some(first.0), first.1, b'}');
        }
        Ok(ExprKind::Dict(self.items(
            vec![first],
            b'}',
            |parser, _| parser.entry(),
        )?))
    }

    fn entry(&mut self) -> Result<(Expr, Expr)> {
        let key = self.expression()?;
        self.expect(Token::Colon, "`:`")?;
        Ok((key, self.expression()?))
    }

    fn comprehension(&mut self, key: Option<Expr>, value: Expr, bracket: u8) -> Result<ExprKind> {
        let mut clauses = Vec::new();
        while !self.eat(Token::Close(bracket))? {
            clauses.push(budget::nested(|| match self.lexer.token {
                Token::For => Ok(Clause::For(self.loop_target()?, self.binary(0)?)),
                Token::If => self.advance().and_then(|()| self.binary(0)).map(Clause::If),
                _ => Err(self.unexpected(&format!("`for`, `if` or `{}`", char::from(bracket)))),
            })?);
        }
        Ok(ExprKind::Comprehension(Box::new(Comprehension {
            key,
            value,
            clauses,
        })))
    }
}
