//! Bounds on the files and folders of a tree, which may come from anyone's pull request.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

const MAX_DEPTH: usize = 256;
const MAX_FOLDERS: usize = 2_000_000;
const MAX_PATHS: usize = 10_000_000;

/// How much one walk has met. Links, and trees that repeat themselves, can make a small repository look endless.
#[derive(Default)]
pub struct Extent {
    folders: AtomicUsize,
    paths: AtomicUsize,
}

impl Extent {
    /// Counts a folder and its entries.
    pub fn enter(&self, path: &str, entries: usize) -> Result<()> {
        Self::check_depth(path)?;
        let counts = [
            (&self.folders, 1, MAX_FOLDERS, "folders"),
            (&self.paths, entries, MAX_PATHS, "paths"),
        ];
        for (count, more, most, what) in counts {
            if count.fetch_add(more, Relaxed) + more > most {
                return Err(Error::past_limit(format!(
                    "the tree has more than {} million {what}",
                    most / 1_000_000
                ))
                .hint(format!(
                    "look for links or folders that repeat, on the way to {path:.100}"
                )));
            }
        }
        Ok(())
    }

    pub fn check_depth(path: &str) -> Result<()> {
        if path.len() > MAX_DEPTH && path.matches('/').count() >= MAX_DEPTH {
            let problem = Error::past_limit(format!("folders nest deeper than {MAX_DEPTH} levels"));
            return Err(problem.detail(format!("{path:.100}...")));
        }
        Ok(())
    }

    pub fn check_size(name: &str, bytes: usize, limit: usize) -> Result<()> {
        if bytes > limit {
            return Err(
                Error::past_limit(format!("{name} is larger than {} MiB", limit >> 20))
                    .hint("make it smaller"),
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_ends_just_past_either_bound() {
        let (wide, branching) = (Extent::default(), Extent::default());
        wide.enter("a", MAX_PATHS).unwrap();
        assert!(
            wide.enter("b", 1)
                .unwrap_err()
                .message
                .contains("more than 10 million paths")
        );
        (0..MAX_FOLDERS).for_each(|_| branching.enter("a", 0).unwrap());
        assert!(
            branching
                .enter("b", 0)
                .unwrap_err()
                .message
                .contains("more than 2 million folders")
        );
    }
}
