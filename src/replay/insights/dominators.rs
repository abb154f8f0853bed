//! Finds, for one changelist, the targets and edges that all paths to a test pass through.
//!
//! A node *dominates* a test if every path from the change to the test passes through it. Cutting
//! such a node or edge spares the test, and cutting any other spares nothing, since a path remains.
//!
//! The paths are taken in the whole graph, whatever the platform and `ignore`. That can only add
//! paths to those that the selection followed, so a saving is never overstated.

use petgraph::Direction::Incoming;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::graph::{Graph, NodeId, NodeMap};
use crate::project::Analysis;
use crate::replay::history::{IndexedTest, TestId};

/// The place of the change itself, which has an edge to each node that it touches.
const CHANGE: usize = 0;

/// What one change reaches, with each node's nearest dominator.
///
/// A node is known by its *place*, the order in which it was reached. All its dominators have
/// earlier places.
pub struct DominatorTree<'a> {
    pub graph: &'a Graph,
    /// The reached nodes, with an edge from each to its users. The change has no node id.
    flow: DiGraph<Option<NodeId>, ()>,
    /// The nearest dominator of each place.
    parents: Vec<usize>,
    /// The affected tests that a cut could spare, each with its place.
    pub tests: Vec<(usize, TestId)>,
}

impl<'a> DominatorTree<'a> {
    /// Returns `None` if no cut could spare a test, as when a flag changes.
    pub fn new(analysis: &'a Analysis, affected: &[IndexedTest]) -> Option<Self> {
        let graph = &*analysis.graph;
        let reach = &analysis.reach;
        let mut global_nodes = graph.global_nodes().into_iter();
        if affected.is_empty() || global_nodes.any(|node| reach.get(node).is_some()) {
            return None;
        }

        let (flow, places) = reached_graph(analysis);
        let mut tests = Vec::new();
        for test in affected {
            if analysis.is_named_in_settings(test.node) {
                continue;
            }
            // A test with no place was reached by no edge, but as every rule was.
            tests.push((places[test.node]?.index(), test.id));
        }

        let dominators = dominators::simple_fast(&flow, NodeIndex::new(CHANGE));
        let mut parents = Vec::with_capacity(flow.node_count());
        for place in flow.node_indices() {
            let parent = dominators.immediate_dominator(place);
            parents.push(parent.map_or(CHANGE, NodeIndex::index));
        }
        Some(Self {
            graph,
            flow,
            parents,
            tests,
        })
    }

    /// Returns one more than the last place.
    pub fn place_count(&self) -> usize {
        self.parents.len()
    }

    /// Returns the node at a place, or `None` for the change itself.
    pub fn node(&self, place: usize) -> Option<NodeId> {
        self.flow[NodeIndex::new(place)]
    }

    /// Returns the place of the nearest dominator. That of the change is the change.
    pub fn parent(&self, place: usize) -> usize {
        self.parents[place]
    }

    /// Lists the places from which the change enters a node.
    pub fn entries(&self, place: usize) -> impl Iterator<Item = usize> {
        let sources = self
            .flow
            .neighbors_directed(NodeIndex::new(place), Incoming);
        // An edge that closes a cycle brings nothing new.
        sources
            .map(NodeIndex::index)
            .filter(move |source| !self.dominates(place, *source))
    }

    fn dominates(&self, dominator: usize, mut place: usize) -> bool {
        while place > dominator {
            place = self.parents[place];
        }
        place == dominator
    }
}

/// Copies the nodes that a change reaches and the edges among them, breadth first. Also returns
/// the place of each node.
fn reached_graph(analysis: &Analysis) -> (DiGraph<Option<NodeId>, ()>, NodeMap<Option<NodeIndex>>) {
    let reach = &analysis.reach;
    let mut flow = DiGraph::new();
    flow.add_node(None);
    let mut places = NodeMap::new(&analysis.graph, None);
    let mut next = CHANGE;
    while next < flow.node_count() {
        let from = NodeIndex::new(next);
        let from_node = flow[from];
        let mut add_edge_to = |node: NodeId| {
            if reach.get(node).is_some() || reach.is_only_elsewhere(node) {
                let place = *places[node].get_or_insert_with(|| flow.add_node(Some(node)));
                flow.add_edge(from, place, ());
            }
        };
        if let Some(node) = from_node {
            analysis.graph.for_each_affected(node, add_edge_to);
        } else {
            for &(seed, _) in &analysis.starts {
                add_edge_to(seed);
            }
        }
        next += 1;
    }
    (flow, places)
}
