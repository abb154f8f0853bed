//! Integers of any size, and floats: converting, comparing, parsing and printing them.
//!
//! An integer that fits in 64 bits is always a [`Value::Int`]. Arithmetic is in the library.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::types::Value;
use crate::starlark::budget;
use crate::starlark::error::Result;

/// The size of the largest integer. It keeps any single operation quick.
const MAX_INT_BITS: u64 = 1 << 16;

impl Value {
    /// Makes an int, in the small form if it fits.
    pub fn big_int(value: BigInt) -> Value {
        budget::record_bytes(value.bits() as usize / 8);
        match value.to_i64() {
            Some(small) => Value::Int(small),
            None => Value::BigInt(Arc::new(value)),
        }
    }

    /// Returns an int of either form.
    pub fn to_big_int(&self) -> Option<BigInt> {
        match self {
            Value::Int(value) => Some((*value).into()),
            Value::BigInt(value) => Some(BigInt::clone(value)),
            _ => None,
        }
    }

    /// Returns any finite number, rounded towards zero.
    pub fn truncated(&self) -> Result<BigInt> {
        let whole = match self {
            Value::Float(value) => BigInt::from_f64(value.trunc()),
            _ => self.to_big_int(),
        };
        whole.ok_or_else(|| self.type_error("a finite number"))
    }

    /// Returns any number as a float.
    pub fn to_float(&self) -> Option<f64> {
        match self {
            Value::Int(value) => Some(*value as f64),
            Value::BigInt(value) => value.to_f64(),
            Value::Float(value) => Some(*value),
            _ => None,
        }
    }

    /// Orders two values if both are numbers. NaN equals itself and is greater than all else.
    pub(super) fn compare_numbers(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
            (Value::Float(_), _) | (_, Value::Float(_)) => {
                let a = self.to_float()?;
                let b = other.to_float()?;
                Some(a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())))
            }
            _ => Some(self.to_big_int()?.cmp(&other.to_big_int()?)),
        }
    }
}

/// Parses an integer with an optional sign, or returns `None` if the text is not one.
///
/// Base 0 takes the base from a prefix such as `0x`, as a literal in the source does.
pub fn parse_int(text: &str, base: u32) -> Result<Option<Value>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let Some((digits, base)) = digits_and_base(unsigned, base) else {
        return Ok(None);
    };
    if !digits.chars().all(|digit| digit.is_digit(base)) {
        return Ok(None);
    }
    // Parsing takes quadratic time, so check first. Each digit is at least one bit.
    check_int_bits(digits.len() as u64)?;
    budget::charge_steps(digits.len().pow(2) >> 14)?;
    let Some(mut value) = BigInt::parse_bytes(digits.as_bytes(), base) else {
        return Ok(None);
    };
    check_int_bits(value.bits())?;
    if text.starts_with('-') {
        value = -value;
    }
    Ok(Some(Value::big_int(value)))
}

/// Strips a prefix that agrees with `base`, and settles the base if it is 0.
fn digits_and_base(text: &str, base: u32) -> Option<(&str, u32)> {
    let prefix_base = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    };
    if let Some(prefix_base) = prefix_base
        && (base == 0 || base == prefix_base)
    {
        return Some((&text[2..], prefix_base));
    }
    match base {
        // A leading zero could be meant as octal, so Starlark refuses it.
        0 if text.len() > 1 && text.starts_with('0') => None,
        0 => Some((text, 10)),
        2..=36 => Some((text, base)),
        _ => None,
    }
}

/// Fails if an integer of so many bits is too large to work with.
pub fn check_int_bits(bits: u64) -> Result<()> {
    if bits > MAX_INT_BITS {
        return Err(budget::limit_error(format!(
            "an integer has more than {MAX_INT_BITS} bits"
        )));
    }
    Ok(())
}

/// A way to print a float.
#[derive(Clone, Copy)]
pub enum FloatFormat {
    /// `%f`: six decimals.
    Fixed,
    /// `%e`: six decimals and an exponent.
    Scientific,
    /// `%g` and `str`: the fewest digits that give the same float back.
    Compact,
}

/// Prints a float as Bazel does.
pub fn format_float(value: f64, format: FloatFormat) -> String {
    if value.is_nan() {
        return "nan".to_owned();
    }
    if value.is_infinite() {
        return format!("{value:+}");
    }
    let needs_exponent = value != 0.0 && !(1e-4..1e17).contains(&value.abs());
    match format {
        FloatFormat::Fixed => format!("{value:.6}"),
        FloatFormat::Scientific => pad_exponent(&format!("{value:.6e}")),
        FloatFormat::Compact if needs_exponent => pad_exponent(&format!("{value:e}")),
        FloatFormat::Compact if value.fract() == 0.0 => format!("{value:.1}"),
        FloatFormat::Compact => value.to_string(),
    }
}

/// Turns Rust's `1e5` into `1e+05`.
fn pad_exponent(text: &str) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}
