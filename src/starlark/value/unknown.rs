//! Values that come from a repository which is not there.

use std::sync::Arc;

use parking_lot::Mutex;

use super::provenance::StoredProvenance;
use super::{Digest, Epoch, Provenance, Value, charge};
use crate::starlark::{Result, Struct, budget};

pub struct Unknown {
    pub type_name: &'static str,
    /// Grows when the program changes the value in place. The epoch says when it last did.
    facts: Mutex<(StoredProvenance, Epoch)>,
    /// Values that can change and that this one may be or hold. A change to one is a change to this.
    aliases: Vec<Value>,
    /// How many of the first aliases it may be. A change to this is a change to those.
    may_be: usize,
    /// Further aliases, which a change in place has put in it.
    gained: Mutex<Vec<Value>>,
    /// For a list that has only been appended to: each item, and whether it is surely there.
    items: Mutex<Option<Vec<(Value, bool)>>>,
    born: Epoch,
}

impl Provenance {
    pub fn into_unknown(self, type_name: &'static str) -> Value {
        let facts = if matches!(type_name, "bool" | "int") {
            self.without_text()
        } else {
            self
        };
        Value::Unknown(Unknown::new(facts, type_name, Vec::new(), 0))
    }

    /// A new container, which may share the items of `sources` and hold `items` themselves.
    pub fn into_unknown_container<'v>(
        self,
        type_name: &'static str,
        sources: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Value> {
        if matches!(type_name, "string" | "bool" | "int") {
            return Ok(self.into_unknown(type_name));
        }
        Ok(Value::Unknown(Unknown::new(
            self,
            type_name,
            Aliases::of(sources, items)?.0,
            0,
        )))
    }
}

impl Unknown {
    pub const ANY_TYPE: &'static str = "unknown";

    fn new(
        facts: Provenance,
        type_name: &'static str,
        aliases: Vec<Value>,
        may_be: usize,
    ) -> Arc<Unknown> {
        charge(facts.fragment_count() / 16 + aliases.len());
        let born = Epoch::now();
        Arc::new(Unknown {
            type_name,
            facts: Mutex::new((StoredProvenance::new(facts), Epoch::NEVER)),
            aliases,
            may_be,
            gained: Mutex::default(),
            items: Mutex::default(),
            born,
        })
    }

    pub fn symbol(file: &str, symbol: &str) -> Value {
        Provenance::of_symbol(file, symbol).into_unknown(Self::ANY_TYPE)
    }

    /// One of `values`, as `choice` decides.
    pub fn either(choice: &Provenance, values: &[&Value]) -> Result<Value> {
        let first = values[0];
        if values.iter().all(|value| value.is_identical(first)) {
            return Ok(first.clone());
        }
        let same_type = values
            .iter()
            .all(|value| value.type_name() == first.type_name());
        let type_name = if same_type {
            first.type_name()
        } else {
            Self::ANY_TYPE
        };
        let mut aliases = Aliases::default();
        for value in values {
            value
                .identities()
                .try_for_each(|value| aliases.add(value).map(drop))?;
        }
        let may_be = aliases.0.len();
        values
            .iter()
            .try_for_each(|value| aliases.add_contents(value))?;
        let facts = Provenance::of("either", values.iter().copied())?.combine(choice);
        Ok(Value::Unknown(Unknown::new(
            facts, type_name, aliases.0, may_be,
        )))
    }

    /// Some part of `wholes`, as `choice` decides.
    pub fn part(choice: &Provenance, wholes: &[&Value]) -> Result<Value> {
        let mut facts = Provenance::of("part", wholes.iter().copied())?.combine(choice);
        if wholes[0].type_name() == "string" {
            facts = facts.texts_as_prefixes();
        }
        let mut aliases = Aliases::default();
        wholes
            .iter()
            .try_for_each(|whole| aliases.add_deeply(whole))?;
        // Changing a part changes an unknown whole, but a known one only through its parts.
        let (may_be, held): (Vec<Value>, Vec<Value>) = aliases.0.into_iter().partition(|alias| {
            alias.as_unknown().is_some() || alias.address() != wholes[0].address()
        });
        let count = may_be.len();
        Ok(Value::Unknown(Unknown::new(
            facts,
            Self::ANY_TYPE,
            [may_be, held].concat(),
            count,
        )))
    }

    pub fn possible_items(&self) -> Option<Vec<(Value, bool)>> {
        self.items.lock().clone()
    }

    /// What it and its aliases have gained, and what those have in turn.
    fn gains(&self) -> Result<Vec<Value>> {
        let (mut found, mut next) = (self.gained.lock().clone(), 0);
        while let Some(holder) = self
            .aliases
            .get(next)
            .or_else(|| found.get(next - self.aliases.len()))
        {
            for value in holder
                .as_unknown()
                .map(|holder| holder.gained.lock().clone())
                .unwrap_or_default()
            {
                budget::charge_steps(1 + found.len() / 32)?;
                if found.iter().all(|other| other.address() != value.address()) {
                    found.push(value);
                }
            }
            next += 1;
        }
        budget::charge_steps(next / 8).map(|()| found)
    }

    pub(super) fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_stored_provenance(&self.facts.lock().0)?;
        for alias in self
            .aliases
            .iter()
            .chain(&self.gains()?)
            .filter_map(Value::as_unknown)
        {
            let (facts, changed) = &*alias.facts.lock();
            if *changed > self.born {
                digest.add_stored_provenance(facts)?;
            }
        }
        Ok(())
    }
}

/// Distinct values that can still change.
#[derive(Default)]
struct Aliases(Vec<Value>);

impl Aliases {
    /// Those within `sources`, and `items` with those within them.
    fn of<'v>(
        sources: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Self> {
        let mut aliases = Self::default();
        sources
            .into_iter()
            .try_for_each(|source| aliases.add_contents(source))?;
        items
            .into_iter()
            .try_for_each(|item| aliases.add_deeply(item))?;
        Ok(aliases)
    }

    /// Says whether the value is a new one. Any later change to it must then go through [`Value::absorb`].
    fn add(&mut self, value: &Value) -> Result<bool> {
        budget::charge_steps(self.0.len() / 32)?;
        let is_new = value.is_mutable()
            && self
                .0
                .iter()
                .all(|other| other.address() != value.address());
        if is_new {
            value
                .guard()
                .into_iter()
                .for_each(super::mutable::Guard::mark_aliased);
            self.0.push(value.clone());
        }
        Ok(is_new)
    }

    fn add_deeply(&mut self, value: &Value) -> Result<()> {
        if value.born().is_none() || self.add(value)? {
            self.add_contents(value)
        } else {
            Ok(())
        }
    }

    fn add_contents(&mut self, value: &Value) -> Result<()> {
        if let Some(unknown) = value.as_unknown() {
            return unknown
                .aliases
                .iter()
                .chain(&unknown.gains()?)
                .try_for_each(|alias| self.add(alias).map(drop));
        }
        let mut add_all = |items: &mut dyn Iterator<Item = &Value>| {
            let mut inner = items.filter(|item| !matches!(item, Value::Str(_)));
            budget::nested(|| {
                inner.try_for_each(|item| {
                    budget::charge_steps(1).and_then(|()| self.add_deeply(item))
                })
            })
        };
        match value {
            Value::List(list) => add_all(&mut list.read().iter()),
            Value::Tuple(items) => add_all(&mut items.iter()),
            Value::Dict(map) => add_all(&mut map.read().values()),
            _ => value
                .downcast::<Struct>()
                .map_or(Ok(()), |fields| add_all(&mut fields.values.iter())),
        }
    }
}

impl Value {
    /// When a value that can change in place was made.
    pub fn born(&self) -> Option<Epoch> {
        if let Value::Unknown(unknown) = self {
            Some(unknown.born)
        } else {
            self.guard().map(|guard| guard.born)
        }
    }

    fn is_mutable(&self) -> bool {
        self.born().is_some_and(|born| !born.is_frozen())
            && !matches!(self.type_name(), "string" | "bool" | "int" | "select")
    }

    /// The values that this one may be, itself last.
    fn identities(&self) -> impl Iterator<Item = &Value> {
        self.as_unknown()
            .into_iter()
            .flat_map(|unknown| &unknown.aliases[..unknown.may_be])
            .chain([self])
    }

    fn address(&self) -> Option<usize> {
        match self {
            Value::Unknown(unknown) => Some(Arc::as_ptr(unknown).addr()),
            _ => self.guard().map(|guard| std::ptr::from_ref(guard).addr()),
        }
    }

    /// Whether no program can tell the two apart.
    pub fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Object(a), Value::Object(b)) if Arc::ptr_eq(a, b) => true,
            (Value::Tuple(a), Value::Tuple(b)) if Arc::ptr_eq(a, b) => true,
            _ if self.address().or(other.address()).is_some() => self.address() == other.address(),
            _ => self.type_name() == other.type_name() && self == other,
        }
    }

    /// As [`Value::absorb`], for a change that appends known items to a list. A loop can then still visit each.
    pub fn absorb_items(&self, change: &Provenance, new: Vec<Value>, are_sure: bool) -> Result<()> {
        let sure = || {
            self.items()
                .ok()
                .map(|items| items.into_iter().map(|item| (item, true)).collect())
        };
        let before = self
            .as_unknown()
            .map_or_else(sure, |unknown| unknown.items.lock().take());
        self.absorb(change)?;
        self.hold([], &new)?;
        if let (Value::List(_), Some(unknown), Some(mut items)) = (self, self.as_unknown(), before)
        {
            charge(new.len());
            items.extend(new.into_iter().map(|item| (item, are_sure)));
            *unknown.items.lock() = Some(items);
        }
        Ok(())
    }

    /// After [`Value::absorb`]: the change may have put in `items`, and the items of `sources`.
    pub fn hold<'v>(
        &self,
        sources: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<()> {
        let Aliases(held) = Aliases::of(sources, items)?;
        for unknown in self
            .identities()
            .filter(|value| value.is_mutable())
            .filter_map(Value::as_unknown)
        {
            budget::charge_bytes(size_of_val(&held[..]))?;
            unknown.gained.lock().extend_from_slice(&held);
        }
        Ok(())
    }

    /// Records a change in place that is unknown, or that may not happen. The value is unknown from here on.
    pub fn absorb(&self, change: &Provenance) -> Result<()> {
        for value in self.identities().filter(|value| value.is_mutable()) {
            budget::charge_steps(1 + change.fragment_count() / 64)?;
            if let (None, Some(guard)) = (value.as_unknown(), value.guard()) {
                let held = Aliases::of([value], [])?;
                let unknown = Unknown::new(
                    Provenance::of("was", [value])?,
                    value.type_name(),
                    held.0,
                    0,
                );
                guard.doubt.get_or_init(|| unknown);
            }
            if let Some(unknown) = value.as_unknown() {
                *unknown.items.lock() = None;
                let mut state = unknown.facts.lock();
                state.0.record_change(change)?;
                state.1 = Epoch::advance();
            }
        }
        Ok(())
    }
}
