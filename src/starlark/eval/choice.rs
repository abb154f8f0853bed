//! Choices on an unknown take every side.
//!
//! Each side starts from the same variables, and those that end up different become unknown. A container that is
//! older than the side which changes it becomes unknown too. A side that calls `fail` is dropped: had Bazel taken
//! it, there would be no package.

use std::sync::Arc;

use super::Thread;
use super::frame::{Frame, Slot};
use super::statements::Flow;
use crate::starlark::syntax::ast::{Expr, Stmt};
use crate::starlark::value::Epoch;
use crate::starlark::{Digest, Error, ErrorKind, Provenance, Result, Unknown, Value, bail, budget};

#[derive(Clone)]
pub struct PathCondition {
    pub condition: Arc<Provenance>,
    since: Epoch,
}

/// What one path through the code left, and under which condition.
type Path<T> = (Arc<Provenance>, T);

/// Paths that left early while others went on. They join the rest where they were headed.
#[derive(Default)]
pub struct Exits {
    returned: Vec<Path<Value>>,
    broke: Vec<Path<Vec<Slot>>>,
    continued: Vec<Path<Vec<Slot>>>,
    /// Stands if no path is left.
    failure: Option<Error>,
}

impl Exits {
    fn count(&self) -> usize {
        self.returned.len() + self.broke.len() + self.continued.len()
    }
}

/// What a loop puts aside while it runs.
pub struct OuterLoop {
    doubt: Option<PathCondition>,
    returned: usize,
    broke: Vec<Path<Vec<Slot>>>,
    continued: Vec<Path<Vec<Slot>>>,
}

impl Thread<'_> {
    /// Enters one side of a choice, and returns the doubt to go back to.
    pub(super) fn enter_side(
        &mut self,
        side: &str,
        choice: &Value,
    ) -> Result<Option<PathCondition>> {
        let mut condition = Provenance::of(side, [choice])?.without_text();
        if let Some(outer) = &self.doubt {
            condition = condition.combine(&outer.condition);
        }
        Ok(self.doubt.replace(PathCondition {
            condition: Arc::new(condition),
            since: Epoch::advance(),
        }))
    }

    fn path<T>(&self, left: T) -> Path<T> {
        (self.path_condition().unwrap_or_default(), left)
    }

    /// Fails as unknown if a change to `container` made now may not happen, or is a change to an unknown too.
    pub(super) fn check_certain(&self, container: &Value) -> Result<()> {
        let Some(guard) = container
            .require_known()?
            .guard()
            .filter(|guard| !guard.born.is_frozen())
        else {
            return Ok(());
        };
        let is_older = self
            .doubt
            .as_ref()
            .is_some_and(|doubt| guard.born < doubt.since);
        if is_older || guard.is_aliased() {
            Err(Error::unknown())
        } else {
            Ok(())
        }
    }

    pub(super) fn absorb<'v>(
        &self,
        container: &Value,
        operation: &str,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Result<()> {
        container.absorb(
            &Provenance::of(operation, operands)?
                .combine(&self.path_condition().unwrap_or_default()),
        )
    }

    pub(super) fn absorb_items(&self, list: &Value, items: Vec<Value>) -> Result<()> {
        let change =
            Provenance::of("append", &items)?.combine(&self.path_condition().unwrap_or_default());
        list.absorb_items(&change, items, self.doubt.is_none())
    }

    /// Either side's value. A side with no expression gives the choice itself, as in `and` and `or`.
    pub(super) fn both_values(
        &mut self,
        frame: &mut Frame,
        choice: &Value,
        sides: [Option<&Expr>; 2],
    ) -> Result<Value> {
        let (mut paths, mut failure) = (Vec::new(), None);
        for (name, side) in ["then", "else"].into_iter().zip(sides) {
            let outer = self.enter_side(name, choice)?;
            let value = side.map_or_else(|| Ok(choice.clone()), |side| self.eval(frame, side));
            let path = value.map(|value| self.path(value));
            self.doubt = outer;
            match path {
                Ok(path) => paths.push(path),
                Err(error) if error.kind() == ErrorKind::Fail => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        if failure.is_some() {
            self.assume(choice)?;
        }
        join_values(&paths, failure)
    }

    /// Notes a choice of which one side is dropped, so that a change to it still shows.
    fn assume(&mut self, choice: &Value) -> Result<()> {
        self.failure_conditions = Digest::of((
            self.failure_conditions,
            Provenance::of_value(choice)?.digest,
        ));
        Ok(())
    }

    pub(super) fn both_blocks(
        &mut self,
        frame: &mut Frame,
        choice: &Value,
        sides: [&[Stmt]; 2],
    ) -> Result<Flow> {
        let (exits, start, mut paths) = (frame.exits.count(), frame.slots.clone(), Vec::new());
        for (name, side) in ["then", "else"].into_iter().zip(sides) {
            frame.slots.clone_from(&start);
            let outer = self.enter_side(name, choice)?;
            let going_on = self
                .block(frame, side)
                .or_else(|error| drop_path(frame, error));
            let going_on = going_on.map(|flow| self.set_aside(frame, flow));
            self.doubt = outer;
            paths.extend(going_on?);
        }
        if paths.len() < 2 && frame.exits.count() == exits {
            self.assume(choice)?;
        }
        if frame.exits.count() > exits {
            self.enter_side("after", choice)?;
        }
        join_slots(frame, paths)
    }

    /// Notes a path that leaves, or returns one that goes on.
    fn set_aside(&self, frame: &mut Frame, flow: Flow) -> Option<Path<Vec<Slot>>> {
        match flow {
            Flow::Next => return Some(self.path(frame.slots.clone())),
            Flow::Break => frame.exits.broke.push(self.path(frame.slots.clone())),
            Flow::Continue => frame.exits.continued.push(self.path(frame.slots.clone())),
            Flow::Return(value) => frame.exits.returned.push(self.path(value)),
            Flow::Gone => {}
        }
        None
    }

    /// Runs a loop's body, and joins the paths that `continue` cut short.
    #[inline]
    pub(super) fn iteration(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        let flow = self.block(frame, body);
        if frame.exits.continued.is_empty() {
            return flow;
        }
        let flow = flow.or_else(|error| drop_path(frame, error))?;
        let going_on = self.set_aside(frame, flow);
        let paths = frame.exits.continued.drain(..).chain(going_on).collect();
        join_slots(frame, paths)
    }

    pub(super) fn enter_loop(&self, frame: &mut Frame) -> OuterLoop {
        OuterLoop {
            doubt: self.doubt.clone(),
            returned: frame.exits.returned.len(),
            broke: std::mem::take(&mut frame.exits.broke),
            continued: std::mem::take(&mut frame.exits.continued),
        }
    }

    /// Joins the paths that `break` cut short.
    pub(super) fn leave_loop(
        &mut self,
        frame: &mut Frame,
        outer: OuterLoop,
        flow: Result<Flow>,
    ) -> Result<Flow> {
        let mut flow = flow.map(|flow| {
            if matches!(flow, Flow::Break) {
                Flow::Next
            } else {
                flow
            }
        });
        if !frame.exits.broke.is_empty() {
            let last = flow.or_else(|error| drop_path(frame, error))?;
            let going_on = self.set_aside(frame, last);
            let paths = frame.exits.broke.drain(..).chain(going_on).collect();
            flow = join_slots(frame, paths);
        }
        if frame.exits.returned.len() == outer.returned {
            self.doubt = outer.doubt;
        }
        (frame.exits.broke, frame.exits.continued) = (outer.broke, outer.continued);
        flow
    }

    pub(super) fn unknown_loop(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        sequence: &Value,
        body: &[Stmt],
    ) -> Result<Flow> {
        let Some(items) = sequence
            .as_unknown()
            .and_then(|unknown| unknown.possible_items())
        else {
            return self.repeat(
                frame,
                target,
                sequence,
                Unknown::part(&Provenance::default(), &[sequence])?,
                body,
            );
        };
        budget::charge_steps(items.len() / 4)?;
        for (item, is_sure) in items {
            let (doubt, exits) = (self.doubt.clone(), frame.exits.count());
            let flow = if is_sure {
                self.assign(frame, target, item)?;
                self.iteration(frame, body)?
            } else {
                self.repeat(frame, target, sequence, item, body)?
            };
            if frame.exits.count() == exits {
                self.doubt = doubt;
            }
            if !matches!(flow, Flow::Next | Flow::Continue) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs the body on an item until another pass would tell nothing new. It may also not run at all.
    fn repeat(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        sequence: &Value,
        item: Value,
        body: &[Stmt],
    ) -> Result<Flow> {
        const MAX_PASSES: usize = 12;
        let (mut before, exits) = (None, frame.exits.count());
        for _ in 0..MAX_PASSES {
            self.enter_side(
                if frame.exits.count() > exits {
                    "for, unless it was left"
                } else {
                    "for"
                },
                sequence,
            )?;
            let skipped = self.path(frame.slots.clone());
            self.assign(frame, target, item.clone())?;
            let flow = self
                .iteration(frame, body)
                .or_else(|error| drop_path(frame, error))?;
            let going_on = self.set_aside(frame, flow);
            let paths = frame
                .exits
                .continued
                .drain(..)
                .chain(going_on)
                .chain([skipped])
                .collect();
            join_slots(frame, paths)?;
            let now = Some(knowledge(&frame.slots)?);
            if std::mem::replace(&mut before, now) == now {
                return Ok(Flow::Next);
            }
        }
        bail!("a loop over an unknown value does not settle")
    }

    /// A function's result, from every path that returned.
    pub(super) fn result(&self, frame: &mut Frame, flow: Result<Flow>) -> Result<Value> {
        let value = match flow.or_else(|error| drop_path(frame, error))? {
            Flow::Return(value) => Some(value),
            Flow::Gone => None,
            _ => Some(Value::None),
        };
        match value {
            Some(value) if frame.exits.returned.is_empty() => Ok(value),
            _ => {
                frame
                    .exits
                    .returned
                    .extend(value.map(|value| self.path(value)));
                join_values(&frame.exits.returned, frame.exits.failure.take())
            }
        }
    }
}

fn drop_path(frame: &mut Frame, error: Error) -> Result<Flow> {
    if error.kind() != ErrorKind::Fail {
        return Err(error);
    }
    frame.exits.failure = Some(error);
    Ok(Flow::Gone)
}

fn conditions<T>(paths: &[Path<T>]) -> Provenance {
    paths
        .iter()
        .fold(Provenance::default(), |all, (condition, _)| {
            all.combine(condition)
        })
}

fn join_values(paths: &[Path<Value>], failure: Option<Error>) -> Result<Value> {
    if paths.is_empty() {
        return Err(failure.unwrap_or_else(Error::unknown));
    }
    Unknown::either(
        &conditions(paths),
        &paths.iter().map(|(_, value)| value).collect::<Vec<_>>(),
    )
}

fn join_slots(frame: &mut Frame, paths: Vec<Path<Vec<Slot>>>) -> Result<Flow> {
    if paths.is_empty() {
        return Ok(Flow::Gone);
    }
    budget::charge_steps(paths.len() * frame.slots.len())?;
    let choice = conditions(&paths);
    for (index, slot) in frame.slots.iter_mut().enumerate() {
        let versions = || paths.iter().map(|(_, slots)| &slots[index]);
        if versions().all(|version| version.is_same(slot)) {
            continue;
        }
        let values: Vec<Value> = versions().filter_map(Slot::get).collect();
        let joined = (!values.is_empty())
            .then(|| Unknown::either(&choice, &values.iter().collect::<Vec<_>>()))
            .transpose()?;
        *slot = match versions().find(|version| matches!(version, Slot::Shared(_))) {
            Some(Slot::Shared(shared)) => {
                *shared.lock() = joined;
                Slot::Shared(shared.clone())
            }
            _ => Slot::Own(joined),
        };
    }
    Ok(Flow::Next)
}

/// A hash of which variables are unknown, and of what all of them mention.
fn knowledge(slots: &[Slot]) -> Result<u64> {
    let mut digest = Digest::default();
    for value in slots
        .iter()
        .filter_map(Slot::get)
        .filter(|value| value.born().is_some_and(|born| !born.is_frozen()))
    {
        let facts = Provenance::of_value(&value)?;
        digest.add((
            value.as_unknown().is_some(),
            value.type_name(),
            facts.has_unknown_text,
            facts.fragment_count(),
        ));
    }
    Ok(digest.finish_and_reset())
}
