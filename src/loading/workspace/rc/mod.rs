//! The flags that Bazel gets from files in the tree, and the release of Bazel that runs.
//!
//! `files.rs` follows `.bazelrc` through its imports, and adds the rc files that `scripts.rs` finds
//! in launchers and CI jobs. `aliases.rs` resolves the short names of build settings, and
//! `options.rs` answers what the flags mean for loading packages.

mod aliases;
mod files;
mod options;
mod script_words;
mod scripts;

pub use files::{RcFiles, path_in_workspace};
pub use scripts::{Scripts, is_named_like_rc_file};
