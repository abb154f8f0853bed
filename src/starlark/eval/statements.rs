//! Runs statements.

use super::frame::Frame;
use super::operators::{binary, index, member, set_index};
use super::{Thread, or_unknown};
use crate::starlark::syntax::ast::{Expr, ExprKind, Operator, Stmt};
use crate::starlark::{Args, Provenance, Result, Unknown, Value, bail, budget, library};

/// How a piece of code ended.
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
    /// Every side of a choice has left, by one of the frame's exits.
    Gone,
}

impl Thread<'_> {
    pub(super) fn block(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        budget::charge_steps(body.len() / 4)?;
        for statement in body {
            match self.statement(frame, statement)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    pub(super) fn statement(&mut self, frame: &mut Frame, statement: &Stmt) -> Result<Flow> {
        match statement {
            Stmt::Expr(value) => drop(self.eval(frame, value)?),
            Stmt::Assign(target, value) => {
                let value = self.eval(frame, value)?;
                self.assign(frame, target, value)?;
            }
            Stmt::Update(operator, target, value) => {
                self.update(frame, *operator, target, value)
                    .map_err(|error| error.at(&frame.module.source, target.span))?;
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.eval(frame, condition)?;
                return match condition.truth() {
                    Ok(holds) => self.block(frame, if holds { then } else { otherwise }),
                    Err(_) => self.both_blocks(frame, &condition, [then, otherwise]),
                };
            }
            Stmt::For(target, sequence, body) => {
                let values = self.eval(frame, sequence)?;
                let flow = self.run_loop(frame, target, &values, body);
                return flow.map_err(|error| error.at(&frame.module.source, sequence.span));
            }
            Stmt::Return(None) => return Ok(Flow::Return(Value::None)),
            Stmt::Return(Some(value)) => return Ok(Flow::Return(self.eval(frame, value)?)),
            Stmt::Load(_) => {}
            Stmt::Break => return Ok(Flow::Break),
            Stmt::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn run_loop(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        sequence: &Value,
        body: &[Stmt],
    ) -> Result<Flow> {
        let outer = self.enter_loop(frame);
        let flow = if sequence.as_unknown().is_some() {
            self.unknown_loop(frame, target, sequence, body)
        } else {
            for_each(sequence, |item| {
                self.assign(frame, target, item)?;
                self.iteration(frame, body)
            })
        };
        self.leave_loop(frame, outer, flow)
    }

    #[inline]
    pub(super) fn assign(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        match &target.kind {
            ExprKind::Variable(variable) => self.store(frame, variable, value),
            _ => self.assign_parts(frame, target, value),
        }
    }

    fn assign_parts(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        let result = match &target.kind {
            ExprKind::Index(parts) => {
                let (container, key) = (self.eval(frame, &parts[0])?, self.eval(frame, &parts[1])?);
                self.assign_item(&container, &key, value)
            }
            ExprKind::List(targets) | ExprKind::Tuple(targets) => {
                self.unpack(frame, targets, &value)
            }
            _ => Err(crate::starlark::Error::runtime("fields cannot be assigned")),
        };
        result.map_err(|error| error.at(&frame.module.source, target.span))
    }

    fn unpack(&mut self, frame: &mut Frame, targets: &[Expr], value: &Value) -> Result<()> {
        let items = or_unknown(value.items(), || {
            (0..targets.len())
                .map(|at| {
                    Unknown::part(
                        &Provenance::of("unpack", [&Value::from_usize(at)])?,
                        &[value],
                    )
                })
                .collect()
        })?;
        if items.len() != targets.len() {
            bail!(
                "cannot unpack {} values into {} names",
                items.len(),
                targets.len()
            );
        }
        targets
            .iter()
            .zip(items)
            .try_for_each(|(target, item)| self.assign(frame, target, item))
    }

    fn assign_item(&mut self, container: &Value, key: &Value, value: Value) -> Result<()> {
        let result = self
            .check_certain(container)
            .and_then(|()| set_index(container, key, value.clone()));
        or_unknown(result, || {
            self.absorb(container, "[]=", [key, &value])
                .and_then(|()| container.hold([], [&value]))
        })
    }

    fn update(
        &mut self,
        frame: &mut Frame,
        operator: Operator,
        target: &Expr,
        value: &Expr,
    ) -> Result<()> {
        match &target.kind {
            ExprKind::Index(parts) => {
                let (container, key) = (self.eval(frame, &parts[0])?, self.eval(frame, &parts[1])?);
                let (old, operand) = (index(&container, &key)?, self.eval(frame, value)?);
                let new = self.updated(operator, old, operand)?;
                self.assign_item(&container, &key, new)
            }
            _ => {
                let (old, operand) = (self.eval(frame, target)?, self.eval(frame, value)?);
                let new = self.updated(operator, old, operand)?;
                self.assign(frame, target, new)
            }
        }
    }

    /// Lists, dicts and sets change in place; other values give a new one.
    fn updated(&mut self, operator: Operator, old: Value, operand: Value) -> Result<Value> {
        let may_match = [old.type_name(), Unknown::ANY_TYPE].contains(&operand.type_name());
        match library::in_place_method(old.type_name(), operator) {
            Some(name) if may_match => {
                self.call(&member(&old, name)?, Args::positional([operand]))?;
                Ok(old)
            }
            _ => {
                if old.type_name() == Unknown::ANY_TYPE
                    && matches!(operand.type_name(), "list" | "dict" | "set")
                {
                    self.absorb(&old, operator.syntax().0, [&operand])?;
                    old.hold([&operand], [])?;
                }
                binary(self.conventions, operator, &old, &operand)
            }
        }
    }
}

/// Visits the items of a known sequence while `visit` says to go on.
pub fn for_each(sequence: &Value, mut visit: impl FnMut(Value) -> Result<Flow>) -> Result<Flow> {
    let _iterating = sequence.guard().map(|guard| guard.iterating());
    let (list, copied);
    let items: &[Value] = match sequence.require_known()? {
        Value::List(items) => {
            list = items.read();
            &list
        }
        Value::Tuple(items) => items,
        _ => {
            copied = sequence.items()?;
            &copied
        }
    };
    for item in items {
        budget::charge_steps(1)?;
        match visit(item.clone())? {
            Flow::Next | Flow::Continue => {}
            flow => return Ok(flow),
        }
    }
    Ok(Flow::Next)
}
