//! Takes both sides of a choice whose condition is unknown.
//!
//! Each side runs under a path condition, and starts from the same variables. Afterwards the sides
//! are joined, and the variables on which they differ become unknown. Containers are not copied:
//! one that is older than the side which changes it becomes unknown in place.
//!
//! A side may leave early, by `return`, `break` or `continue`, while the other goes on. It then
//! waits among the frame's early exits until evaluation reaches the place where it was headed. The
//! code in between runs under a path condition too, since the side that left skips it:
//!
//! ```text
//! if X:
//!     return "a"      # Waits, with the value "a".
//! deps.append("b")    # May not happen, so `deps` becomes unknown.
//! return "c"          # The result is an unknown that may be "a" or "c".
//! ```
//!
//! A side that calls `fail` is dropped: had Bazel taken it, the file would not have loaded.

use std::sync::Arc;

use super::frame::{Flow, Frame, Path, Slot};
use super::paths::{catch_failure, join_values, join_variables};
use crate::starlark::error::{ErrorKind, Result};
use crate::starlark::syntax::ast::{Expr, Stmt};
use crate::starlark::value::{Digest, Epoch, PathCondition, Provenance, Thread, Value};

impl Thread<'_> {
    /// Narrows the path condition to one side of a choice, and returns the condition to go back to.
    ///
    /// `side` is any name that tells this side from the others. It goes only into the digest.
    pub(super) fn enter_side(
        &mut self,
        side: &str,
        choice: &Value,
    ) -> Result<Option<PathCondition>> {
        let mut provenance = Provenance::of(side, [choice])?.without_text();
        if let Some(outer) = &self.condition {
            provenance = provenance.combine(&outer.provenance);
        }
        Ok(self.condition.replace(PathCondition {
            provenance: Arc::new(provenance),
            since: Epoch::advance(),
        }))
    }

    /// Returns the current path, as ending with `outcome`.
    pub(super) fn current_path<T>(&self, outcome: T) -> Path<T> {
        Path {
            condition: self.path_condition().unwrap_or_default(),
            outcome,
        }
    }

    /// Evaluates both sides of a conditional expression, and returns a value that may be either.
    ///
    /// A side with no expression gives `choice` itself, as one side of `and` and of `or` does.
    pub(super) fn eval_both_sides(
        &mut self,
        frame: &mut Frame,
        choice: &Value,
        then: Option<&Expr>,
        otherwise: Option<&Expr>,
    ) -> Result<Value> {
        let mut paths = Vec::new();
        let mut failure = None;
        for (side, expression) in [("then", then), ("else", otherwise)] {
            let outer_condition = self.enter_side(side, choice)?;
            let value = match expression {
                Some(expression) => self.eval(frame, expression),
                None => Ok(choice.clone()),
            };
            let path = value.map(|value| self.current_path(value));
            self.condition = outer_condition;
            match path {
                Ok(path) => paths.push(path),
                Err(error) if error.kind() == ErrorKind::Fail => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        if failure.is_some() {
            self.record_failure_condition(choice)?;
        }
        join_values(&paths, failure)
    }

    /// Runs both sides of an `if` statement, and joins those that reach its end.
    pub(super) fn run_both_sides(
        &mut self,
        frame: &mut Frame,
        choice: &Value,
        then: &[Stmt],
        otherwise: &[Stmt],
    ) -> Result<Flow> {
        let exits_before = frame.exits.count();
        let variables_before = frame.slots.clone();
        let mut paths = Vec::new();
        for (side, body) in [("then", then), ("else", otherwise)] {
            frame.slots.clone_from(&variables_before);
            let outer_condition = self.enter_side(side, choice)?;
            let flow = self.run_block(frame, body);
            let path = self.end_path(frame, flow);
            self.condition = outer_condition;
            if let Some(path) = path? {
                paths.push(path);
            }
        }

        if frame.exits.count() > exits_before {
            // Some path skips what follows. This condition lasts until that path is joined, at the
            // end of the loop or the function.
            self.enter_side("after", choice)?;
        } else if paths.len() < 2 {
            self.record_failure_condition(choice)?;
        }
        join_variables(frame, &paths)
    }

    /// Records a choice of which one side was dropped, so that a change to it still shows.
    fn record_failure_condition(&mut self, choice: &Value) -> Result<()> {
        let digest = Provenance::of_value(choice)?.digest;
        self.failure_conditions = Digest::of((self.failure_conditions, digest));
        Ok(())
    }

    /// Ends the current path at the end of a block that gave `flow`. A path that goes on is
    /// returned, one that left early is put among the frame's exits, and one that failed is
    /// dropped.
    pub(super) fn end_path(
        &self,
        frame: &mut Frame,
        flow: Result<Flow>,
    ) -> Result<Option<Path<Vec<Slot>>>> {
        match catch_failure(frame, flow)? {
            Flow::Next => return Ok(Some(self.current_path(frame.slots.clone()))),
            Flow::Break => {
                let path = self.current_path(frame.slots.clone());
                frame.exits.broke.push(path);
            }
            Flow::Continue => {
                let path = self.current_path(frame.slots.clone());
                frame.exits.continued.push(path);
            }
            Flow::Return(value) => frame.exits.returned.push(self.current_path(value)),
            Flow::NoPathLeft => {}
        }
        Ok(None)
    }

    /// Returns the result of a function whose body gave `flow`, from every path that returned.
    pub(super) fn join_returns(&self, frame: &mut Frame, flow: Result<Flow>) -> Result<Value> {
        let last_result = match catch_failure(frame, flow)? {
            Flow::Return(value) => Some(value),
            Flow::NoPathLeft => None,
            Flow::Next | Flow::Break | Flow::Continue => Some(Value::None),
        };
        if let Some(value) = last_result {
            if frame.exits.returned.is_empty() {
                return Ok(value);
            }
            frame.exits.returned.push(self.current_path(value));
        }
        join_values(&frame.exits.returned, frame.exits.failure.take())
    }
}
