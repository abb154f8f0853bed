//! Integers of any size, and floats.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, ToPrimitive};

use super::Value;
use crate::starlark::syntax::ast::Operator;
use crate::starlark::{Error, Result, bail, budget};

const MAX_INT_BITS: u64 = 1 << 16;

impl Value {
    pub fn big_int(value: BigInt) -> Value {
        budget::record_bytes(value.bits() as usize / 8);
        value
            .to_i64()
            .map_or_else(|| Value::BigInt(Arc::new(value)), Value::Int)
    }

    pub fn to_big(&self) -> Option<BigInt> {
        match self {
            Value::Int(value) => Some((*value).into()),
            Value::BigInt(value) => Some(BigInt::clone(value)),
            _ => None,
        }
    }

    /// Any number, rounded towards zero.
    pub fn truncated(&self) -> Result<BigInt> {
        let whole = if let Value::Float(value) = self {
            BigInt::from_f64(value.trunc())
        } else {
            self.to_big()
        };
        whole.ok_or_else(|| self.type_error("a finite number"))
    }

    pub fn to_float(&self) -> Option<f64> {
        match self {
            Value::Int(value) => Some(*value as f64),
            Value::BigInt(value) => value.to_f64(),
            Value::Float(value) => Some(*value),
            _ => None,
        }
    }

    /// NaN equals itself and is greater than all else.
    pub(super) fn compare_numbers(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
            (Value::Float(_), _) | (_, Value::Float(_)) => {
                let (a, b) = (self.to_float()?, other.to_float()?);
                Some(a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())))
            }
            _ => Some(self.to_big()?.cmp(&other.to_big()?)),
        }
    }
}

/// Base 0 takes the base from the prefix.
pub fn parse_int(text: &str, base: u32) -> Result<Option<Value>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let prefixed = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 0,
    };
    let (digits, base) = match base {
        _ if prefixed != 0 && (base == 0 || base == prefixed) => (&unsigned[2..], prefixed),
        0 if unsigned.len() > 1 && unsigned.starts_with('0') => return Ok(None),
        0 => (unsigned, 10),
        2..=36 => (unsigned, base),
        _ => return Ok(None),
    };
    if !digits.chars().all(|digit| digit.is_digit(base)) {
        return Ok(None);
    }
    // Each digit is at least a bit, and parsing takes quadratic time.
    check_bits(digits.len() as u64)?;
    budget::charge_steps(digits.len().pow(2) >> 14)?;
    let Some(value) = BigInt::parse_bytes(digits.as_bytes(), base) else {
        return Ok(None);
    };
    check_bits(value.bits())?;
    Ok(Some(Value::big_int(if text.starts_with('-') {
        -value
    } else {
        value
    })))
}

fn check_bits(bits: u64) -> Result<()> {
    if bits > MAX_INT_BITS {
        return Err(budget::limit_error(format!(
            "an integer has more than {MAX_INT_BITS} bits"
        )));
    }
    Ok(())
}

/// `style` is a conversion of `%`: `e`, `f` or `g`.
pub fn float_text(value: f64, style: u8) -> String {
    let scientific = |text: String| {
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
    };
    match style {
        _ if value.is_nan() => "nan".to_owned(),
        _ if value.is_infinite() => format!("{value:+}"),
        b'f' => format!("{value:.6}"),
        b'e' => scientific(format!("{value:.6e}")),
        _ if value != 0.0 && !(1e-4..1e17).contains(&value.abs()) => {
            scientific(format!("{value:e}"))
        }
        _ if value.fract() == 0.0 => format!("{value:.1}"),
        _ => value.to_string(),
    }
}

/// Returns nothing unless both are numbers and the operator applies to them.
pub fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    match (operator, left, right) {
        (Operator::Add, Value::Int(a), Value::Int(b)) if let Some(sum) = a.checked_add(*b) => {
            return Ok(Some(Value::Int(sum)));
        }
        (Operator::Divide | Operator::FloorDivide | Operator::Remainder, ..)
            if right.to_float() == Some(0.0) =>
        {
            bail!("division by zero")
        }
        _ => {}
    }
    if operator != Operator::Divide
        && let (Some(a), Some(b)) = (left.to_big(), right.to_big())
    {
        return integer(operator, a, b).map(Some);
    }
    let (Some(a), Some(b)) = (left.to_float(), right.to_float()) else {
        return Ok(None);
    };
    Ok(Some(Value::Float(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::FloorDivide => (a / b).floor(),
        Operator::Remainder => a - b * (a / b).floor(),
        _ => return Ok(None),
    })))
}

fn integer(operator: Operator, a: BigInt, b: BigInt) -> Result<Value> {
    let shift = || {
        b.to_usize()
            .filter(|count| *count < 512)
            .ok_or_else(|| Error::runtime("invalid shift count"))
    };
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
        Operator::ShiftLeft => a << shift()?,
        Operator::ShiftRight => a >> shift()?,
        _ => bail!("`{}` does not apply to integers", operator.syntax().0),
    };
    check_bits(result.bits())?;
    Ok(Value::big_int(result))
}
