//! Reads a value as the type that an operation needs.
//!
//! Each fallible accessor gives a type error for a known value of another type, and
//! [`Error::unknown`] for an unknown one. That is why a builtin which uses them with `?` handles
//! unknown arguments with no code of its own.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use bstr::ByteSlice;

use super::types::{ContainerState, Object, Unknown, Value};
use crate::starlark::budget;
use crate::starlark::error::{Error, Result};

impl Value {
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

    /// Returns whether this value is Starlark's `None`.
    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    /// Returns the unknown that this value is, or that this container has become.
    #[inline]
    pub fn as_unknown(&self) -> Option<&Arc<Unknown>> {
        match self {
            Value::Unknown(unknown) => Some(unknown),
            _ => self.container_state()?.unknown.get(),
        }
    }

    /// Returns the state of a list, dict or set.
    #[inline]
    pub(in crate::starlark) fn container_state(&self) -> Option<&ContainerState> {
        match self {
            Value::List(list) => Some(&list.state),
            Value::Dict(map) | Value::Set(map) => Some(&map.state),
            _ => None,
        }
    }

    /// Returns this value, unless it is unknown. A known container may still hold unknowns.
    #[inline]
    pub fn require_known(&self) -> Result<&Value> {
        if self.as_unknown().is_some() {
            return Err(Error::unknown());
        }
        Ok(self)
    }

    /// Returns the error for a value that is not what was `wanted`, such as "a list". For an
    /// unknown value that is [`Error::unknown`], since the value may be right after all.
    pub fn type_error(&self, wanted: &str) -> Error {
        if self.as_unknown().is_some() {
            return Error::unknown();
        }
        Error::runtime(format!("got {}, but want {wanted}", self.type_name()))
    }

    /// Returns what `bool` gives. It fails only for an unknown value.
    #[inline]
    pub fn truth(&self) -> Result<bool> {
        if let Value::Bool(value) = self {
            return Ok(*value);
        }
        Ok(match self.require_known()? {
            Value::None => false,
            Value::Int(value) => *value != 0,
            Value::Float(value) => *value != 0.0,
            Value::Str(_) | Value::List(_) | Value::Tuple(_) | Value::Dict(_) | Value::Set(_) => {
                self.length()? > 0
            }
            Value::Object(object) => object.is_true(),
            _ => true,
        })
    }

    /// Returns what `len` gives.
    pub fn length(&self) -> Result<usize> {
        Ok(match self.require_known()? {
            Value::Str(text) => text.len(),
            Value::List(list) => list.read().len(),
            Value::Tuple(items) => items.len(),
            Value::Dict(map) | Value::Set(map) => map.read().len(),
            Value::Object(object) if let Some(length) = object.length() => length,
            _ => return Err(self.type_error("a sequence")),
        })
    }

    /// Returns an integer that fits in 64 bits.
    pub fn int(&self) -> Result<i64> {
        match self {
            Value::Int(value) => Ok(*value),
            _ => Err(self.type_error("a small int")),
        }
    }

    /// Returns the bytes of a string, and charges for one pass over them.
    pub fn bytes(&self) -> Result<&[u8]> {
        let Value::Str(text) = self else {
            return Err(self.type_error("a string"));
        };
        budget::charge_scan(text.len())?;
        Ok(text)
    }

    /// Returns a string as text. Bytes that are not UTF-8 are replaced.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        Ok(self.bytes()?.to_str_lossy())
    }

    /// Returns the text of each item of a sequence of strings.
    pub fn texts(&self) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for item in &self.items()? {
            texts.push(item.text()?.into_owned());
        }
        Ok(texts)
    }

    /// Returns a copy of what a loop over this value would visit.
    pub fn items(&self) -> Result<Vec<Value>> {
        let length = self.length()?;
        budget::check_fits(length, size_of::<Value>())?;
        let items = match self {
            Value::List(list) => list.read().clone(),
            Value::Tuple(items) => items.to_vec(),
            Value::Dict(map) | Value::Set(map) => map.read().keys().cloned().collect(),
            Value::Object(object) => (0..length).map(|index| object.element(index)).collect(),
            _ => return Err(self.type_error("a sequence")),
        };
        budget::charge_steps(items.len() / 4)?;
        Ok(items)
    }

    /// Returns a copy of the keys and values of a dict.
    pub fn entries(&self) -> Result<Vec<(Value, Value)>> {
        let Value::Dict(map) = self.require_known()? else {
            return Err(self.type_error("a dict"));
        };
        let entries: Vec<_> = map
            .read()
            .iter()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        budget::charge_steps(entries.len() / 2)?;
        Ok(entries)
    }

    /// Returns the object that this value is, if it has the type `T`.
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        match self {
            Value::Object(object) => (object.as_ref() as &dyn Any).downcast_ref(),
            _ => None,
        }
    }
}
