//! One search from all seeds at once, which gives each node its cheapest path from the change.

use std::collections::VecDeque;

use roaring::RoaringBitmap;

use super::change::Cause;
use super::{Reason, Seeds};
use crate::graph::{Graph, NodeId, NodeMap};
use crate::loading::{Kind, hubs};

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

#[derive(Clone)]
pub struct Reach(NodeMap<Mark>);

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Mark {
    hit: Hit,
    /// The node before it on its path. A seed has itself.
    previous: NodeId,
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

    fn plus(self, cost: u64) -> Hit {
        Hit(self.0 + (cost << (Self::CAUSE_BITS + Self::REASON_BITS)))
    }

    /// This path with the reason that passing a node of this kind gives it.
    fn through(self, kind: Kind) -> Hit {
        let reason = match kind {
            Kind::GlobalHub => Reason::Global,
            Kind::ExternalHub => Reason::External,
            Kind::ToolchainHub | Kind::ToolchainType => Reason::Toolchain,
            Kind::Unsure | Kind::Wildcard => Reason::Unsure,
            _ => return self,
        };
        Hit::new(self.cost(), self.cause(), reason.max(self.reason()))
    }
}

impl Reach {
    /// The paths that are shortest, and those that are cheapest by `costs`.
    ///
    /// The second search starts from the outcome of the first. A path can only be undercut where one from another changed
    /// file meets it, so it mostly has little to do.
    pub fn search(seeds: &Seeds, costs: &Costs) -> (Reach, Reach) {
        let (graph, plain) = (seeds.head, &Costs::default());
        let mut shortest = Reach(NodeMap::new(
            graph,
            Mark {
                hit: Hit::NONE,
                previous: NodeId(0),
            },
        ));
        let borders = shortest.spread(seeds, plain, &RoaringBitmap::new());
        let mut cheapest = shortest.clone();
        for mark in cheapest
            .0
            .values_mut()
            .iter_mut()
            .filter(|mark| { mark.hit } != Hit::NONE)
        {
            mark.hit = mark.hit.plus(costs.start(mark.hit.cause()));
        }
        cheapest.spread(seeds, costs, &borders);
        shortest.broadcast(graph, plain);
        cheapest.broadcast(graph, costs);
        (shortest, cheapest)
    }

    /// Goes on from the seeds, and from nodes that were `reached` before. Returns the nodes from which a path lost to
    /// one from another changed file.
    ///
    /// Entering a node costs one edge or nothing, so a queue keeps the paths in order with no heap.
    fn spread(&mut self, seeds: &Seeds, costs: &Costs, reached: &RoaringBitmap) -> RoaringBitmap {
        let (graph, mut borders) = (seeds.head, RoaringBitmap::new());
        let mut starts: Vec<(Hit, NodeId)> = reached
            .iter()
            .map(|node| (self.0[NodeId(node)].hit, NodeId(node)))
            .collect();
        for seed in &seeds.list {
            let cost = costs.start(seed.cause) + u64::from(seed.distance) * Costs::EDGE;
            let hit = Hit::new(cost, seed.cause, seed.reason).through(graph.kind(seed.node));
            starts.extend(
                self.improve(seed.node, hit, seed.node)
                    .then_some((hit, seed.node)),
            );
        }
        starts.sort_unstable_by(|a, b| b.cmp(a));
        let mut queue: VecDeque<(Hit, NodeId)> = VecDeque::new();
        while let Some((hit, node)) = starts
            .pop_if(|next| queue.front().is_none_or(|front| *next < *front))
            .or_else(|| queue.pop_front())
        {
            if self.get(node) != Some(hit) {
                continue;
            }
            graph.for_each_affected(node, |next| {
                let (
                    kind,
                    Mark {
                        hit: rival,
                        previous,
                    },
                ) = (graph.kind(next), self.0[next]);
                let arrival = if kind.is_free() {
                    hit.through(kind)
                } else {
                    hit.plus(Costs::EDGE)
                };
                if rival != Hit::NONE && rival.cause() != hit.cause() {
                    borders.insert(if arrival < rival { previous.0 } else { node.0 });
                }
                match self.improve(next, arrival, node) {
                    true if kind.is_free() => queue.push_front((arrival, next)),
                    true => queue.push_back((arrival, next)),
                    false => {}
                }
            });
        }
        borders
    }

    /// Lets each broad hub that was reached reach every rule. That comes last, since it leads nowhere new.
    fn broadcast(&mut self, graph: &Graph, costs: &Costs) {
        let reached = hubs::BROAD
            .iter()
            .filter_map(|hub| graph.find(hub))
            .filter_map(|hub| Some((hub, self.get(hub)?)));
        let onward = reached.map(|(hub, hit)| {
            // Whatever leads to a flag, every test is one edge from it.
            let cost = if graph.kind(hub) == Kind::GlobalHub {
                costs.start(hit.cause())
            } else {
                hit.cost()
            };
            (
                Hit::new(cost + costs.broad + Costs::EDGE, hit.cause(), hit.reason()),
                hub,
            )
        });
        let Some((hit, hub)) = onward.min_by_key(|(hit, _)| *hit) else {
            return;
        };
        let on_the_way: RoaringBitmap = self.way_back(hub).map(|node| node.0).collect();
        for node in (0..graph.id_count() as u32)
            .map(NodeId)
            .filter(|node| graph.kind(*node).is_rule())
        {
            for node in graph.wildcard_over(node).into_iter().chain([node]) {
                let previous = if on_the_way.contains(node.0) {
                    self.0[node].previous
                } else {
                    hub
                };
                self.improve(node, hit, previous);
            }
        }
    }

    fn improve(&mut self, node: NodeId, hit: Hit, previous: NodeId) -> bool {
        let is_better = hit < { self.0[node].hit };
        if is_better {
            self.0[node] = Mark { hit, previous };
        }
        is_better
    }

    pub fn get(&self, node: NodeId) -> Option<Hit> {
        Some(self.0[node].hit).filter(|hit| *hit != Hit::NONE)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Hit)> {
        self.0
            .iter()
            .map(|(node, mark)| (node, mark.hit))
            .filter(|(_, hit)| *hit != Hit::NONE)
    }

    /// From a node that was reached back to its seed.
    pub fn way_back(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |node| {
            Some(self.0[*node].previous).filter(|previous| previous != node)
        })
    }

    /// From a seed to a node that was reached.
    pub fn path_to(&self, node: NodeId) -> Vec<NodeId> {
        let mut path: Vec<NodeId> = self.way_back(node).collect();
        path.reverse();
        path
    }
}
