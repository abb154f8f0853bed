//! Bazel's loading phase: from a tree to packages of targets, with all that each target depends on.

mod attributes;
mod build_file;
mod builtins;
mod conventions;
mod draft;
mod files;
mod helpers;
pub mod hubs;
mod layout;
mod loader;
mod models;
mod package;
mod project_file;
mod refusals;
mod survey;
mod targets;
mod texts;
mod workspace;

pub use conventions::BazelConventions;
pub use layout::{LocalRepo, RepoTable};
pub use loader::{Loader, MAX_LOCK_BYTES};
pub use package::{Details, Failure, Input, Kind, Node, Note, Package};
pub use survey::{Earlier, Folder, Link, PackageScan};
pub use texts::StringTable;
pub use workspace::{MARKERS, Setup, Workspace, is_named_like_rc_file, locked_hubs};
