//! The [`Value`] type, and the ways to make one.
//!
//! A value is cheap to clone: all that is large is behind a reference count. Use the constructors
//! here rather than the variants, since they charge the budget for the memory.

use std::sync::Arc;

use num_bigint::BigInt;

use super::builtin::Builtin;
use super::mutable::Mutable;
use super::object::{Function, Object};
use super::unknown::Unknown;
use crate::starlark::budget;
use crate::starlark::error::Result;

/// The contents of a Starlark string, which are bytes.
pub type Str = ecow::EcoBytes;
/// The name of a variable, a field or a keyword argument.
pub type Name = ecow::EcoString;
/// The entries of a dict or a set, in order of insertion. Keys must pass [`Value::hashable`].
pub type Map = indexmap::IndexMap<Value, Value, foldhash::fast::RandomState>;

/// How many values' worth of memory an entry of a [`Map`] takes: its key, its value and its index.
const VALUES_PER_MAP_ENTRY: usize = 3;
/// The bytes charged for an entry of a [`Map`].
pub const MAP_ENTRY_BYTES: usize = VALUES_PER_MAP_ENTRY * size_of::<Value>();

/// Any Starlark value.
///
/// A list, dict or set can become unknown in place, so ask [`Value::as_unknown`] or
/// [`Value::require_known`] before looking inside one.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// An integer that does not fit in [`Value::Int`].
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Str),
    List(Arc<Mutable<Vec<Value>>>),
    Tuple(Arc<[Value]>),
    Dict(Arc<Mutable<Map>>),
    /// The elements are the keys. Every value in the map is `None`.
    Set(Arc<Mutable<Map>>),
    /// A function written in Starlark.
    Function(Arc<dyn Function>),
    /// A function written in Rust.
    Builtin(&'static Builtin),
    /// A builtin that is bound to its receiver, as in `add = items.append`.
    Method(&'static Builtin, Arc<Value>),
    Object(Arc<dyn Object>),
    Unknown(Arc<Unknown>),
}

impl Value {
    pub fn string(bytes: impl AsRef<[u8]>) -> Value {
        budget::record_bytes(bytes.as_ref().len());
        Value::Str(bytes.as_ref().into())
    }

    pub fn list(items: Vec<Value>) -> Value {
        charge_container(items.len());
        Value::List(Mutable::new(items))
    }

    /// Makes a list of strings.
    pub fn strings(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Value {
        Value::list(items.into_iter().map(Value::string).collect())
    }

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

    pub fn dict(map: Map) -> Value {
        charge_container(VALUES_PER_MAP_ENTRY * map.len());
        Value::Dict(Mutable::new(map))
    }

    /// Makes a set of the keys of `map`.
    pub fn set(map: Map) -> Value {
        charge_container(VALUES_PER_MAP_ENTRY * map.len());
        Value::Set(Mutable::new(map))
    }

    pub fn object(object: impl Object) -> Value {
        charge_container(0);
        Value::Object(Arc::new(object))
    }

    /// Makes an int of a length or an index.
    pub fn from_usize(number: usize) -> Value {
        Value::Int(number as i64)
    }

    /// Returns what `type` gives, or [`Unknown::ANY_TYPE`] if even the type is unknown.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::None => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) | Value::BigInt(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) => "string",
            Value::List(_) => "list",
            Value::Tuple(_) => "tuple",
            Value::Dict(_) => "dict",
            Value::Set(_) => "set",
            Value::Function(_) => "function",
            Value::Builtin(_) | Value::Method(..) => "builtin_function_or_method",
            Value::Object(object) => object.type_name(),
            Value::Unknown(unknown) => unknown.type_name,
        }
    }
}

/// Charges the budget for a new container with room for so many values.
pub fn charge_container(values: usize) {
    budget::record_bytes(budget::CONTAINER_BYTES + values * size_of::<Value>());
}
