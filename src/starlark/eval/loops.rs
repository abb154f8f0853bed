//! Runs `for` loops, over known sequences and over unknown ones.
//!
//! Either kind joins the paths that `continue` and `break` cut short under an unknown condition. A
//! loop over an unknown may run any number of times, so its body runs on an unknown item until a
//! further pass would tell nothing new. A list that became unknown only by having known items
//! appended does better: the loop visits each of its possible items.

use super::frame::{Flow, Frame, Slot};
use super::paths::join_variables;
use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::syntax::ast::{Expr, Stmt};
use crate::starlark::value::{Digest, Provenance, Thread, Unknown, Value};

/// How often the body of a loop over an unknown may run before the variables must have settled.
const MAX_PASSES: usize = 12;

/// A `for` statement whose sequence has been evaluated.
struct Loop<'l> {
    target: &'l Expr,
    sequence: &'l Value,
    body: &'l [Stmt],
}

impl Thread<'_> {
    /// Runs `for target in sequence: body`.
    pub(super) fn run_loop(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        sequence: &Value,
        body: &[Stmt],
    ) -> Result<Flow> {
        // The paths that wait for an enclosing loop must not be joined by this one.
        let outer_broke = std::mem::take(&mut frame.exits.broke);
        let outer_continued = std::mem::take(&mut frame.exits.continued);
        let outer_condition = self.condition.clone();
        let returns_before = frame.exits.returned.len();

        let the_loop = Loop {
            target,
            sequence,
            body,
        };
        let mut flow = match sequence.as_unknown() {
            Some(unknown) => self.run_unknown_loop(frame, &the_loop, unknown),
            None => visit_items(sequence, |item| self.run_pass(frame, &the_loop, item)),
        };
        if let Ok(Flow::Break) = flow {
            flow = Ok(Flow::Next);
        }
        if !frame.exits.broke.is_empty() {
            if let Some(last_path) = self.end_path(frame, flow)? {
                frame.exits.broke.push(last_path);
            }
            let paths = std::mem::take(&mut frame.exits.broke);
            flow = join_variables(frame, &paths);
        }

        // Unless some path has returned, all that entered the loop have met again.
        if frame.exits.returned.len() == returns_before {
            self.condition = outer_condition;
        }
        frame.exits.broke = outer_broke;
        frame.exits.continued = outer_continued;
        flow
    }

    /// Runs a loop's body on one item.
    #[inline]
    fn run_pass(&mut self, frame: &mut Frame, the_loop: &Loop, item: Value) -> Result<Flow> {
        self.assign(frame, the_loop.target, item)?;
        self.run_body(frame, the_loop.body)
    }

    /// Runs a loop's body, and joins the paths that `continue` cut short.
    #[inline]
    fn run_body(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        let flow = self.run_block(frame, body);
        if frame.exits.continued.is_empty() {
            return flow;
        }
        if let Some(last_path) = self.end_path(frame, flow)? {
            frame.exits.continued.push(last_path);
        }
        let paths = std::mem::take(&mut frame.exits.continued);
        join_variables(frame, &paths)
    }

    /// Runs a loop whose sequence is `unknown`.
    fn run_unknown_loop(
        &mut self,
        frame: &mut Frame,
        the_loop: &Loop,
        unknown: &Unknown,
    ) -> Result<Flow> {
        let Some(items) = unknown.possible_items() else {
            let item = Unknown::item_of(the_loop.sequence)?;
            return self.run_until_settled(frame, the_loop, &item);
        };
        budget::charge_steps(items.len() / 4)?;
        for item in items {
            let condition_before = self.condition.clone();
            let exits_before = frame.exits.count();
            let flow = if item.is_certain {
                self.run_pass(frame, the_loop, item.value)?
            } else {
                self.run_until_settled(frame, the_loop, &item.value)?
            };
            // Unless some path has left the loop, the next item is reached whenever this one was.
            if frame.exits.count() == exits_before {
                self.condition = condition_before;
            }
            if !matches!(flow, Flow::Next | Flow::Continue) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs a loop's body on `item` as if any number of times, including none.
    ///
    /// Each pass is a choice between running the body and skipping it. Variables only ever gain
    /// fragments by that, so the passes end when one of them has added nothing.
    fn run_until_settled(
        &mut self,
        frame: &mut Frame,
        the_loop: &Loop,
        item: &Value,
    ) -> Result<Flow> {
        let exits_before = frame.exits.count();
        let mut previous_summary = None;
        for _ in 0..MAX_PASSES {
            let side = if frame.exits.count() > exits_before {
                "for, unless it was left"
            } else {
                "for"
            };
            self.enter_side(side, the_loop.sequence)?;
            let skipped = self.current_path(frame.slots.clone());
            self.assign(frame, the_loop.target, item.clone())?;
            let flow = self.run_body(frame, the_loop.body);

            if let Some(last_path) = self.end_path(frame, flow)? {
                frame.exits.continued.push(last_path);
            }
            let mut paths = std::mem::take(&mut frame.exits.continued);
            paths.push(skipped);
            join_variables(frame, &paths)?;

            let summary = Some(summarize_variables(&frame.slots)?);
            if summary == previous_summary {
                return Ok(Flow::Next);
            }
            previous_summary = summary;
        }
        bail!("a loop over an unknown value does not settle")
    }
}

/// Returns a hash of which variables are unknown, and of how much each may hold.
///
/// Their digests cannot serve, since those change with every pass.
fn summarize_variables(slots: &[Slot]) -> Result<u64> {
    let mut summary = Digest::default();
    for value in slots.iter().filter_map(Slot::get) {
        if value.is_unfrozen() {
            let provenance = Provenance::of_value(&value)?;
            summary.add(value.as_unknown().is_some());
            summary.add(value.type_name());
            summary.add(provenance.has_unknown_text);
            summary.add(provenance.fragment_count());
        }
    }
    Ok(summary.finish_and_reset())
}

/// Hands each item of a known sequence to `visit`, until that leaves the loop.
pub fn visit_items(sequence: &Value, mut visit: impl FnMut(Value) -> Result<Flow>) -> Result<Flow> {
    // The guard forbids changes, so a list can stay locked for reading and need not be copied.
    let _guard = sequence.container_state().map(|state| state.start_loop());
    let locked;
    let copied;
    let items: &[Value] = match sequence.require_known()? {
        Value::List(list) => {
            locked = list.read();
            &locked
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
