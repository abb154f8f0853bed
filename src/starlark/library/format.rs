//! The two ways to fill in a string: the `%` operator and the `format` method.
//!
//! Neither has widths or precisions in Starlark, so a placeholder only chooses a value and how it
//! is printed.

use bstr::{ByteSlice, ByteVec};

use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::{Args, FloatFormat, Style, Value, format_float};

/// Carries out `template % operand`. The operand is one value, or a tuple of them.
pub fn fill_percents(template: &[u8], operand: &Value) -> Result<Value> {
    budget::charge_scan(template.len())?;
    let mut values = one_or_tuple(operand).iter();
    let mut out = Vec::with_capacity(2 * template.len());
    let mut rest = template;
    while let Some((plain, after_percent)) = rest.split_once_str("%") {
        out.push_str(plain);
        let Some((&conversion, after_conversion)) = after_percent.split_first() else {
            bail!("the format ends in `%`");
        };
        rest = after_conversion;
        if conversion == b'%' {
            out.push(b'%');
            continue;
        }
        let Some(value) = values.next() else {
            bail!("too few values for the format");
        };
        write_converted(&mut out, value, conversion)?;
        budget::check_fits(out.len(), 1)?;
    }
    if values.next().is_some() {
        bail!("too many values for the format");
    }
    out.push_str(rest);
    Ok(Value::string(out))
}

/// Returns the items of a tuple, or else the value itself.
pub fn one_or_tuple(value: &Value) -> &[Value] {
    match value {
        Value::Tuple(items) => items,
        _ => std::slice::from_ref(value),
    }
}

/// Appends a value as the letter after a `%` asks.
fn write_converted(out: &mut Vec<u8>, value: &Value, conversion: u8) -> Result<()> {
    match conversion {
        b's' => value.write(out, Style::Str)?,
        b'r' => value.write(out, Style::Repr)?,
        b'd' => Value::big_int(value.truncated()?).write(out, Style::Str)?,
        b'o' => out.push_str(format!("{:o}", value.truncated()?)),
        b'x' => out.push_str(format!("{:x}", value.truncated()?)),
        b'X' => out.push_str(format!("{:X}", value.truncated()?)),
        b'e' => out.push_str(as_float(value, FloatFormat::Scientific)?),
        b'E' => out.push_str(as_float(value, FloatFormat::Scientific)?.to_uppercase()),
        b'f' => out.push_str(as_float(value, FloatFormat::Fixed)?),
        b'F' => out.push_str(as_float(value, FloatFormat::Fixed)?.to_uppercase()),
        b'g' => out.push_str(as_float(value, FloatFormat::Compact)?),
        b'G' => out.push_str(as_float(value, FloatFormat::Compact)?.to_uppercase()),
        _ => bail!("unknown conversion `%{}`", conversion.escape_ascii()),
    }
    Ok(())
}

/// Prints any number as a float.
fn as_float(value: &Value, format: FloatFormat) -> Result<String> {
    match value.to_float() {
        Some(number) => Ok(format_float(number, format)),
        None => Err(value.type_error("a number")),
    }
}

/// Carries out `template.format(args)`, with the placeholders `{}`, `{0}` and `{name}`.
pub fn fill_braces(template: &[u8], args: &Args) -> Result<Value> {
    args.require_known()?;
    let mut out = Vec::with_capacity(2 * template.len());
    let mut rest = template;
    let mut next_position = 0;
    while let Some(offset) = rest.find_byteset(b"{}") {
        out.push_str(&rest[..offset]);
        rest = match &rest[offset..] {
            // A doubled brace stands for itself.
            [brace, again, after @ ..] if brace == again => {
                out.push(*brace);
                after
            }
            [b'{', after @ ..] if let Some((field, after)) = after.split_once_str("}") => {
                let value = find_field(&field.to_str_lossy(), args, &mut next_position)?;
                value.write(&mut out, Style::Str)?;
                after
            }
            _ => bail!("a brace in the format has no match"),
        };
    }
    out.push_str(rest);
    Ok(Value::string(out))
}

/// Returns the argument that `{field}` names. An empty field takes the one at `next_position`,
/// and moves that on.
fn find_field<'a>(field: &str, args: &'a Args, next_position: &mut usize) -> Result<&'a Value> {
    if field.contains(['.', '[', ']', ',', '{']) {
        bail!("invalid field `{field}` in the format");
    }
    let value = if field.is_empty() {
        *next_position += 1;
        args.positional.get(*next_position - 1)
    } else if let Ok(position) = field.parse::<usize>() {
        args.positional.get(position)
    } else {
        args.get(field)
    };
    let Some(value) = value else {
        bail!("no value for `{{{field}}}`");
    };
    Ok(value)
}
