//! Runs statements and blocks.
//!
//! Each returns a [`Flow`], by which `break`, `continue` and `return` travel outwards. Assignments
//! are in `assignment.rs`, and loops in `loops.rs`.

use super::frame::{Flow, Frame};
use crate::starlark::budget;
use crate::starlark::error::Result;
use crate::starlark::syntax::ast::Stmt;
use crate::starlark::value::{Thread, Value};

impl Thread<'_> {
    /// Runs statements until one of them leaves the block.
    pub(super) fn run_block(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        budget::charge_steps(body.len() / 4)?;
        for statement in body {
            match self.run_statement(frame, statement)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    /// Runs one statement, and returns how it ended.
    pub(super) fn run_statement(&mut self, frame: &mut Frame, statement: &Stmt) -> Result<Flow> {
        match statement {
            Stmt::Expr(expression) => {
                self.eval(frame, expression)?;
                Ok(Flow::Next)
            }
            Stmt::Assign { target, value } => {
                let value = self.eval(frame, value)?;
                self.assign(frame, target, value)?;
                Ok(Flow::Next)
            }
            Stmt::AugmentedAssign {
                operator,
                target,
                value,
            } => {
                self.augmented_assign(frame, *operator, target, value)
                    .map_err(|error| error.at(&frame.module.source, target.span))?;
                Ok(Flow::Next)
            }
            Stmt::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.eval(frame, condition)?;
                match condition.truth() {
                    Ok(true) => self.run_block(frame, then),
                    Ok(false) => self.run_block(frame, otherwise),
                    Err(_unknown) => self.run_both_sides(frame, &condition, then, otherwise),
                }
            }
            Stmt::For {
                target,
                sequence,
                body,
            } => {
                let items = self.eval(frame, sequence)?;
                self.run_loop(frame, target, &items, body)
                    .map_err(|error| error.at(&frame.module.source, sequence.span))
            }
            Stmt::Return(None) => Ok(Flow::Return(Value::None)),
            Stmt::Return(Some(value)) => Ok(Flow::Return(self.eval(frame, value)?)),
            Stmt::Break => Ok(Flow::Break),
            Stmt::Continue => Ok(Flow::Continue),
            // A load stands only at the top level, where `Thread::run` carries it out.
            Stmt::Load(_) => Ok(Flow::Next),
        }
    }
}
