//! Where the search starts: the nodes that a change touches directly.
//!
//! Each way in which a change can touch the graph has a small function here. `collect.rs` lists
//! them all, and is the place to add one. Each needs a counterpart in `hashes/`.

pub(super) mod broken_toolchains;
mod collect;
pub(super) mod definitions;
pub(super) mod files;
pub(super) mod flags;
mod list;
pub(super) mod lock_changes;
pub(super) mod locks;
mod metadata;
mod named;
mod needs;
pub(super) mod paths;
pub(super) mod triggers;
pub(super) mod workspace;

pub use list::Seeds;
