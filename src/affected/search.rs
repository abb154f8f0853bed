//! One search from all seeds at once, which gives each node its cheapest path from the change.
//!
//! It is a 0-1 breadth-first search: entering a node costs one edge, or nothing if the node is
//! implicit. A double-ended queue then keeps the paths in order, with no heap.
//! `steps.rs` says which edges it takes, and what a node's second id is.

use std::cmp::Reverse;
use std::collections::VecDeque;

use roaring::RoaringBitmap;

use super::change::Cause;
use super::reason::Reason;
use super::seeds::Seeds;
use crate::graph::{NodeId, NodeMap};
use crate::package::NodeKind;

/// What paths cost, apart from their edges. With the default, a cost is a distance.
#[derive(Default)]
pub struct Costs {
    /// What a path from each changed file starts with.
    pub starts: Vec<u64>,
    /// What it adds to pass through a node that every rule depends on.
    pub broad: u64,
}

impl Costs {
    /// The cost of one edge.
    pub const EDGE: u64 = 256;

    fn start(&self, cause: Cause) -> u64 {
        self.starts.get(cause as usize).copied().unwrap_or(0)
    }
}

/// How a path arrives at a node: its cost, its cause and its reason.
///
/// The three are packed into one number, in that order. The least number wins, so ties are broken
/// the same way whatever the order of the edges.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival(u64);

impl Arrival {
    /// Stands for no path, and loses to every path.
    const NONE: Arrival = Arrival(u64::MAX);
    const REASON_BITS: u32 = 3;
    const CAUSE_BITS: u32 = 26;
    const COST_SHIFT: u32 = Self::CAUSE_BITS + Self::REASON_BITS;

    fn new(cost: u64, cause: Cause, reason: Reason) -> Self {
        Self(cost << Self::COST_SHIFT | u64::from(cause) << Self::REASON_BITS | reason as u64)
    }

    pub fn cost(self) -> u64 {
        self.0 >> Self::COST_SHIFT
    }

    /// The number of edges, in a search with the default costs.
    pub fn distance(self) -> u32 {
        (self.cost() / Costs::EDGE) as u32
    }

    /// The changed path that the path starts at.
    pub fn cause(self) -> Cause {
        (self.0 >> Self::REASON_BITS) as Cause & ((1 << Self::CAUSE_BITS) - 1)
    }

    pub fn reason(self) -> Reason {
        Reason::ALL[self.0 as usize & ((1 << Self::REASON_BITS) - 1)]
    }

    fn plus(self, cost: u64) -> Self {
        Self(self.0 + (cost << Self::COST_SHIFT))
    }

    /// The same path, with the reason that passing through a node of this kind gives it.
    fn through(self, kind: NodeKind) -> Self {
        let reason = match kind {
            NodeKind::Settings => Reason::Global,
            NodeKind::External => Reason::External,
            NodeKind::Toolchain | NodeKind::ToolchainType => Reason::Toolchain,
            NodeKind::Unsure | NodeKind::Wildcard => Reason::Unsure,
            _ => return self,
        };
        Self::new(self.cost(), self.cause(), reason.max(self.reason()))
    }
}

/// The best path to a node so far. It is packed, since there is one for each node reached.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct BestPath {
    arrival: Arrival,
    /// The node before this one. A seed has itself.
    previous: NodeId,
}

/// The nodes that a change reaches, each with its best path.
#[derive(Clone)]
pub struct Reach {
    paths: NodeMap<BestPath>,
    /// The number of the graph's ids. A node's second id is greater than its own by this.
    id_count: u32,
    has_second_ids: bool,
}

/// The nodes whose users are yet to be visited, the cheapest first.
struct Frontier {
    /// The nodes that the search starts from, which may have any cost. The cheapest is last.
    starts: Vec<(Arrival, NodeId)>,
    queue: VecDeque<(Arrival, NodeId)>,
}

impl Frontier {
    fn pop(&mut self) -> Option<(Arrival, NodeId)> {
        match (self.starts.last(), self.queue.front()) {
            (Some(start), Some(queued)) if start < queued => self.starts.pop(),
            (_, Some(_)) => self.queue.pop_front(),
            (_, None) => self.starts.pop(),
        }
    }
}

impl Reach {
    /// Returns the paths that are shortest, and those that are cheapest by `costs`.
    ///
    /// The second search starts from the outcome of the first. A shortest path can only be undercut
    /// where one from another changed file meets it, so it mostly has little to do.
    pub fn search(seeds: &Seeds, costs: &Costs) -> (Reach, Reach) {
        let unreached = BestPath {
            arrival: Arrival::NONE,
            previous: NodeId(0),
        };
        let id_count = seeds.head.id_count();
        let mut shortest = Reach {
            paths: NodeMap::with_id_count(seeds.id_count(), unreached),
            id_count: id_count as u32,
            has_second_ids: seeds.routes.prunes(),
        };
        let borders = shortest.spread(seeds, &Costs::default(), &[]);

        let mut cheapest = shortest.clone();
        for path in cheapest.paths.values_mut() {
            let arrival = path.arrival;
            if arrival != Arrival::NONE {
                path.arrival = arrival.plus(costs.start(arrival.cause()));
            }
        }
        cheapest.spread(seeds, costs, &borders);

        shortest.reach_every_rule(seeds, &Costs::default());
        cheapest.reach_every_rule(seeds, costs);
        (shortest, cheapest)
    }

    /// Searches from the seeds, and from some nodes that were `reached` before. Returns the
    /// *borders*: the nodes from which a path lost to one from another changed file.
    fn spread(&mut self, seeds: &Seeds, costs: &Costs, reached: &[NodeId]) -> Vec<NodeId> {
        let mut borders = Vec::new();
        let mut frontier = self.start(seeds, costs, reached);
        while let Some((arrival, node)) = frontier.pop() {
            // A better path was found after this one was queued.
            if self.get(node) != Some(arrival) {
                continue;
            }
            seeds.for_each_step(node, |user, kind| {
                let adds_distance = kind.adds_distance();
                let onward = if adds_distance {
                    arrival.plus(Costs::EDGE)
                } else {
                    arrival.through(kind)
                };
                let BestPath {
                    arrival: rival,
                    previous: before_rival,
                } = self.paths[user];
                if rival != Arrival::NONE && rival.cause() != arrival.cause() {
                    let loser = if onward < rival { before_rival } else { node };
                    borders.push(loser);
                }
                if onward >= rival {
                    return;
                }
                self.paths[user] = BestPath {
                    arrival: onward,
                    previous: node,
                };
                if adds_distance {
                    frontier.queue.push_back((onward, user));
                } else {
                    frontier.queue.push_front((onward, user));
                }
            });
        }
        borders.sort_unstable();
        borders.dedup();
        borders
    }

    /// The node with this id, which may be its second.
    fn node_of(&self, id: NodeId) -> NodeId {
        NodeId(id.0.checked_sub(self.id_count).unwrap_or(id.0))
    }

    /// Marks the seeds as reached, and returns the frontier of those and of the `reached` nodes.
    fn start(&mut self, seeds: &Seeds, costs: &Costs, reached: &[NodeId]) -> Frontier {
        let mut starts = Vec::new();
        for &node in reached {
            starts.push((self.paths[node].arrival, node));
        }
        for seed in &seeds.list {
            if seeds.closed.contains(seed.node.0) {
                continue;
            }
            let cost = costs.start(seed.cause) + u64::from(seed.distance) * Costs::EDGE;
            let arrival = Arrival::new(cost, seed.cause, seed.reason);
            let arrival = arrival.through(seeds.head.kind(seed.node));
            if self.improve(seed.node, arrival, seed.node) {
                starts.push((arrival, seed.node));
            }
        }
        starts.sort_unstable_by_key(|start| Reverse(*start));
        Frontier {
            starts,
            queue: VecDeque::new(),
        }
    }

    /// Lets the global nodes that were reached reach every rule. That comes last, since all that
    /// depends on a rule is a rule too.
    fn reach_every_rule(&mut self, seeds: &Seeds, costs: &Costs) {
        let graph = seeds.head;
        let global_nodes = seeds.global_nodes().into_iter();
        let onward = global_nodes.filter_map(|node| Some((self.onward(node, costs)?, node)));
        let Some((arrival, global)) = onward.min_by_key(|(arrival, _)| *arrival) else {
            return;
        };
        // A rule on the way to the global node keeps its place there, or the path would be a loop.
        let on_the_way: RoaringBitmap = self.ids_back(global).map(|node| node.0).collect();
        let mut arrive = |node: NodeId| {
            if on_the_way.contains(node.0) {
                self.improve(node, arrival, self.paths[node].previous);
            } else {
                self.improve(node, arrival, global);
            }
        };
        for node in (0..graph.id_count() as u32).map(NodeId) {
            if graph.kind(node).is_rule() {
                arrive(node);
                if let Some(wildcard) = graph.wildcard_over(node) {
                    arrive(wildcard);
                }
            }
        }
    }

    /// How a path through a global node arrives at any rule, if that node was reached.
    fn onward(&self, global: NodeId, costs: &Costs) -> Option<Arrival> {
        let arrival = self.get(global)?;
        let cost = arrival.cost() + costs.broad + Costs::EDGE;
        Some(Arrival::new(cost, arrival.cause(), arrival.reason()))
    }

    /// Keeps a path if it is the best so far, and returns whether it is.
    fn improve(&mut self, node: NodeId, arrival: Arrival, previous: NodeId) -> bool {
        let best = self.paths[node].arrival;
        if arrival < best {
            self.paths[node] = BestPath { arrival, previous };
        }
        arrival < best
    }

    /// How the best path arrives at a node, if the change reaches it.
    pub fn get(&self, node: NodeId) -> Option<Arrival> {
        match self.paths[node].arrival {
            Arrival::NONE => None,
            arrival => Some(arrival),
        }
    }

    /// Whether the change reaches a node, but only where that is built for another platform.
    pub fn is_only_elsewhere(&self, node: NodeId) -> bool {
        self.has_second_ids
            && self.get(node).is_none()
            && self.get(NodeId(node.0 + self.id_count)).is_some()
    }

    /// Every node that the change reaches, by id.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Arrival)> {
        let arrivals = self.paths.iter().map(|(node, path)| (node, path.arrival));
        arrivals.filter(|(node, arrival)| *arrival != Arrival::NONE && node.0 < self.id_count)
    }

    /// The nodes from one that was reached back to its seed.
    pub fn way_back(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.ids_back(node).map(|id| self.node_of(id))
    }

    /// The nodes from a seed to one that was reached, each with how that path arrives at it. A node
    /// on the way may be affected only for another platform, and [`Reach::get`] has nothing for it.
    pub fn arrivals_to(&self, node: NodeId) -> Vec<(NodeId, Arrival)> {
        let mut arrivals = Vec::new();
        for id in self.ids_back(node) {
            arrivals.push((self.node_of(id), self.paths[id].arrival));
        }
        arrivals.reverse();
        arrivals
    }

    fn ids_back(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| {
            let previous = self.paths[node].previous;
            if previous == node {
                None
            } else {
                Some(previous)
            }
        })
    }

    /// The nodes from a seed to one that was reached.
    pub fn path_to(&self, node: NodeId) -> Vec<NodeId> {
        let mut path: Vec<NodeId> = self.way_back(node).collect();
        path.reverse();
        path
    }
}
