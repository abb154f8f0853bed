//! The `json` module, and the `to_json` method of structs.
//!
//! Values are converted to and from the tree of `serde_json`, which does the parsing and printing.
//! The keys of a dict and the fields of a struct are encoded in sorted order, as Bazel does.

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::starlark::budget;
use crate::starlark::error::{Error, Result};
use crate::starlark::value::Effect::{Rewrites, Splits};
use crate::starlark::value::{Args, Builtin, Map, Struct, Unknown, Value};

/// The functions of the `json` module.
pub static FUNCTIONS: &[Builtin] = &[
    Builtin::with("encode", Rewrites("string"), |_, _, args| {
        encode(args.single()?)
    }),
    Builtin::with("decode", Splits(Unknown::ANY_TYPE), |_, _, args| {
        decode(args)
    }),
    Builtin::with("encode_indent", Rewrites("string"), |_, _, args| {
        print_indented(args, to_json)
    }),
    Builtin::with("indent", Rewrites("string"), |_, _, args| {
        print_indented(args, |text| parse(text.bytes()?))
    }),
];

/// Bazel 7 has `to_json`, and later releases only `json.encode`.
pub static STRUCT_METHODS: &[Builtin] = &[Builtin::with(
    "to_json",
    Rewrites("string"),
    |_, this, _| encode(this),
)];

/// Carries out `json.encode(value)`.
fn encode(value: &Value) -> Result<Value> {
    Ok(Value::string(to_json(value)?.to_string()))
}

/// Carries out `json.decode(x, default)`.
fn decode(args: &Args) -> Result<Value> {
    let ([text], [default]) = args.bind(["x"], ["default"])?;
    let text = text.bytes()?;
    budget::charge_steps(text.len() / 4)?;
    match (parse(text), default) {
        (Ok(json), _) => Ok(from_json(json)),
        (Err(_), Some(default)) => Ok(default.clone()),
        (Err(error), None) => Err(error),
    }
}

/// Parses JSON, after checking that the largest tree it could give fits the budget.
fn parse(text: &[u8]) -> Result<Json> {
    budget::check_fits(text.len(), size_of::<Json>())?;
    serde_json::from_slice(text).map_err(invalid_json)
}

/// Turns an error of `serde_json` into a runtime error.
fn invalid_json(error: serde_json::Error) -> Error {
    Error::runtime(format!("invalid JSON: {error}"))
}

/// Carries out `encode_indent` or `indent`, which differ in how they `read` their first argument.
fn print_indented(args: &Args, read: fn(&Value) -> Result<Json>) -> Result<Value> {
    let ([value], [prefix, indent]) = args.bind(["x"], ["prefix", "indent"])?;
    let json = read(value)?;
    let prefix = match prefix {
        Some(prefix) => prefix.text()?,
        None => "".into(),
    };
    let indent = match indent {
        Some(indent) => indent.bytes()?,
        None => b"\t",
    };
    budget::check_fits(max_indents(&json, 1), indent.len() + prefix.len())?;

    let mut out = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut out, PrettyFormatter::with_indent(indent));
    json.serialize(&mut serializer).map_err(invalid_json)?;
    Ok(Value::string(out.replace("\n", format!("\n{prefix}"))))
}

/// Returns how many indents it takes at most to print `json`, which stands at `depth`.
fn max_indents(json: &Json, depth: usize) -> usize {
    let inner = |item| max_indents(item, depth + 1);
    let within: usize = match json {
        Json::Array(items) => items.iter().map(inner).sum(),
        Json::Object(fields) => fields.values().map(inner).sum(),
        _ => 0,
    };
    // One line opens the value, and one may close it.
    2 * depth + within
}

/// Converts a value, and charges for the copy.
fn to_json(value: &Value) -> Result<Json> {
    budget::record_bytes(size_of::<Json>());
    if let Value::Str(text) = value {
        budget::record_bytes(text.len());
    }
    budget::charge_steps(1)?;
    budget::nested(|| match value.require_known()? {
        Value::None => Ok(Json::Null),
        Value::Bool(value) => Ok(Json::Bool(*value)),
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => parse(&value.repr()?),
        Value::Str(_) => Ok(value.text()?.into()),
        Value::Dict(map) => dict_to_json(&map.read()),
        _ if let Some(fields) = value.downcast::<Struct>() => {
            let fields = fields
                .fields()
                .map(|(name, value)| (name.to_string(), value));
            fields_to_json(fields.collect())
        }
        _ => value.items()?.iter().map(to_json).collect(),
    })
}

/// Makes a JSON object of a dict, whose keys must be strings.
fn dict_to_json(entries: &Map) -> Result<Json> {
    let mut fields = Vec::new();
    for (key, value) in entries {
        fields.push((key.text()?.into_owned(), value));
    }
    fields_to_json(fields)
}

/// Makes a JSON object of names and values, sorted by name.
fn fields_to_json(mut fields: Vec<(String, &Value)>) -> Result<Json> {
    fields.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut object = serde_json::Map::new();
    for (name, value) in fields {
        object.insert(name, to_json(value)?);
    }
    Ok(Json::Object(object))
}

/// Converts JSON to a value. An object becomes a dict.
fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(value) => Value::Bool(value),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => Value::big_int(whole.into()),
            None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Json::String(text) => Value::string(text),
        Json::Array(items) => Value::list(items.into_iter().map(from_json).collect()),
        Json::Object(fields) => {
            let entries = fields
                .into_iter()
                .map(|(name, value)| (Value::string(name), from_json(value)));
            Value::dict(entries.collect())
        }
    }
}
