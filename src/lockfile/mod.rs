//! Parsers for the files of package managers: lock files, and the manifests that go with them.
//!
//! Each turns bytes into plain data, and none reads a file or runs Starlark. They answer two
//! questions.
//!
//! - Which other paths does the file make its package manager read? `loading` asks that through
//!   [`ManifestFormat`].
//! - Which packages does it pin, and what does each need? `affected` asks that through
//!   [`LockFormat`], to find the packages that a change moves.
//!
//! To add a format of lock file:
//!
//! 1. Write its parser in `locks/`.
//! 2. In `locks/format.rs`, add a variant of [`LockFormat`], and tell it from the manager's other
//!    formats in `LockFormat::of`. List its manifests, if it has any, in `is_manifest`.
//! 3. In `loading/workspace/dependencies/packages.rs`, list the argument that names the file in
//!    `lock_arguments`. `repo_name` there says which repository a call fills.
//! 4. For a new ruleset, name its extension in `manager_of_extension`, in `loading/ecosystems.rs`.

mod cargo;
mod format;
mod go;
mod locks;
mod module_lock;
mod packages;
mod pins;
mod pip;
mod pnpm;
mod references;

pub use cargo::{CargoManifest, CrateSource, DependencyKind};
pub use format::{ManifestFormat, is_lock_file};
pub use locks::{LockFormat, artifact_key, is_manifest, parse_manifest};
pub use module_lock::{ModuleLockDiff, digests_in_module_lock};
pub use packages::{LockedPackages, MovedTargets, Requests, differing_keys};
pub use pins::{PinFormat, Pins};
pub use pnpm::PnpmLock;

/// The size of the largest lock file or patch that is read. Tools write these, so they may be far
/// larger than what people write.
pub const MAX_LOCK_BYTES: usize = 256 << 20;
