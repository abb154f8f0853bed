//! Parses the expressions that operators join.
//!
//! The rules go from the loosest binding to the tightest: tuples without parentheses, `lambda` and
//! conditionals, binary operators, and unary operators. Their operands are in `operands.rs`. Every
//! rule that can deepen the tree is bounded by the budget's limit on nesting, so that no input can
//! overflow the stack.

use super::ast::{Expr, ExprKind, Stmt};
use super::operator::{Operator, UnaryOperator};
use super::parser::Parser;
use super::token::Token;
use crate::starlark::budget;
use crate::starlark::error::Result;
use crate::starlark::source::Span;

/// A precedence below that of every operator.
const LOWEST_PRECEDENCE: u8 = 0;

impl Parser<'_> {
    /// Makes an expression that reaches from `start` to the token that was just read.
    pub fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr {
            kind,
            span: start.to(self.previous_span),
        }
    }

    /// Parses an expression, or a tuple without parentheses.
    pub fn expression_list(&mut self) -> Result<Expr> {
        self.one_or_tuple(Self::expression)
    }

    /// Parses from `for` to past `in`, and returns what stands between them.
    pub fn loop_target(&mut self) -> Result<Expr> {
        self.advance()?;
        // A whole expression would take `in` for an operator.
        let target = self.one_or_tuple(Self::suffixed)?;
        self.check_assignable(&target)?;
        self.expect(Token::IN, "`in`")?;
        Ok(target)
    }

    /// Fails unless `target` has a form that can stand to the left of `=`.
    pub fn check_assignable(&self, target: &Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Variable(_) | ExprKind::Index(_) | ExprKind::Member(..) => Ok(()),
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                for item in items {
                    self.check_assignable(item)?;
                }
                Ok(())
            }
            _ => Err(self
                .lexer
                .error(target.span, "cannot assign to this expression")),
        }
    }

    /// Parses one item, or a tuple of several that commas separate.
    fn one_or_tuple(&mut self, parse_item: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = parse_item(self)?;
        if self.token() != Token::Comma {
            return Ok(first);
        }
        let start = first.span;
        let mut items = vec![first];
        while self.eat(Token::Comma)? {
            items.push(parse_item(self)?);
        }
        Ok(self.finish(start, ExprKind::Tuple(items)))
    }

    /// Parses one expression, and stops at a comma.
    pub fn expression(&mut self) -> Result<Expr> {
        budget::nested(|| match self.token() {
            Token::Lambda => self.lambda(),
            // Most of a BUILD file is strings that stand alone, which no operator can follow.
            Token::String if self.lexer.is_before_separator() => self.primary(),
            _ => self.conditional(),
        })
    }

    /// Parses a `lambda`, as a function whose body is one `return`.
    fn lambda(&mut self) -> Result<Expr> {
        let start = self.lexer.span;
        self.advance()?;
        let signature = self.signature(Token::Colon)?;
        let body = vec![Stmt::Return(Some(self.expression()?))];
        Ok(self.finish(start, signature.into_function("lambda".into(), body)))
    }

    /// Parses `a if condition else b`, or just `a`.
    fn conditional(&mut self) -> Result<Expr> {
        let start = self.lexer.span;
        let then = self.operator_expression()?;
        if !self.eat(Token::If)? {
            return Ok(then);
        }
        let condition = self.operator_expression()?;
        self.expect(Token::Else, "`else`")?;
        let otherwise = self.expression()?;
        let parts = Box::new([condition, then, otherwise]);
        Ok(self.finish(start, ExprKind::Conditional(parts)))
    }

    /// Parses an expression that is not a conditional or a lambda, and so stops at `if`.
    pub fn operator_expression(&mut self) -> Result<Expr> {
        self.binary(LOWEST_PRECEDENCE)
    }

    /// Parses a chain of the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Expr> {
        let start = self.lexer.span;
        let mut left = if floor <= Operator::NOT_PRECEDENCE && self.eat(Token::Not)? {
            let operand = budget::nested(|| self.binary(Operator::NOT_PRECEDENCE))?;
            self.finish(
                start,
                ExprKind::Unary(UnaryOperator::Not, Box::new(operand)),
            )
        } else {
            self.unary()?
        };
        // Each pass makes the tree one level deeper, though the parser does not recurse.
        for _ in 0..budget::MAX_NESTING {
            let operator = match self.token() {
                Token::Operator(operator) => operator,
                Token::Not => Operator::NotIn,
                _ => return Ok(left),
            };
            if operator.precedence() <= floor {
                return Ok(left);
            }
            self.advance()?;
            if operator == Operator::NotIn {
                self.expect(Token::IN, "`in`")?;
            }
            let right = self.binary(operator.precedence())?;
            left = self.finish(start, ExprKind::Binary(operator, Box::new([left, right])));
            if operator.is_comparison()
                && let Token::Operator(next) = self.token()
                && next.is_comparison()
            {
                return Err(self.error("comparisons do not chain; add parentheses"));
            }
        }
        Err(budget::too_deep())
    }

    /// Parses an operand and any `-`, `+` or `~` before it.
    fn unary(&mut self) -> Result<Expr> {
        let operator = match self.token() {
            Token::Operator(Operator::Subtract) => UnaryOperator::Minus,
            Token::Operator(Operator::Add) => UnaryOperator::Plus,
            Token::Tilde => UnaryOperator::Invert,
            _ => return self.suffixed(),
        };
        let start = self.lexer.span;
        self.advance()?;
        let operand = budget::nested(|| self.unary())?;
        Ok(self.finish(start, ExprKind::Unary(operator, Box::new(operand))))
    }
}
