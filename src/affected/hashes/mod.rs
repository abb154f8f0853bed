//! A hash of all that can affect each target, from one revision alone.
//!
//! A search starts from the nodes that a change touches. Here each node gets a hash of everything
//! that would make it such a *seed*, and the hashes flow along the edges that the search takes. So
//! each way to seed a node in `seeds/` has its counterpart here, and the scenarios hold the two
//! against each other.
//!
//! A comparison of two revisions can let a change pass in one direction alone, and a hash cannot.
//! Where the two must differ, the hash changes.

mod compute;
mod definitions;
mod files;
mod flags;
mod inputs;
mod locks;
mod merkle;
mod ranges;
mod toolchains;

pub use compute::NodeHashes;
