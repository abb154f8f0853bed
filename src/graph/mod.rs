//! Targets and reverse edges on `u32` ids, and the snapshot cache.
//!
//! A [`Graph`] is a snapshot of some revision, which opens without being parsed, and a patch with the packages that
//! differ from it.

mod cache;
mod compare;
mod hidden;
mod load;
mod lookups;
mod node_map;
mod probe;
mod segment;
mod snapshot;
mod succession;
mod suggest;
mod unpack;
mod view;

pub use cache::{Cache, Stored};
pub use compare::Difference;
pub use load::Graphs;
pub use lookups::Lookups;
pub use node_map::NodeMap;
pub use snapshot::Snapshot;
pub use succession::IncrementalGraph;
pub use view::{Graph, NodeId};
