//! Reads a git repository: its trees, their differences, the work tree and the log.
//!
//! This is the only module that uses git2 or runs the git program. git2 reads objects and references,
//! which is fast. The git program does what git2 gets wrong or cannot do: it reads the index, fetches
//! what a partial clone lacks, and checks out copies. Nothing here changes the work tree or a branch.

mod ancestry;
mod authors;
mod branches;
mod changelists;
mod conversions;
mod copy;
mod database;
mod diff;
mod edit;
mod entry;
mod extent;
mod files;
mod header;
mod index;
mod local_files;
mod log;
mod merge;
mod objects;
mod open;
mod path_list;
mod program;
mod replacements;
mod repository;
mod revisions;
#[cfg(test)]
pub(crate) mod testing;
mod tree;
mod unknown_revision;
mod work_tree;

pub use diff::Change;
pub use entry::{Entry, Id, Kind};
pub use extent::Extent;
pub use files::File;
pub use log::{Changelist, path_hash};
pub use merge::Merged;
pub use open::configure_process;
pub use path_list::listed_paths;
pub use repository::{Commit, Repository, name_of};
pub use revisions::Revisions;
pub use tree::Tree;
