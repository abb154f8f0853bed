//! Which changelists affect each test, in four bytes a pair.

use std::ops::RangeInclusive;

use ecow::EcoString;
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::all_tests;
use crate::graph::{Lookups, NodeId};
use crate::label;
use crate::plan::milestone::Position;
use crate::project::walk::Step;
use crate::replay::Distances;

pub type TestId = usize;

#[derive(Default)]
pub struct AffectedIndex {
    /// Of each changelist with each test that it affects.
    pub pairs: Distances,
    labels: IndexSet<EcoString, foldhash::fast::RandomState>,
    by_node: Lookups,
    /// By test, and then along the line.
    trails: Vec<Vec<Touch>>,
    /// The tests that each wildcard runs.
    members: HashMap<TestId, Vec<TestId>>,
}

/// A position, and in the lowest byte a distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Touch(u32);

impl Touch {
    fn new(position: Position, distance: u32) -> Self {
        Self(position << u8::BITS | distance.min(u8::MAX.into()))
    }

    fn position(self) -> Position {
        self.0 >> u8::BITS
    }

    fn distance(self) -> u32 {
        self.0 & u32::from(u8::MAX)
    }
}

impl AffectedIndex {
    pub fn tests(&self) -> std::ops::Range<TestId> {
        0..self.labels.len()
    }

    pub fn label(&self, test: TestId) -> &EcoString {
        &self.labels[test]
    }

    pub fn find(&self, label: &str) -> Option<TestId> {
        self.labels.get_index_of(label)
    }

    pub fn enrol(&mut self, label: &str) -> TestId {
        self.find(label).unwrap_or_else(|| {
            self.trails.push(Vec::new());
            self.labels.insert_full(label.into()).0
        })
    }

    /// Changelists must come in order. A test that is not there from the first is affected when it comes. Returns the
    /// affected tests.
    pub fn add(&mut self, position: Position, step: &Step) -> Vec<(NodeId, TestId)> {
        let (graph, mut by_node) = (&step.analysis.graph, std::mem::take(&mut self.by_node));
        if position == 1 {
            all_tests(graph).for_each(|test| _ = self.enrol(graph.label(test)));
        }
        let tests = step.tests().map(|node| {
            (
                node,
                by_node.get(graph, node, || self.enrol(graph.label(node))),
            )
        });
        let tests = tests.collect_vec();
        for (node, test) in &tests {
            let distance = step
                .analysis
                .reach
                .get(*node)
                .map_or(1, |hit| hit.distance());
            self.trails[*test].push(Touch::new(position, distance));
            self.pairs.add(distance);
        }
        self.by_node = by_node;
        tests
    }

    /// For the end: what affects a wildcard affects the tests of its package, which only the results may name.
    pub(super) fn resolve_wildcards(&mut self) {
        for test in self.tests() {
            let over =
                label::patterns_over(&self.labels[test]).filter_map(|pattern| self.find(&pattern));
            for wildcard in over
                .filter(|wildcard| *wildcard != test && self.count(*wildcard) > 0)
                .collect_vec()
            {
                let both = self.trails[test]
                    .iter()
                    .merge(&self.trails[wildcard])
                    .copied();
                self.trails[test] = both.dedup_by(|a, b| a.position() == b.position()).collect();
                self.members.entry(wildcard).or_default().push(test);
            }
        }
    }

    pub fn members(&self, wildcard: TestId) -> &[TestId] {
        self.members.get(&wildcard).map_or(&[], Vec::as_slice)
    }

    /// How many changelists affect a test.
    pub fn count(&self, test: TestId) -> usize {
        self.trails[test].len()
    }

    /// The changelists among these that affect a test, each with its distance.
    pub fn affecting(
        &self,
        test: TestId,
        among: RangeInclusive<Position>,
    ) -> impl Iterator<Item = (Position, u32)> {
        let trail = &self.trails[test];
        let from_first =
            trail[trail.partition_point(|touch| touch.position() < *among.start())..].iter();
        from_first
            .map(|touch| (touch.position(), touch.distance()))
            .take_while(move |(at, _)| at <= among.end())
    }

    /// The first position at which a test had the inputs that it has at `position`, and the first after with others.
    pub fn same_inputs(&self, test: TestId, position: Position) -> (Position, Position) {
        let trail = &self.trails[test];
        let (before, after) =
            trail.split_at(trail.partition_point(|touch| touch.position() <= position));
        (
            before.last().map_or(0, |touch| touch.position()),
            after
                .first()
                .map_or(Position::MAX, |touch| touch.position()),
        )
    }
}
