//! Patterns over targets, tags and paths, each with the meaning that Bazel gives it.
//!
//! A [`TargetPattern`] is one word such as `//net/...`, and a [`Scope`] is a list of them that add
//! and take away targets. A [`TagFilter`] chooses targets by their tags, and a [`Glob`] chooses
//! files by their paths. All of them work on text alone, and know nothing of which targets or files
//! exist.

mod glob;
mod scope;
mod tags;
mod target;

pub use glob::Glob;
pub use scope::Scope;
pub use tags::TagFilter;
pub use target::{TargetPattern, line_for};
