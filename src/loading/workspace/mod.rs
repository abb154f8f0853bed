//! What holds for the whole workspace: its flags, external repositories and registered toolchains.
//!
//! This module gives two things. One is the [`RepoTable`](crate::repos::RepoTable) against which
//! every package is evaluated. The other is a package of
//! [implicit nodes](crate::package::ImplicitNode), which is compared between revisions like any
//! other: a node has changed if its digest has, and the change spreads along its edges.
//!
//! `load.rs` runs the steps. `rc` reads the flags, and `declarations` runs MODULE.bazel and
//! WORKSPACE. Then `dependencies` decides which node each flag and call belongs to, and `nodes`
//! finds the files and targets that they name.

// Each of these imports only from those listed before it.
mod rc;

mod declarations;

mod nodes;

mod dependencies;

mod load;

mod definitions;

pub use definitions::{DefinitionReader, watched_path};
pub use load::Workspace;
pub use rc::is_named_like_rc_file;
