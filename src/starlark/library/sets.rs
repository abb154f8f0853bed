//! The methods and operators of sets.
//!
//! A set is stored as a dict whose values are all `None`, so its changes are those of `dicts.rs`.
//! Methods such as `union` take any sequences, where the operators take only sets.

use super::dicts::{as_map, clear, insert_all, pop_first, remove};
use crate::starlark::error::{Result, bail};
use crate::starlark::syntax::Operator::{self, BitAnd, BitOr, BitXor, Subtract};
use crate::starlark::value::Effect::{self, Builds, Mutates};
use crate::starlark::value::{Args, Builtin, Map, Mutation, Value};

/// The effect of a method that changes a set and puts no mutable value into it.
const MUTATES: Effect = Mutates(Mutation::Other);

/// The methods of a set.
pub static METHODS: &[Builtin] = &[
    Builtin::with("add", MUTATES, |_, this, args| {
        insert_all(this, elements_of(std::slice::from_ref(args.single()?))?)
    }),
    Builtin::with("clear", MUTATES, |_, this, _| clear(this)),
    Builtin::with("discard", MUTATES, |_, this, args| {
        remove(this, args.single()?)?;
        Ok(Value::None)
    }),
    Builtin::with("remove", MUTATES, |_, this, args| {
        if remove(this, args.single()?)?.is_none() {
            bail!("the set has no such element");
        }
        Ok(Value::None)
    }),
    Builtin::with("pop", MUTATES, |_, this, _| {
        let (element, _) = pop_first(this)?;
        Ok(element)
    }),
    Builtin::with("union", Builds("set"), |_, this, args| {
        Ok(Value::set(combine_all(BitOr, this, args)?))
    }),
    Builtin::with("intersection", Builds("set"), |_, this, args| {
        Ok(Value::set(combine_all(BitAnd, this, args)?))
    }),
    Builtin::with("difference", Builds("set"), |_, this, args| {
        Ok(Value::set(combine_all(Subtract, this, args)?))
    }),
    Builtin::with("symmetric_difference", Builds("set"), |_, this, args| {
        Ok(Value::set(combine_all(BitXor, this, args)?))
    }),
    Builtin::with("update", Mutates(Mutation::Merge), |_, this, args| {
        insert_all(this, elements_of(&args.sequences()?.concat())?)
    }),
    Builtin::with("intersection_update", MUTATES, |_, this, args| {
        combine_in_place(BitAnd, this, args)
    }),
    Builtin::with("difference_update", MUTATES, |_, this, args| {
        combine_in_place(Subtract, this, args)
    }),
    Builtin::with("symmetric_difference_update", MUTATES, |_, this, args| {
        combine_in_place(BitXor, this, args)
    }),
    Builtin::with("isdisjoint", Builds("bool"), |_, this, args| {
        Ok(Value::Bool(combine_all(BitAnd, this, args)?.is_empty()))
    }),
    Builtin::with("issubset", Builds("bool"), |_, this, args| {
        Ok(Value::Bool(combine_all(Subtract, this, args)?.is_empty()))
    }),
    Builtin::with("issuperset", Builds("bool"), |_, this, args| {
        let union = combine_all(BitOr, this, args)?;
        Ok(Value::Bool(union.len() == this.length()?))
    }),
];

/// Returns the distinct items as the keys of a map, each at its first place.
pub fn elements_of(items: &[Value]) -> Result<Map> {
    let mut elements = Map::default();
    for item in items {
        elements.insert(item.hashable()?.clone(), Value::None);
    }
    Ok(elements)
}

/// Applies an operator to two sets, or returns `None` if sets do not have it.
pub fn combine(operator: Operator, left: &Map, right: &Map) -> Option<Map> {
    let keeps: fn(bool, bool) -> bool = match operator {
        BitOr => |_, _| true,
        BitAnd => |in_left, in_right| in_left && in_right,
        BitXor => |in_left, in_right| in_left != in_right,
        Subtract => |_, in_right| !in_right,
        _ => return None,
    };
    let mut elements = Map::default();
    for element in left.keys().chain(right.keys()) {
        if keeps(left.contains_key(element), right.contains_key(element)) {
            elements.insert(element.clone(), Value::None);
        }
    }
    Some(elements)
}

/// Applies an operator of sets to the receiver and each argument in turn.
fn combine_all(operator: Operator, this: &Value, args: &Args) -> Result<Map> {
    let operands = &args.require_known()?.positional;
    let mut elements = elements_of(&this.items()?)?;
    for operand in operands {
        if let Some(combined) = combine(operator, &elements, &elements_of(&operand.items()?)?) {
            elements = combined;
        }
    }
    Ok(elements)
}

/// Replaces the elements of the receiver by what [`combine_all`] gives.
fn combine_in_place(operator: Operator, this: &Value, args: &Args) -> Result<Value> {
    let elements = combine_all(operator, this, args)?;
    *as_map(this)?.write()? = elements;
    Ok(Value::None)
}
