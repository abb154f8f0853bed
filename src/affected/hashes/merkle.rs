//! Spreads hashes along edges, so that each node's covers all that it depends on.
//!
//! Hashes are combined by adding them, so neither ids nor the order of edges can show. Zero stands
//! for nothing: a node with nothing in or below it leaves its users' hashes as they are.

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::visit::{
    GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, Visitable,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::graph::{Adjacency, NodeId, NodeMap};

/// Edges in both directions.
struct TwoWay {
    users: Adjacency,
    dependencies: Adjacency,
}

/// The nodes in an order in which hashes can flow.
pub struct Flow {
    users: Adjacency,
    /// The strongly connected components, each after its dependencies.
    components: Vec<Vec<NodeId>>,
}

impl Flow {
    /// Each edge is a dependency with its user.
    pub fn new(id_count: usize, edges: Vec<(NodeId, NodeId)>) -> Self {
        let graph = TwoWay {
            users: Adjacency::new(id_count, edges.iter().copied()),
            dependencies: Adjacency::new(id_count, edges.iter().map(|(from, to)| (*to, *from))),
        };
        drop(edges);
        // Tarjan's algorithm would need only one direction. But petgraph's recurses, and a long
        // chain of targets would overflow the stack.
        let components = kosaraju_scc(&graph);
        Self {
            users: graph.users,
            components,
        }
    }

    /// Replaces each node's own hash by one that also covers its dependencies. The nodes of a cycle
    /// all get the same.
    pub fn spread(self, hashes: &mut [u64]) {
        for component in self.components {
            let mut sum = 0;
            for node in &component {
                add(&mut sum, hashes[node.index()]);
            }
            if sum == 0 {
                continue;
            }
            let hash = xxh3_64(&sum.to_le_bytes());
            for user in component
                .iter()
                .flat_map(|node| self.users.neighbors(*node))
            {
                add(&mut hashes[user.index()], hash);
            }
            for node in component {
                hashes[node.index()] = hash;
            }
        }
    }
}

/// Makes one hash a part of another.
pub fn add(sum: &mut u64, hash: u64) {
    *sum = sum.wrapping_add(hash);
}

impl GraphBase for TwoWay {
    type NodeId = NodeId;
    type EdgeId = ();
}

impl<'t> IntoNeighbors for &'t TwoWay {
    type Neighbors = <&'t Adjacency as IntoNeighbors>::Neighbors;

    fn neighbors(self, node: NodeId) -> Self::Neighbors {
        self.dependencies.neighbors(node)
    }
}

impl IntoNeighborsDirected for &TwoWay {
    type NeighborsDirected = Self::Neighbors;

    fn neighbors_directed(self, node: NodeId, direction: Direction) -> Self::Neighbors {
        match direction {
            Direction::Outgoing => self.dependencies.neighbors(node),
            Direction::Incoming => self.users.neighbors(node),
        }
    }
}

impl IntoNodeIdentifiers for &TwoWay {
    type NodeIdentifiers = std::iter::Map<std::ops::Range<u32>, fn(u32) -> NodeId>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        (0..self.users.id_count() as u32).map(NodeId)
    }
}

impl Visitable for TwoWay {
    type Map = NodeMap<bool>;

    fn visit_map(&self) -> Self::Map {
        self.users.visit_map()
    }

    fn reset_map(&self, map: &mut Self::Map) {
        self.users.reset_map(map);
    }
}
