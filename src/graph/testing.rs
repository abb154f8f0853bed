//! Small workspaces in memory, for the unit tests of `graph` and `affected`.

use itertools::Itertools;

use super::evaluate::LoadOptions;
use super::layers::Layers;
use super::segment::NodeId;
use super::view::Graph;
use crate::git::Tree;
pub use crate::git::testing::{Sandbox, edit, remove};
use crate::label::{Label, RepoPath};
use crate::loading::UserModels;

static NO_MODELS: UserModels = UserModels::new();

pub(super) const OPTIONS: LoadOptions = LoadOptions {
    root: RepoPath::ROOT,
    models: &NO_MODELS,
    facts: None,
    on_package: &|| (),
};

/// The graph of a tree, loaded with no cache.
pub fn load(tree: &Tree) -> Graph {
    Layers::load(tree, OPTIONS).unwrap().graph()
}

pub fn node(graph: &Graph, label: &str) -> NodeId {
    let node = graph.find(Label::new(label));
    node.unwrap_or_else(|| panic!("there is no {label}"))
}

/// The names of some nodes, sorted.
pub fn names(graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> Vec<String> {
    let nodes = nodes.into_iter();
    let names = nodes.map(|node| graph.key(node).display_name().into_owned());
    names.sorted().collect()
}
