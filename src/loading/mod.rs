//! Bazel's loading phase: from a git tree to packages of targets, with all that each depends on.
//!
//! [`Workspace::load`] reads the files at the workspace's root, which say where the repositories
//! are. A [`Loader`] for those repositories evaluates `.bzl` files and models, and
//! [`PackageScan::of`] walks the tree and evaluates each BUILD file into a
//! [`Package`](crate::package::Package).
//!
//! External repositories are not on this machine. What a file loads from one comes from a model if
//! there is one, and is otherwise an unknown value. A target then depends on all that the unknown
//! may name, so that a gap in what tapsel knows selects more tests and never fewer.

// Each of these imports only from those listed before it.
mod conventions;

mod context;

mod reader;

mod files;

mod crates;

mod models;

mod ecosystems;

mod builder;

mod values;

mod targets;

mod builtins;

mod loader;

mod facts;

mod build_file;

mod scan;

mod workspace;

#[cfg(test)]
mod tests;

pub use context::LabelContext;
pub use conventions::BazelConventions;
pub use loader::{Evaluation, FactMode, Loader};
pub use models::UserModels;
pub use scan::{EarlierScan, Link, PackageScan, PackageSource, ScannedDirectory};
pub use workspace::{DefinitionReader, Workspace, is_named_like_rc_file, watched_path};
