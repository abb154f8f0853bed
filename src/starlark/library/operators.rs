//! The unary and binary operators, on known values and on unknown ones.
//!
//! Each is first tried on known values. If that needs an unknown, the result is an unknown whose
//! type and fragments follow from what is certain of the operands. `and` and `or` are not here,
//! since they choose what to evaluate.

use bstr::ByteSlice;

use super::indexing::same_kind_of_sequence;
use super::select::Select;
use super::{arithmetic, format, sets};
use crate::starlark::budget;
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Result, bail, or_unknown};
use crate::starlark::syntax::{Operator, UnaryOperator};
use crate::starlark::value::{Provenance, Str, Struct, Unknown, Value};

/// Applies a unary operator.
pub fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value> {
    or_unknown(known_unary(operator, operand), || {
        let type_name = match operator {
            UnaryOperator::Not => "bool",
            _ => operand.type_name(),
        };
        Ok(Provenance::of(&format!("{operator:?}"), [operand])?.into_unknown(type_name))
    })
}

/// Applies a unary operator, or fails with the unknown error.
fn known_unary(operator: UnaryOperator, operand: &Value) -> Result<Value> {
    match (operator, operand) {
        (UnaryOperator::Not, _) => Ok(Value::Bool(!operand.truth()?)),
        // `0 - x` would lose the sign of `-0.0`.
        (UnaryOperator::Minus, Value::Float(value)) => Ok(Value::Float(-value)),
        (UnaryOperator::Minus, _) => known_binary(Operator::Subtract, &Value::Int(0), operand),
        (UnaryOperator::Plus, _) => known_binary(Operator::Subtract, operand, &Value::Int(0)),
        (UnaryOperator::Invert, _) => known_binary(Operator::BitXor, &Value::Int(-1), operand),
    }
}

/// Applies a binary operator other than `and` and `or`.
pub fn binary(
    conventions: &dyn Conventions,
    operator: Operator,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    // Joining two strings is by far the most common operation, so it comes first.
    if let (Operator::Add, Value::Str(a), Value::Str(b)) = (operator, left, right) {
        budget::charge_bytes(a.len() + b.len())?;
        let mut sum = Str::with_capacity(a.len() + b.len());
        sum.extend_from_slice(a);
        sum.extend_from_slice(b);
        return Ok(Value::Str(sum));
    }
    let result = known_binary(operator, left, right);
    or_unknown(result, || {
        unknown_binary(conventions, operator, left, right)
    })
}

/// Returns the unknown result of a binary operator that needed an unknown.
fn unknown_binary(
    conventions: &dyn Conventions,
    operator: Operator,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    let provenance = Provenance::of(operator.symbol(), [left, right])?;
    let either_is = |name: &str| left.type_name() == name || right.type_name() == name;
    if operator.is_comparison() {
        return Ok(provenance.into_unknown("bool"));
    }
    if either_is("select") {
        return Ok(provenance.into_unknown("select"));
    }
    if either_is("string") {
        let provenance = match (operator, left) {
            (Operator::Add, Value::Str(start)) => {
                provenance.filled_into(start, start.len(), conventions)
            }
            (Operator::Remainder, Value::Str(template)) => {
                let known_length = template.find_byte(b'%').unwrap_or(0);
                provenance.filled_into(template, known_length, conventions)
            }
            _ => provenance.texts_as_prefixes(),
        };
        return Ok(provenance.into_unknown("string"));
    }
    if left.type_name() == right.type_name() && !either_is(Unknown::ANY_TYPE) {
        return provenance.into_unknown_container(left.type_name(), [left, right], []);
    }
    if either_is("list") || either_is("dict") || either_is("tuple") {
        // The other operand may be a select, and the result would then be one too.
        return provenance.into_unknown_container(Unknown::ANY_TYPE, [left, right], []);
    }
    // The operands may be strings or containers.
    Ok(provenance
        .texts_also_as_prefixes()
        .into_unknown(Unknown::ANY_TYPE))
}

/// Applies a binary operator, or fails with the unknown error.
pub(super) fn known_binary(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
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

/// Applies an operator that is not a comparison to two known values.
fn combine(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    Ok(match (operator, left, right) {
        (Operator::Add, Value::List(a), Value::List(b)) => {
            Value::list(concatenate(&a.read(), &b.read())?)
        }
        (Operator::Add, Value::Tuple(a), Value::Tuple(b)) => Value::tuple(concatenate(a, b)?),
        (Operator::Remainder, Value::Str(template), _) => format::fill_percents(template, right)?,
        (Operator::Multiply, Value::Int(times), sequence)
        | (Operator::Multiply, sequence, Value::Int(times))
            if matches!(sequence, Value::Str(_) | Value::List(_) | Value::Tuple(_)) =>
        {
            // A negative count gives an empty sequence.
            repeat(sequence, usize::try_from(*times).unwrap_or(0))?
        }
        (Operator::BitOr, Value::Dict(a), Value::Dict(_)) => {
            let mut union = a.read().clone();
            union.extend(right.entries()?);
            Value::dict(union)
        }
        (_, Value::Set(a), Value::Set(b))
            if let Some(elements) = sets::combine(operator, &a.read(), &b.read()) =>
        {
            Value::set(elements)
        }
        (Operator::Add | Operator::BitOr, ..)
            if let Some(select) = Select::concatenate(left, right) =>
        {
            select
        }
        (Operator::Add, ..)
            if let (Some(a), Some(b)) = (left.downcast::<Struct>(), right.downcast()) =>
        {
            a.concatenate(b)
        }
        _ => match arithmetic::apply(operator, left, right)? {
            Some(number) => number,
            None => bail!(
                "`{}` does not apply to {} and {}",
                operator.symbol(),
                left.type_name(),
                right.type_name()
            ),
        },
    })
}

/// Returns the items of both sequences, or fails if they do not fit the budget.
fn concatenate(left: &[Value], right: &[Value]) -> Result<Vec<Value>> {
    budget::check_fits(left.len() + right.len(), size_of::<Value>())?;
    Ok([left, right].concat())
}

/// Returns a string, list or tuple repeated so many times.
fn repeat(sequence: &Value, times: usize) -> Result<Value> {
    let length = sequence.length()?.saturating_mul(times);
    if let Value::Str(text) = sequence {
        budget::check_fits(length, 1)?;
        return Ok(Value::string(text.as_slice().repeat(times)));
    }
    budget::check_fits(length, size_of::<Value>())?;
    let items = sequence.items()?.into_iter().cycle().take(length).collect();
    Ok(same_kind_of_sequence(sequence, items))
}

/// Returns what `item in container` gives.
fn contains(container: &Value, item: &Value) -> Result<bool> {
    Ok(match container.require_known()? {
        Value::Str(_) => container.bytes()?.contains_str(item.bytes()?),
        Value::Dict(map) | Value::Set(map) => map.read().contains_key(item.hashable()?),
        Value::List(list) => item.position_in(&list.read())?.is_some(),
        _ => item.position_in(&container.items()?)?.is_some(),
    })
}
