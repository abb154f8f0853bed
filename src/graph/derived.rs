//! The edges that no package can declare, because they depend on the other packages.
//!
//! This file has the data, and `derive.rs` works it out.

use std::collections::BTreeMap;

use foldhash::HashMap;
use parking_lot::RwLock;
use roaring::RoaringBitmap;

use super::segment::NodeId;
use crate::label::LabelBuf;
use crate::package::{NodeKeyBuf, Tests};
use crate::pattern::TargetPattern;

/// The derived nodes and edges of a graph.
#[derive(Default)]
pub struct DerivedEdges {
    /// The users that a node has through derived edges, other than those of key ranges.
    pub dependents: HashMap<NodeId, Vec<NodeId>>,
    /// The key ranges, sorted by prefix.
    pub ranges: Vec<KeyRange>,
    /// The index of the first id that belongs to a key range.
    pub first_range_id: usize,
    /// The registered toolchains in the order in which Bazel tries them, by the node through which
    /// they reach their users.
    pub registered_toolchains: BTreeMap<NodeKeyBuf, Vec<LabelBuf>>,
    /// The registered toolchains that only some platforms can choose.
    pub tied_toolchains: HashMap<NodeId, TiedToolchain>,
}

/// The nesting of a graph's suites, which `suites.rs` works out when it is first needed.
#[derive(Default)]
pub struct SuiteNesting {
    /// The suites that each suite lists.
    pub listed: HashMap<NodeId, Vec<NodeId>>,
    /// The suites that are not manual, and so are matched by wildcards.
    pub not_manual: Vec<NodeId>,
    /// Those, and all that they hold.
    pub run_by_default: RoaringBitmap,
    /// The suites that each pattern so far has been found to expand.
    pub by_pattern: RwLock<HashMap<TargetPattern, RoaringBitmap>>,
}

/// What decides whether a tied toolchain reaches all users of its type.
pub struct TiedToolchain {
    /// The node of its type.
    pub type_node: NodeId,
    /// The platforms that can choose it.
    pub platforms: RoaringBitmap,
    /// The flags and registrations that name one of those.
    pub workspace_users: Vec<NodeId>,
}

/// All nodes whose key starts with a prefix, for those who depend on any of them.
///
/// An edge from each member to each user would be far too many. So a member leads only to the
/// smallest range around it, which leads to its users and to the next range around that. A range
/// has a node for each kind of [`Members`].
pub struct KeyRange {
    pub prefix: String,
    /// The index of the smallest range around this one.
    pub outer: Option<usize>,
}

/// The members of a key range that one of its nodes depends on.
#[derive(Clone, Copy)]
pub enum Members {
    NoTests,
    All,
    /// Those that a target which a model leaves out may be made of.
    OfModels,
}

impl Members {
    pub const ALL: [Self; 3] = [Self::NoTests, Self::All, Self::OfModels];
}

impl From<Tests> for Members {
    fn from(tests: Tests) -> Self {
        match tests {
            Tests::Excluded => Self::NoTests,
            Tests::Included => Self::All,
        }
    }
}

impl DerivedEdges {
    /// The node of a range.
    pub fn range_node(&self, range: usize, members: Members) -> NodeId {
        let offset = Members::ALL.len() * range + members as usize;
        NodeId((self.first_range_id + offset) as u32)
    }

    /// The range that a node belongs to, if it is a range's node.
    pub fn range_of(&self, node: NodeId) -> Option<&KeyRange> {
        let offset = node.index().checked_sub(self.first_range_id)?;
        self.ranges.get(offset / Members::ALL.len())
    }

    /// The index of the smallest range around a key.
    pub fn innermost_range(&self, key: &str) -> Option<usize> {
        // The last range that sorts before the key either holds it, or lies in the one that does.
        let after = self.ranges.partition_point(|range| *range.prefix <= *key);
        let mut candidate = after.checked_sub(1);
        while let Some(index) = candidate {
            if key.starts_with(&self.ranges[index].prefix) {
                return Some(index);
            }
            candidate = self.ranges[index].outer;
        }
        None
    }
}
