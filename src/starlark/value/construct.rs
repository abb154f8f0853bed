//! The ways to make a [`Value`].
//!
//! Use these constructors rather than the variants, since they charge the budget for the memory.

use std::sync::Arc;

use super::types::{Map, Mutable, Object, Value};
use crate::starlark::budget;
use crate::starlark::error::Result;

/// How many values' worth of memory an entry of a [`Map`] takes: its key, its value and its index.
const VALUES_PER_MAP_ENTRY: usize = 3;
/// The bytes charged for an entry of a [`Map`].
pub const MAP_ENTRY_BYTES: usize = VALUES_PER_MAP_ENTRY * size_of::<Value>();

impl Value {
    /// Makes a string of a copy of these bytes.
    pub fn string(bytes: impl AsRef<[u8]>) -> Value {
        budget::record_bytes(bytes.as_ref().len());
        Value::Str(bytes.as_ref().into())
    }

    /// Makes a list, which can change until the current file ends.
    pub fn list(items: Vec<Value>) -> Value {
        charge_container(items.len());
        Value::List(Mutable::new(items))
    }

    /// Makes a list of strings.
    pub fn strings(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Value {
        Value::list(items.into_iter().map(Value::string).collect())
    }

    /// Makes a tuple of these items.
    pub fn tuple(items: Vec<Value>) -> Value {
        charge_container(items.len());
        Value::Tuple(items.into())
    }

    /// Makes a list of tuples. It checks the budget at each, since a tuple costs far more than
    /// the items in it.
    pub fn list_of_tuples(rows: impl Iterator<Item = Vec<Value>>) -> Result<Value> {
        let mut tuples = Vec::new();
        for row in rows {
            budget::check()?;
            tuples.push(Value::tuple(row));
        }
        Ok(Value::list(tuples))
    }

    /// Makes a dict, which can change until the current file ends.
    pub fn dict(map: Map) -> Value {
        charge_container(VALUES_PER_MAP_ENTRY * map.len());
        Value::Dict(Mutable::new(map))
    }

    /// Makes a set of the keys of `map`.
    pub fn set(map: Map) -> Value {
        charge_container(VALUES_PER_MAP_ENTRY * map.len());
        Value::Set(Mutable::new(map))
    }

    /// Makes a value of a type that the library or the host defines.
    pub fn object(object: impl Object) -> Value {
        charge_container(0);
        Value::Object(Arc::new(object))
    }

    /// Makes an int of a length or an index.
    pub fn from_usize(number: usize) -> Value {
        Value::Int(number as i64)
    }
}

/// Charges the budget for a new container with room for so many values.
pub fn charge_container(values: usize) {
    budget::record_bytes(budget::CONTAINER_BYTES + values * size_of::<Value>());
}
