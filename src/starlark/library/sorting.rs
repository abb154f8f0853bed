//! `sorted`, `min` and `max`.
//!
//! Comparing two values can fail, for their types or for an unknown. The standard library's sort
//! cannot stop at such a failure, so this file has a merge sort of its own.

use std::collections::VecDeque;

use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::{Args, OptionalArg, Thread, Value};

/// The order of a sort. Either way, items with equal keys keep their order.
#[derive(Clone, Copy)]
pub enum Direction {
    Ascending,
    Descending,
}

/// An item, and the value that it is sorted by.
struct KeyedItem {
    key: Value,
    item: Value,
}

/// Carries out `sorted(iterable, key, reverse)`.
pub fn sorted(thread: &mut Thread, args: &Args) -> Result<Value> {
    let ([sequence], [key, reverse]) = args.bind(["iterable"], ["key", "reverse"])?;
    let items = sequence.items()?;
    let direction = if reverse.truth_or_false()? {
        Direction::Descending
    } else {
        Direction::Ascending
    };
    let items = sort(thread, items, key.unless_none(), direction)?;
    Ok(Value::list(items))
}

/// Carries out `min` or `max`, which take one sequence or several values.
pub fn first_in_order(thread: &mut Thread, args: &Args, direction: Direction) -> Result<Value> {
    let items = match &args.require_known()?.positional[..] {
        [sequence] => sequence.items()?,
        values => values.to_vec(),
    };
    let sorted = sort(thread, items, args.get("key").unless_none(), direction)?;
    let Some(first) = sorted.into_iter().next() else {
        bail!("the sequence is empty");
    };
    Ok(first)
}

/// Sorts items by what `key_function` gives for each, or else by themselves.
fn sort(
    thread: &mut Thread,
    items: Vec<Value>,
    key_function: Option<&Value>,
    direction: Direction,
) -> Result<Vec<Value>> {
    let comparisons = items.len() * items.len().max(1).ilog2() as usize;
    budget::charge_steps(comparisons / 4)?;
    let mut keyed_items = Vec::with_capacity(items.len());
    for item in items {
        let key = match key_function {
            Some(function) => thread.call(function, Args::positional([item.clone()]))?,
            None => item.clone(),
        };
        keyed_items.push(KeyedItem { key, item });
    }
    let sorted = merge_sort(keyed_items, direction)?;
    Ok(sorted.into_iter().map(|keyed| keyed.item).collect())
}

/// Sorts items by their keys, and stops at the first comparison that fails.
fn merge_sort(mut items: Vec<KeyedItem>, direction: Direction) -> Result<Vec<KeyedItem>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let second_half = merge_sort(items.split_off(items.len() / 2), direction)?;
    let first_half = merge_sort(items, direction)?;
    let mut later_items = VecDeque::from(second_half);
    for earlier in first_half {
        while let Some(later) = later_items.pop_front() {
            if !goes_before(&later.key, &earlier.key, direction)? {
                later_items.push_front(later);
                break;
            }
            merged.push(later);
        }
        merged.push(earlier);
    }
    merged.extend(later_items);
    Ok(merged)
}

/// Returns whether the key `a` goes strictly before the key `b`.
fn goes_before(a: &Value, b: &Value, direction: Direction) -> Result<bool> {
    let order = match direction {
        Direction::Ascending => a.compare(b)?,
        Direction::Descending => b.compare(a)?,
    };
    Ok(order.is_lt())
}
