//! The workspace's repositories as plain data: where each is, and what its names mean.
//!
//! `loading::workspace` reads these from MODULE.bazel, WORKSPACE and the rc files. Packages are
//! evaluated against them, and a snapshot keeps them.

mod local_repo;
mod locked_repo;
mod table;
mod workspace_info;

pub use local_repo::{GivenBuildFile, LocalRepo};
pub use locked_repo::{FileRole, LockedRepo};
pub use table::{Release, RepoTable};
pub use workspace_info::{NodeSource, WORKSPACE_MARKERS, Watch, WorkspaceInfo};
