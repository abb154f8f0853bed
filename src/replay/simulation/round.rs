//! A round, which is one occasion to run tests, with the commit that it tests and what it costs.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::expanded_tests::ExpandedTests;
use crate::graph::{Graph, NodeId};
use crate::plan::AffectedTarget;
use crate::plan::milestone::Position;
use crate::project::walk::Step;
use crate::replay::history::{GroundTruth, all_tests};
use crate::risk::Changeset;

/// A commit at which tests can run, with its graph.
#[derive(Clone)]
pub struct TestedCommit {
    pub position: Position,
    pub id: String,
    /// The time as git has it, in seconds since 1970.
    pub time: i64,
    pub graph: Arc<Graph>,
    /// The first position that had this same graph.
    pub graph_since: Position,
    /// Every test and wildcard in the graph.
    all_tests: Arc<[NodeId]>,
}

/// A commit or a milestone, and the tests that are candidates to run in it.
pub struct Round<'a> {
    pub commit: &'a TestedCommit,
    /// The position of the round before.
    pub previous_position: Position,
    /// When its tests can start.
    pub time: Timestamp,
    /// What has changed since the round before.
    pub change: &'a Changeset,
    /// The affected tests, and in a milestone also those that earlier ones deferred.
    pub targets: &'a [AffectedTarget<'a>],
    /// A cache for [`Round::expanded_tests`]. All settings that test each commit share one round.
    pub expansion: OnceLock<ExpandedTests>,
}

/// What one setting ran in one round.
#[derive(Clone, Copy, Default)]
pub struct RoundCost {
    pub position: Position,
    pub runs: usize,
    /// How many of the runs were on inputs that have no result.
    pub unknown_outcomes: usize,
    /// The test time, which is 0 if there are no results.
    pub seconds: f64,
}

impl TestedCommit {
    /// Takes the commit from a step of the walk. `previous` saves listing an unchanged graph's
    /// tests.
    pub fn new(position: Position, step: &Step, previous: Option<&TestedCommit>) -> Self {
        let graph = step.analysis.graph.clone();
        let id = step.commit.id.to_string();
        let time = step.commit.time;
        if let Some(previous) = previous
            && Arc::ptr_eq(&previous.graph, &graph)
        {
            return Self {
                position,
                id,
                time,
                ..previous.clone()
            };
        }
        Self {
            position,
            id,
            time,
            graph_since: position,
            all_tests: all_tests(&graph).collect(),
            graph,
        }
    }

    /// Lists the labels of all the tests and wildcards at this commit.
    pub fn test_labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.all_tests
            .iter()
            .map(|test| self.graph.label(*test).as_str())
    }
}

impl Round<'_> {
    /// Returns the tests that the round's targets stand for, with their outcomes at its commit.
    pub fn expanded_tests(&self, truth: &GroundTruth) -> &ExpandedTests {
        self.expansion
            .get_or_init(|| ExpandedTests::new(truth, self.targets, self.commit.position))
    }
}

impl RoundCost {
    /// Makes the cost of a round of which only the number of runs is known.
    pub fn counted(round: &Round, runs: usize) -> Self {
        Self {
            position: round.commit.position,
            runs,
            ..Self::default()
        }
    }
}
