//! Equality, order and hashing.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Unknown, Value};
use crate::starlark::{Error, Result, Select, Struct, bail, budget};

impl Value {
    pub fn equals(&self, other: &Value) -> Result<bool> {
        if self.as_unknown().is_some() || other.as_unknown().is_some() {
            let types = [self.type_name(), other.type_name()];
            let differ = types[0] != types[1]
                && !types
                    .iter()
                    .any(|name| [Unknown::ANY_TYPE, "float"].contains(name));
            return if differ {
                Ok(false)
            } else {
                Err(Error::unknown())
            };
        }
        Ok(match (self, other) {
            (Value::Str(a), Value::Str(b)) => {
                budget::charge_scan(a.len().min(b.len()))?;
                a == b
            }
            (Value::None, Value::None) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::List(a), Value::List(b)) => all_equal(&a.read(), &b.read())?,
            (Value::Tuple(a), Value::Tuple(b)) => all_equal(a, b)?,
            (Value::Dict(a), Value::Dict(b)) | (Value::Set(a), Value::Set(b)) => {
                let (a, b) = (a.read(), b.read());
                let matches: Option<Vec<Value>> = a.keys().map(|key| b.get(key).cloned()).collect();
                let values: Vec<Value> = a.values().cloned().collect();
                a.len() == b.len()
                    && matches.map_or(Ok(false), |matches| all_equal(&values, &matches))?
            }
            (Value::Function(a), Value::Function(b)) => Arc::ptr_eq(a, b),
            (Value::Builtin(a), Value::Builtin(b)) => std::ptr::eq(*a, *b),
            (Value::Object(a), Value::Object(b)) if a.type_name() == b.type_name() => {
                if let (Some(a), Some(b)) = (self.downcast::<Struct>(), other.downcast::<Struct>())
                {
                    a.names == b.names && all_equal(&a.values, &b.values)?
                } else if a.length().is_some() {
                    all_equal(&self.items()?, &other.items()?)?
                } else if self.downcast::<Select>().is_some() {
                    self.repr()? == other.repr()?
                } else {
                    Arc::ptr_eq(a, b)
                        || a.comparison_key().is_some() && a.comparison_key() == b.comparison_key()
                }
            }
            _ => self.compare_numbers(other) == Some(Ordering::Equal),
        })
    }

    pub fn compare(&self, other: &Value) -> Result<Ordering> {
        Ok(match (self.require_known()?, other.require_known()?) {
            (Value::Str(a), Value::Str(b)) => {
                budget::charge_scan(a.len().min(b.len()))?;
                a.cmp(b)
            }
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::List(a), Value::List(b)) => compare_all(&a.read(), &b.read())?,
            (Value::Tuple(a), Value::Tuple(b)) => compare_all(a, b)?,
            (Value::Object(a), Value::Object(b))
                if a.comparison_key().and(b.comparison_key()).is_some() =>
            {
                a.comparison_key().cmp(&b.comparison_key())
            }
            _ => match self.compare_numbers(other) {
                Some(order) => order,
                None => bail!(
                    "cannot compare {} with {}",
                    self.type_name(),
                    other.type_name()
                ),
            },
        })
    }

    /// This value, if it can be a key.
    pub fn hashable(&self) -> Result<&Value> {
        match self.require_known()? {
            Value::Str(text) => budget::charge_scan(text.len())?,
            Value::List(_) | Value::Dict(_) | Value::Set(_) => {
                bail!("a {} is not hashable", self.type_name())
            }
            Value::Tuple(items) => {
                budget::charge_steps(items.len())?;
                budget::nested(|| items.iter().try_for_each(|item| item.hashable().map(drop)))?;
            }
            // Comparing a struct with itself finds any unknown in it.
            Value::Object(_) if self.downcast::<Struct>().is_some() => drop(self.equals(self)?),
            _ => budget::charge_steps(0)?,
        }
        Ok(self)
    }

    /// Where `self` first stands in `items`.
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

fn all_equal(a: &[Value], b: &[Value]) -> Result<bool> {
    Ok(a.len() == b.len() && first_difference(a, b)?.is_none())
}

fn compare_all(a: &[Value], b: &[Value]) -> Result<Ordering> {
    match first_difference(a, b)? {
        Some(index) => budget::nested(|| a[index].compare(&b[index])),
        None => Ok(a.len().cmp(&b.len())),
    }
}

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

/// For keys, which are known and finite. What they cost is charged here, and checked by the next step.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let is_equal = self.equals(other).unwrap_or(false);
        // Some kinds of key all have one hash.
        budget::charge_steps(usize::from(!is_equal)).ok();
        is_equal
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Str(text) => {
                budget::charge_scan(text.len()).ok();
                text.hash(state)
            }
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::BigInt(value) => value.hash(state),
            Value::Float(value) if value.fract() == 0.0 => (*value as i64).hash(state),
            Value::Float(value) => value.to_bits().hash(state),
            Value::Tuple(items) => {
                budget::charge_steps(items.len() / 4).ok();
                items.hash(state)
            }
            Value::Object(object) => match self.downcast::<Struct>() {
                // A struct may hold lists, which are skipped.
                Some(fields) => fields
                    .values
                    .iter()
                    .filter_map(|value| value.bytes().ok())
                    .for_each(|text| text.hash(state)),
                None => object.comparison_key().hash(state),
            },
            _ => {}
        }
    }
}
