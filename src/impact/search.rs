//! One search from all seeds at once, which gives each node its cheapest path from the change.

use std::collections::VecDeque;

use super::change::Cause;
use super::{Reason, Seeds};
use crate::graph::{Graph, NodeId};
use crate::loading::Kind;

/// What paths cost, apart from their edges. The default makes a cost a distance.
#[derive(Default)]
pub struct Costs {
    /// What a path from each changed file starts with.
    pub starts: Vec<u64>,
    /// What passing a hub that reaches every rule adds.
    pub broad: u64,
}

/// A cost, a cause and a reason in one number. The least wins, so the result does not depend on the order of edges.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit(u64);

pub struct Reach {
    hits: Vec<Hit>,
    /// The node before each one on its path. A seed has itself.
    previous: Vec<NodeId>,
}

impl Costs {
    /// The cost of one edge.
    pub const EDGE: u64 = 256;

    fn start(&self, cause: Cause) -> u64 {
        self.starts.get(cause as usize).copied().unwrap_or(0)
    }
}

impl Hit {
    const NONE: Hit = Hit(u64::MAX);
    const REASON_BITS: u32 = 3;
    const CAUSE_BITS: u32 = 26;

    fn new(cost: u64, cause: Cause, reason: Reason) -> Hit {
        Hit((cost << Self::CAUSE_BITS | u64::from(cause)) << Self::REASON_BITS | reason as u64)
    }

    pub fn cost(self) -> u64 {
        self.0 >> (Self::CAUSE_BITS + Self::REASON_BITS)
    }

    pub fn distance(self) -> u32 {
        (self.cost() / Costs::EDGE) as u32
    }

    /// The index of the changed path that the cheapest path starts at.
    pub fn cause(self) -> Cause {
        (self.0 >> Self::REASON_BITS) as Cause & ((1 << Self::CAUSE_BITS) - 1)
    }

    pub fn reason(self) -> Reason {
        Reason::ALL[self.0 as usize & ((1 << Self::REASON_BITS) - 1)]
    }

    /// This path on arriving at `node`, whose own edge is paid for.
    fn at(self, graph: &Graph, node: NodeId, costs: &Costs) -> Hit {
        let (cost, reason) = match graph.kind(node) {
            // Whatever leads to a flag, every test is one edge from it.
            Kind::GlobalHub => (costs.start(self.cause()), Reason::Global),
            Kind::ExternalHub => (self.cost(), Reason::External),
            Kind::ToolchainHub | Kind::ToolchainType => (self.cost(), Reason::Toolchain),
            Kind::Unsure | Kind::Wildcard => (self.cost(), Reason::Unsure),
            _ => return self,
        };
        Hit::new(cost + if graph.is_broad(node) { costs.broad } else { 0 }, self.cause(), reason.max(self.reason()))
    }
}

impl Reach {
    /// Costs lie on nodes, and nearly all are one edge or none. So a queue keeps paths in order, with no heap.
    pub fn search(seeds: &Seeds, costs: &Costs) -> Reach {
        let graph = seeds.head;
        let mut reach = Reach { hits: vec![Hit::NONE; graph.id_count()], previous: vec![NodeId(0); graph.id_count()] };
        // The paths that are not in the queue's order, the cheapest last.
        let mut waiting = Vec::new();
        for seed in &seeds.list {
            let cost = costs.start(seed.cause) + u64::from(seed.distance) * Costs::EDGE;
            let hit = Hit::new(cost, seed.cause, seed.reason).at(graph, seed.node, costs);
            waiting.extend(reach.improve(seed.node, hit, seed.node).then_some((hit, seed.node)));
        }
        waiting.sort_unstable_by(|a, b| b.cmp(a));
        let mut queue: VecDeque<(Hit, NodeId)> = VecDeque::new();
        while let Some((hit, node)) =
            waiting.pop_if(|next| queue.front().is_none_or(|front| *next < *front)).or_else(|| queue.pop_front())
        {
            if reach.hits[node.index()] != hit {
                continue;
            }
            let farther = Hit::new(hit.cost() + Costs::EDGE, hit.cause(), hit.reason());
            graph.for_each_affected(node, |next| {
                let is_free = graph.kind(next).is_free();
                let arrival = if is_free { hit.at(graph, next, costs) } else { farther };
                match reach.improve(next, arrival, node) {
                    false => {}
                    true if !is_free => queue.push_back((arrival, next)),
                    true if arrival.cost() <= hit.cost() => queue.push_front((arrival, next)),
                    true => waiting.insert(waiting.partition_point(|other| *other > (arrival, next)), (arrival, next)),
                }
            });
        }
        reach
    }

    fn improve(&mut self, node: NodeId, hit: Hit, previous: NodeId) -> bool {
        let is_better = hit < self.hits[node.index()];
        if is_better {
            (self.hits[node.index()], self.previous[node.index()]) = (hit, previous);
        }
        is_better
    }

    pub fn get(&self, node: NodeId) -> Option<Hit> {
        Some(self.hits[node.index()]).filter(|hit| *hit != Hit::NONE)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Hit)> {
        (0..self.hits.len() as u32).map(NodeId).filter_map(|node| Some((node, self.get(node)?)))
    }

    /// From a seed to a node that was reached. A rule that leads to a flag also follows from it, which ends the path.
    pub fn path_to(&self, node: NodeId) -> Vec<NodeId> {
        let mut seen = roaring::RoaringBitmap::new();
        let back = std::iter::successors(Some(node), |node| Some(self.previous[node.index()]));
        let mut path: Vec<NodeId> = back.take_while(|node| seen.insert(node.0)).collect();
        path.reverse();
        path
    }
}
