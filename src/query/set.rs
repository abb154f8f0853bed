//! The value of an expression: the targets that may be in it, and those that surely are.
//!
//! One set would not do. `//... except kind(test, //...)` must keep the unknown targets of an
//! unsure package, although both sides may hold them.

use roaring::RoaringBitmap;

use super::syntax::Operator;
use crate::graph::NodeId;

/// A set of targets that is known between two bounds.
#[derive(Clone, Default)]
pub struct TargetSet {
    pub possible: RoaringBitmap,
    /// A part of `possible`.
    pub sure: RoaringBitmap,
}

impl TargetSet {
    /// The set that surely has these nodes and no others.
    pub fn exactly(nodes: impl IntoIterator<Item = NodeId>) -> Self {
        let nodes = bitmap(nodes);
        Self {
            possible: nodes.clone(),
            sure: nodes,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.sure.len() == self.possible.len()
    }

    pub fn apply(&mut self, operator: Operator, other: &TargetSet) {
        match operator {
            Operator::Union => {
                self.possible |= &other.possible;
                self.sure |= &other.sure;
            }
            Operator::Intersect => {
                self.possible &= &other.possible;
                self.sure &= &other.sure;
            }
            Operator::Except => {
                self.possible -= &other.sure;
                self.sure -= &other.possible;
            }
        }
    }

    /// Keeps the targets that pass a test. One for which it gives `None` may pass.
    pub fn filter(&self, mut passes: impl FnMut(NodeId) -> Option<bool>) -> Self {
        let mut possible = Vec::new();
        let mut undecided = Vec::new();
        for node in nodes(&self.possible) {
            match passes(node) {
                Some(false) => continue,
                Some(true) => {}
                None => undecided.push(node),
            }
            possible.push(node);
        }
        let possible = bitmap(possible);
        let sure = (&self.sure & &possible) - bitmap(undecided);
        Self { possible, sure }
    }
}

pub fn bitmap(nodes: impl IntoIterator<Item = NodeId>) -> RoaringBitmap {
    nodes.into_iter().map(|node| node.0).collect()
}

pub fn nodes(bitmap: &RoaringBitmap) -> impl Iterator<Item = NodeId> {
    bitmap.iter().map(NodeId)
}
