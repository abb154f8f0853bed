//! How far the facts of a sync cover a package.

use rkyv::{Archive, Deserialize, Serialize};

/// Whether a package is as Bazel has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub enum Coverage {
    /// Bazel has not been asked about the package as it is.
    #[default]
    Stale,
    /// Bazel's answer holds.
    Exact,
    /// Bazel was asked about the package as it is, and gave no usable answer.
    LeftOut,
}
