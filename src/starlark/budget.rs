//! Bounds on the time, memory and stack that the evaluation of one file may take.
//!
//! A file may come from anyone's pull request. Work is counted in *steps*, one being about the cost
//! of a simple expression, and in bytes allocated. Neither depends on a clock, so a slow machine
//! allows what a fast one does. The steps of one file vary a little between runs, since keys that
//! collide in a randomly seeded dict are charged.
//!
//! Code whose work grows with the size of a value must charge for it here. Callers divide a count,
//! as in `items.len() / 4`, where one item costs less than a step.
//!
//! The counters are thread-local rather than part of a `Thread`, because the `Hash` and `Eq` of a
//! value must charge them too and take no argument. That is sound since one file runs from start to
//! end on one thread. The host wraps each file in [`with_new_budget`]. Work done outside any such
//! call adds up for as long as the operating system's thread lives.

use std::cell::Cell;

use super::error::{Error, ErrorKind, Result};

/// The size of the largest file that is parsed.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// The steps that one budget allows.
pub const MAX_STEPS: usize = 30_000_000;
/// The bytes that one budget allows. Every allocation counts, whether or not it is freed.
pub const MAX_BYTES: usize = 1 << 30;
/// The depth of brackets, operators and blocks in the source, and of calls, loads and values at
/// run time.
pub const MAX_NESTING: usize = 1_000;
/// The length of a variable, field, keyword or other name. Names are compared and copied at no
/// charge, so they must be short.
pub const MAX_NAME_BYTES: usize = 4096;
/// The stack that a thread needs in order to evaluate. Only the part in use takes memory.
pub const STACK_BYTES: usize = 512 << 20;
/// The bytes charged for any container, on top of its items. The figure is high so that
/// [`MAX_BYTES`] also bounds how deeply values nest, since dropping one recurses.
pub const CONTAINER_BYTES: usize = 512;
/// How many bytes of text can be read for one step.
const BYTES_PER_STEP: usize = 32;

thread_local! {
    /// The steps charged to the current budget.
    static STEPS: Cell<usize> = const { Cell::new(0) };
    /// The bytes charged to the current budget.
    static BYTES: Cell<usize> = const { Cell::new(0) };
    /// How many calls of [`nested`] are in progress.
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` with no steps or bytes charged yet, then goes back to the budget that was in use.
///
/// The depth of nesting carries over, since the stack does.
pub fn with_new_budget<T>(work: impl FnOnce() -> T) -> T {
    let outer_steps = STEPS.replace(0);
    let outer_bytes = BYTES.replace(0);
    let result = work();
    STEPS.set(outer_steps);
    BYTES.set(outer_bytes);
    result
}

/// Returns the steps that the current budget has been charged.
pub fn steps_used() -> usize {
    STEPS.get()
}

/// Returns the bytes that the current budget has been charged.
pub fn bytes_used() -> usize {
    BYTES.get()
}

/// Returns whether so many more steps and bytes fit the current budget.
pub(super) fn has_room(steps: usize, bytes: usize) -> bool {
    STEPS.get().saturating_add(steps) <= MAX_STEPS && BYTES.get().saturating_add(bytes) <= MAX_BYTES
}

/// Replaces what the current budget has been charged.
pub(super) fn set_used(steps: usize, bytes: usize) {
    STEPS.set(steps);
    BYTES.set(bytes);
}

/// Charges `count` steps, and fails if either the steps or the bytes are used up.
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

/// Fails if either the steps or the bytes are used up, and charges nothing.
#[inline]
pub fn check() -> Result<()> {
    charge_steps(0)
}

/// Charges for one pass over `bytes` of text.
#[inline]
pub fn charge_scan(bytes: usize) -> Result<()> {
    charge_steps(bytes / BYTES_PER_STEP)
}

/// Charges for memory and leaves the check to the next step.
///
/// This is safe only for an allocation that is no larger than what the program already holds.
#[inline]
pub fn record_bytes(bytes: usize) {
    BYTES.set(BYTES.get().saturating_add(bytes));
}

/// Charges for memory that is about to be allocated, and fails if it does not fit.
#[inline]
pub fn charge_bytes(bytes: usize) -> Result<()> {
    record_bytes(bytes);
    check()
}

/// Fails unless `count` items of `size` bytes would fit, and charges nothing if they do.
///
/// Call it before an allocation that the program can make large. The value that is then made
/// charges for itself.
pub fn check_fits(count: usize, size: usize) -> Result<()> {
    let before = BYTES.get();
    charge_bytes(count.saturating_mul(size))?;
    BYTES.set(before);
    Ok(())
}

/// Runs `work` one level deeper, or fails at [`MAX_NESTING`].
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

/// Returns `name`, unless it is longer than [`MAX_NAME_BYTES`].
pub fn check_name(name: &str) -> Result<&str> {
    if name.len() > MAX_NAME_BYTES {
        return Err(limit_error(format!(
            "a name is longer than {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(name)
}

/// Returns the error for passing [`MAX_NESTING`].
pub fn too_deep() -> Error {
    limit_error(format!("nesting is deeper than {MAX_NESTING} levels"))
}

/// Returns an error of the kind [`ErrorKind::Limit`]. `what` says which bound was passed.
#[cold]
pub fn limit_error(what: String) -> Error {
    let message = crate::error::Error::past_limit(what).message;
    Error::new(ErrorKind::Limit, message)
}
