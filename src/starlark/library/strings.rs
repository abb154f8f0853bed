//! The methods of strings.
//!
//! Strings are bytes, so indexes count bytes, and letter case and white space mean what they do in
//! ASCII. A method whose result can be much larger than its receiver checks the budget first.

use bstr::ByteSlice;

use super::format::{fill_braces, one_or_tuple};
use super::indexing::resolve_bounds;
use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::Effect::{self, Builds, Formats, Replaces, Rewrites, Splits};
use crate::starlark::value::{Args, Builtin, OptionalArg, Value};

/// The effect of a method that gives a string made from its operands.
const STRING: Effect = Rewrites("string");
/// The effect of a method that gives a bool.
const BOOL: Effect = Builds("bool");
/// The effect of a method that gives an int.
const INT: Effect = Builds("int");
/// The bytes that `strip` and `isspace` take for white space.
const WHITE_SPACE: &[u8] = b" \t\n\x0b\x0c\r\x1c\x1d\x1e\x1f";
/// The bytes that one piece of a split string takes at least, in the list and on the way there.
const BYTES_PER_PIECE: usize = 2 * size_of::<Value>();

/// The end of a string from which a method works.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

/// The methods of a string.
pub static METHODS: &[Builtin] = &[
    Builtin::with("format", Formats, |_, this, args| {
        fill_braces(this.bytes()?, args)
    }),
    Builtin::with("startswith", BOOL, |_, this, args| {
        has_affix(this, args, <[u8]>::starts_with)
    }),
    Builtin::with("endswith", BOOL, |_, this, args| {
        has_affix(this, args, <[u8]>::ends_with)
    }),
    Builtin::with("replace", Replaces, |_, this, args| replace(this, args)),
    Builtin::with("join", STRING, |_, this, args| join(this, args)),
    Builtin::with("split", Splits("list"), |_, this, args| {
        split(this, args, Side::Left)
    }),
    Builtin::with("rsplit", Splits("list"), |_, this, args| {
        split(this, args, Side::Right)
    }),
    Builtin::with("splitlines", Splits("list"), |_, this, args| {
        split_lines(this, args)
    }),
    Builtin::with("partition", Splits("tuple"), |_, this, args| {
        partition(this, args, Side::Left)
    }),
    Builtin::with("rpartition", Splits("tuple"), |_, this, args| {
        partition(this, args, Side::Right)
    }),
    Builtin::with("strip", Splits("string"), |_, this, args| {
        strip(this, args, &[Side::Left, Side::Right])
    }),
    Builtin::with("lstrip", Splits("string"), |_, this, args| {
        strip(this, args, &[Side::Left])
    }),
    Builtin::with("rstrip", STRING, |_, this, args| {
        strip(this, args, &[Side::Right])
    }),
    Builtin::with("removeprefix", STRING, |_, this, args| {
        remove_affix(this, args, Side::Left)
    }),
    Builtin::with("removesuffix", STRING, |_, this, args| {
        remove_affix(this, args, Side::Right)
    }),
    Builtin::with("find", INT, |_, this, args| find(this, args, Side::Left)),
    Builtin::with("rfind", INT, |_, this, args| find(this, args, Side::Right)),
    Builtin::with("index", INT, |_, this, args| index(this, args, Side::Left)),
    Builtin::with("rindex", INT, |_, this, args| {
        index(this, args, Side::Right)
    }),
    Builtin::with("count", INT, |_, this, args| {
        let search = Search::from_args(this, args)?;
        let count = search.haystack.find_iter(search.needle.bytes()?).count();
        Ok(Value::from_usize(count))
    }),
    Builtin::with("elems", Rewrites("list"), |_, this, _| {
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
        Ok(Value::string(to_title_case(this.bytes()?)))
    }),
    Builtin::with("capitalize", STRING, |_, this, _| {
        let mut text = this.bytes()?.to_ascii_lowercase();
        if let Some(first) = text.first_mut() {
            first.make_ascii_uppercase();
        }
        Ok(Value::string(text))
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
    Builtin::with("istitle", BOOL, |_, this, _| has_case(this, to_title_case)),
];

/// The arguments of a method of the form `text.method(sub, start, end)`.
struct Search<'v> {
    /// `text[start:end]`
    haystack: &'v [u8],
    /// Where the haystack starts in the text.
    offset: usize,
    needle: &'v Value,
}

impl<'v> Search<'v> {
    /// Reads the receiver and the arguments of a call.
    fn from_args(this: &'v Value, args: &'v Args) -> Result<Self> {
        let ([needle], [start, end]) = args.bind(["sub"], ["start", "end"])?;
        let range = resolve_bounds(start, end, this.length()?)?;
        Ok(Self {
            offset: range.start,
            haystack: &this.bytes()?[range],
            needle,
        })
    }

    /// Returns where in the text the match that is nearest to `side` starts.
    fn position(&self, side: Side) -> Result<Option<usize>> {
        let needle = self.needle.bytes()?;
        let found = match side {
            Side::Left => self.haystack.find(needle),
            Side::Right => self.haystack.rfind(needle),
        };
        Ok(found.map(|position| self.offset + position))
    }
}

/// Carries out `find` or `rfind`, which give -1 if there is no match.
fn find(this: &Value, args: &Args, side: Side) -> Result<Value> {
    match Search::from_args(this, args)?.position(side)? {
        Some(position) => Ok(Value::from_usize(position)),
        None => Ok(Value::Int(-1)),
    }
}

/// Carries out `index` or `rindex`, which fail if there is no match.
fn index(this: &Value, args: &Args, side: Side) -> Result<Value> {
    match Search::from_args(this, args)?.position(side)? {
        Some(position) => Ok(Value::from_usize(position)),
        None => bail!("substring not found"),
    }
}

/// Carries out `startswith` or `endswith`, which take one affix or a tuple of them.
fn has_affix(this: &Value, args: &Args, has: fn(&[u8], &[u8]) -> bool) -> Result<Value> {
    // Macros that sort files by suffix call this millions of times, so the plain form is quick.
    if let Value::Str(text) = this
        && let [Value::Str(affix)] = &args.positional[..]
        && args.named.is_empty()
        && args.unknown_unpacked.is_empty()
    {
        budget::charge_scan(affix.len())?;
        return Ok(Value::Bool(has(text, affix)));
    }
    let search = Search::from_args(this, args)?;
    let affixes = one_or_tuple(search.needle);
    budget::charge_steps(affixes.len() / 4)?;
    for affix in affixes {
        if has(search.haystack, affix.bytes()?) {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}

/// Carries out `removeprefix` or `removesuffix`.
fn remove_affix(this: &Value, args: &Args, side: Side) -> Result<Value> {
    let text = this.bytes()?;
    let affix = args.single()?.bytes()?;
    let rest = match side {
        Side::Left => text.strip_prefix(affix),
        Side::Right => text.strip_suffix(affix),
    };
    match rest {
        Some(rest) => Ok(Value::string(rest)),
        None => Ok(this.clone()),
    }
}

/// Reads a greatest count, which is unlimited if it is negative or left out.
fn max_count(argument: Option<&Value>) -> Result<usize> {
    let count = argument.unless_none().int_or(-1)?;
    Ok(usize::try_from(count).unwrap_or(usize::MAX))
}

/// Carries out `text.replace(old, new, count)`.
fn replace(this: &Value, args: &Args) -> Result<Value> {
    let ([old, new], [count]) = args.bind(["old", "new"], ["count"])?;
    let text = this.bytes()?;
    let old = old.bytes()?;
    let new = new.bytes()?;
    let count = max_count(count)?;
    budget::check_fits(text.find_iter(old).take(count).count(), new.len())?;
    Ok(Value::string(text.replacen(old, new, count)))
}

/// Carries out `separator.join(items)`.
fn join(this: &Value, args: &Args) -> Result<Value> {
    let items = args.single()?.items()?;
    let parts: Vec<&[u8]> = items.iter().map(Value::bytes).collect::<Result<_>>()?;
    let separator = this.bytes()?;
    let length = parts.iter().map(|part| part.len() + separator.len()).sum();
    budget::check_fits(length, 1)?;
    Ok(Value::string(parts.join(separator)))
}

/// Returns the bytes of a separator, or fails if there are none.
fn nonempty_separator(value: &Value) -> Result<&[u8]> {
    match value.bytes()? {
        [] => bail!("the separator is empty"),
        separator => Ok(separator),
    }
}

/// Carries out `split` or `rsplit`.
fn split(this: &Value, args: &Args, side: Side) -> Result<Value> {
    let ([separator], [max_splits]) = args.bind(["sep"], ["maxsplit"])?;
    let text = this.bytes()?;
    let separator = nonempty_separator(separator)?;
    let max_pieces = max_count(max_splits)?.saturating_add(1);
    budget::check_fits(
        text.find_iter(separator).take(max_pieces).count(),
        BYTES_PER_PIECE,
    )?;
    match side {
        Side::Left => Ok(Value::strings(text.splitn_str(max_pieces, separator))),
        Side::Right => {
            let mut pieces: Vec<&[u8]> = text.rsplitn_str(max_pieces, separator).collect();
            pieces.reverse();
            Ok(Value::strings(pieces))
        }
    }
}

/// Carries out `splitlines`. A line ends in `\n`, `\r` or `\r\n`.
fn split_lines(this: &Value, args: &Args) -> Result<Value> {
    let keeps_ends = args.single_optional("keepends")?.truth_or_false()?;
    let mut rest = this.bytes()?;
    let mut lines = Vec::new();
    while !rest.is_empty() {
        budget::charge_steps(1)?;
        budget::check_fits(lines.len(), BYTES_PER_PIECE)?;
        let text_length = rest.find_byteset(b"\r\n").unwrap_or(rest.len());
        let end_length = match &rest[text_length..] {
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        let (line, after) = rest.split_at(text_length + end_length);
        lines.push(if keeps_ends {
            line
        } else {
            &line[..text_length]
        });
        rest = after;
    }
    Ok(Value::strings(lines))
}

/// Carries out `partition` or `rpartition`.
fn partition(this: &Value, args: &Args, side: Side) -> Result<Value> {
    let text = this.bytes()?;
    let separator = nonempty_separator(args.single()?)?;
    let halves = match side {
        Side::Left => text.split_once_str(separator),
        Side::Right => text.rsplit_once_str(separator),
    };
    let parts = match (halves, side) {
        (Some((before, after)), _) => [before, separator, after],
        (None, Side::Left) => [text, b"", b""],
        (None, Side::Right) => [b"", b"", text],
    };
    Ok(Value::tuple(parts.map(Value::string).into()))
}

/// Carries out `strip`, `lstrip` or `rstrip`.
fn strip(this: &Value, args: &Args, sides: &[Side]) -> Result<Value> {
    let unwanted = match args.single_optional("chars")?.unless_none() {
        Some(characters) => characters.bytes()?,
        None => WHITE_SPACE,
    };
    let mut text = this.bytes()?;
    if sides.contains(&Side::Left) {
        let start = text.find_not_byteset(unwanted).unwrap_or(text.len());
        text = &text[start..];
    }
    if sides.contains(&Side::Right) {
        let end = text.rfind_not_byteset(unwanted).map_or(0, |last| last + 1);
        text = &text[..end];
    }
    Ok(Value::string(text))
}

/// Puts the first letter of each run of letters in upper case, and the others in lower case.
fn to_title_case(text: &[u8]) -> Vec<u8> {
    let mut title = Vec::with_capacity(text.len());
    let mut follows_letter = false;
    for byte in text {
        if follows_letter {
            title.push(byte.to_ascii_lowercase());
        } else {
            title.push(byte.to_ascii_uppercase());
        }
        follows_letter = byte.is_ascii_alphabetic();
    }
    title
}

/// Returns whether a string is not empty, and has only bytes of one class.
fn consists_of(this: &Value, is_in_class: fn(&u8) -> bool) -> Result<Value> {
    let text = this.bytes()?;
    Ok(Value::Bool(
        !text.is_empty() && text.iter().all(is_in_class),
    ))
}

/// Returns whether a string has a letter, and is already in the case that `convert` gives.
fn has_case(this: &Value, convert: fn(&[u8]) -> Vec<u8>) -> Result<Value> {
    let text = this.bytes()?;
    let has_letter = text.iter().any(u8::is_ascii_alphabetic);
    Ok(Value::Bool(has_letter && convert(text) == text))
}
