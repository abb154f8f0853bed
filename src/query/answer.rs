//! The targets that a query gives, and what in them is not certain.

use std::borrow::Cow;
use std::collections::BTreeSet;

use roaring::RoaringBitmap;

use super::nodes::{is_rule, is_target, label_of};
use super::set::{TargetSet, nodes};
use super::traverse::Traverser;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, PackageId};
use crate::package::NodeKind;

/// The answer to a query.
pub struct Answer<'g> {
    pub graph: &'g Graph,
    pub(super) targets: TargetSet,
    /// The targets in order, if the query is a `somepath`.
    pub(super) path: Option<Vec<NodeId>>,
    /// The guesses that the evaluation passed through.
    pub(super) guesses: RoaringBitmap,
    /// The targets of other repositories at which `deps` stopped.
    pub(super) dead_ends: RoaringBitmap,
    /// The files that `rdeps` was asked about, and that define targets or repositories.
    pub(super) definitions: RoaringBitmap,
}

/// What may make an answer differ from Bazel's, or from what was meant.
#[derive(Default)]
pub struct Doubts<'g> {
    /// How many of its targets may not belong.
    pub guessed: usize,
    /// The unsure packages that it crosses.
    pub unsure: BTreeSet<&'g PackageId>,
    /// Its rules whose names come from a model.
    pub helpers: BTreeSet<&'g Label>,
    /// Its labels that no known target has.
    pub undeclared: BTreeSet<&'g Label>,
    /// The targets of other repositories whose kind, attributes or dependencies it would need.
    pub external: BTreeSet<&'g Label>,
    /// The files whose users it lists, though they reach more by what they define.
    pub definitions: BTreeSet<&'g Label>,
}

impl<'g> Answer<'g> {
    /// The rules of every repository in the tree.
    pub fn every_rule(graph: &'g Graph) -> Self {
        let ids = (0..graph.id_count() as u32).map(NodeId);
        let rules = ids.filter(|node| is_rule(graph, *node) && is_target(graph, *node));
        Self {
            graph,
            targets: TargetSet::exactly(rules),
            path: None,
            guesses: RoaringBitmap::new(),
            dead_ends: RoaringBitmap::new(),
            definitions: RoaringBitmap::new(),
        }
    }

    /// Every node that may be in the answer, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        nodes(&self.targets.possible)
    }

    /// Drops all but these nodes.
    pub fn keep(&mut self, nodes: &RoaringBitmap) {
        self.targets.possible &= nodes;
        self.targets.sure &= nodes;
        self.path = None;
    }

    /// The targets with their labels, each label once. A path is in its own order, and anything
    /// else is sorted.
    pub fn in_order(&self) -> Vec<(Cow<'g, Label>, NodeId)> {
        let graph = self.graph;
        let labelled = |node: NodeId| (label_of(graph, node), node);
        let mut targets = Vec::new();
        if let Some(path) = &self.path {
            targets.extend(path.iter().copied().map(labelled));
        } else {
            targets.extend(self.nodes().map(labelled));
            // The stand-ins of a package share a label, and their own keys settle which one stays.
            let key = |node: &NodeId| graph.key(*node);
            targets.sort_by(|(a, a_node), (b, b_node)| {
                a.cmp(b).then_with(|| key(a_node).cmp(key(b_node)))
            });
        }
        targets.dedup_by(|(a, _), (b, _)| a == b);
        targets
    }

    /// Each edge between two of the targets, as a user and its dependency.
    pub fn edges(&self) -> Vec<(NodeId, NodeId)> {
        let traverser = Traverser::new(self.graph);
        let mut edges = Vec::new();
        for dependency in self.nodes() {
            for user in traverser.direct_users(dependency) {
                if self.targets.possible.contains(user.0) {
                    edges.push((user, dependency));
                }
            }
        }
        edges
    }

    /// Lists what the answer rests on that tapsel cannot see.
    pub fn doubts(&self) -> Doubts<'g> {
        let graph = self.graph;
        let guessed = &self.targets.possible - &self.targets.sure;
        let mut doubts = Doubts {
            guessed: guessed.len() as usize,
            definitions: nodes(&self.definitions)
                .map(|file| graph.label(file))
                .collect(),
            ..Doubts::default()
        };
        let mut crossed = Vec::new();
        if !guessed.is_empty() {
            crossed.extend(nodes(&self.guesses));
        }
        for node in self.nodes() {
            let label = || graph.label(node);
            match graph.kind(node) {
                NodeKind::UnknownRule => crossed.push(node),
                NodeKind::Missing => {
                    crossed.push(node);
                    doubts.undeclared.insert(label());
                }
                NodeKind::ExternalTarget if guessed.contains(node.0) => {
                    doubts.external.insert(label());
                }
                kind if kind.is_helper() => {
                    doubts.helpers.insert(label());
                }
                _ => {}
            }
        }
        for node in crossed {
            let package = graph.package_of(node);
            if is_target(graph, node) && graph.note(package).is_some() {
                doubts.unsure.insert(package);
            }
        }
        let dead_ends = nodes(&self.dead_ends).map(|node| graph.label(node));
        doubts.external.extend(dead_ends);
        doubts
    }
}
