//! Changes to a list, dict or set that cannot be carried out exactly.
//!
//! That is so if the container or an operand is unknown, if the change happens on only one side of
//! a choice, or if some unknown may be the container. The contents are then left alone, and the
//! container becomes unknown in place, with the change added to its provenance. Every reference to
//! the container sees that, so containers need not be copied when a choice is entered.

use super::aliases::AliasSet;
use super::construct::charge_container;
use super::epoch::Epoch;
use super::provenance::Provenance;
use super::types::{PossibleItem, Thread, Unknown, Value};
use crate::starlark::budget;
use crate::starlark::error::{Error, Result};

impl Thread<'_> {
    /// Fails with the unknown error unless a change to `container` can be carried out exactly.
    pub(in crate::starlark) fn require_exact_change(&self, container: &Value) -> Result<()> {
        let Some(state) = container.require_known()?.container_state() else {
            return Ok(());
        };
        if state.created.is_frozen() {
            // The change itself will report the mistake.
            return Ok(());
        }
        // A container made on this side of a choice does not exist on the other side.
        let is_shared_with_other_side = match &self.condition {
            Some(condition) => state.created < condition.since,
            None => false,
        };
        if is_shared_with_other_side || state.is_aliased() {
            return Err(Error::unknown());
        }
        Ok(())
    }

    /// Makes `container` unknown, as changed by an operation under the current path condition.
    pub(in crate::starlark) fn record_change<'v>(
        &self,
        container: &Value,
        operation: &str,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Result<()> {
        let change = self.under_path_condition(Provenance::of(operation, operands)?);
        container.make_unknown(&change)
    }

    /// Does what [`Thread::record_change`] does, for appending `items` to a list. The list also
    /// keeps its possible items, so that a later loop can still visit each by itself.
    pub(super) fn record_append(&self, list: &Value, items: Vec<Value>) -> Result<()> {
        let change = self.under_path_condition(Provenance::of("append", &items)?);
        let earlier_items = list.take_possible_items();
        list.make_unknown(&change)?;
        list.add_aliases([], &items)?;

        if let Value::List(_) = list
            && let Some(unknown) = list.as_unknown()
            && let Some(mut possible_items) = earlier_items
        {
            charge_container(items.len());
            let is_certain = self.condition.is_none();
            for value in items {
                possible_items.push(PossibleItem { value, is_certain });
            }
            *unknown.possible_items.lock() = Some(possible_items);
        }
        Ok(())
    }
}

impl Value {
    /// Returns the items of a known sequence, or takes the possible items of an unknown one.
    fn take_possible_items(&self) -> Option<Vec<PossibleItem>> {
        if let Some(unknown) = self.as_unknown() {
            return unknown.possible_items.lock().take();
        }
        let items = self.items().ok()?.into_iter();
        let certain_items = items.map(|value| PossibleItem {
            value,
            is_certain: true,
        });
        Some(certain_items.collect())
    }

    /// Makes this value, and each value that it may be, unknown from here on. `change` is the
    /// provenance of what changed it. A value that cannot change is left alone.
    pub(in crate::starlark) fn make_unknown(&self, change: &Provenance) -> Result<()> {
        for value in self.identities() {
            if !value.can_change() {
                continue;
            }
            budget::charge_steps(1 + change.fragment_count() / 64)?;
            if let Some(state) = value.container_state()
                && state.unknown.get().is_none()
            {
                let aliases = AliasSet::of_container([value], [])?.into_vec();
                let provenance = Provenance::of("was", [value])?;
                let unknown = Unknown::new(provenance, value.type_name(), aliases, 0);
                state.unknown.get_or_init(|| unknown);
            }
            if let Some(unknown) = value.as_unknown() {
                *unknown.possible_items.lock() = None;
                let mut history = unknown.history.lock();
                history.provenance.record_change(change)?;
                history.last_change = Epoch::advance();
            }
        }
        Ok(())
    }

    /// Records that the change which made this value unknown may have put into it the items of
    /// each value in `copied_from`, and each of `items` itself.
    pub(in crate::starlark) fn add_aliases<'v>(
        &self,
        copied_from: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<()> {
        let aliases = AliasSet::of_container(copied_from, items)?.into_vec();
        for value in self.identities() {
            if value.can_change()
                && let Some(unknown) = value.as_unknown()
            {
                budget::charge_bytes(size_of_val(&aliases[..]))?;
                unknown.added_aliases.lock().extend_from_slice(&aliases);
            }
        }
        Ok(())
    }
}
