//! The two variants of the language that Bazel reads.
//!
//! They share their expressions, and differ in which statements are allowed.

/// The kind of a Starlark file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A `.bzl` file: it may define functions, and assigns each global once.
    Bzl,
    /// A BUILD, WORKSPACE or MODULE.bazel file: it has no `def`, and may reassign its variables.
    Build,
}
