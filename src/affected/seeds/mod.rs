//! Where the search starts: the nodes that a change touches directly.
//!
//! Each way in which a change can touch the graph has a small function here. `collect.rs` lists
//! them all, and is the place to add one.

mod broken_toolchains;
mod collect;
mod definitions;
mod files;
mod flags;
mod list;
mod lock_changes;
mod locks;
mod metadata;
mod named;
mod needs;
mod paths;
mod triggers;
mod workspace;

pub use list::Seeds;
