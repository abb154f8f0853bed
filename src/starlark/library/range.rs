//! `range`.

use bstr::ByteVec;

use crate::starlark::{Args, Digest, Object, Result, Style, Value, bail};

#[derive(Hash)]
struct Range {
    start: i128,
    stop: i128,
    step: i128,
}

pub fn new(args: &Args) -> Result<Value> {
    let ([first], [second, step]) = args.bind(["start_or_stop"], ["stop", "step"])?;
    let (start, stop) = match second {
        Some(stop) => (first.int()?, stop.int()?),
        None => (0, first.int()?),
    };
    match step.map_or(Ok(1), Value::int)? {
        // Lengths and indexes are small ints.
        _ if stop.abs_diff(start) > i64::MAX as u64 => {
            bail!("the ends of a range are too far apart")
        }
        0 => bail!("the step of a range cannot be zero"),
        step => Ok(Value::object(Range {
            start: start.into(),
            stop: stop.into(),
            step: step.into(),
        })),
    }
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
        let step = if self.step == 1 {
            String::new()
        } else {
            format!(", {}", self.step)
        };
        out.push_str(format!("range({}, {}{step})", self.start, self.stop));
        Ok(())
    }

    fn length(&self) -> Option<usize> {
        Some(
            ((self.stop - self.start + self.step - self.step.signum()) / self.step).max(0) as usize,
        )
    }

    fn element(&self, index: usize) -> Value {
        Value::Int((self.start + index as i128 * self.step) as i64)
    }

    fn is_true(&self) -> bool {
        self.length() > Some(0)
    }
}
