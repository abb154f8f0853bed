//! The `struct` type, which also serves for provider instances and for namespaces such as `json`.
//!
//! It is part of the core rather than the library, because comparing values and finding aliases
//! must look inside it.

use bstr::ByteVec;

use super::construct::charge_container;
use super::digest::Digest;
use super::names::Name;
use super::text::write_separated;
use super::types::{Args, Builtin, Object, Style, Value};
use crate::starlark::error::Result;

/// An immutable set of named fields.
pub struct Struct {
    /// Sorted.
    pub names: Vec<Name>,
    /// The value of each field, in the order of `names`.
    pub values: Vec<Value>,
}

impl Struct {
    /// Makes a struct of fields in any order.
    pub fn of(mut fields: Vec<(Name, Value)>) -> Value {
        charge_container(2 * fields.len());
        fields.sort_by(|(a, _), (b, _)| a.cmp(b));
        let (names, values) = fields.into_iter().unzip();
        Value::object(Struct { names, values })
    }

    /// Makes a struct of the named arguments of a call.
    pub fn from_args(args: &Args) -> Result<Value> {
        Ok(Self::of(args.require_known()?.named.clone()))
    }

    /// Makes a struct with a field for each function.
    pub fn namespace(functions: &'static [Builtin]) -> Value {
        let fields = functions
            .iter()
            .map(|function| (function.name.into(), Value::Builtin(function)));
        Self::of(fields.collect())
    }

    /// Returns the name and the value of each field, sorted by name.
    pub fn fields(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.names.iter().zip(&self.values)
    }

    /// Makes a struct with the fields of both, as `+` does.
    pub(in crate::starlark) fn concatenate(&self, other: &Struct) -> Value {
        let fields = self.fields().chain(other.fields());
        let copies = fields.map(|(name, value)| (name.clone(), value.clone()));
        Self::of(copies.collect())
    }
}

impl Object for Struct {
    fn type_name(&self) -> &'static str {
        "struct"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.names);
        digest.add_values(&self.values)
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        write_separated(
            out,
            ["struct(", ")"],
            self.fields(),
            |out, (name, value)| {
                out.push_str(format!("{name} = "));
                value.write_repr(out)
            },
        )
    }

    fn field(&self, name: &str) -> Option<Value> {
        let found = self
            .names
            .binary_search_by(|field| field.as_str().cmp(name));
        Some(self.values[found.ok()?].clone())
    }
}
