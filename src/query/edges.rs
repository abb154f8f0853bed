//! The edges that a query follows, as petgraph's algorithms take them.
//!
//! They are the edges that Bazel's own query has, and tapsel's guesses at those that it cannot see.
//! Flags, toolchain resolution and the definitions of repositories are left out, as they are there.

use petgraph::visit::{GraphBase, GraphRef, IntoNeighbors, Visitable};

use crate::graph::{Adjacency, Graph, NodeId, NodeMap};
use crate::package::NodeKind;

/// The edges from each node to its users, read in place from the snapshot and its patch.
#[derive(Clone, Copy)]
pub struct Users<'g>(pub &'g Graph);

impl Users<'_> {
    /// Turns around the edges that leave these nodes, so that they lead from users to them.
    pub fn reversed(self, dependencies: impl Iterator<Item = NodeId>) -> Adjacency {
        let mut edges = Vec::new();
        for dependency in dependencies {
            self.for_each(dependency, |user| edges.push((user, dependency)));
        }
        Adjacency::new(self.0.id_count(), edges.iter().copied())
    }

    fn for_each(self, node: NodeId, mut visit: impl FnMut(NodeId)) {
        let graph = self.0;
        if graph.kind(node).is_workspace_wide() {
            return;
        }
        let mut visit_in_tree = |user: NodeId| {
            if !graph.kind(user).is_workspace_wide() {
                visit(user);
            }
        };
        graph.dependents(node).for_each(&mut visit_in_tree);
        // A generated file has the visibility of its rule, and to Bazel an edge of its own for that.
        if graph.kind(node) == NodeKind::PackageGroup {
            let outputs = graph
                .dependents(node)
                .flat_map(|rule| graph.dependents(rule));
            for output in outputs.filter(|user| graph.kind(*user) == NodeKind::Generated) {
                visit_in_tree(output);
            }
        }
        // The derived edges that touch no key range are those of toolchain resolution.
        graph.for_each_affected(node, |user| {
            if graph.is_range(node) || graph.is_range(user) {
                visit_in_tree(user);
            }
        });
    }
}

impl GraphBase for Users<'_> {
    type NodeId = NodeId;
    type EdgeId = ();
}

impl GraphRef for Users<'_> {}

impl IntoNeighbors for Users<'_> {
    type Neighbors = std::vec::IntoIter<NodeId>;

    fn neighbors(self, node: NodeId) -> Self::Neighbors {
        let mut users = Vec::new();
        self.for_each(node, |user| users.push(user));
        users.into_iter()
    }
}

impl Visitable for Users<'_> {
    type Map = NodeMap<bool>;

    fn visit_map(&self) -> Self::Map {
        NodeMap::new(self.0, false)
    }

    fn reset_map(&self, map: &mut Self::Map) {
        *map = self.visit_map();
    }
}
