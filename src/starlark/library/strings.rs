//! Methods of strings. Letter case and white space mean what they do in ASCII.

use bstr::ByteSlice;

use super::format::braces;
use crate::starlark::eval::Effect::{Builds, Formats, Rewrites};
use crate::starlark::eval::{Effect, bounds};
use crate::starlark::{Args, Builtin, Error, OptionalArg, Result, Value, bail, budget};

const STRING: Effect = Rewrites("string");
const LIST: Effect = Rewrites("list");
const BOOL: Effect = Builds("bool");
const INT: Effect = Builds("int");
const WHITE_SPACE: &[u8] = b" \t\n\x0b\x0c\r\x1c\x1d\x1e\x1f";

pub static METHODS: &[Builtin] = &[
    Builtin::with("format", Formats, |_, this, args| {
        braces(this.bytes()?, args)
    }),
    Builtin::with("startswith", BOOL, |_, this, args| {
        has_affix(this, args, <[u8]>::starts_with)
    }),
    Builtin::with("endswith", BOOL, |_, this, args| {
        has_affix(this, args, <[u8]>::ends_with)
    }),
    Builtin::with("replace", STRING, |_, this, args| {
        let ([old, new], [count]) = args.bind(["old", "new"], ["count"])?;
        let (text, old, new, count) = (this.bytes()?, old.bytes()?, new.bytes()?, limit(count)?);
        budget::check_fits(text.find_iter(old).take(count).count(), new.len())?;
        Ok(Value::string(text.replacen(old, new, count)))
    }),
    Builtin::with("join", STRING, |_, this, args| {
        let items = args.single()?.items()?;
        let parts: Vec<&[u8]> = items.iter().map(Value::bytes).collect::<Result<_>>()?;
        let separator = this.bytes()?;
        budget::check_fits(
            parts.iter().map(|part| part.len() + separator.len()).sum(),
            1,
        )?;
        Ok(Value::string(parts.join(separator)))
    }),
    Builtin::with("split", LIST, |_, this, args| split(this, args, false)),
    Builtin::with("rsplit", LIST, |_, this, args| split(this, args, true)),
    Builtin::with("splitlines", LIST, |_, this, args| split_lines(this, args)),
    Builtin::with("partition", Rewrites("tuple"), |_, this, args| {
        partition(this, args, false)
    }),
    Builtin::with("rpartition", Rewrites("tuple"), |_, this, args| {
        partition(this, args, true)
    }),
    Builtin::with("strip", STRING, |_, this, args| {
        strip(this, args, true, true)
    }),
    Builtin::with("lstrip", STRING, |_, this, args| {
        strip(this, args, true, false)
    }),
    Builtin::with("rstrip", STRING, |_, this, args| {
        strip(this, args, false, true)
    }),
    Builtin::with("removeprefix", STRING, |_, this, args| {
        Ok(this
            .bytes()?
            .strip_prefix(args.single()?.bytes()?)
            .map_or_else(|| this.clone(), Value::string))
    }),
    Builtin::with("removesuffix", STRING, |_, this, args| {
        Ok(this
            .bytes()?
            .strip_suffix(args.single()?.bytes()?)
            .map_or_else(|| this.clone(), Value::string))
    }),
    Builtin::with("find", INT, |_, this, args| {
        Ok(find(this, args, false)?.unwrap_or(Value::Int(-1)))
    }),
    Builtin::with("rfind", INT, |_, this, args| {
        Ok(find(this, args, true)?.unwrap_or(Value::Int(-1)))
    }),
    Builtin::with("index", INT, |_, this, args| {
        find(this, args, false)?.ok_or_else(not_found)
    }),
    Builtin::with("rindex", INT, |_, this, args| {
        find(this, args, true)?.ok_or_else(not_found)
    }),
    Builtin::with("count", INT, |_, this, args| {
        let (_, window, part) = window(this, args)?;
        Ok(Value::from_usize(window.find_iter(part.bytes()?).count()))
    }),
    Builtin::with("elems", LIST, |_, this, _| {
        budget::check_fits(this.length()?, size_of::<Value>())?;
        Ok(Value::strings(this.bytes()?.chunks(1)))
    }),
    Builtin::with("lower", STRING, |_, this, _| {
        Ok(Value::string(this.bytes()?.to_ascii_lowercase()))
    }),
    Builtin::with("upper", STRING, |_, this, _| {
        Ok(Value::string(this.bytes()?.to_ascii_uppercase()))
    }),
    Builtin::with("title", STRING, |_, this, _| {
        Ok(Value::string(title(this.bytes()?)))
    }),
    Builtin::with("capitalize", STRING, |_, this, _| {
        let mut lower = this.bytes()?.to_ascii_lowercase();
        lower.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
        Ok(Value::string(lower))
    }),
    Builtin::with("isalnum", BOOL, |_, this, _| {
        consists_of(this, u8::is_ascii_alphanumeric)
    }),
    Builtin::with("isalpha", BOOL, |_, this, _| {
        consists_of(this, u8::is_ascii_alphabetic)
    }),
    Builtin::with("isdigit", BOOL, |_, this, _| {
        consists_of(this, u8::is_ascii_digit)
    }),
    Builtin::with("isspace", BOOL, |_, this, _| {
        consists_of(this, |byte| WHITE_SPACE.contains(byte))
    }),
    Builtin::with("islower", BOOL, |_, this, _| {
        has_case(this, <[u8]>::to_ascii_lowercase)
    }),
    Builtin::with("isupper", BOOL, |_, this, _| {
        has_case(this, <[u8]>::to_ascii_uppercase)
    }),
    Builtin::with("istitle", BOOL, |_, this, _| has_case(this, title)),
];

fn not_found() -> Error {
    Error::runtime("substring not found")
}

/// A count that is unlimited if negative or left out.
fn limit(count: Option<&Value>) -> Result<usize> {
    Ok(usize::try_from(count.unless_none().map_or(Ok(-1), Value::int)?).unwrap_or(usize::MAX))
}

/// For methods of the form `(sub, start, end)`: where the part to look at starts, that part, and `sub`.
fn window<'v>(this: &'v Value, args: &'v Args) -> Result<(usize, &'v [u8], &'v Value)> {
    let ([part], [start, end]) = args.bind(["sub"], ["start", "end"])?;
    let range = bounds(start, end, this.length()?)?;
    Ok((range.start, &this.bytes()?[range], part))
}

fn has_affix(this: &Value, args: &Args, has: fn(&[u8], &[u8]) -> bool) -> Result<Value> {
    // Macros that sort files by suffix call this millions of times.
    if let (Value::Str(text), [Value::Str(affix)], [], []) = (
        this,
        &args.positional[..],
        &args.named[..],
        &args.unknown_unpacked[..],
    ) {
        return budget::charge_scan(affix.len()).map(|()| Value::Bool(has(text, affix)));
    }
    let (_, window, affix) = window(this, args)?;
    let affixes = if let Value::Tuple(affixes) = affix {
        affixes
    } else {
        std::slice::from_ref(affix)
    };
    budget::charge_steps(affixes.len() / 4)?;
    affixes
        .iter()
        .try_fold(false, |found, affix| {
            Ok(found || has(window, affix.bytes()?))
        })
        .map(Value::Bool)
}

fn find(this: &Value, args: &Args, last: bool) -> Result<Option<Value>> {
    let (start, window, part) = window(this, args)?;
    let found = if last {
        window.rfind(part.bytes()?)
    } else {
        window.find(part.bytes()?)
    };
    Ok(found.map(|at| Value::from_usize(start + at)))
}

fn separator(value: &Value) -> Result<&[u8]> {
    match value.bytes()? {
        [] => bail!("the separator is empty"),
        separator => Ok(separator),
    }
}

fn split(this: &Value, args: &Args, from_end: bool) -> Result<Value> {
    let ([at], [most]) = args.bind(["sep"], ["maxsplit"])?;
    let (text, at, parts) = (
        this.bytes()?,
        separator(at)?,
        limit(most)?.saturating_add(1),
    );
    budget::check_fits(
        text.find_iter(at).take(parts).count(),
        2 * size_of::<Value>(),
    )?;
    if from_end {
        return Ok(Value::strings(
            text.rsplitn_str(parts, at)
                .collect::<Vec<_>>()
                .into_iter()
                .rev(),
        ));
    }
    Ok(Value::strings(text.splitn_str(parts, at)))
}

fn split_lines(this: &Value, args: &Args) -> Result<Value> {
    let (keep_ends, mut rest, mut lines) = (
        args.bind([], ["keepends"])?.1[0].truth_or_false()?,
        this.bytes()?,
        Vec::new(),
    );
    while !rest.is_empty() {
        budget::charge_steps(1)
            .and_then(|()| budget::check_fits(lines.len(), 2 * size_of::<Value>()))?;
        let end = rest.find_byteset(b"\r\n").unwrap_or(rest.len());
        let next = rest
            .len()
            .min(end + 1 + usize::from(rest[end..].starts_with(b"\r\n")));
        lines.push(&rest[..if keep_ends { next } else { end }]);
        rest = &rest[next..];
    }
    Ok(Value::strings(lines))
}

fn partition(this: &Value, args: &Args, last: bool) -> Result<Value> {
    let (text, at) = (this.bytes()?, separator(args.single()?)?);
    let parts = match if last {
        text.rsplit_once_str(at)
    } else {
        text.split_once_str(at)
    } {
        Some((before, after)) => [before, at, after],
        None if last => [b"", b"", text],
        None => [text, b"", b""],
    };
    Ok(Value::tuple(parts.map(Value::string).into()))
}

fn strip(this: &Value, args: &Args, start: bool, end: bool) -> Result<Value> {
    let unwanted = args.bind([], ["chars"])?.1[0]
        .unless_none()
        .map_or(Ok(WHITE_SPACE), Value::bytes)?;
    let mut rest = this.bytes()?;
    if start {
        rest = &rest[rest.find_not_byteset(unwanted).unwrap_or(rest.len())..];
    }
    if end {
        rest = &rest[..rest.rfind_not_byteset(unwanted).map_or(0, |last| last + 1)];
    }
    Ok(Value::string(rest))
}

fn title(text: &[u8]) -> Vec<u8> {
    let cased = |(at, byte): (usize, &u8)| match at.checked_sub(1) {
        Some(previous) if text[previous].is_ascii_alphabetic() => byte.to_ascii_lowercase(),
        _ => byte.to_ascii_uppercase(),
    };
    text.iter().enumerate().map(cased).collect()
}

fn consists_of(this: &Value, class: fn(&u8) -> bool) -> Result<Value> {
    Ok(Value::Bool(
        this.truth()? && this.bytes()?.iter().all(class),
    ))
}

fn has_case(this: &Value, convert: fn(&[u8]) -> Vec<u8>) -> Result<Value> {
    let text = this.bytes()?;
    Ok(Value::Bool(
        text.iter().any(u8::is_ascii_alphabetic) && convert(text) == text,
    ))
}
