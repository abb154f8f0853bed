//! Bounds the work that a tree can cause.
//!
//! A tree may come from anyone's pull request. Links, and directories that repeat themselves, can
//! make a small repository look endless. So each walk counts what it meets, and fails past a limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

const MAX_DEPTH: usize = 256;
const MAX_DIRECTORIES: usize = 2_000_000;
const MAX_PATHS: usize = 10_000_000;

/// How much one walk has met. The threads of a parallel walk share it.
#[derive(Default)]
pub struct Extent {
    directories: AtomicUsize,
    paths: AtomicUsize,
}

impl Extent {
    /// Counts a directory and its entries, and fails if the walk has now gone too far.
    pub fn enter(&self, path: &str, entries: usize) -> Result<()> {
        Self::check_depth(path)?;
        if self.directories.fetch_add(1, Relaxed) + 1 > MAX_DIRECTORIES {
            return Err(too_many(MAX_DIRECTORIES, "directories", path));
        }
        if self.paths.fetch_add(entries, Relaxed) + entries > MAX_PATHS {
            return Err(too_many(MAX_PATHS, "paths", path));
        }
        Ok(())
    }

    /// Fails if a directory is nested so deep that a recursive walk could run out of stack.
    pub fn check_depth(path: &str) -> Result<()> {
        // The length alone rules out nearly every path, and costs nothing.
        if path.len() > MAX_DEPTH && path.matches('/').count() >= MAX_DEPTH {
            let error =
                Error::past_limit(format!("directories nest deeper than {MAX_DEPTH} levels"));
            return Err(error.detail(format!("{path:.100}...")));
        }
        Ok(())
    }

    /// Fails if a file has more than `limit` bytes.
    pub fn check_size(name: &str, bytes: usize, limit: usize) -> Result<()> {
        if bytes > limit {
            let error = Error::past_limit(format!("{name} is larger than {} MiB", limit >> 20));
            return Err(error.hint("make it smaller"));
        }
        Ok(())
    }
}

/// The error for a walk that passed `limit` on entering `path`.
fn too_many(limit: usize, what: &str, path: &str) -> Error {
    let millions = limit / 1_000_000;
    Error::past_limit(format!("the tree has more than {millions} million {what}")).hint(format!(
        "look for links or directories that repeat, on the way to {path:.100}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_ends_just_past_either_bound() {
        let wide = Extent::default();
        let branching = Extent::default();
        wide.enter("a", MAX_PATHS).unwrap();
        assert!(
            wide.enter("b", 1)
                .unwrap_err()
                .message
                .contains("more than 10 million paths")
        );
        for _ in 0..MAX_DIRECTORIES {
            branching.enter("a", 0).unwrap();
        }
        assert!(
            branching
                .enter("b", 0)
                .unwrap_err()
                .message
                .contains("more than 2 million directories")
        );
    }
}
