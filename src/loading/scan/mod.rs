//! Walks a tree for packages, and evaluates those that an earlier scan did not see as they are now.
//!
//! Git gives a directory an id that covers all below it, so the scan of a nearby revision enters
//! only the directories on the way to a change. `outcome.rs` has what a scan finds and needs of an
//! earlier one, `source.rs` what a package is evaluated from, and `walk.rs` does the work, on many
//! threads.

mod outcome;
mod source;
mod walk;

pub use outcome::{EarlierScan, Link, PackageScan, ScannedDirectory};
pub use source::PackageSource;
