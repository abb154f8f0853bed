//! Evaluates expressions.
//!
//! The operators themselves are in the library, and give an unknown where they must. What is left
//! here is the order of evaluation, and the expressions that choose what to evaluate. Calls are in
//! `calls.rs`, and comprehensions in `comprehension.rs`.

use std::sync::Arc;

use super::closure::Closure;
use super::comprehension::dict_from_flat_entries;
use super::frame::Frame;
use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::library::{binary, get_item, get_member, slice, unary};
use crate::starlark::syntax::Operator;
use crate::starlark::syntax::ast::{DictEntry, Expr, ExprKind, FunctionDef};
use crate::starlark::value::{Thread, Value};

impl Thread<'_> {
    /// Returns the value of an expression.
    #[inline]
    pub(super) fn eval(&mut self, frame: &mut Frame, expression: &Expr) -> Result<Value> {
        if let Some(value) = frame.peek(expression) {
            return Ok(value.clone());
        }
        self.compute(frame, expression)
            .map_err(|error| error.at(&frame.module.source, expression.span))
    }

    /// Evaluates two expressions, from left to right.
    #[inline]
    pub(super) fn eval_pair(&mut self, frame: &mut Frame, pair: &[Expr; 2]) -> Result<[Value; 2]> {
        let [first, second] = pair;
        Ok([self.eval(frame, first)?, self.eval(frame, second)?])
    }

    /// Evaluates any number of expressions, from left to right.
    fn eval_all(&mut self, frame: &mut Frame, expressions: &[Expr]) -> Result<Vec<Value>> {
        budget::charge_steps(expressions.len() / 4)?;
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            values.push(self.eval(frame, expression)?);
        }
        Ok(values)
    }

    /// Evaluates an expression that cannot be peeked at.
    fn compute(&mut self, frame: &mut Frame, expression: &Expr) -> Result<Value> {
        budget::charge_steps(1)?;
        match &expression.kind {
            ExprKind::Constant(value) => Ok(value.clone()),
            ExprKind::Variable(variable) => frame.load(variable),
            ExprKind::List(items) => Ok(Value::list(self.eval_all(frame, items)?)),
            ExprKind::Tuple(items) => Ok(Value::tuple(self.eval_all(frame, items)?)),
            ExprKind::Dict(entries) => self.eval_dict(frame, entries),
            ExprKind::Comprehension(comprehension) => self.eval_comprehension(frame, comprehension),
            ExprKind::Member(object, name) => get_member(&self.eval(frame, object)?, name),
            ExprKind::Index(parts) => {
                let [container, key] = self.eval_pair(frame, parts)?;
                get_item(&container, &key)
            }
            ExprKind::Slice(parts) => {
                let parts = self.eval_all(frame, &parts[..])?;
                slice(&parts[0], &parts[1], &parts[2], &parts[3])
            }
            ExprKind::Call(callee, arguments) => {
                let result = self.eval_call(frame, callee, arguments);
                self.locate_first_unknown_call(frame, expression.span);
                result
            }
            ExprKind::Unary(operator, operand) => unary(*operator, &self.eval(frame, operand)?),
            ExprKind::Binary(Operator::And, operands) => self.eval_and(frame, operands),
            ExprKind::Binary(Operator::Or, operands) => self.eval_or(frame, operands),
            ExprKind::Binary(operator, operands) => self.eval_binary(frame, *operator, operands),
            ExprKind::Conditional(parts) => self.eval_conditional(frame, parts),
            ExprKind::Function(definition, defaults) => {
                self.eval_function(frame, definition, defaults)
            }
        }
    }

    /// Evaluates a binary operator other than `and` and `or`.
    #[inline]
    fn eval_binary(
        &mut self,
        frame: &mut Frame,
        operator: Operator,
        operands: &[Expr; 2],
    ) -> Result<Value> {
        // Most operands are variables or constants, which need not be cloned.
        if let Some(left) = frame.peek(&operands[0])
            && let Some(right) = frame.peek(&operands[1])
        {
            return binary(self.conventions, operator, left, right);
        }
        let [left, right] = self.eval_pair(frame, operands)?;
        binary(self.conventions, operator, &left, &right)
    }

    /// Evaluates `left and right`.
    fn eval_and(&mut self, frame: &mut Frame, [left, right]: &[Expr; 2]) -> Result<Value> {
        let left = self.eval(frame, left)?;
        match left.truth() {
            Ok(true) => self.eval(frame, right),
            Ok(false) => Ok(left),
            Err(_unknown) => self.eval_both_sides(frame, &left, Some(right), None),
        }
    }

    /// Evaluates `left or right`.
    fn eval_or(&mut self, frame: &mut Frame, [left, right]: &[Expr; 2]) -> Result<Value> {
        let left = self.eval(frame, left)?;
        match left.truth() {
            Ok(true) => Ok(left),
            Ok(false) => self.eval(frame, right),
            Err(_unknown) => self.eval_both_sides(frame, &left, None, Some(right)),
        }
    }

    /// Evaluates `then if condition else otherwise`.
    fn eval_conditional(&mut self, frame: &mut Frame, parts: &[Expr; 3]) -> Result<Value> {
        let [condition, then, otherwise] = parts;
        let condition = self.eval(frame, condition)?;
        match condition.truth() {
            Ok(true) => self.eval(frame, then),
            Ok(false) => self.eval(frame, otherwise),
            Err(_unknown) => self.eval_both_sides(frame, &condition, Some(then), Some(otherwise)),
        }
    }

    /// Evaluates a dict literal, in which no key may stand twice.
    fn eval_dict(&mut self, frame: &mut Frame, entries: &[DictEntry]) -> Result<Value> {
        let mut flat_entries = Vec::with_capacity(2 * entries.len());
        for entry in entries {
            flat_entries.push(self.eval(frame, &entry.key)?);
            flat_entries.push(self.eval(frame, &entry.value)?);
        }
        let dict = dict_from_flat_entries(&flat_entries)?;
        if dict.length().is_ok_and(|length| length < entries.len()) {
            bail!("this dict has a key twice");
        }
        Ok(dict)
    }

    /// Evaluates a `def` or a `lambda`. Its defaults are evaluated now, once.
    fn eval_function(
        &mut self,
        frame: &mut Frame,
        definition: &Arc<FunctionDef>,
        defaults: &[Option<Expr>],
    ) -> Result<Value> {
        let mut values = Vec::with_capacity(defaults.len());
        for default in defaults {
            values.push(match default {
                Some(expression) => Some(self.eval(frame, expression)?),
                None => None,
            });
        }
        Ok(Closure::create(frame, definition, values))
    }
}
