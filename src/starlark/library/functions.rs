//! The global names of the language: its constants, its functions and the `json` module.
//!
//! Each function in the table lets the unknown error pass, and its effect says what the result is
//! then. `print` prints nothing, since tapsel reads files that nobody asked it to run.

use bstr::ByteSlice;

use super::members::{get_member, methods_of};
use super::operators::known_binary;
use super::sorting::{self, Direction};
use super::{depset, dicts, json, range, select, sets};
use crate::starlark::budget;
use crate::starlark::error::{Error, ErrorKind, Result, bail};
use crate::starlark::syntax::Operator;
use crate::starlark::value::Effect::{Builds, Rewrites};
use crate::starlark::value::{
    Args, Builtin, OptionalArg, Struct, Style, Unknown, Value, parse_int,
};

/// Returns the value of a name that the language itself predeclares.
pub fn universe(name: &str) -> Option<Value> {
    match name {
        "None" => Some(Value::None),
        "True" => Some(Value::Bool(true)),
        "False" => Some(Value::Bool(false)),
        "json" => Some(Struct::namespace(json::FUNCTIONS)),
        _ => Builtin::find(FUNCTIONS, name).map(Value::Builtin),
    }
}

/// The global functions.
static FUNCTIONS: &[Builtin] = &[
    Builtin::with("len", Builds("int"), |_, _, args| {
        Ok(Value::from_usize(args.single()?.length()?))
    }),
    Builtin::with("select", Builds("select"), |_, _, args| select::new(args)),
    Builtin::with("struct", Builds("struct"), |_, _, args| {
        Struct::from_args(args)
    }),
    Builtin::with("depset", Builds("depset"), |_, _, args| depset::new(args)),
    Builtin::with("range", Builds("range"), |_, _, args| range::new(args)),
    Builtin::with("dict", Builds("dict"), |_, _, args| {
        Ok(Value::dict(dicts::entries_from_args(args)?))
    }),
    Builtin::with("list", Builds("list"), |_, _, args| {
        Ok(Value::list(initial_items(args)?))
    }),
    Builtin::with("tuple", Builds("tuple"), |_, _, args| {
        Ok(Value::tuple(initial_items(args)?))
    }),
    Builtin::with("set", Builds("set"), |_, _, args| {
        Ok(Value::set(sets::elements_of(&initial_items(args)?)?))
    }),
    Builtin::with("str", Builds("string"), |_, _, args| {
        let mut text = Vec::new();
        args.single()?.write(&mut text, Style::Str)?;
        Ok(Value::string(text))
    }),
    Builtin::with("repr", Rewrites("string"), |_, _, args| {
        Ok(Value::string(args.single()?.repr()?))
    }),
    Builtin::with("bool", Builds("bool"), |_, _, args| {
        Ok(Value::Bool(args.single_optional("x")?.truth_or_false()?))
    }),
    Builtin::with("int", Builds("int"), |_, _, args| int(args)),
    Builtin::with("float", Builds("float"), |_, _, args| float(args)),
    Builtin::with("type", Builds("string"), |_, _, args| {
        match args.single()?.type_name() {
            Unknown::ANY_TYPE => Err(Error::unknown()),
            name => Ok(Value::string(name)),
        }
    }),
    Builtin::new("abs", |_, _, args| abs(args.single()?)),
    Builtin::with("all", Builds("bool"), |_, _, args| {
        Ok(Value::Bool(!has_item_with_truth(args.single()?, false)?))
    }),
    Builtin::with("any", Builds("bool"), |_, _, args| {
        Ok(Value::Bool(has_item_with_truth(args.single()?, true)?))
    }),
    Builtin::with("enumerate", Builds("list"), |_, _, args| enumerate(args)),
    Builtin::with("zip", Builds("list"), |_, _, args| zip(args)),
    Builtin::with("reversed", Builds("list"), |_, _, args| {
        let mut items = args.single()?.items()?;
        items.reverse();
        Ok(Value::list(items))
    }),
    Builtin::with("sorted", Builds("list"), |thread, _, args| {
        sorting::sorted(thread, args)
    }),
    Builtin::new("min", |thread, _, args| {
        sorting::first_in_order(thread, args, Direction::Ascending)
    }),
    Builtin::new("max", |thread, _, args| {
        sorting::first_in_order(thread, args, Direction::Descending)
    }),
    Builtin::new("getattr", |_, _, args| getattr(args)),
    Builtin::with("hasattr", Builds("bool"), |_, _, args| hasattr(args)),
    Builtin::with("dir", Builds("list"), |_, _, args| dir(args.single()?)),
    Builtin::with("hash", Builds("int"), |_, _, args| hash(args.single()?)),
    Builtin::new("print", |_, _, _| Ok(Value::None)),
    Builtin::new("fail", |_, _, args| Err(failure(args))),
];

/// Returns the items that `list`, `tuple` or `set` is to start with.
fn initial_items(args: &Args) -> Result<Vec<Value>> {
    args.single_optional("x")?.items_or_empty()
}

/// Carries out `int(x, base)`.
fn int(args: &Args) -> Result<Value> {
    let ([value], [base]) = args.bind(["x"], ["base"])?;
    match value {
        Value::Bool(value) => Ok(Value::Int(i64::from(*value))),
        Value::Str(text) => {
            // No text is an integer in a base that is out of range.
            let base = u32::try_from(base.int_or(10)?).unwrap_or(u32::MAX);
            budget::charge_steps(text.len() / 4)?;
            let Some(number) = parse_int(&text.to_str_lossy(), base)? else {
                bail!("{value} is not an integer");
            };
            Ok(number)
        }
        _ => Ok(Value::big_int(value.truncated()?)),
    }
}

/// Carries out `float(x)`.
fn float(args: &Args) -> Result<Value> {
    let Some(value) = args.single_optional("x")? else {
        return Ok(Value::Float(0.0));
    };
    let number = match value {
        Value::Bool(value) => Some(f64::from(*value)),
        Value::Str(_) => value.text()?.parse().ok(),
        _ => value.to_float(),
    };
    match number {
        Some(number) => Ok(Value::Float(number)),
        None => Err(value.type_error("a number")),
    }
}

/// Carries out `abs(number)`.
fn abs(number: &Value) -> Result<Value> {
    if number.compare(&Value::Int(0))?.is_gt() {
        return Ok(number.clone());
    }
    known_binary(Operator::Subtract, &Value::Int(0), number)
}

/// Returns whether some item of a sequence has the truth `wanted`. One known item that does
/// settles the answer, even if others are unknown.
fn has_item_with_truth(sequence: &Value, wanted: bool) -> Result<bool> {
    let mut has_unknown = false;
    for item in sequence.items()? {
        match item.truth() {
            Ok(truth) if truth == wanted => return Ok(true),
            Ok(_) => {}
            Err(_) => has_unknown = true,
        }
    }
    if has_unknown {
        return Err(Error::unknown());
    }
    Ok(false)
}

/// Carries out `enumerate(list, start)`.
fn enumerate(args: &Args) -> Result<Value> {
    let ([sequence], [start]) = args.bind(["list"], ["start"])?;
    let start = start.int_or(0)?;
    let items = sequence.items()?.into_iter().enumerate();
    let rows =
        items.map(|(index, item)| vec![Value::Int(start.saturating_add(index as i64)), item]);
    Value::list_of_tuples(rows)
}

/// Carries out `zip(*sequences)`, which stops at the end of the shortest.
fn zip(args: &Args) -> Result<Value> {
    let columns = args.sequences()?;
    let length = columns.iter().map(Vec::len).min().unwrap_or(0);
    let row = |index: usize| columns.iter().map(|column| column[index].clone()).collect();
    Value::list_of_tuples((0..length).map(row))
}

/// Carries out `getattr(x, name, default)`.
fn getattr(args: &Args) -> Result<Value> {
    let ([object, name], [default]) = args.bind(["x", "name"], ["default"])?;
    let name = name.text()?;
    let Some(default) = default else {
        return get_member(object, &name);
    };
    if !has_member(object, &name)? {
        return Ok(default.clone());
    }
    get_member(object, &name)
}

/// Carries out `hasattr(x, name)`.
fn hasattr(args: &Args) -> Result<Value> {
    let ([object, name], []) = args.bind(["x", "name"], [])?;
    Ok(Value::Bool(has_member(object, &name.text()?)?))
}

/// Carries out `dir(object)`, which lists the fields of a struct and the methods of all else.
fn dir(object: &Value) -> Result<Value> {
    let mut names: Vec<&str> = match object.require_known()? {
        _ if let Some(fields) = object.downcast::<Struct>() => {
            fields.names.iter().map(|name| name.as_str()).collect()
        }
        Value::Object(object) => object.field_names().ok_or_else(Error::unknown)?,
        _ => methods_of(object)
            .iter()
            .map(|method| method.name)
            .collect(),
    };
    names.sort_unstable();
    Ok(Value::strings(names))
}

/// Returns whether a value has a field or method, and fails with the unknown error unless that is
/// certain.
fn has_member(value: &Value, name: &str) -> Result<bool> {
    match value.require_known()? {
        Value::Object(object) => object.has_field(name).ok_or_else(Error::unknown),
        _ => Ok(get_member(value, name).is_ok()),
    }
}

/// Hashes a string as Java's `String.hashCode` does, which is what Bazel gives.
fn hash(text: &Value) -> Result<Value> {
    let mut hash = 0_i32;
    for &byte in text.bytes()? {
        hash = hash.wrapping_mul(31).wrapping_add(i32::from(byte));
    }
    Ok(Value::Int(hash.into()))
}

/// Returns the error that `fail` raises. It is raised even if an argument is unknown.
fn failure(args: &Args) -> Error {
    let mut words = Vec::new();
    for value in args.values() {
        words.push(match value.text() {
            Ok(text) => text.into_owned(),
            Err(_) => value.to_string(),
        });
    }
    Error::new(ErrorKind::Fail, format!("fail: {:.500}", words.join(" ")))
}
