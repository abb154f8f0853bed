//! Which changelists affect each test, in about three bytes a pair.

use std::ops::RangeInclusive;

use ecow::EcoString;
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use roaring::RoaringBitmap;

use super::all_tests;
use crate::graph::{Lookups, NodeId};
use crate::label;
use crate::replay::Distances;
use crate::schedule::ledger::Position;
use crate::selector::walk::Step;

pub type TestId = usize;

#[derive(Default)]
pub struct Census {
    /// Of each changelist with each test that it affects.
    pub pairs: Distances,
    labels: IndexSet<EcoString, foldhash::fast::RandomState>,
    by_node: Lookups,
    trails: Vec<Trail>,
    /// The tests that each wildcard runs.
    members: HashMap<TestId, Vec<TestId>>,
}

#[derive(Default)]
struct Trail {
    positions: RoaringBitmap,
    /// One for each position.
    distances: Vec<u8>,
}

impl Trail {
    fn push(&mut self, position: Position, distance: u32) {
        if self.positions.insert(position) {
            self.distances.push(distance.try_into().unwrap_or(u8::MAX));
        }
    }
}

impl Census {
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
            self.trails.push(Trail::default());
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
        let tests = step.tests().map(|node| (node, by_node.get(graph, node, || self.enrol(graph.label(node)))));
        let tests = tests.collect_vec();
        for (node, test) in &tests {
            let distance = step.analysis.reach.get(*node).map_or(1, |hit| hit.distance());
            self.trails[*test].push(position, distance);
            self.pairs.add(distance);
        }
        self.by_node = by_node;
        tests
    }

    /// For the end: what affects a wildcard affects the tests of its package, which only the results may name.
    pub(super) fn resolve_wildcards(&mut self) {
        for test in self.tests() {
            let over = label::patterns_over(&self.labels[test]).filter_map(|pattern| self.find(&pattern));
            for wildcard in over.filter(|wildcard| *wildcard != test && self.count(*wildcard) > 0).collect_vec() {
                let mut trail = Trail::default();
                let both = self.affecting(test, 0..=Position::MAX).merge(self.affecting(wildcard, 0..=Position::MAX));
                both.for_each(|(position, distance)| trail.push(position, distance));
                self.trails[test] = trail;
                self.members.entry(wildcard).or_default().push(test);
            }
        }
    }

    pub fn members(&self, wildcard: TestId) -> &[TestId] {
        self.members.get(&wildcard).map_or(&[], Vec::as_slice)
    }

    /// How many changelists affect a test.
    pub fn count(&self, test: TestId) -> usize {
        self.trails[test].distances.len()
    }

    /// The changelists among these that affect a test, each with its distance.
    pub fn affecting(&self, test: TestId, among: RangeInclusive<Position>) -> impl Iterator<Item = (Position, u32)> {
        let Trail { positions, distances } = &self.trails[test];
        let (first, last) = among.into_inner();
        let before = first.checked_sub(1).map_or(0, |before| positions.rank(before) as usize);
        let positions = positions.range(first..).take_while(move |position| *position <= last);
        positions.zip(distances[before..].iter().copied().map(u32::from))
    }

    /// The first position at which a test had the inputs that it has at `position`, and the first after with others.
    pub fn same_inputs(&self, test: TestId, position: Position) -> (Position, Position) {
        let positions = &self.trails[test].positions;
        let rank = positions.rank(position) as u32;
        let from = rank.checked_sub(1).and_then(|last| positions.select(last));
        (from.unwrap_or(0), positions.select(rank).unwrap_or(Position::MAX))
    }
}
