//! Values, and what holds for all of them.

mod compare;
mod digest;
mod fragments;
mod interner;
pub(super) mod mutable;
mod number;
mod provenance;
mod text;
mod unknown;

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use bstr::ByteSlice;
pub use digest::Digest;
pub use fragments::Fragment;
pub use interner::Interner;
pub use mutable::{Epoch, Mutable};
use num_bigint::BigInt;
pub use number::{arithmetic, float_text, parse_int};
pub use provenance::Provenance;
pub use text::Style;
pub use unknown::Unknown;

use super::{Args, Builtin, Error, Function, Result, Thread, bail, budget};

/// Starlark strings are bytes.
pub type Str = ecow::EcoBytes;
pub type Name = ecow::EcoString;
/// Keys must have passed [`Value::hashable`].
pub type Map = indexmap::IndexMap<Value, Value, foldhash::fast::RandomState>;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Str),
    List(Arc<Mutable<Vec<Value>>>),
    Tuple(Arc<[Value]>),
    Dict(Arc<Mutable<Map>>),
    /// Only the keys count.
    Set(Arc<Mutable<Map>>),
    Function(Arc<Function>),
    Builtin(&'static Builtin),
    /// A builtin and its receiver.
    Method(&'static Builtin, Arc<Value>),
    Object(Arc<dyn Object>),
    Unknown(Arc<Unknown>),
}

/// An immutable value of a type that the core language does not define.
pub trait Object: Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    /// Writes all that tells this value from another, the same in every run.
    fn digest(&self, digest: &mut Digest) -> Result<()>;

    /// Text that decides equality and order. Without it, a value equals only itself.
    fn comparison_key(&self) -> Option<&str> {
        None
    }

    fn write(&self, out: &mut Vec<u8>, _style: Style) -> Result<()> {
        out.extend(format!("<{}>", self.type_name()).bytes());
        Ok(())
    }

    fn field(&self, _name: &str) -> Option<Value> {
        None
    }

    /// Whether it is sure if the real value has this field or, with no name, which fields it has.
    fn knows_field(&self, _name: Option<&str>) -> bool {
        true
    }

    fn methods(&self) -> &'static [Builtin] {
        &[]
    }

    /// The length, if it is a sequence.
    fn length(&self) -> Option<usize> {
        None
    }

    fn element(&self, _index: usize) -> Value {
        Value::None
    }

    fn is_true(&self) -> bool {
        true
    }

    fn call(self: Arc<Self>, _thread: &mut Thread, _args: Args) -> Result<Value> {
        bail!("a {} cannot be called", self.type_name())
    }

    /// Tells the value of each global that it is assigned to.
    fn assigned_to_global(&self, _name: &Name) {}
}

impl Value {
    pub fn string(bytes: impl AsRef<[u8]>) -> Value {
        budget::record_bytes(bytes.as_ref().len());
        Value::Str(bytes.as_ref().into())
    }

    pub fn list(items: Vec<Value>) -> Value {
        charge(items.len());
        Value::List(Mutable::new(items))
    }

    pub fn strings(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Value {
        Value::list(items.into_iter().map(Value::string).collect())
    }

    pub fn tuple(items: Vec<Value>) -> Value {
        charge(items.len());
        Value::Tuple(items.into())
    }

    /// A list of tuples.
    pub fn list_of_tuples(rows: impl Iterator<Item = Vec<Value>>) -> Result<Value> {
        rows.map(|row| budget::charge_steps(0).map(|()| Value::tuple(row)))
            .collect::<Result<_>>()
            .map(Value::list)
    }

    pub fn dict(map: Map) -> Value {
        charge(3 * map.len());
        Value::Dict(Mutable::new(map))
    }

    pub fn set(map: Map) -> Value {
        charge(3 * map.len());
        Value::Set(Mutable::new(map))
    }

    pub fn object(object: impl Object) -> Value {
        charge(0);
        Value::Object(Arc::new(object))
    }

    pub fn from_usize(count: usize) -> Value {
        Value::Int(count as i64)
    }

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

    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    /// The unknown that this value is, or that this container has become.
    #[inline]
    pub fn as_unknown(&self) -> Option<&Arc<Unknown>> {
        if let Value::Unknown(unknown) = self {
            Some(unknown)
        } else {
            self.guard()?.doubt.get()
        }
    }

    #[inline]
    pub(super) fn guard(&self) -> Option<&mutable::Guard> {
        match self {
            Value::List(list) => Some(&list.guard),
            Value::Dict(map) | Value::Set(map) => Some(&map.guard),
            _ => None,
        }
    }

    #[inline]
    pub fn require_known(&self) -> Result<&Value> {
        if self.as_unknown().is_some() {
            Err(Error::unknown())
        } else {
            Ok(self)
        }
    }

    /// The error for a value of the wrong type, or for an unknown one.
    pub fn type_error(&self, wanted: &str) -> Error {
        self.require_known().err().unwrap_or_else(|| {
            Error::runtime(format!("got {}, but want {wanted}", self.type_name()))
        })
    }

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

    pub fn int(&self) -> Result<i64> {
        if let Value::Int(value) = self {
            Ok(*value)
        } else {
            Err(self.type_error("a small int"))
        }
    }

    /// Charges for one pass over them.
    pub fn bytes(&self) -> Result<&[u8]> {
        if let Value::Str(text) = self {
            budget::charge_scan(text.len()).map(|()| &text[..])
        } else {
            Err(self.type_error("a string"))
        }
    }

    pub fn text(&self) -> Result<Cow<'_, str>> {
        Ok(self.bytes()?.to_str_lossy())
    }

    /// The strings of a sequence.
    pub fn texts(&self) -> Result<Vec<String>> {
        self.items()?
            .iter()
            .map(|item| Ok(item.text()?.into_owned()))
            .collect()
    }

    /// What a loop over this value sees.
    pub fn items(&self) -> Result<Vec<Value>> {
        budget::check_fits(self.length()?, size_of::<Value>())?;
        let items = match self {
            Value::List(list) => list.read().clone(),
            Value::Tuple(items) => items.to_vec(),
            Value::Dict(map) | Value::Set(map) => map.read().keys().cloned().collect(),
            Value::Object(object) => (0..self.length()?)
                .map(|index| object.element(index))
                .collect(),
            _ => return Err(self.type_error("a sequence")),
        };
        budget::charge_steps(items.len() / 4)?;
        Ok(items)
    }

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

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        if let Value::Object(object) = self {
            (object.as_ref() as &dyn Any).downcast_ref()
        } else {
            None
        }
    }
}

/// Charges for a new container.
pub fn charge(items: usize) {
    budget::record_bytes(budget::CONTAINER_BYTES + items * size_of::<Value>());
}
