//! The methods of dicts, and the changes that sets share with them.
//!
//! Both keep their entries in order of insertion. Removing one moves all that follow it, and is
//! charged accordingly.

use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::Effect::{Builds, Mutates, Picks};
use crate::starlark::value::{Args, Builtin, MAP_ENTRY_BYTES, Map, Mutable, Mutation, Value};

/// The methods of a dict.
pub static METHODS: &[Builtin] = &[
    Builtin::with("get", Picks, |_, this, args| get(this, args)),
    Builtin::with("pop", Mutates(Mutation::Other), |_, this, args| {
        pop(this, args)
    }),
    Builtin::with("items", Picks, |_, this, _| {
        let entries = this.entries()?.into_iter();
        Value::list_of_tuples(entries.map(|(key, value)| vec![key, value]))
    }),
    Builtin::with("keys", Builds("list"), |_, this, _| {
        Ok(Value::list(this.items()?))
    }),
    Builtin::with("values", Picks, |_, this, _| {
        Ok(Value::list(
            as_map(this)?.read().values().cloned().collect(),
        ))
    }),
    Builtin::with("update", Mutates(Mutation::Merge), |_, this, args| {
        insert_all(this, entries_from_args(args)?)
    }),
    Builtin::with("setdefault", Mutates(Mutation::Store), |_, this, args| {
        setdefault(this, args)
    }),
    Builtin::with("popitem", Mutates(Mutation::Other), |_, this, _| {
        let (key, value) = pop_first(this)?;
        Ok(Value::tuple(vec![key, value]))
    }),
    Builtin::with("clear", Mutates(Mutation::Other), |_, this, _| clear(this)),
];

/// Returns the storage of a dict or a set.
pub fn as_map(value: &Value) -> Result<&Mutable<Map>> {
    match value {
        Value::Dict(map) | Value::Set(map) => Ok(map),
        _ => Err(value.type_error("a dict")),
    }
}

/// Carries out `dict.get(key, default)`.
fn get(this: &Value, args: &Args) -> Result<Value> {
    let ([key], [default]) = args.bind(["key"], ["default"])?;
    let entries = as_map(this)?.read();
    let value = entries.get(key.hashable()?).or(default);
    Ok(value.cloned().unwrap_or(Value::None))
}

/// Carries out `dict.pop(key, default)`.
fn pop(this: &Value, args: &Args) -> Result<Value> {
    let ([key], [default]) = args.bind(["key"], ["default"])?;
    match (remove(this, key)?, default) {
        (Some(value), _) => Ok(value),
        (None, Some(default)) => Ok(default.clone()),
        (None, None) => bail!("the dict has no key {key}"),
    }
}

/// Carries out `dict.setdefault(key, default)`.
fn setdefault(this: &Value, args: &Args) -> Result<Value> {
    let ([key], [default]) = args.bind(["key"], ["default"])?;
    let key = key.hashable()?.clone();
    let default = default.unwrap_or(&Value::None);
    as_map(this)?.change_unlocked(|entries| {
        let value = entries.entry(key).or_insert_with(|| default.clone());
        value.clone()
    })
}

/// Adds or replaces entries of a dict or a set, and returns `None` as the methods do.
pub fn insert_all(this: &Value, new_entries: Map) -> Result<Value> {
    budget::record_bytes(new_entries.len() * MAP_ENTRY_BYTES);
    as_map(this)?.change_unlocked(|entries| entries.extend(new_entries))?;
    Ok(Value::None)
}

/// Removes a key from a dict or a set, and returns its value if it was there.
pub fn remove(this: &Value, key: &Value) -> Result<Option<Value>> {
    let key = key.hashable()?;
    budget::charge_scan(this.length()?)?;
    as_map(this)?.change_unlocked(|entries| entries.shift_remove(key))
}

/// Removes the oldest entry of a dict or a set, and returns its key and value.
pub fn pop_first(this: &Value) -> Result<(Value, Value)> {
    budget::charge_scan(this.length()?)?;
    let Some(entry) = as_map(this)?.write()?.shift_remove_index(0) else {
        bail!("there is nothing to pop");
    };
    Ok(entry)
}

/// Empties a dict or a set, and returns `None` as the methods do.
pub fn clear(this: &Value) -> Result<Value> {
    as_map(this)?.write()?.clear();
    Ok(Value::None)
}

/// Returns the entries that `dict` or `update` is given: a dict or a sequence of pairs, and then
/// named arguments.
pub fn entries_from_args(args: &Args) -> Result<Map> {
    let mut entries = match &args.require_known()?.positional[..] {
        [] => Map::default(),
        [dict @ Value::Dict(_)] => as_map(dict.require_known()?)?.read().clone(),
        [pairs] => entries_from_pairs(pairs)?,
        _ => bail!("got several positional arguments, but want one"),
    };
    budget::charge_steps(entries.len() / 2)?;
    entries.reserve(args.named.len());
    for (name, value) in &args.named {
        entries.insert(Value::string(name.as_bytes()), value.clone());
    }
    Ok(entries)
}

/// Reads a sequence of pairs as entries. A later pair replaces one with the same key.
fn entries_from_pairs(pairs: &Value) -> Result<Map> {
    let mut entries = Map::default();
    for pair in &pairs.items()? {
        let [key, value] = &pair.items()?[..] else {
            bail!("{pair} is not a pair");
        };
        entries.insert(key.hashable()?.clone(), value.clone());
    }
    Ok(entries)
}
