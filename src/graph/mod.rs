//! The dependency graph of a revision, with its edges reversed and its nodes on `u32` ids.
//!
//! A [`Graph`] has two layers. The *snapshot* holds all packages of some earlier revision, and
//! opens from the cache without being parsed. The *patch* holds the packages that differ from it.
//! Both are *segments*: packages in flat columns. On top of them come the *derived edges*, which no
//! single package can declare.
//!
//! [`GraphLoader`] gets the graph of a commit, and [`IncrementalGraph`] follows a series of them.
//! Both update their layers in the one way that `layers.rs` has.

// Storage.
mod pack;
mod segment;
mod snapshot;
mod unpack;

// The graph, and what it can be asked.
#[cfg(feature = "cli")]
mod adjacency;
mod assemble;
mod compare;
mod constraints;
mod derive;
mod derived;
mod lookups;
mod node_map;
mod packages;
mod suggest;
mod suites;
mod toolchain_ties;
mod view;

// From trees to graphs.
mod changed_inputs;
mod evaluate;
mod incremental;
mod layers;
mod load;

#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

#[cfg(feature = "cli")]
pub use adjacency::Adjacency;
pub use compare::Difference;
pub use constraints::{EdgeUseId, MAX_CHAIN_LENGTH};
pub use incremental::IncrementalGraph;
pub use load::GraphLoader;
pub use lookups::Lookups;
pub use node_map::NodeMap;
pub use segment::NodeId;
pub use snapshot::Snapshot;
pub use view::Graph;
