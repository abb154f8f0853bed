//! The threads on which tapsel does its parallel work.
//!
//! Evaluating Starlark needs deeper stacks than rayon's global pool has, and a library must not
//! configure that pool for the program that uses it.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::starlark::budget;

static POOL: LazyLock<Result<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().stack_size(budget::STACK_BYTES);
    builder.build().map_err(|error| {
        Error::io(format!("cannot start threads: {error}"))
            .hint("raise the limit on virtual memory")
    })
});

/// Runs `work` on tapsel's own threads, inside the caller's `tracing` span.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = POOL.as_ref().map_err(Error::clone)?;
    let span = tracing::Span::current();
    pool.install(|| span.in_scope(work))
}
