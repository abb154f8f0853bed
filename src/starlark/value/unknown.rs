//! Values that come from a repository which is not there.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Digest, Epoch, Facts, Value, charge};
use crate::starlark::{Result, Struct, budget};

pub struct Unknown {
    pub type_name: &'static str,
    /// Grows when the program changes the value in place.
    facts: Mutex<Facts>,
    /// Containers that this value may be. Changing it changes them.
    may_be: Vec<Value>,
    /// What a container held when it became unknown.
    holds: Vec<Value>,
    born: Epoch,
}

impl Facts {
    pub fn into_value(self, type_name: &'static str) -> Value {
        let facts = if matches!(type_name, "bool" | "int") { self.control() } else { self };
        Value::Unknown(Unknown::new(facts, type_name, Vec::new(), Vec::new()))
    }
}

impl Unknown {
    pub const ANY_TYPE: &'static str = "unknown";

    fn new(facts: Facts, type_name: &'static str, may_be: Vec<Value>, holds: Vec<Value>) -> Arc<Unknown> {
        charge(facts.mention_count() / 16 + may_be.len() + holds.len());
        Arc::new(Unknown { type_name, facts: Mutex::new(facts), may_be, holds, born: Epoch::now() })
    }

    pub fn symbol(file: &str, symbol: &str) -> Value {
        Facts::of_symbol(file, symbol).into_value(Self::ANY_TYPE)
    }

    /// One of `values`, as `choice` decides.
    pub fn either(choice: &Facts, values: &[&Value]) -> Result<Value> {
        let first = values[0];
        let is_first = |value: &&Value| match (value.address(), first.address()) {
            (None, None) => value.type_name() == first.type_name() && *value == first,
            (a, b) => a == b,
        };
        if values.iter().all(is_first) {
            return Ok(first.clone());
        }
        let same_type = values.iter().all(|value| value.type_name() == first.type_name());
        let type_name = if same_type { first.type_name() } else { Self::ANY_TYPE };
        let facts = Facts::of("either", values.iter().copied())?.and(choice);
        let may_be = values.iter().filter(|value| value.is_mutable()).map(|value| Value::clone(value)).collect();
        Ok(Value::Unknown(Unknown::new(facts, type_name, may_be, Vec::new())))
    }

    /// Some part of `wholes`, as `choice` decides.
    pub fn part(choice: &Facts, wholes: &[&Value]) -> Result<Value> {
        let mut facts = Facts::of("part", wholes.iter().copied())?.and(choice);
        if wholes[0].type_name() == "string" {
            facts = facts.rewritten();
        }
        let mut may_be = Vec::new();
        wholes.iter().try_for_each(|whole| whole.collect_mutables(&mut may_be))?;
        Ok(Value::Unknown(Unknown::new(facts, Self::ANY_TYPE, may_be, Vec::new())))
    }

    pub(super) fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.facts(&self.facts.lock())?;
        digest.values(self.may_be.iter().chain(&self.holds))
    }
}

impl Value {
    /// When a value that can change in place was made.
    pub fn born(&self) -> Option<Epoch> {
        match self {
            Value::List(list) => Some(list.born),
            Value::Dict(map) | Value::Set(map) => Some(map.born),
            Value::Unknown(unknown) => Some(unknown.born),
            _ => None,
        }
    }

    fn is_mutable(&self) -> bool {
        self.born().is_some_and(|born| !born.is_frozen())
    }

    fn address(&self) -> Option<usize> {
        match self {
            Value::List(list) => Some(Arc::as_ptr(list).addr()),
            Value::Dict(map) | Value::Set(map) => Some(Arc::as_ptr(map).addr()),
            Value::Unknown(unknown) => Some(Arc::as_ptr(unknown).addr()),
            _ => None,
        }
    }

    fn contents(&self) -> Vec<Value> {
        match self {
            Value::List(list) => list.read().clone(),
            Value::Tuple(items) => items.to_vec(),
            Value::Dict(map) | Value::Set(map) => map.read().iter().flat_map(|(k, v)| [k.clone(), v.clone()]).collect(),
            Value::Unknown(unknown) => [&unknown.may_be[..], &unknown.holds].concat(),
            _ => self.downcast::<Struct>().map(|fields| fields.values.clone()).unwrap_or_default(),
        }
    }

    fn collect_mutables(&self, found: &mut Vec<Value>) -> Result<()> {
        budget::step(1 + found.len() / 16)?;
        if self.born().is_some() {
            if !self.is_mutable() || found.iter().any(|other| other.address() == self.address()) {
                return Ok(());
            }
            found.push(self.clone());
        }
        budget::nested(|| self.contents().iter().try_for_each(|item| item.collect_mutables(found)))
    }

    /// Records a change in place that is unknown, or that may not happen. The value is unknown from here on.
    pub fn absorb(&self, change: &Facts) -> Result<()> {
        let (mut pending, mut done) = (vec![self.clone()], Vec::new());
        while let Some(value) = pending.pop() {
            budget::step(1 + done.len() / 16 + change.mention_count() / 64)?;
            if !value.is_mutable() || done.contains(&value.address()) {
                continue;
            }
            done.push(value.address());
            let doubted = || Unknown::new(Facts::default(), value.type_name(), Vec::new(), value.contents());
            let unknown = match &value {
                Value::List(list) => list.doubt.get_or_init(doubted),
                Value::Dict(map) | Value::Set(map) => map.doubt.get_or_init(doubted),
                Value::Unknown(unknown) => unknown,
                _ => continue,
            };
            let mut facts = unknown.facts.lock();
            *facts = std::mem::take(&mut *facts).and(change);
            pending.extend_from_slice(&unknown.may_be);
        }
        Ok(())
    }
}
