//! An index from each test to the changelists that affect it.
//!
//! Node ids change from graph to graph, so the index gives each label a [`TestId`] that holds for
//! the whole range. A wildcard, which stands for the tests of a package that could not be evaluated
//! with certainty, gets one like any test.

use std::ops::{Range, RangeInclusive};

use ecow::EcoString;
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::range::all_tests;
use crate::graph::{Lookups, NodeId};
use crate::label::Label;
use crate::plan::milestone::Position;
use crate::project::walk::Step;
use crate::replay::metrics::DistanceHistogram;

/// The number of a test or a wildcard in an [`AffectedIndex`], counted from 0.
pub type TestId = usize;

/// The tests of a commit range, and the changelists that affect each.
#[derive(Default)]
pub struct AffectedIndex {
    /// The distances of all the pairs of a changelist and a test that it affects.
    pub distances: DistanceHistogram,
    labels: IndexSet<EcoString, foldhash::fast::RandomState>,
    /// A cache of the id of each node of the current graph, which saves hashing its label.
    id_cache: Lookups,
    /// For each test, the changelists that affect it, oldest first.
    changes: Vec<Vec<AffectingChange>>,
    /// The tests that each wildcard runs.
    wildcard_members: HashMap<TestId, Vec<TestId>>,
}

/// A changelist that affects a test, and its distance from that test.
///
/// There can be many millions, so each is packed into four bytes: the position in the upper three,
/// and the distance, capped at 255, in the lowest. They sort by position and then by distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct AffectingChange(u32);

/// A test that a changelist affects, as that changelist's graph and the index each know it.
pub struct IndexedTest {
    pub node: NodeId,
    pub id: TestId,
}

impl AffectingChange {
    fn new(position: Position, distance: u32) -> Self {
        Self(position << u8::BITS | distance.min(u8::MAX.into()))
    }

    /// Returns the changelist's position in the range.
    pub fn position(self) -> Position {
        self.0 >> u8::BITS
    }

    /// Returns the fewest edges from one of its changed files to the test.
    pub fn distance(self) -> u32 {
        self.0 & u32::from(u8::MAX)
    }
}

impl AffectedIndex {
    /// Returns the ids of all the tests and wildcards.
    pub fn tests(&self) -> Range<TestId> {
        0..self.labels.len()
    }

    /// Returns the label of a test, or the pattern of a wildcard.
    pub fn label(&self, test: TestId) -> &EcoString {
        &self.labels[test]
    }

    /// Returns the id of a label, if it has one.
    pub fn find(&self, label: &str) -> Option<TestId> {
        self.labels.get_index_of(label)
    }

    /// Returns the id of a label, and gives it one if it is new.
    pub(super) fn intern(&mut self, label: &str) -> TestId {
        if let Some(test) = self.find(label) {
            return test;
        }
        self.labels.insert(label.into());
        self.changes.push(Vec::new());
        self.labels.len() - 1
    }

    /// Adds the next changelist of the range, and returns the tests that it affects.
    pub fn add_changelist(&mut self, position: Position, step: &Step) -> Vec<IndexedTest> {
        let graph = &step.analysis.graph;
        // Some of the first commit's tests are never affected, and need ids too. A test that comes
        // later is affected by the changelist that adds it.
        if position == 1 {
            for node in all_tests(graph) {
                self.intern(graph.label(node));
            }
        }

        // The cache is moved out because filling it borrows the rest of the index.
        let mut id_cache = std::mem::take(&mut self.id_cache);
        let mut affected = Vec::new();
        for node in step.tests() {
            let id = id_cache.get(graph, node, || self.intern(graph.label(node)));
            // A test that is tagged to always run need not be reached by the change.
            let distance = step
                .analysis
                .reach
                .get(node)
                .map_or(1, |hit| hit.distance());
            self.changes[id].push(AffectingChange::new(position, distance));
            self.distances.add(distance);
            affected.push(IndexedTest { node, id });
        }
        self.id_cache = id_cache;
        affected
    }

    /// Makes each changelist that affects a wildcard affect the tests that the wildcard runs.
    ///
    /// Call this last, because some of those tests are named only by results or by later commits.
    pub(super) fn resolve_wildcards(&mut self) {
        for test in self.tests() {
            for wildcard in self.affected_wildcards_over(test) {
                let merged = self.changes[test].iter().merge(&self.changes[wildcard]);
                let mut changes: Vec<AffectingChange> = merged.copied().collect();
                // A changelist that affects both keeps the shorter distance, which sorts first.
                changes.dedup_by_key(|change| change.position());
                self.changes[test] = changes;
                self.wildcard_members
                    .entry(wildcard)
                    .or_default()
                    .push(test);
            }
        }
    }

    /// Lists the wildcards that run a test and that some changelist affects.
    fn affected_wildcards_over(&self, test: TestId) -> Vec<TestId> {
        let mut wildcards = Vec::new();
        for pattern in Label::new(&self.labels[test]).with_wildcards() {
            if let Some(wildcard) = self.find(&pattern)
                && wildcard != test
                && self.times_affected(wildcard) > 0
            {
                wildcards.push(wildcard);
            }
        }
        wildcards
    }

    /// Returns the known tests that a wildcard runs. A plain test has none.
    pub fn wildcard_members(&self, wildcard: TestId) -> &[TestId] {
        self.wildcard_members
            .get(&wildcard)
            .map_or(&[], Vec::as_slice)
    }

    /// Lists each test once, by leaving out the wildcards whose members are known.
    pub fn distinct_tests(&self) -> impl Iterator<Item = TestId> {
        self.tests()
            .filter(|test| self.wildcard_members(*test).is_empty())
    }

    /// Counts the changelists that affect a test.
    pub fn times_affected(&self, test: TestId) -> usize {
        self.changes[test].len()
    }

    /// Returns the changelists that affect a test, oldest first.
    pub fn changes(&self, test: TestId) -> &[AffectingChange] {
        &self.changes[test]
    }

    /// Returns the changelists at these positions that affect a test, oldest first.
    pub fn changes_in(
        &self,
        test: TestId,
        positions: RangeInclusive<Position>,
    ) -> &[AffectingChange] {
        let changes = &self.changes[test];
        let start = changes.partition_point(|change| change.position() < *positions.start());
        let later = &changes[start..];
        let count = later.partition_point(|change| change.position() <= *positions.end());
        &later[..count]
    }

    /// Returns the positions around `position` at which a test has the same inputs as there.
    pub(super) fn same_inputs(&self, test: TestId, position: Position) -> Range<Position> {
        let changes = &self.changes[test];
        let next = changes.partition_point(|change| change.position() <= position);
        let start = changes[..next].last().map_or(0, |change| change.position());
        let end = changes
            .get(next)
            .map_or(Position::MAX, |change| change.position());
        start..end
    }
}
