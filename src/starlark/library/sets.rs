//! Methods and operators of sets.

use super::collections::{clear, insert_all, map, pop_first, remove};
use crate::starlark::eval::Effect::{Builds, Mutates};
use crate::starlark::syntax::ast::Operator::{self, BitAnd, BitOr, BitXor, Subtract};
use crate::starlark::{Args, Builtin, Error, Map, Result, Value};

pub static METHODS: &[Builtin] = &[
    Builtin::with("add", Mutates, |_, this, args| {
        insert_all(this, of(vec![args.single()?.clone()])?)
    }),
    Builtin::with("clear", Mutates, |_, this, _| clear(this)),
    Builtin::with("discard", Mutates, |_, this, args| {
        Ok(remove(this, args.single()?)?.unwrap_or_default())
    }),
    Builtin::with("remove", Mutates, |_, this, args| {
        remove(this, args.single()?)?.ok_or_else(|| Error::runtime("the set has no such element"))
    }),
    Builtin::with("pop", Mutates, |_, this, _| Ok(pop_first(this)?.0)),
    Builtin::with("union", Builds("set"), |_, this, args| {
        fold(BitOr, this, args).map(Value::set)
    }),
    Builtin::with("intersection", Builds("set"), |_, this, args| {
        fold(BitAnd, this, args).map(Value::set)
    }),
    Builtin::with("difference", Builds("set"), |_, this, args| {
        fold(Subtract, this, args).map(Value::set)
    }),
    Builtin::with("symmetric_difference", Builds("set"), |_, this, args| {
        fold(BitXor, this, args).map(Value::set)
    }),
    Builtin::with("update", Mutates, |_, this, args| {
        insert_all(this, of(args.sequences()?.concat())?)
    }),
    Builtin::with("intersection_update", Mutates, |_, this, args| {
        update(BitAnd, this, args)
    }),
    Builtin::with("difference_update", Mutates, |_, this, args| {
        update(Subtract, this, args)
    }),
    Builtin::with("symmetric_difference_update", Mutates, |_, this, args| {
        update(BitXor, this, args)
    }),
    Builtin::with("isdisjoint", Builds("bool"), |_, this, args| {
        Ok(Value::Bool(fold(BitAnd, this, args)?.is_empty()))
    }),
    Builtin::with("issubset", Builds("bool"), |_, this, args| {
        Ok(Value::Bool(fold(Subtract, this, args)?.is_empty()))
    }),
    Builtin::with("issuperset", Builds("bool"), |_, this, args| {
        Ok(Value::Bool(
            fold(BitOr, this, args)?.len() == this.length()?,
        ))
    }),
];

pub fn of(items: Vec<Value>) -> Result<Map> {
    items
        .iter()
        .map(|item| Ok((item.hashable()?.clone(), Value::None)))
        .collect()
}

/// Returns nothing for an operator that sets do not have.
pub fn combine(operator: Operator, left: &Map, right: &Map) -> Option<Map> {
    let keep: fn(bool, bool) -> bool = match operator {
        BitOr => |_, _| true,
        BitAnd => |left, right| left && right,
        BitXor => |left, right| left != right,
        Subtract => |_, right| !right,
        _ => return None,
    };
    let kept = left
        .keys()
        .chain(right.keys())
        .filter(|key| keep(left.contains_key(*key), right.contains_key(*key)));
    Some(kept.map(|key| (key.clone(), Value::None)).collect())
}

fn fold(operator: Operator, this: &Value, args: &Args) -> Result<Map> {
    args.require_known()?
        .positional
        .iter()
        .try_fold(of(this.items()?)?, |set, other| {
            Ok(combine(operator, &set, &of(other.items()?)?).unwrap_or(set))
        })
}

fn update(operator: Operator, this: &Value, args: &Args) -> Result<Value> {
    let updated = fold(operator, this, args)?;
    *map(this)?.write()? = updated;
    Ok(Value::None)
}
