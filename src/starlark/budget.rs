//! Bounds on the evaluation of one file, which may come from anyone's pull request.
//!
//! The count is kept for each thread, so that comparing, hashing and printing values can charge it too.

use std::cell::Cell;

use super::{Error, ErrorKind, Result};

pub const MAX_FILE_BYTES: usize = 32 << 20;
pub const MAX_STEPS: usize = 30_000_000;
/// Counts every allocation, freed or not.
pub const MAX_BYTES: usize = 1 << 30;
/// Brackets, operators and blocks in the source; calls, loads and values at run time.
pub const MAX_NESTING: usize = 1_000;
/// Of a variable, a field, a keyword or a `Label`, which are compared and copied at no charge.
pub const MAX_NAME_BYTES: usize = 4096;
/// What a thread that evaluates needs. Only the part in use takes memory.
pub const STACK_BYTES: usize = 512 << 20;
/// What any container costs. It is high so that `MAX_BYTES` also keeps dropping a nested value within the stack.
pub const CONTAINER_BYTES: usize = 512;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// Returns the bytes that the current budget has been charged.
pub fn bytes_used() -> usize {
    BYTES.get()
}

/// Runs `work` on a budget of its own.
pub fn with_new_budget<T>(work: impl FnOnce() -> T) -> T {
    let (steps, bytes) = (STEPS.replace(0), BYTES.replace(0));
    let result = work();
    STEPS.set(steps);
    BYTES.set(bytes);
    result
}

/// Charges `count` steps, and checks what was allocated since the last step.
#[inline]
pub fn charge_steps(count: usize) -> Result<()> {
    let steps = STEPS.get().saturating_add(count);
    STEPS.set(steps);
    if steps > MAX_STEPS {
        return Err(limit_error(format!(
            "evaluation takes more than {} million steps",
            MAX_STEPS / 1_000_000
        )));
    }
    if BYTES.get() > MAX_BYTES {
        return Err(limit_error(format!(
            "evaluation allocates more than {} MiB",
            MAX_BYTES >> 20
        )));
    }
    Ok(())
}

/// Charges for a pass over `bytes` of text.
#[inline]
pub fn charge_scan(bytes: usize) -> Result<()> {
    charge_steps(bytes / 32)
}

/// Charges for memory that is no larger than what the program already holds. The next step checks it.
#[inline]
pub fn record_bytes(bytes: usize) {
    BYTES.set(BYTES.get().saturating_add(bytes));
}

/// Charges for memory that is about to be allocated, if it fits.
#[inline]
pub fn charge_bytes(bytes: usize) -> Result<()> {
    record_bytes(bytes);
    charge_steps(0)
}

/// Checks that `count` items of `size` bytes would fit, ahead of an allocation that the program can make large.
pub fn check_fits(count: usize, size: usize) -> Result<()> {
    let before = BYTES.get();
    charge_bytes(count.saturating_mul(size))?;
    BYTES.set(before);
    Ok(())
}

/// Runs `work` one level deeper.
#[inline]
pub fn nested<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = NESTING.get();
    if depth >= MAX_NESTING {
        return Err(too_deep());
    }
    NESTING.set(depth + 1);
    let result = work();
    NESTING.set(depth);
    result
}

pub fn check_name(name: &str) -> Result<&str> {
    if name.len() > MAX_NAME_BYTES {
        return Err(limit_error(format!(
            "a name is longer than {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(name)
}

pub fn too_deep() -> Error {
    limit_error(format!("nesting is deeper than {MAX_NESTING} levels"))
}

#[cold]
pub fn limit_error(what: String) -> Error {
    Error::new(
        ErrorKind::Limit,
        crate::error::Error::past_limit(what).message,
    )
}
