//! Parsers for the files of package managers: lock files, and the manifests that go with them.
//!
//! Each turns bytes into plain data. None reads a file or runs Starlark, so `loading` decides what
//! to read and what the result means for the graph. A new format gets a file here and a variant of
//! [`ManifestFormat`].

mod cargo;
mod format;
mod go;
mod module_lock;
mod pip;
mod pnpm;
mod references;

pub use cargo::{CargoManifest, CrateSource, DependencyKind};
pub use format::ManifestFormat;
pub use module_lock::changed_in_module_lock;
pub use pnpm::PnpmLock;

/// The size of the largest lock file or patch that is read. Tools write these, so they may be far
/// larger than what people write.
pub const MAX_LOCK_BYTES: usize = 256 << 20;
