//! `%` and `format`.

use bstr::{ByteSlice, ByteVec};

use crate::starlark::value::float_text;
use crate::starlark::{Args, Error, Result, Style, Value, bail, budget};

pub fn percent(template: &[u8], operand: &Value) -> Result<Value> {
    budget::charge_scan(template.len())?;
    let mut values = (if let Value::Tuple(values) = operand {
        values
    } else {
        std::slice::from_ref(operand)
    })
    .iter();
    let (mut out, mut rest) = (Vec::with_capacity(2 * template.len()), template);
    while let Some((plain, after)) = rest.split_once_str("%") {
        out.push_str(plain);
        let Some((&conversion, after)) = after.split_first() else {
            bail!("the format ends in `%`")
        };
        rest = after;
        if conversion == b'%' {
            out.push(b'%');
            continue;
        }
        let Some(value) = values.next() else {
            bail!("too few values for the format")
        };
        match conversion {
            b's' | b'r' => value.write(
                &mut out,
                if conversion == b'r' {
                    Style::Repr
                } else {
                    Style::Str
                },
            )?,
            b'd' => Value::big_int(value.truncated()?).write(&mut out, Style::Str)?,
            b'o' => out.push_str(format!("{:o}", value.truncated()?)),
            b'x' => out.push_str(format!("{:x}", value.truncated()?)),
            b'X' => out.push_str(format!("{:X}", value.truncated()?)),
            b'e' | b'f' | b'g' | b'E' | b'F' | b'G' => {
                let text = float_text(
                    value
                        .to_float()
                        .ok_or_else(|| value.type_error("a number"))?,
                    conversion.to_ascii_lowercase(),
                );
                out.push_str(if conversion.is_ascii_uppercase() {
                    text.to_uppercase()
                } else {
                    text
                });
            }
            _ => bail!("unknown conversion `%{}`", conversion.escape_ascii()),
        }
        budget::check_fits(out.len(), 1)?;
    }
    if values.next().is_some() {
        bail!("too many values for the format");
    }
    out.push_str(rest);
    Ok(Value::string(out))
}

pub fn braces(template: &[u8], args: &Args) -> Result<Value> {
    let (mut out, mut rest, mut next) = (Vec::with_capacity(2 * template.len()), template, 0..);
    let args = args.require_known()?;
    while let Some(at) = rest.find_byteset(b"{}") {
        out.push_str(&rest[..at]);
        rest = match &rest[at..] {
            [brace, again, after @ ..] if brace == again => {
                out.push(*brace);
                after
            }
            [b'{', after @ ..] if let Some((field, after)) = after.split_once_str("}") => {
                let field = field.to_str_lossy();
                let value = match field.parse::<usize>() {
                    _ if field.contains(['.', '[', ']', ',', '{']) => {
                        bail!("invalid field `{field}` in the format")
                    }
                    _ if field.is_empty() => next
                        .next()
                        .and_then(|position| args.positional.get(position)),
                    Ok(position) => args.positional.get(position),
                    Err(_) => args.get(&field),
                };
                value
                    .ok_or_else(|| Error::runtime(format!("no value for `{{{field}}}`")))?
                    .write(&mut out, Style::Str)?;
                after
            }
            _ => bail!("a brace in the format has no match"),
        };
    }
    out.push_str(rest);
    Ok(Value::string(out))
}
