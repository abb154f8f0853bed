//! The hashes by which the history knows tests, packages and the parts of a change.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::risk::text::TestName;

/// Something about a change that statistics are kept for.
#[derive(Clone, Copy)]
pub enum ChangePart<'p> {
    File(&'p str),
    Directory(&'p str),
    Author(&'p str),
}

impl ChangePart<'_> {
    /// The part's key. Each kind has its own seed, so a file and an author of one name differ.
    pub(super) fn key(self) -> u64 {
        let (name, seed) = match self {
            Self::File(path) => (path, 0),
            Self::Directory(path) => (path, 1),
            Self::Author(author) => (author, 2),
        };
        xxh3_64_with_seed(name.as_bytes(), seed)
    }
}

/// Returns the key of the test with this label.
pub fn test_key(label: &str) -> u64 {
    xxh3_64(label.as_bytes())
}

/// Returns the key of the package that holds a test.
pub fn package_key(test: &TestName) -> u64 {
    xxh3_64(test.package.as_bytes())
}
