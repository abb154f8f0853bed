//! Operators, indexing and members.

use std::sync::Arc;

use bstr::ByteSlice;

use super::or_unknown;
use crate::starlark::library::{self, Select, Struct};
use crate::starlark::syntax::ast::{Operator, Unary};
use crate::starlark::value::{arithmetic, charge};
use crate::starlark::{
    Conventions, Error, OptionalArg, Provenance, Result, Str, Unknown, Value, bail, budget,
};

pub fn unary(operator: Unary, operand: &Value) -> Result<Value> {
    let result = match (operator, operand) {
        (Unary::Not, _) => operand.truth().map(|truth| Value::Bool(!truth)),
        (Unary::Minus, Value::Float(value)) => Ok(Value::Float(-value)),
        (Unary::Plus, _) => known_binary(Operator::Subtract, operand, &Value::Int(0)),
        (Unary::Minus, _) => known_binary(Operator::Subtract, &Value::Int(0), operand),
        (Unary::Invert, _) => known_binary(Operator::BitXor, &Value::Int(-1), operand),
    };
    or_unknown(result, || {
        let type_name = if matches!(operator, Unary::Not) {
            "bool"
        } else {
            operand.type_name()
        };
        Ok(Provenance::of(&format!("{operator:?}"), [operand])?.into_unknown(type_name))
    })
}

pub fn binary(
    conventions: &dyn Conventions,
    operator: Operator,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    if let (Operator::Add, Value::Str(a), Value::Str(b)) = (operator, left, right) {
        budget::charge_bytes(a.len() + b.len())?;
        let mut sum = Str::with_capacity(a.len() + b.len());
        sum.extend_from_slice(a);
        sum.extend_from_slice(b);
        return Ok(Value::Str(sum));
    }
    or_unknown(known_binary(operator, left, right), || {
        let facts = Provenance::of(operator.syntax().0, [left, right])?;
        let is = |type_name: &str| left.type_name() == type_name || right.type_name() == type_name;
        Ok(match (operator, left) {
            _ if operator.is_comparison() => facts.into_unknown("bool"),
            _ if is("select") => facts.into_unknown("select"),
            (Operator::Add, Value::Str(start)) => facts
                .filled_into(start, start.len(), conventions)
                .into_unknown("string"),
            (Operator::Remainder, Value::Str(template)) => facts
                .filled_into(template, template.find_byte(b'%').unwrap_or(0), conventions)
                .into_unknown("string"),
            _ if is("string") => facts.texts_as_prefixes().into_unknown("string"),
            _ if left.type_name() == right.type_name() && !is(Unknown::ANY_TYPE) => {
                facts.into_unknown_container(left.type_name(), [left, right], [])?
            }
            // The other side may be a select.
            _ if is("list") || is("dict") || is("tuple") => {
                facts.into_unknown_container(Unknown::ANY_TYPE, [left, right], [])?
            }
            _ => facts
                .clone()
                .texts_as_prefixes()
                .combine(&facts)
                .into_unknown(Unknown::ANY_TYPE),
        })
    })
}

fn known_binary(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    let holds = match operator {
        Operator::Equal => left.equals(right)?,
        Operator::NotEqual => !left.equals(right)?,
        Operator::Less => left.compare(right)?.is_lt(),
        Operator::LessOrEqual => left.compare(right)?.is_le(),
        Operator::Greater => left.compare(right)?.is_gt(),
        Operator::GreaterOrEqual => left.compare(right)?.is_ge(),
        Operator::In => contains(right, left)?,
        Operator::NotIn => !contains(right, left)?,
        _ => return combine(operator, left.require_known()?, right.require_known()?),
    };
    Ok(Value::Bool(holds))
}

fn combine(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    Ok(match (operator, left, right) {
        (Operator::Add, Value::List(a), Value::List(b)) => {
            Value::list(joined(&a.read(), &b.read())?)
        }
        (Operator::Add, Value::Tuple(a), Value::Tuple(b)) => Value::tuple(joined(a, b)?),
        (Operator::Remainder, Value::Str(template), _) => library::percent(template, right)?,
        (
            Operator::Multiply,
            Value::Int(times),
            other @ (Value::Str(_) | Value::List(_) | Value::Tuple(_)),
        )
        | (
            Operator::Multiply,
            other @ (Value::Str(_) | Value::List(_) | Value::Tuple(_)),
            Value::Int(times),
        ) => repeat(other, usize::try_from(*times).unwrap_or(0))?,
        (Operator::BitOr, Value::Dict(a), Value::Dict(_)) => {
            let mut union = a.read().clone();
            union.extend(right.entries()?);
            Value::dict(union)
        }
        (_, Value::Set(a), Value::Set(b))
            if let Some(set) = library::combine_sets(operator, &a.read(), &b.read()) =>
        {
            Value::set(set)
        }
        (Operator::Add | Operator::BitOr, ..)
            if let Some(select) = Select::concatenate(left, right) =>
        {
            select
        }
        (Operator::Add, ..)
            if let (Some(a), Some(b)) = (left.downcast::<Struct>(), right.downcast()) =>
        {
            a.plus(b)
        }
        _ => match arithmetic(operator, left, right)? {
            Some(number) => number,
            None => bail!(
                "`{}` does not apply to {} and {}",
                operator.syntax().0,
                left.type_name(),
                right.type_name()
            ),
        },
    })
}

fn joined(left: &[Value], right: &[Value]) -> Result<Vec<Value>> {
    budget::check_fits(left.len() + right.len(), size_of::<Value>())
        .map(|()| [left, right].concat())
}

fn repeat(sequence: &Value, times: usize) -> Result<Value> {
    let total = sequence.length()?.saturating_mul(times);
    if let Value::Str(text) = sequence {
        budget::check_fits(total, 1)?;
        return Ok(Value::string(text.as_slice().repeat(times)));
    }
    budget::check_fits(total, size_of::<Value>())?;
    Ok(like(
        sequence,
        sequence.items()?.into_iter().cycle().take(total).collect(),
    ))
}

fn like(sequence: &Value, items: Vec<Value>) -> Value {
    if matches!(sequence, Value::Tuple(_)) {
        Value::tuple(items)
    } else {
        Value::list(items)
    }
}

fn contains(container: &Value, item: &Value) -> Result<bool> {
    Ok(match container.require_known()? {
        Value::Str(_) => container.bytes()?.contains_str(item.bytes()?),
        Value::Dict(map) | Value::Set(map) => map.read().contains_key(item.hashable()?),
        Value::List(list) => item.position_in(&list.read())?.is_some(),
        _ => item.position_in(&container.items()?)?.is_some(),
    })
}

/// Resolves an index, which counts from the end if negative.
pub fn position(index: &Value, length: usize) -> Result<usize> {
    let index = index.int()?;
    let position = usize::try_from(if index < 0 {
        index + length as i64
    } else {
        index
    })
    .ok();
    position
        .filter(|position| *position < length)
        .ok_or_else(|| {
            Error::runtime(format!(
                "index {index} is out of range for a length of {length}"
            ))
        })
}

fn clamped(
    bound: Option<&Value>,
    length: usize,
    default: i64,
    [low, high]: [i64; 2],
) -> Result<i64> {
    let Some(index) = bound.unless_none().map(Value::int).transpose()? else {
        return Ok(default);
    };
    Ok((if index < 0 {
        index + length as i64
    } else {
        index
    })
    .clamp(low, high))
}

/// Resolves optional start and end indexes as a slice does.
pub fn bounds(
    start: Option<&Value>,
    end: Option<&Value>,
    length: usize,
) -> Result<std::ops::Range<usize>> {
    let limits = [0, length as i64];
    let start = clamped(start, length, 0, limits)?;
    Ok(start as usize..clamped(end, length, limits[1], limits)?.max(start) as usize)
}

pub fn index(container: &Value, key: &Value) -> Result<Value> {
    let known = || match container.require_known()? {
        Value::Dict(map) => map
            .read()
            .get(key.hashable()?)
            .cloned()
            .ok_or_else(|| Error::runtime(format!("the dict has no key {key}"))),
        Value::Str(text) => Ok(Value::string([text[position(key, text.len())?]])),
        Value::List(list) => {
            let items = list.read();
            Ok(items[position(key, items.len())?].clone())
        }
        Value::Tuple(items) => Ok(items[position(key, items.len())?].clone()),
        Value::Object(object) => Ok(object.element(position(key, container.length()?)?)),
        _ => Err(container.type_error("a sequence or a dict")),
    };
    or_unknown(known(), || {
        Unknown::part(&Provenance::of("[]", [key])?.without_text(), &[container])
    })
}

pub fn set_index(container: &Value, key: &Value, value: Value) -> Result<()> {
    match container {
        Value::Dict(map) => {
            let key = key.hashable()?.clone();
            budget::record_bytes(3 * size_of::<Value>());
            map.change(|entries| entries.insert(key, value))?;
        }
        Value::List(list) => {
            let position = position(key, container.length()?)?;
            list.write()?[position] = value;
        }
        _ => return Err(container.type_error("a list or a dict")),
    }
    Ok(())
}

/// `parts` is the sequence, start, stop and step.
pub fn slice(parts: &[Value]) -> Result<Value> {
    let sequence = &parts[0];
    let known = || {
        let (length, step) = (
            sequence.length()?,
            parts.get(3).unless_none().map_or(Ok(1), Value::int)?,
        );
        let stride = step.unsigned_abs() as usize;
        let positions: Box<dyn Iterator<Item = usize>> = match step {
            0 => bail!("the step of a slice cannot be zero"),
            1.. => Box::new(bounds(parts.get(1), parts.get(2), length)?.step_by(stride)),
            _ => {
                let limits = [-1, length as i64 - 1];
                let (start, stop) = (
                    clamped(parts.get(1), length, limits[1], limits)?,
                    clamped(parts.get(2), length, -1, limits)?,
                );
                Box::new(
                    ((stop + 1) as usize..(start + 1) as usize)
                        .rev()
                        .step_by(stride),
                )
            }
        };
        if let Value::Str(text) = sequence {
            return Ok(Value::string(
                positions
                    .map(|position| text[position])
                    .collect::<Vec<u8>>(),
            ));
        }
        let items = sequence.items()?;
        Ok(like(
            sequence,
            positions.map(|position| items[position].clone()).collect(),
        ))
    };
    or_unknown(known(), || {
        let facts = Provenance::of("[:]", parts)?;
        let may_be_text = matches!(sequence.type_name(), "string" | Unknown::ANY_TYPE);
        let facts = if may_be_text {
            facts.clone().texts_as_prefixes().combine(&facts)
        } else {
            facts
        };
        facts.into_unknown_container(sequence.type_name(), [sequence], [])
    })
}

pub fn member(object: &Value, name: &str) -> Result<Value> {
    if let Value::Object(fields) = object
        && let Some(value) = fields.field(name)
    {
        return Ok(value);
    }
    match library::method(object, name) {
        Some(method) if object.type_name() != Unknown::ANY_TYPE => {
            charge(0);
            Ok(Value::Method(method, Arc::new(object.clone())))
        }
        _ if object.as_unknown().is_some() => Unknown::part(&Provenance::of(name, [])?, &[object]),
        _ => bail!("a {} has no field or method `{name}`", object.type_name()),
    }
}
