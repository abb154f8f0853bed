//! Global functions.

use std::cmp::Ordering;

use bstr::ByteSlice;

use super::{Struct, collections, depset, methods, range, select, sets};
use crate::starlark::eval::Effect::{Builds, Rewrites};
use crate::starlark::eval::{binary, member};
use crate::starlark::syntax::ast::Operator;
use crate::starlark::value::parse_int;
use crate::starlark::{
    Args, Builtin, Error, ErrorKind, OptionalArg, Result, Style, Thread, Unknown, Value, bail,
    budget,
};

pub static FUNCTIONS: &[Builtin] = &[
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
        Ok(Value::dict(collections::gather(args)?))
    }),
    Builtin::with("list", Builds("list"), |_, _, args| {
        Ok(Value::list(optional_items(args)?))
    }),
    Builtin::with("tuple", Builds("tuple"), |_, _, args| {
        Ok(Value::tuple(optional_items(args)?))
    }),
    Builtin::with("set", Builds("set"), |_, _, args| {
        Ok(Value::set(sets::of(optional_items(args)?)?))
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
        Ok(Value::Bool(args.bind([], ["x"])?.1[0].truth_or_false()?))
    }),
    Builtin::with("int", Builds("int"), |_, _, args| int(args)),
    Builtin::with("float", Builds("float"), |_, _, args| float(args)),
    Builtin::with("type", Builds("string"), |_, _, args| {
        match args.single()?.type_name() {
            Unknown::ANY_TYPE => Err(Error::unknown()),
            name => Ok(Value::string(name)),
        }
    }),
    Builtin::new("abs", |thread, _, args| {
        let number = args.single()?;
        let is_positive = number.compare(&Value::Int(0))?.is_gt();
        if is_positive {
            Ok(number.clone())
        } else {
            binary(
                thread.conventions,
                Operator::Subtract,
                &Value::Int(0),
                number,
            )
        }
    }),
    Builtin::with("all", Builds("bool"), |_, _, args| {
        Ok(Value::Bool(!any_is(false, args)?))
    }),
    Builtin::with("any", Builds("bool"), |_, _, args| {
        Ok(Value::Bool(any_is(true, args)?))
    }),
    Builtin::with("enumerate", Builds("list"), |_, _, args| {
        let ([list], [start]) = args.bind(["list"], ["start"])?;
        let start = start.map_or(Ok(0), Value::int)?;
        let numbered = |(item, at): (Value, i64)| vec![Value::Int(start.saturating_add(at)), item];
        Value::list_of_tuples(list.items()?.into_iter().zip(0..).map(numbered))
    }),
    Builtin::with("zip", Builds("list"), |_, _, args| {
        let columns = args.sequences()?;
        let row = |at: usize| columns.iter().map(|column| column[at].clone()).collect();
        Value::list_of_tuples((0..columns.iter().map(Vec::len).min().unwrap_or(0)).map(row))
    }),
    Builtin::with("reversed", Builds("list"), |_, _, args| {
        Ok(Value::list(
            args.single()?.items()?.into_iter().rev().collect(),
        ))
    }),
    Builtin::with("sorted", Builds("list"), |thread, _, args| {
        let ([items], [key, reverse]) = args.bind(["iterable"], ["key", "reverse"])?;
        Ok(Value::list(sorted(
            thread,
            items.items()?,
            key.unless_none(),
            reverse.truth_or_false()?,
        )?))
    }),
    Builtin::new("min", |thread, _, args| extreme(thread, args, false)),
    Builtin::new("max", |thread, _, args| extreme(thread, args, true)),
    Builtin::new("getattr", |_, _, args| {
        let ([object, name], [default]) = args.bind(["x", "name"], ["default"])?;
        let name = name.text()?;
        let object = if default.is_some() {
            that_can_tell(object, Some(&name))?
        } else {
            object
        };
        member(object, &name).or_else(|error| default.cloned().ok_or(error))
    }),
    Builtin::with("hasattr", Builds("bool"), |_, _, args| {
        let ([object, name], []) = args.bind(["x", "name"], [])?;
        let name = name.text()?;
        Ok(Value::Bool(
            member(that_can_tell(object, Some(&name))?, &name).is_ok(),
        ))
    }),
    Builtin::with("dir", Builds("list"), |_, _, args| {
        let object = that_can_tell(args.single()?, None)?;
        let mut names: Vec<&str> = match object.downcast::<Struct>() {
            Some(fields) => fields.names.iter().map(|name| name.as_str()).collect(),
            None => methods(object).iter().map(|method| method.name).collect(),
        };
        names.sort_unstable();
        Ok(Value::strings(names))
    }),
    // Java's `String.hashCode`.
    Builtin::with("hash", Builds("int"), |_, _, args| {
        let text = args.single()?.bytes()?;
        Ok(Value::Int(
            text.iter()
                .fold(0_i32, |hash, byte| {
                    hash.wrapping_mul(31).wrapping_add(i32::from(*byte))
                })
                .into(),
        ))
    }),
    Builtin::new("print", |_, _, _| Ok(Value::None)),
    Builtin::new("fail", |_, _, args| {
        let words: Vec<String> = args
            .values()
            .map(|value| value.text().map_or_else(|_| value.to_string(), Into::into))
            .collect();
        Err(Error::new(
            ErrorKind::Fail,
            format!("fail: {:.500}", words.join(" ")),
        ))
    }),
];

fn that_can_tell<'v>(value: &'v Value, field: Option<&str>) -> Result<&'v Value> {
    match value {
        Value::Object(object) if !object.knows_field(field) => Err(Error::unknown()),
        _ => value.require_known(),
    }
}

fn optional_items(args: &Args) -> Result<Vec<Value>> {
    args.bind([], ["x"])?.1[0].map_or(Ok(Vec::new()), Value::items)
}

fn any_is(wanted: bool, args: &Args) -> Result<bool> {
    let items = args.single()?.items()?;
    if items
        .iter()
        .any(|item| item.truth().is_ok_and(|truth| truth == wanted))
    {
        return Ok(true);
    }
    items
        .iter()
        .try_for_each(|item| item.require_known().map(drop))
        .map(|()| false)
}

fn int(args: &Args) -> Result<Value> {
    let ([value], [base]) = args.bind(["x"], ["base"])?;
    match value {
        Value::Bool(value) => Ok(Value::Int(i64::from(*value))),
        Value::Str(text) => {
            let base = u32::try_from(base.map_or(Ok(10), Value::int)?).unwrap_or(u32::MAX);
            budget::charge_steps(text.len() / 4)?;
            parse_int(&text.to_str_lossy(), base)?
                .ok_or_else(|| Error::runtime(format!("{value} is not an integer")))
        }
        _ => Ok(Value::big_int(value.truncated()?)),
    }
}

fn float(args: &Args) -> Result<Value> {
    let value = args.bind([], ["x"])?.1[0].unwrap_or(&Value::Int(0));
    let number = match value {
        Value::Bool(value) => Some(f64::from(*value)),
        Value::Str(_) => value.text()?.parse().ok(),
        _ => value.to_float(),
    };
    number
        .map(Value::Float)
        .ok_or_else(|| value.type_error("a number"))
}

fn sorted(
    thread: &mut Thread,
    items: Vec<Value>,
    key: Option<&Value>,
    reverse: bool,
) -> Result<Vec<Value>> {
    budget::charge_steps(items.len() * items.len().max(1).ilog2() as usize / 4)?;
    let mut keyed = Vec::with_capacity(items.len());
    for item in items {
        keyed.push((
            key.map_or_else(
                || Ok(item.clone()),
                |key| thread.call(key, Args::positional([item.clone()])),
            )?,
            item,
        ));
    }
    let order = |a: &Value, b: &Value| if reverse { b.compare(a) } else { a.compare(b) };
    Ok(merge_sort(keyed, &order)?
        .into_iter()
        .map(|(_, item)| item)
        .collect())
}

/// The standard sort cannot stop at a comparison that fails.
fn merge_sort(
    mut items: Vec<(Value, Value)>,
    order: &impl Fn(&Value, &Value) -> Result<Ordering>,
) -> Result<Vec<(Value, Value)>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let mut late = merge_sort(items.split_off(items.len() / 2), order)?
        .into_iter()
        .peekable();
    for early in merge_sort(items, order)? {
        while late.peek().map_or(Ok(false), |next| {
            order(&next.0, &early.0).map(Ordering::is_lt)
        })? {
            merged.extend(late.next());
        }
        merged.push(early);
    }
    merged.extend(late);
    Ok(merged)
}

fn extreme(thread: &mut Thread, args: &Args, largest: bool) -> Result<Value> {
    let items = if let [only] = &args.require_known()?.positional[..] {
        only.items()?
    } else {
        args.positional.clone()
    };
    match sorted(thread, items, args.get("key").unless_none(), largest)?
        .into_iter()
        .next()
    {
        Some(first) => Ok(first),
        None => bail!("the sequence is empty"),
    }
}
