//! The binary operators on numbers.
//!
//! Two ints give an int, except under `/`. An int and a float give a float. Division and remainder
//! round towards negative infinity, as in Python.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::ToPrimitive;

use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::syntax::Operator;
use crate::starlark::value::{Value, check_int_bits};

/// Bazel refuses to shift by this many bits or more.
const SHIFT_LIMIT: usize = 512;

/// Applies an operator, or returns `None` unless both operands are numbers that it applies to.
pub fn apply(operator: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    // Counting is the only arithmetic that macros do often, so it avoids big integers.
    if let (Operator::Add, Value::Int(a), Value::Int(b)) = (operator, left, right)
        && let Some(sum) = a.checked_add(*b)
    {
        return Ok(Some(Value::Int(sum)));
    }
    let divides = matches!(
        operator,
        Operator::Divide | Operator::FloorDivide | Operator::Remainder
    );
    if divides && right.to_float() == Some(0.0) {
        bail!("division by zero");
    }
    if operator != Operator::Divide
        && let (Some(a), Some(b)) = (left.to_big_int(), right.to_big_int())
    {
        return Ok(Some(apply_to_ints(operator, a, b)?));
    }
    let (Some(a), Some(b)) = (left.to_float(), right.to_float()) else {
        return Ok(None);
    };
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::FloorDivide => (a / b).floor(),
        Operator::Remainder => a - b * (a / b).floor(),
        _ => return Ok(None),
    };
    Ok(Some(Value::Float(result)))
}

/// Applies an operator to two ints. The caller has ruled out a division by zero.
fn apply_to_ints(operator: Operator, a: BigInt, b: BigInt) -> Result<Value> {
    // The charge is for the worst case, a product, which takes time for each pair of words.
    budget::charge_steps((a.bits() / 64 * (1 + b.bits() / 4096)) as usize)?;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::FloorDivide => a.div_floor(&b),
        Operator::Remainder => a.mod_floor(&b),
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft => a << shift_count(&b)?,
        Operator::ShiftRight => a >> shift_count(&b)?,
        _ => bail!("`{}` does not apply to integers", operator.symbol()),
    };
    check_int_bits(result.bits())?;
    Ok(Value::big_int(result))
}

/// Returns the right operand of a shift, or fails if it is negative or too large.
fn shift_count(count: &BigInt) -> Result<usize> {
    match count.to_usize() {
        Some(count) if count < SHIFT_LIMIT => Ok(count),
        _ => bail!("invalid shift count"),
    }
}
