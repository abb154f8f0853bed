//! The `json` module.

use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::Struct;
use crate::starlark::eval::Effect::Rewrites;
use crate::starlark::{Args, Builtin, Error, Result, Unknown, Value, budget};

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::with("encode", Rewrites("string"), |_, _, args| {
        Ok(Value::string(encode(args.single()?)?.to_string()))
    }),
    Builtin::with("decode", Rewrites(Unknown::ANY_TYPE), |_, _, args| {
        let ([text], [default]) = args.bind(["x"], ["default"])?;
        let text = text.bytes()?;
        budget::charge_steps(text.len() / 4)?;
        parse(text)
            .map(decode)
            .or_else(|error| default.cloned().ok_or(error))
    }),
    Builtin::with("encode_indent", Rewrites("string"), |_, _, args| {
        indent(args, encode)
    }),
    Builtin::with("indent", Rewrites("string"), |_, _, args| {
        indent(args, |text| parse(text.bytes()?))
    }),
];

fn invalid(error: serde_json::Error) -> Error {
    Error::runtime(format!("invalid JSON: {error}"))
}

fn parse(text: &[u8]) -> Result<Json> {
    budget::check_fits(text.len(), size_of::<Json>())?;
    serde_json::from_slice(text).map_err(invalid)
}

fn indent(args: &Args, read: fn(&Value) -> Result<Json>) -> Result<Value> {
    let ([value], [prefix, indent]) = args.bind(["x"], ["prefix", "indent"])?;
    let (json, prefix) = (read(value)?, prefix.map_or(Ok("".into()), Value::text)?);
    let indent = indent.map_or(Ok(&b"\t"[..]), Value::bytes)?;
    budget::check_fits(weight(&json, 1), indent.len() + prefix.len())?;
    let mut out = Vec::new();
    json.serialize(&mut Serializer::with_formatter(
        &mut out,
        PrettyFormatter::with_indent(indent),
    ))
    .map_err(invalid)?;
    Ok(Value::string(bstr::ByteSlice::replace(
        &out[..],
        "\n",
        format!("\n{prefix}"),
    )))
}

/// How many indents printing takes, at most.
fn weight(json: &Json, depth: usize) -> usize {
    let items = json.as_array().into_iter().flatten().chain(
        json.as_object()
            .into_iter()
            .flat_map(|fields| fields.values()),
    );
    2 * depth + items.map(|item| weight(item, depth + 1)).sum::<usize>()
}

pub fn encode(value: &Value) -> Result<Json> {
    let object = |mut fields: Vec<(String, &Value)>| {
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        fields
            .into_iter()
            .map(|(name, value)| Ok((name, encode(value)?)))
            .collect::<Result<_>>()
            .map(Json::Object)
    };
    budget::record_bytes(
        size_of::<Json>()
            + if let Value::Str(text) = value {
                text.len()
            } else {
                0
            },
    );
    budget::charge_steps(1)?;
    budget::nested(|| match value.require_known()? {
        Value::None => Ok(Json::Null),
        Value::Bool(value) => Ok((*value).into()),
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => parse(&value.repr()?),
        Value::Str(_) => Ok(value.text()?.into()),
        Value::Dict(map) => object(
            map.read()
                .iter()
                .map(|(key, value)| Ok((key.text()?.into(), value)))
                .collect::<Result<_>>()?,
        ),
        _ => match value.downcast::<Struct>() {
            Some(fields) => object(
                fields
                    .fields()
                    .map(|(name, value)| (name.to_string(), value))
                    .collect(),
            ),
            None => value.items()?.iter().map(encode).collect(),
        },
    })
}

fn decode(json: Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(value) => Value::Bool(value),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => Value::big_int(whole.into()),
            None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Json::String(text) => Value::string(text),
        Json::Array(items) => Value::list(items.into_iter().map(decode).collect()),
        Json::Object(fields) => Value::dict(
            fields
                .into_iter()
                .map(|(name, value)| (Value::string(name), decode(value)))
                .collect(),
        ),
    }
}
