//! Subscripts and slices, and the rules for indexes that methods share with them.
//!
//! A negative index counts from the end. A single index must be in range, while the bounds of a
//! slice are clamped to the sequence.

use std::ops::{Range, RangeInclusive};

use itertools::Either;

use crate::starlark::budget;
use crate::starlark::error::{Result, bail, or_unknown};
use crate::starlark::value::{MAP_ENTRY_BYTES, OptionalArg, Provenance, Unknown, Value};

/// Returns what `container[key]` gives.
pub fn get_item(container: &Value, key: &Value) -> Result<Value> {
    or_unknown(get_known_item(container, key), || {
        let choice = Provenance::of("[]", [key])?.without_text();
        Unknown::part_of(&choice, container, &[])
    })
}

/// Returns what `container[key]` gives, or fails with the unknown error.
fn get_known_item(container: &Value, key: &Value) -> Result<Value> {
    match container.require_known()? {
        Value::Dict(map) => match map.read().get(key.hashable()?) {
            Some(value) => Ok(value.clone()),
            None => bail!("the dict has no key {key}"),
        },
        Value::Str(text) => Ok(Value::string([text[resolve_index(key, text.len())?]])),
        Value::List(list) => {
            let items = list.read();
            Ok(items[resolve_index(key, items.len())?].clone())
        }
        Value::Tuple(items) => Ok(items[resolve_index(key, items.len())?].clone()),
        Value::Object(object) => Ok(object.element(resolve_index(key, container.length()?)?)),
        _ => Err(container.type_error("a sequence or a dict")),
    }
}

/// Carries out `container[key] = value`, or fails with the unknown error.
///
/// The caller must have checked that the container can be changed exactly.
pub fn set_item(container: &Value, key: &Value, value: Value) -> Result<()> {
    match container {
        Value::Dict(map) => {
            let key = key.hashable()?.clone();
            budget::record_bytes(MAP_ENTRY_BYTES);
            map.change_unlocked(|entries| entries.insert(key, value))?;
        }
        Value::List(list) => {
            let index = resolve_index(key, container.length()?)?;
            list.write()?[index] = value;
        }
        _ => return Err(container.type_error("a list or a dict")),
    }
    Ok(())
}

/// Returns what `sequence[start:stop:step]` gives. A part that is left out is `None`.
pub fn slice(sequence: &Value, start: &Value, stop: &Value, step: &Value) -> Result<Value> {
    or_unknown(known_slice(sequence, start, stop, step), || {
        let mut provenance = Provenance::of("[:]", [sequence, start, stop, step])?;
        if matches!(sequence.type_name(), "string" | Unknown::ANY_TYPE) {
            provenance = provenance.texts_also_as_prefixes();
        }
        provenance.into_unknown_container(sequence.type_name(), [sequence], [])
    })
}

/// Returns what `sequence[start:stop:step]` gives, or fails with the unknown error.
fn known_slice(sequence: &Value, start: &Value, stop: &Value, step: &Value) -> Result<Value> {
    let length = sequence.length()?;
    let step = Some(step).unless_none().int_or(1)?;
    if step == 0 {
        bail!("the step of a slice cannot be zero");
    }
    let stride = step.unsigned_abs() as usize;
    let indexes = if step > 0 {
        Either::Left(resolve_bounds(Some(start), Some(stop), length)?.step_by(stride))
    } else {
        // Going backwards, the slice starts at the last item, and stops before the first.
        let last = length as i64 - 1;
        let start = resolve_bound(Some(start), length, -1..=last)?.unwrap_or(last);
        let stop = resolve_bound(Some(stop), length, -1..=last)?.unwrap_or(-1);
        let covered = (stop + 1) as usize..(start + 1) as usize;
        Either::Right(covered.rev().step_by(stride))
    };

    if let Value::Str(text) = sequence {
        let bytes: Vec<u8> = indexes.map(|index| text[index]).collect();
        return Ok(Value::string(bytes));
    }
    let items = sequence.items()?;
    let chosen = indexes.map(|index| items[index].clone()).collect();
    Ok(same_kind_of_sequence(sequence, chosen))
}

/// Makes a tuple of `items` if `model` is a tuple, and a list otherwise.
pub(super) fn same_kind_of_sequence(model: &Value, items: Vec<Value>) -> Value {
    match model {
        Value::Tuple(_) => Value::tuple(items),
        _ => Value::list(items),
    }
}

/// Returns the position that an index means in a sequence, or fails if it is out of range.
pub(super) fn resolve_index(index: &Value, length: usize) -> Result<usize> {
    let index = index.int()?;
    match usize::try_from(count_from_start(index, length)) {
        Ok(position) if position < length => Ok(position),
        _ => bail!("index {index} is out of range for a length of {length}"),
    }
}

/// Returns the positions that `[start:end]` covers in a sequence.
pub(super) fn resolve_bounds(
    start: Option<&Value>,
    end: Option<&Value>,
    length: usize,
) -> Result<Range<usize>> {
    let limit = length as i64;
    let start = resolve_bound(start, length, 0..=limit)?.unwrap_or(0);
    let end = resolve_bound(end, length, 0..=limit)?.unwrap_or(limit);
    Ok(start as usize..end.max(start) as usize)
}

/// Returns the position that a bound of a slice means, within `limits`, unless it is left out.
fn resolve_bound(
    bound: Option<&Value>,
    length: usize,
    limits: RangeInclusive<i64>,
) -> Result<Option<i64>> {
    let Some(bound) = bound.unless_none() else {
        return Ok(None);
    };
    let position = count_from_start(bound.int()?, length);
    Ok(Some(position.clamp(*limits.start(), *limits.end())))
}

/// Turns an index that counts from the end into one that counts from the start.
fn count_from_start(index: i64, length: usize) -> i64 {
    if index < 0 {
        index + length as i64
    } else {
        index
    }
}
