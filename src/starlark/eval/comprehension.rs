//! Evaluates list and dict comprehensions.
//!
//! A clause whose sequence or condition is unknown runs the rest of the comprehension once, under a
//! path condition. The result then holds all that might be in it, and is made unknown at the end.

use super::frame::{Flow, Frame};
use super::loops::visit_items;
use crate::starlark::budget;
use crate::starlark::error::{Result, or_unknown};
use crate::starlark::syntax::ast::{Clause, Comprehension};
use crate::starlark::value::{Map, Provenance, Thread, Unknown, Value};

/// A comprehension that is being evaluated.
struct Collector<'c> {
    comprehension: &'c Comprehension,
    /// The items so far. For a dict, keys and values come by turns.
    items: Vec<Value>,
    /// The unknown sequences and conditions that decide which items there really are.
    choices: Vec<Value>,
}

impl Thread<'_> {
    /// Returns the list or dict that a comprehension makes.
    pub(super) fn eval_comprehension(
        &mut self,
        frame: &mut Frame,
        comprehension: &Comprehension,
    ) -> Result<Value> {
        let mut collector = Collector {
            comprehension,
            items: Vec::new(),
            choices: Vec::new(),
        };
        self.run_clauses(frame, &comprehension.clauses, &mut collector)?;
        let Collector { items, choices, .. } = collector;

        let result = if comprehension.key.is_none() {
            Value::list(items)
        } else if choices.is_empty() {
            dict_from_flat_entries(&items)?
        } else {
            // An entry that may not be there must not replace one with the same key.
            unknown_dict(&items)?
        };
        if !choices.is_empty() {
            result.make_unknown(&Provenance::of("comprehension", &choices)?.without_text())?;
        }
        Ok(result)
    }

    /// Runs the first of `clauses`, and the rest inside it. With none left, it adds one item.
    fn run_clauses(
        &mut self,
        frame: &mut Frame,
        clauses: &[Clause],
        collector: &mut Collector,
    ) -> Result<()> {
        let Some(clause) = clauses.first() else {
            if let Some(key) = &collector.comprehension.key {
                collector.items.push(self.eval(frame, key)?);
            }
            let value = self.eval(frame, &collector.comprehension.value)?;
            collector.items.push(value);
            return Ok(());
        };
        let subject = match clause {
            Clause::For { sequence, .. } => self.eval(frame, sequence)?,
            Clause::If(condition) => self.eval(frame, condition)?,
        };

        if subject.as_unknown().is_some() {
            let outer_condition = self.enter_side("clause", &subject)?;
            let item = Unknown::item_of(&subject)?;
            let result = self.enter_clause(frame, clauses, item, collector);
            self.condition = outer_condition;
            collector.choices.push(subject);
            return result;
        }
        if let Clause::For { .. } = clause {
            visit_items(&subject, |item| {
                self.enter_clause(frame, clauses, item, collector)?;
                Ok(Flow::Next)
            })?;
        } else if subject.truth()? {
            self.enter_clause(frame, clauses, Value::None, collector)?;
        }
        Ok(())
    }

    /// Runs what is inside the first of `clauses` once. If that is a `for`, it binds `item` first.
    #[inline]
    fn enter_clause(
        &mut self,
        frame: &mut Frame,
        clauses: &[Clause],
        item: Value,
        collector: &mut Collector,
    ) -> Result<()> {
        if let Clause::For { target, .. } = &clauses[0] {
            self.assign(frame, target, item)?;
        }
        budget::nested(|| self.run_clauses(frame, &clauses[1..], collector))
    }
}

/// Makes a dict of keys and values that come by turns. It is unknown if any key is.
pub fn dict_from_flat_entries(flat_entries: &[Value]) -> Result<Value> {
    or_unknown(known_dict(flat_entries), || unknown_dict(flat_entries))
}

/// Makes a dict of keys and values that come by turns, or fails with the unknown error.
fn known_dict(flat_entries: &[Value]) -> Result<Value> {
    let mut entries = Map::default();
    for entry in flat_entries.chunks(2) {
        entries.insert(entry[0].hashable()?.clone(), entry[1].clone());
    }
    Ok(Value::dict(entries))
}

/// Makes an unknown dict that may hold any of these keys and values.
fn unknown_dict(flat_entries: &[Value]) -> Result<Value> {
    Provenance::of("{}", flat_entries)?.into_unknown_container("dict", [], flat_entries)
}
