//! Prints values, as `str` and `repr` do.
//!
//! Printing fails with the unknown error if any part of the value is unknown. It charges the
//! budget as it goes, since a small value that shares its parts can print to any length.

use std::fmt;

use bstr::{ByteSlice, ByteVec};

use super::number::{FloatFormat, format_float};
use super::types::{Style, Value};
use crate::starlark::budget;
use crate::starlark::error::Result;

impl Value {
    /// Returns what `repr` gives.
    pub fn repr(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.write_repr(&mut out)?;
        Ok(out)
    }

    /// Appends what `repr` gives.
    pub fn write_repr(&self, out: &mut Vec<u8>) -> Result<()> {
        self.write(out, Style::Repr)
    }

    /// Appends this value in the given style. What a container holds is always quoted.
    pub fn write(&self, out: &mut Vec<u8>, style: Style) -> Result<()> {
        budget::charge_steps(1)?;
        budget::check_fits(out.len(), 1)?;
        match self.require_known()? {
            Value::None => out.push_str("None"),
            Value::Bool(true) => out.push_str("True"),
            Value::Bool(false) => out.push_str("False"),
            Value::Int(value) => out.push_str(value.to_string()),
            Value::BigInt(value) => {
                budget::charge_steps(value.bits() as usize / 16)?;
                out.push_str(value.to_string());
            }
            Value::Float(value) => out.push_str(format_float(*value, FloatFormat::Compact)),
            Value::Str(_) => match style {
                Style::Str => out.push_str(self.bytes()?),
                Style::Repr => write_quoted(out, self.bytes()?)?,
            },
            Value::List(list) => write_separated(out, ["[", "]"], list.read().iter(), write_item)?,
            Value::Tuple(items) => {
                let close = if items.len() == 1 { ",)" } else { ")" };
                write_separated(out, ["(", close], items.iter(), write_item)?;
            }
            Value::Set(map) if map.read().is_empty() => out.push_str("set()"),
            Value::Set(map) => {
                write_separated(out, ["set([", "])"], map.read().keys(), write_item)?;
            }
            Value::Dict(map) => write_separated(out, ["{", "}"], map.read().iter(), write_entry)?,
            Value::Function(function) => out.push_str(function.describe()?),
            Value::Builtin(builtin) | Value::Method(builtin, _) => {
                out.push_str(format!("<built-in function {}>", builtin.name));
            }
            Value::Object(object) => object.write(out, style)?,
            // `require_known` has refused it.
            Value::Unknown(_) => {}
        }
        Ok(())
    }
}

/// Appends items with commas between them, inside a pair of brackets.
pub fn write_separated<T>(
    out: &mut Vec<u8>,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
    write_one: impl Fn(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    out.push_str(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        budget::nested(|| write_one(out, item))?;
    }
    out.push_str(close);
    Ok(())
}

/// Appends an item of a list, tuple or set.
fn write_item(out: &mut Vec<u8>, item: &Value) -> Result<()> {
    item.write_repr(out)
}

/// Appends an entry of a dict, as `key: value`.
fn write_entry(out: &mut Vec<u8>, (key, value): (&Value, &Value)) -> Result<()> {
    key.write_repr(out)?;
    out.push_str(": ");
    value.write_repr(out)
}

/// Appends a string in double quotes, with quotes, backslashes and control characters escaped.
fn write_quoted(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    const LONGEST_ESCAPE: &str = r"\x00";
    budget::check_fits(text.len(), LONGEST_ESCAPE.len())?;
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' | ..b' ' => out.extend(byte.escape_ascii()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
    Ok(())
}

/// Prints the start of a value's `repr`, for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.repr() {
            Ok(text) => write!(f, "{:.200}", text.to_str_lossy()),
            Err(_) => f.write_str("<unknown>"),
        }
    }
}
