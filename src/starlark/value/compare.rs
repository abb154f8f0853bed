//! Equality, order and hashing of values.
//!
//! [`Value::equals`] and [`Value::compare`] are Starlark's operators, and fail when the answer
//! depends on an unknown. Rust's `Eq` and `Hash` cannot fail, so they serve only for the keys of
//! dicts and sets, which [`Value::hashable`] has checked to be known throughout.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::structs::Struct;
use super::types::{Map, Object, Unknown, Value};
use crate::starlark::budget;
use crate::starlark::error::{Error, Result, bail};

impl Value {
    /// Returns what `==` gives.
    pub fn equals(&self, other: &Value) -> Result<bool> {
        if self.as_unknown().is_some() || other.as_unknown().is_some() {
            if types_rule_out_equality(self.type_name(), other.type_name()) {
                return Ok(false);
            }
            return Err(Error::unknown());
        }
        Ok(match (self, other) {
            (Value::Str(a), Value::Str(b)) => {
                budget::charge_scan(a.len().min(b.len()))?;
                a == b
            }
            (Value::None, Value::None) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::List(a), Value::List(b)) => sequences_equal(&a.read(), &b.read())?,
            (Value::Tuple(a), Value::Tuple(b)) => sequences_equal(a, b)?,
            (Value::Dict(a), Value::Dict(b)) | (Value::Set(a), Value::Set(b)) => {
                maps_equal(&a.read(), &b.read())?
            }
            (Value::Function(a), Value::Function(b)) => Arc::ptr_eq(a, b),
            (Value::Builtin(a), Value::Builtin(b)) => std::ptr::eq(*a, *b),
            (Value::Object(a), Value::Object(b)) if a.type_name() == b.type_name() => {
                if let (Some(a), Some(b)) = (self.downcast::<Struct>(), other.downcast::<Struct>())
                {
                    a.names == b.names && sequences_equal(&a.values, &b.values)?
                } else if a.length().is_some() {
                    sequences_equal(&self.items()?, &other.items()?)?
                } else if a.is_compared_by_repr() {
                    self.repr()? == other.repr()?
                } else {
                    Arc::ptr_eq(a, b) || compare_keys(&**a, &**b) == Some(Ordering::Equal)
                }
            }
            _ => self.compare_numbers(other) == Some(Ordering::Equal),
        })
    }

    /// Orders two values, as `<` and `sorted` do. It fails for types that have no order.
    pub fn compare(&self, other: &Value) -> Result<Ordering> {
        let order = match (self.require_known()?, other.require_known()?) {
            (Value::Str(a), Value::Str(b)) => {
                budget::charge_scan(a.len().min(b.len()))?;
                Some(a.cmp(b))
            }
            (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
            (Value::List(a), Value::List(b)) => Some(compare_sequences(&a.read(), &b.read())?),
            (Value::Tuple(a), Value::Tuple(b)) => Some(compare_sequences(a, b)?),
            (Value::Object(a), Value::Object(b)) => compare_keys(&**a, &**b),
            _ => self.compare_numbers(other),
        };
        let Some(order) = order else {
            bail!(
                "cannot compare {} with {}",
                self.type_name(),
                other.type_name()
            );
        };
        Ok(order)
    }

    /// Returns this value if it can be a key of a dict or an element of a set.
    pub fn hashable(&self) -> Result<&Value> {
        match self.require_known()? {
            Value::Str(text) => budget::charge_scan(text.len())?,
            Value::List(_) | Value::Dict(_) | Value::Set(_) => {
                bail!("a {} is not hashable", self.type_name())
            }
            Value::Tuple(items) => {
                budget::charge_steps(items.len())?;
                budget::nested(|| {
                    for item in items.iter() {
                        item.hashable()?;
                    }
                    Ok(())
                })?;
            }
            Value::Object(_) if self.downcast::<Struct>().is_some() => {
                // Comparing a struct with itself fails if there is an unknown anywhere in it.
                self.equals(self)?;
            }
            _ => budget::check()?,
        }
        Ok(self)
    }

    /// Returns the index of the first item that equals this value.
    pub fn position_in(&self, items: &[Value]) -> Result<Option<usize>> {
        budget::charge_steps(items.len() / 4)?;
        for (index, item) in items.iter().enumerate() {
            if item.equals(self)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

/// Returns whether values of these two types differ, whatever they hold.
fn types_rule_out_equality(a: &str, b: &str) -> bool {
    // A float may equal an int.
    let may_equal_other_types = |name: &str| name == Unknown::ANY_TYPE || name == "float";
    a != b && !may_equal_other_types(a) && !may_equal_other_types(b)
}

/// Orders two objects, if both have a comparison key.
fn compare_keys(a: &dyn Object, b: &dyn Object) -> Option<Ordering> {
    Some(a.comparison_key()?.cmp(b.comparison_key()?))
}

/// Returns whether two sequences have equal items in the same order.
fn sequences_equal(a: &[Value], b: &[Value]) -> Result<bool> {
    Ok(a.len() == b.len() && first_difference(a, b)?.is_none())
}

/// Returns whether two maps have the same entries, in any order.
fn maps_equal(a: &Map, b: &Map) -> Result<bool> {
    // Keys come first: one that is missing settles the answer even if some values are unknown.
    let mut values_in_b = Vec::new();
    for key in a.keys() {
        match b.get(key) {
            Some(value) => values_in_b.push(value.clone()),
            None => return Ok(false),
        }
    }
    let values_in_a: Vec<Value> = a.values().cloned().collect();
    Ok(a.len() == b.len() && sequences_equal(&values_in_a, &values_in_b)?)
}

/// Orders two sequences by their first difference, or else by length.
fn compare_sequences(a: &[Value], b: &[Value]) -> Result<Ordering> {
    match first_difference(a, b)? {
        Some(index) => budget::nested(|| a[index].compare(&b[index])),
        None => Ok(a.len().cmp(&b.len())),
    }
}

/// Returns the first index that both sequences have and at which they differ.
fn first_difference(a: &[Value], b: &[Value]) -> Result<Option<usize>> {
    budget::nested(|| {
        for (index, (a, b)) in a.iter().zip(b).enumerate() {
            budget::charge_steps(1)?;
            if !a.equals(b)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    })
}

/// Compares keys. A budget that runs out here cannot be reported, so the next step reports it.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let is_equal = self.equals(other).unwrap_or(false);
        if !is_equal {
            // Some kinds of key, such as functions, all have one hash. Each collision is charged,
            // or a dict of them would take quadratic time for free.
            let _ = budget::charge_steps(1);
        }
        is_equal
    }
}

impl Eq for Value {}

/// Hashes keys. As in `eq`, a budget that runs out is reported by the next step.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Str(text) => {
                let _ = budget::charge_scan(text.len());
                text.hash(state);
            }
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::BigInt(value) => value.hash(state),
            // A whole float is the same key as the int that it equals.
            Value::Float(value) if value.fract() == 0.0 => (*value as i64).hash(state),
            Value::Float(value) => value.to_bits().hash(state),
            Value::Tuple(items) => {
                let _ = budget::charge_steps(items.len() / 4);
                items.hash(state);
            }
            Value::Object(_) if let Some(fields) = self.downcast::<Struct>() => {
                // A struct may hold lists, which can change, so only its strings are hashed.
                for value in &fields.values {
                    if let Ok(text) = value.bytes() {
                        text.hash(state);
                    }
                }
            }
            Value::Object(object) => object.comparison_key().hash(state),
            _ => {}
        }
    }
}
