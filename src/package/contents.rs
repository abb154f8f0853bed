//! One loaded package.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};

use super::constraints::NodeConstraints;
use super::coverage::Coverage;
use super::edge::{Edge, EdgeUse};
use super::input::Input;
use super::key::NodeKeyBuf;
use super::node::Node;
use super::note::UnsureNote;
use super::rule_info::RuleInfo;
use super::string_table::StringTable;
use crate::label::PackageIdBuf;

/// The nodes and edges that one BUILD file declares.
///
/// Edges refer to nodes by a *local index*: first the package's own `nodes`, and then its
/// `foreign_keys`.
#[derive(Clone, Debug, Default)]
pub struct Package {
    pub id: PackageIdBuf,
    /// The names of its targets and files, sorted.
    pub names: StringTable,
    /// The node for each name.
    pub nodes: Vec<Node>,
    /// The distinct classes, sizes and tags of its nodes.
    pub rule_infos: Vec<RuleInfo>,
    /// The keys of the nodes that it depends on and does not declare.
    pub foreign_keys: StringTable,
    /// Its edges, all distinct. Those between the same two nodes stand together.
    pub edges: Vec<Edge>,
    /// The distinct ways in which its edges are used, other than the plain one.
    pub edge_uses: Vec<EdgeUse>,
    pub toolchains: Vec<Toolchain>,
    /// What its nodes say about platforms, sorted by node.
    pub constraints: Vec<NodeConstraints>,
    /// The nodes that hold flags for Bazel, such as those of a `PROJECT.scl` file.
    pub flag_nodes: Vec<u32>,
    /// Whether Bazel may find targets here that no node stands for.
    pub is_approximate: bool,
    pub coverage: Coverage,
    /// What it read, apart from its own directory. Packages that load the same files share this.
    pub inputs: Arc<[Input]>,
    /// Its BUILD file and the names in its directory, in a form that only loading reads.
    pub source: String,
    /// Why the package is unsure, if it is.
    pub note: Option<UnsureNote>,
}

impl Package {
    /// The key of the node at a local index.
    pub fn key(&self, index: u32) -> NodeKeyBuf {
        NodeKeyBuf::from_string(match (index as usize).checked_sub(self.nodes.len()) {
            Some(foreign_index) => self.foreign_keys.get(foreign_index).to_owned(),
            None => [self.id.as_str(), self.names.get(index as usize)].concat(),
        })
    }
}

/// A node that is or may be a `toolchain` target.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub struct Toolchain {
    pub node: u32,
    /// The node through which it reaches rules once it is registered: its toolchain type if that
    /// is in the tree, and otherwise an implicit node.
    pub reaches: NodeKeyBuf,
}
