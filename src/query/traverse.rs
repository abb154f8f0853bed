//! The functions that follow edges: `deps`, `rdeps`, `allpaths` and `somepath`.
//!
//! Each is one traversal for the targets that may be in its answer. If that meets a guess, a second
//! one that avoids guesses finds those that surely are.

use std::cell::{OnceCell, RefCell};

use foldhash::HashSet;
use petgraph::visit::{Dfs, IntoNeighbors, NodeFiltered, VisitMap, Visitable};
use roaring::RoaringBitmap;

use super::edges::Users;
use super::nodes::{is_certain, is_target};
use super::set::{TargetSet, bitmap, nodes};
use crate::graph::{Adjacency, Graph, NodeId, NodeMap};

/// Edges in either direction.
trait Edges: IntoNeighbors<NodeId = NodeId> + Visitable<Map = NodeMap<bool>> {}

impl<E: IntoNeighbors<NodeId = NodeId> + Visitable<Map = NodeMap<bool>>> Edges for E {}

/// Follows the edges of one graph.
pub struct Traverser<'g> {
    graph: &'g Graph,
    /// Every edge from a user to a dependency, once `deps` has needed them.
    dependencies: OnceCell<Adjacency>,
    /// The guesses that traversals have passed through.
    pub guesses: RefCell<RoaringBitmap>,
}

impl<'g> Traverser<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            dependencies: OnceCell::new(),
            guesses: RefCell::default(),
        }
    }

    /// The targets with all that they depend on, over at most `depth` edges.
    pub fn deps(&self, of: &TargetSet, depth: Option<u32>) -> TargetSet {
        let dependencies = self.dependencies.get_or_init(|| {
            let all = (0..self.graph.id_count() as u32).map(NodeId);
            Users(self.graph).reversed(all)
        });
        self.follow(dependencies, of, depth)
    }

    /// The targets with all that depends on them, over at most `depth` edges.
    pub fn rdeps(&self, of: &TargetSet, depth: Option<u32>) -> TargetSet {
        self.follow(Users(self.graph), of, depth)
    }

    /// Keeps the targets that are in a universe, or that it depends on.
    ///
    /// This goes up from the targets as far as the universe, and down again by the same edges. So it
    /// costs next to nothing if the universe is `//...`.
    pub fn within(&self, mut targets: TargetSet, universe: &TargetSet) -> TargetSet {
        let users = Users(self.graph);
        let is_outside = |node: NodeId| !universe.sure.contains(node.0);
        let outside = &targets.possible - &universe.sure;
        let above = closure(&NodeFiltered::from_fn(users, is_outside), &outside);

        let mut entrances = bitmap(nodes(&above).flat_map(|node| users.neighbors(node)));
        entrances |= &above;
        let entrances = TargetSet {
            possible: &universe.possible & &entrances,
            sure: &universe.sure & &entrances,
        };
        let below = self.follow(&users.reversed(nodes(&above)), &entrances, None);
        targets.possible &= below.possible | &universe.possible;
        targets.sure &= below.sure | &universe.sure;
        targets
    }

    /// A shortest path from one of `from` to one of `to`, and whether it surely is one. Among paths
    /// of one length, the labels decide.
    pub fn some_path(&self, from: &TargetSet, to: &TargetSet) -> (Vec<NodeId>, bool) {
        let users = Users(self.graph);
        let certain = NodeFiltered::from_fn(users, |node| is_certain(self.graph, node));
        match self.shortest_path(&certain, &from.sure, &to.sure) {
            Some(path) => (path, true),
            None => {
                let path = self.shortest_path(users, &from.possible, &to.possible);
                (path.unwrap_or_default(), false)
            }
        }
    }

    /// The targets that use one directly, or through guesses alone.
    pub fn direct_users(&self, node: NodeId) -> Vec<NodeId> {
        let mut visited = HashSet::default();
        self.step(Users(self.graph), &[node], &mut visited, &mut Vec::new())
    }

    fn follow(&self, edges: impl Edges, start: &TargetSet, depth: Option<u32>) -> TargetSet {
        let graph = self.graph;
        let reached = self.reach(edges, &start.possible, depth);
        let guesses = bitmap(nodes(&reached).filter(|node| !is_certain(graph, *node)));
        let steps = bitmap(nodes(&guesses).filter(|node| !is_target(graph, *node)));
        let possible = reached - steps;
        if guesses.is_empty() && start.is_exact() {
            let sure = possible.clone();
            return TargetSet { possible, sure };
        }
        *self.guesses.borrow_mut() |= guesses;
        let certain = NodeFiltered::from_fn(edges, |node| is_certain(graph, node));
        let sure = self.reach(&certain, &start.sure, depth);
        TargetSet { possible, sure }
    }

    /// The nodes that are at most `depth` targets away from `start`.
    fn reach(&self, edges: impl Edges, start: &RoaringBitmap, depth: Option<u32>) -> RoaringBitmap {
        let Some(depth) = depth else {
            return closure(edges, start);
        };
        let mut steps = Vec::new();
        let levels = self.levels(edges, start, &mut steps, |levels| {
            levels.len() > depth as usize
        });
        bitmap(levels.into_iter().flatten().chain(steps))
    }

    fn shortest_path(
        &self,
        users: impl Edges,
        from: &RoaringBitmap,
        to: &RoaringBitmap,
    ) -> Option<Vec<NodeId>> {
        let is_start = |node: &NodeId| from.contains(node.0);
        let by_label = |node: &NodeId| self.graph.label(*node);
        let mut levels = self.levels(users, to, &mut Vec::new(), |levels| {
            levels[levels.len() - 1].iter().any(is_start)
        });
        let mut last = levels
            .pop()?
            .into_iter()
            .filter(is_start)
            .min_by_key(by_label)?;
        let mut path = vec![last];
        for mut level in levels.into_iter().rev() {
            level.sort_by_key(by_label);
            // What an earlier candidate has led to need not be followed again.
            let mut visited = HashSet::default();
            last = level.into_iter().find(|node| {
                let next = self.step(users, &[*node], &mut visited, &mut Vec::new());
                next.contains(&last)
            })?;
            path.push(last);
        }
        Some(path)
    }

    /// The targets at each distance from `start`, until `is_enough` holds or no more are found.
    /// The nodes between them are added to `steps`.
    fn levels(
        &self,
        edges: impl Edges,
        start: &RoaringBitmap,
        steps: &mut Vec<NodeId>,
        is_enough: impl Fn(&[Vec<NodeId>]) -> bool,
    ) -> Vec<Vec<NodeId>> {
        let mut visited = edges.visit_map();
        for node in nodes(start) {
            visited.visit(node);
        }
        let mut levels = vec![Vec::from_iter(nodes(start))];
        while !is_enough(&levels) {
            let next = self.step(edges, &levels[levels.len() - 1], &mut visited, steps);
            if next.is_empty() {
                break;
            }
            levels.push(next);
        }
        levels
    }

    /// The new targets that come next after some nodes. Those on the way that are no targets are
    /// added to `steps`.
    fn step(
        &self,
        edges: impl Edges,
        from: &[NodeId],
        visited: &mut impl VisitMap<NodeId>,
        steps: &mut Vec<NodeId>,
    ) -> Vec<NodeId> {
        let mut targets = Vec::new();
        let mut pending = from.to_vec();
        while let Some(node) = pending.pop() {
            for next in edges.neighbors(node) {
                if !visited.visit(next) {
                    continue;
                }
                if is_target(self.graph, next) {
                    targets.push(next);
                } else {
                    steps.push(next);
                    pending.push(next);
                }
            }
        }
        targets
    }
}

/// Some nodes, with all that the edges lead to from them.
fn closure(edges: impl Edges, start: &RoaringBitmap) -> RoaringBitmap {
    let mut search = Dfs::from_parts(nodes(start).collect(), edges.visit_map());
    while search.next(edges).is_some() {}
    let reached = search.discovered.iter().filter(|(_, is_found)| *is_found);
    bitmap(reached.map(|(node, _)| node))
}
