//! Builds the implicit nodes: finds the files and targets that a node's definition names.
//!
//! Most repository rules and extensions cannot be run to the full, so what they read is told from
//! the strings that they are given or that their code can reach. Bazel fetches before it builds, so
//! they can read only files. A file that such a string names goes into the node's digest, while a
//! target becomes a dependency of those who use the repository's targets. A file may name more
//! files in turn, so the methods for files and for strings call each other.
//!
//! [`NodesBuilder`] holds all nodes, and hands out a [`NodeEditor`] for one. The other files each
//! teach the editor to follow one kind of thing.

mod arguments;
mod build_files;
mod builder;
mod code;
mod editor;
mod file_format;
mod files;
mod labels;
mod manifests;
mod own_code;
mod runs;
mod strings;

pub use builder::NodesBuilder;
pub use editor::NodeEditor;
pub use labels::Audience;
pub use own_code::{FileAccess, OwnCode};
