//! Methods of lists and dicts.

use crate::starlark::eval::Effect::{Builds, Mutates, Picks};
use crate::starlark::eval::{bounds, position};
use crate::starlark::value::Mutable;
use crate::starlark::{Args, Builtin, Error, Map, Result, Value, bail, budget};

pub static LIST_METHODS: &[Builtin] = &[
    Builtin::with("append", Mutates, |_, this, args| {
        extend(this, vec![args.single()?.clone()])
    }),
    Builtin::with("extend", Mutates, |_, this, args| {
        extend(this, args.single()?.items()?)
    }),
    Builtin::with("clear", Mutates, |_, this, _| {
        list(this)?.write().map(|mut items| items.clear()).map(none)
    }),
    Builtin::with("index", Builds("int"), |_, this, args| {
        let ([item], [start, end]) = args.bind(["x"], ["start", "end"])?;
        let range = bounds(start, end, this.length()?)?;
        Ok(Value::from_usize(
            range.start + find(item, &list(this)?.read()[range])?,
        ))
    }),
    Builtin::with("insert", Mutates, |_, this, args| {
        let ([index, item], []) = args.bind(["index", "item"], [])?;
        let tail = bounds(Some(index), None, this.length()?)?;
        budget::charge_scan(tail.len())?;
        list(this)?.write()?.insert(tail.start, item.clone());
        Ok(Value::None)
    }),
    Builtin::with("pop", Mutates, |_, this, args| {
        let index = position(
            args.bind([], ["i"])?.1[0].unwrap_or(&Value::Int(-1)),
            this.length()?,
        )?;
        budget::charge_scan(this.length()? - index)?;
        Ok(list(this)?.write()?.remove(index))
    }),
    Builtin::with("remove", Mutates, |_, this, args| {
        let index = find(args.single()?, &list(this)?.read())?;
        list(this)?.write()?.remove(index);
        Ok(Value::None)
    }),
];

pub static DICT_METHODS: &[Builtin] = &[
    Builtin::with("get", Picks, |_, this, args| {
        let ([key], [default]) = args.bind(["key"], ["default"])?;
        Ok(map(this)?
            .read()
            .get(key.hashable()?)
            .or(default)
            .cloned()
            .unwrap_or_default())
    }),
    Builtin::with("pop", Mutates, |_, this, args| {
        let ([key], [default]) = args.bind(["key"], ["default"])?;
        remove(this, key)?
            .or_else(|| default.cloned())
            .ok_or_else(|| Error::runtime(format!("the dict has no key {key}")))
    }),
    Builtin::with("items", Picks, |_, this, _| {
        Value::list_of_tuples(
            this.entries()?
                .into_iter()
                .map(|(key, value)| vec![key, value]),
        )
    }),
    Builtin::with("keys", Builds("list"), |_, this, _| {
        Ok(Value::list(this.items()?))
    }),
    Builtin::with("values", Picks, |_, this, _| {
        Ok(Value::list(map(this)?.read().values().cloned().collect()))
    }),
    Builtin::with("update", Mutates, |_, this, args| {
        insert_all(this, gather(args)?)
    }),
    Builtin::with("setdefault", Mutates, |_, this, args| {
        let ([key], [default]) = args.bind(["key"], ["default"])?;
        let key = key.hashable()?.clone();
        map(this)?.change(|entries| {
            entries
                .entry(key)
                .or_insert_with(|| default.cloned().unwrap_or_default())
                .clone()
        })
    }),
    Builtin::with("popitem", Mutates, |_, this, _| {
        pop_first(this).map(|(key, value)| Value::tuple(vec![key, value]))
    }),
    Builtin::with("clear", Mutates, |_, this, _| clear(this)),
];

fn none((): ()) -> Value {
    Value::None
}

fn list(value: &Value) -> Result<&Mutable<Vec<Value>>> {
    if let Value::List(list) = value {
        Ok(list)
    } else {
        Err(value.type_error("a list"))
    }
}

pub fn map(value: &Value) -> Result<&Mutable<Map>> {
    if let Value::Dict(map) | Value::Set(map) = value {
        Ok(map)
    } else {
        Err(value.type_error("a dict"))
    }
}

fn extend(this: &Value, items: Vec<Value>) -> Result<Value> {
    budget::charge_bytes(size_of_val(&items[..]))?;
    list(this)?.write()?.extend(items);
    Ok(Value::None)
}

fn find(item: &Value, items: &[Value]) -> Result<usize> {
    item.position_in(items)?
        .ok_or_else(|| Error::runtime(format!("the list has no item {item}")))
}

pub fn insert_all(this: &Value, entries: Map) -> Result<Value> {
    budget::record_bytes(entries.len() * 3 * size_of::<Value>());
    map(this)?.change(|own| own.extend(entries)).map(none)
}

pub fn remove(this: &Value, key: &Value) -> Result<Option<Value>> {
    let key = key.hashable()?;
    budget::charge_scan(this.length()?)?;
    map(this)?.change(|entries| entries.shift_remove(key))
}

pub fn pop_first(this: &Value) -> Result<(Value, Value)> {
    budget::charge_scan(this.length()?)?;
    map(this)?
        .write()?
        .shift_remove_index(0)
        .ok_or_else(|| Error::runtime("there is nothing to pop"))
}

pub fn clear(this: &Value) -> Result<Value> {
    map(this)?
        .write()
        .map(|mut entries| entries.clear())
        .map(none)
}

/// The entries that `dict` and `update` are given.
pub fn gather(args: &Args) -> Result<Map> {
    let mut entries = match &args.require_known()?.positional[..] {
        [] => Map::default(),
        [dict @ Value::Dict(_)] => map(dict.require_known()?)?.read().clone(),
        [pairs] => pairs.items()?.iter().map(pair).collect::<Result<_>>()?,
        _ => bail!("got several positional arguments, but want one"),
    };
    budget::charge_steps(entries.len() / 2)?;
    entries.extend(
        args.named
            .iter()
            .map(|(name, value)| (Value::string(name.as_bytes()), value.clone())),
    );
    Ok(entries)
}

fn pair(value: &Value) -> Result<(Value, Value)> {
    match &value.items()?[..] {
        [key, value] => Ok((key.hashable()?.clone(), value.clone())),
        _ => bail!("{value} is not a pair"),
    }
}
