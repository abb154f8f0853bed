//! `str` and `repr`.

use std::fmt;

use bstr::{ByteSlice, ByteVec};

use super::{Value, float_text};
use crate::starlark::{Result, budget};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Str,
    Repr,
}

impl Value {
    pub fn repr(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.write(&mut out, Style::Repr).map(|()| out)
    }

    /// Appends `repr(self)` if `quoted`, else `str(self)`.
    pub fn write(&self, out: &mut Vec<u8>, style: Style) -> Result<()> {
        budget::charge_steps(1)?;
        budget::check_fits(out.len(), 1)?;
        match self.require_known()? {
            Value::None => out.push_str("None"),
            Value::Bool(value) => out.push_str(if *value { "True" } else { "False" }),
            Value::Int(value) => out.push_str(value.to_string()),
            Value::BigInt(value) => {
                budget::charge_steps(value.bits() as usize / 16)?;
                out.push_str(value.to_string());
            }
            Value::Float(value) => out.push_str(float_text(*value, b'g')),
            Value::Str(_) if style == Style::Repr => quote(self.bytes()?, out)?,
            Value::Str(_) => out.push_str(self.bytes()?),
            Value::List(list) => {
                Value::write_all(out, ["[", "]"], list.read().iter(), write_quoted)?
            }
            Value::Tuple(items) => {
                Value::write_all(
                    out,
                    ["(", if items.len() == 1 { ",)" } else { ")" }],
                    items.iter(),
                    write_quoted,
                )?;
            }
            Value::Set(map) if map.read().is_empty() => out.push_str("set()"),
            Value::Set(map) => {
                Value::write_all(out, ["set([", "])"], map.read().keys(), write_quoted)?
            }
            Value::Dict(map) => {
                Value::write_all(out, ["{", "}"], map.read().iter(), |out, (key, value)| {
                    key.write(out, Style::Repr)?;
                    out.push_str(": ");
                    value.write(out, Style::Repr)
                })?
            }
            Value::Function(function) => out.push_str(function.describe()?),
            Value::Builtin(builtin) | Value::Method(builtin, _) => {
                out.push_str(format!("<built-in function {}>", builtin.name));
            }
            Value::Object(object) => object.write(out, style)?,
            Value::Unknown(_) => {}
        }
        Ok(())
    }

    /// Writes items with commas between them, inside a pair of brackets.
    pub fn write_all<T>(
        out: &mut Vec<u8>,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Vec<u8>, T) -> Result<()>,
    ) -> Result<()> {
        out.push_str(open);
        for (index, item) in items.into_iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            budget::nested(|| write(out, item))?;
        }
        out.push_str(close);
        Ok(())
    }
}

fn write_quoted(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    value.write(out, Style::Repr)
}

fn quote(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    budget::check_fits(text.len(), r"\x00".len())?;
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

/// For messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.200}",
            self.repr()
                .unwrap_or_else(|_| b"<unknown>".into())
                .to_str_lossy()
        )
    }
}
