//! One parser for each format of lock file, from bytes to [`LockedPackages`](super::packages).
//!
//! A parser returns `None` for a file that it does not understand. Any package may then have moved.

mod cargo;
mod format;
mod maven;
mod pnpm;
mod python;

pub use format::{LockFormat, is_manifest, parse_manifest};
pub use maven::artifact_key;
