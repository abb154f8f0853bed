//! The `range` type.
//!
//! A range computes its items when they are asked for, so a long one costs nothing until a loop
//! runs over it.

use bstr::ByteVec;

use crate::starlark::error::{Result, bail};
use crate::starlark::value::{Args, Digest, Object, OptionalArg, Style, Value};

/// The integers from `start` up to `stop`. Each field fits in 64 bits, and is wider here so that
/// no sum of them overflows.
#[derive(Hash)]
struct Range {
    start: i128,
    stop: i128,
    step: i128,
}

/// Carries out `range(stop)` or `range(start, stop, step)`.
pub fn new(args: &Args) -> Result<Value> {
    let ([first], [second, step]) = args.bind(["start_or_stop"], ["stop", "step"])?;
    let (start, stop) = match second {
        Some(stop) => (first.int()?, stop.int()?),
        None => (0, first.int()?),
    };
    let step = step.int_or(1)?;
    // Lengths and indexes must be small ints.
    if stop.abs_diff(start) > i64::MAX as u64 {
        bail!("the ends of a range are too far apart");
    }
    if step == 0 {
        bail!("the step of a range cannot be zero");
    }
    Ok(Value::object(Range {
        start: start.into(),
        stop: stop.into(),
        step: step.into(),
    }))
}

impl Object for Range {
    fn type_name(&self) -> &'static str {
        "range"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(self);
        Ok(())
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        let Range { start, stop, step } = self;
        if *step == 1 {
            out.push_str(format!("range({start}, {stop})"));
        } else {
            out.push_str(format!("range({start}, {stop}, {step})"));
        }
        Ok(())
    }

    fn length(&self) -> Option<usize> {
        // The distance divided by the step, rounded away from zero.
        let length = (self.stop - self.start + self.step - self.step.signum()) / self.step;
        Some(length.max(0) as usize)
    }

    fn element(&self, index: usize) -> Value {
        Value::Int((self.start + index as i128 * self.step) as i64)
    }

    fn is_true(&self) -> bool {
        self.length() != Some(0)
    }
}
