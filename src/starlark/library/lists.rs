//! The methods of lists.
//!
//! A method that mutates runs only once the evaluator has checked that the change can be carried
//! out exactly. Each reads its arguments before it locks the list, since one of them may be the
//! list itself.

use super::indexing::{resolve_bounds, resolve_index};
use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::Effect::{Builds, Mutates};
use crate::starlark::value::{Args, Builtin, Mutable, Mutation, Value};

/// The methods of a list.
pub static METHODS: &[Builtin] = &[
    Builtin::with("append", Mutates(Mutation::Append), |_, this, args| {
        extend(this, vec![args.single()?.clone()])
    }),
    Builtin::with("extend", Mutates(Mutation::Extend), |_, this, args| {
        extend(this, args.single()?.items()?)
    }),
    Builtin::with("clear", Mutates(Mutation::Other), |_, this, _| {
        as_list(this)?.write()?.clear();
        Ok(Value::None)
    }),
    Builtin::with("index", Builds("int"), |_, this, args| index(this, args)),
    Builtin::with("insert", Mutates(Mutation::Store), |_, this, args| {
        insert(this, args)
    }),
    Builtin::with("pop", Mutates(Mutation::Other), |_, this, args| {
        pop(this, args)
    }),
    Builtin::with("remove", Mutates(Mutation::Other), |_, this, args| {
        let index = find(args.single()?, &as_list(this)?.read())?;
        as_list(this)?.write()?.remove(index);
        Ok(Value::None)
    }),
];

/// Returns the storage of a list.
fn as_list(value: &Value) -> Result<&Mutable<Vec<Value>>> {
    match value {
        Value::List(list) => Ok(list),
        _ => Err(value.type_error("a list")),
    }
}

/// Appends items to a list, and returns `None` as the methods do.
fn extend(this: &Value, items: Vec<Value>) -> Result<Value> {
    budget::charge_bytes(size_of_val(&items[..]))?;
    as_list(this)?.write()?.extend(items);
    Ok(Value::None)
}

/// Carries out `list.index(x, start, end)`.
fn index(this: &Value, args: &Args) -> Result<Value> {
    let ([item], [start, end]) = args.bind(["x"], ["start", "end"])?;
    let range = resolve_bounds(start, end, this.length()?)?;
    let offset = find(item, &as_list(this)?.read()[range.clone()])?;
    Ok(Value::from_usize(range.start + offset))
}

/// Carries out `list.insert(index, item)`. An index that is out of range means the nearer end.
fn insert(this: &Value, args: &Args) -> Result<Value> {
    let ([index, item], []) = args.bind(["index", "item"], [])?;
    let moved = resolve_bounds(Some(index), None, this.length()?)?;
    budget::charge_scan(moved.len())?;
    as_list(this)?.write()?.insert(moved.start, item.clone());
    Ok(Value::None)
}

/// Carries out `list.pop(i)`.
fn pop(this: &Value, args: &Args) -> Result<Value> {
    let index = args.single_optional("i")?.unwrap_or(&Value::Int(-1));
    let length = this.length()?;
    let position = resolve_index(index, length)?;
    budget::charge_scan(length - position)?;
    Ok(as_list(this)?.write()?.remove(position))
}

/// Returns the index of the first of `items` that equals `item`, or fails if none does.
fn find(item: &Value, items: &[Value]) -> Result<usize> {
    let Some(index) = item.position_in(items)? else {
        bail!("the list has no item {item}");
    };
    Ok(index)
}
