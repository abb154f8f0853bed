//! `struct`, which also serves for provider instances and namespaces.

use bstr::ByteVec;

use super::json;
use crate::starlark::eval::Effect::Rewrites;
use crate::starlark::value::charge;
use crate::starlark::{Args, Builtin, Digest, Name, Object, Result, Style, Value};

pub struct Struct {
    /// Sorted.
    pub names: Vec<Name>,
    pub values: Vec<Value>,
}

/// Bazel 7 has this, and later releases only `json.encode`.
static METHODS: &[Builtin] = &[Builtin::with(
    "to_json",
    Rewrites("string"),
    |_, this, _| Ok(Value::string(json::encode(this)?.to_string())),
)];

impl Struct {
    pub fn of(mut fields: Vec<(Name, Value)>) -> Value {
        charge(2 * fields.len());
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        let (names, values) = fields.into_iter().unzip();
        Value::object(Struct { names, values })
    }

    pub fn from_args(args: &Args) -> Result<Value> {
        Ok(Self::of(args.require_known()?.named.clone()))
    }

    pub fn namespace(functions: &'static [Builtin]) -> Value {
        Self::of(
            functions
                .iter()
                .map(|function| (function.name.into(), Value::Builtin(function)))
                .collect(),
        )
    }

    pub fn fields(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.names.iter().zip(&self.values)
    }

    pub fn plus(&self, other: &Struct) -> Value {
        Self::of(
            self.fields()
                .chain(other.fields())
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        )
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
        Value::write_all(
            out,
            ["struct(", ")"],
            self.fields(),
            |out, (name, value)| {
                out.push_str(format!("{name} = "));
                value.write(out, Style::Repr)
            },
        )
    }

    fn methods(&self) -> &'static [Builtin] {
        METHODS
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(
            self.values[self
                .names
                .binary_search_by(|other| other.as_str().cmp(name))
                .ok()?]
            .clone(),
        )
    }
}

/// A struct whose fields are not known, where the end of a field's name says what it holds. The first match counts.
pub struct SuffixStruct {
    pub suffixes: Vec<Name>,
    pub values: Vec<Value>,
}

impl Object for SuffixStruct {
    fn type_name(&self) -> &'static str {
        "struct"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.suffixes);
        digest.add_values(&self.values)
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(
            self.values[self
                .suffixes
                .iter()
                .position(|suffix| name.ends_with(suffix.as_str()))?]
            .clone(),
        )
    }

    fn knows_field(&self, _: Option<&str>) -> bool {
        false
    }
}
