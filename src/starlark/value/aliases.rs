//! Finds the mutable values that an unknown may be or may hold.
//!
//! Two variables can name one list, and a change through either shows through both. An unknown
//! made from a list must keep that link, or an item appended later would be missing from its
//! provenance. Only values that can still change matter, so frozen ones are left out.

use std::sync::Arc;

use super::epoch::Epoch;
use super::structs::Struct;
use super::types::Value;
use crate::starlark::budget;
use crate::starlark::error::Result;

/// Distinct values that can still change, in the order in which they were added.
#[derive(Default)]
pub(super) struct AliasSet(Vec<Value>);

impl AliasSet {
    /// Returns the aliases of a container that may hold the items of each value in `copied_from`,
    /// and each of `items` itself.
    pub(super) fn of_container<'v>(
        copied_from: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Self> {
        let mut aliases = Self::default();
        for source in copied_from {
            aliases.add_contents(source)?;
        }
        for item in items {
            aliases.add_with_contents(item)?;
        }
        Ok(aliases)
    }

    /// Returns how many values there are.
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the values, in the order in which they were added.
    pub(super) fn into_vec(self) -> Vec<Value> {
        self.0
    }

    /// Adds a value if it can change and is not here yet, and returns whether it was added.
    ///
    /// A known container is marked as aliased, so that any later change makes it unknown. That is
    /// how the change becomes visible to the unknowns which hold it.
    pub(super) fn add(&mut self, value: &Value) -> Result<bool> {
        budget::charge_steps(self.0.len() / 32)?;
        if !value.can_change() || value.is_among(&self.0) {
            return Ok(false);
        }
        if let Some(state) = value.container_state() {
            state.mark_aliased();
        }
        self.0.push(value.clone());
        Ok(true)
    }

    /// Adds a value and all that is inside it.
    pub(super) fn add_with_contents(&mut self, value: &Value) -> Result<()> {
        // A tuple or struct is never added, but may hold a list. A container that is frozen, or
        // is here already, holds nothing new.
        let is_immutable_type = value.created().is_none();
        if is_immutable_type || self.add(value)? {
            self.add_contents(value)?;
        }
        Ok(())
    }

    /// Adds all that is inside a value, at any depth.
    pub(super) fn add_contents(&mut self, value: &Value) -> Result<()> {
        if let Some(unknown) = value.as_unknown() {
            let added_aliases = unknown.all_added_aliases()?;
            for alias in unknown.aliases.iter().chain(&added_aliases) {
                self.add(alias)?;
            }
            return Ok(());
        }
        match value {
            Value::List(list) => self.add_items(list.read().iter()),
            Value::Tuple(items) => self.add_items(items.iter()),
            Value::Dict(map) => self.add_items(map.read().values()),
            _ => match value.downcast::<Struct>() {
                Some(fields) => self.add_items(fields.values.iter()),
                None => Ok(()),
            },
        }
    }

    /// Adds the items of a container, each with all that is inside it.
    fn add_items<'v>(&mut self, items: impl Iterator<Item = &'v Value>) -> Result<()> {
        budget::nested(|| {
            for item in items {
                // Most items are strings, which are skipped at no charge.
                if !matches!(item, Value::Str(_)) {
                    budget::charge_steps(1)?;
                    self.add_with_contents(item)?;
                }
            }
            Ok(())
        })
    }
}

impl Value {
    /// Returns when a list, dict, set or unknown was made.
    pub(super) fn created(&self) -> Option<Epoch> {
        match self {
            Value::Unknown(unknown) => Some(unknown.created),
            _ => Some(self.container_state()?.created),
        }
    }

    /// Returns whether this is a list, dict, set or unknown that the current file made.
    pub(in crate::starlark) fn is_unfrozen(&self) -> bool {
        self.created().is_some_and(|created| !created.is_frozen())
    }

    /// Returns whether the program may still change this value in place.
    pub(super) fn can_change(&self) -> bool {
        // An unknown of one of these types is as immutable as a known one.
        self.is_unfrozen() && !matches!(self.type_name(), "string" | "bool" | "int" | "select")
    }

    /// Returns the values that this one may be, with itself last.
    pub(super) fn identities(&self) -> impl Iterator<Item = &Value> {
        let others = match self.as_unknown() {
            Some(unknown) => &unknown.aliases[..unknown.identity_count],
            None => &[],
        };
        others.iter().chain([self])
    }

    /// Returns what tells a list, dict, set or unknown from another with the same contents.
    pub(super) fn address(&self) -> Option<usize> {
        match self {
            Value::Unknown(unknown) => Some(Arc::as_ptr(unknown).addr()),
            _ => Some(std::ptr::from_ref(self.container_state()?).addr()),
        }
    }

    /// Returns whether this very container or unknown is one of `values`.
    pub(super) fn is_among(&self, values: &[Value]) -> bool {
        let address = self.address();
        values.iter().any(|value| value.address() == address)
    }

    /// Returns whether no program can tell the two values apart. Two equal lists are not
    /// identical, since one can be changed, and neither are `1` and `1.0`.
    pub(in crate::starlark) fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Object(a), Value::Object(b)) if Arc::ptr_eq(a, b) => return true,
            (Value::Tuple(a), Value::Tuple(b)) if Arc::ptr_eq(a, b) => return true,
            _ => {}
        }
        if self.address().is_some() || other.address().is_some() {
            return self.address() == other.address();
        }
        self.type_name() == other.type_name() && self == other
    }
}
