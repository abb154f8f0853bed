//! What the graph says about the tests whose relevance is to be measured.

use std::cmp::Ordering;

use crate::label::Label;

/// An affected test, and how near it is to the change.
pub struct TestFacts<'g> {
    pub label: &'g Label,
    pub distance: u32,
    /// The chance that a random walk from the change reaches it.
    pub walk: f32,
}

impl TestFacts<'_> {
    /// Compares two tests by the walk, and then by distance.
    ///
    /// The label decides last, since the order in which tests are found depends on what is cached.
    pub fn cmp_nearest_first(&self, other: &Self) -> Ordering {
        let by_walk = other.walk.total_cmp(&self.walk);
        let by_graph = by_walk.then(self.distance.cmp(&other.distance));
        by_graph.then_with(|| self.label.cmp(other.label))
    }
}

/// The own sources of some tests. Many tests can share one, which is then examined only once.
pub struct TestSources {
    pub paths: Vec<String>,
    /// For each test, the indices in `paths` of its sources.
    pub of_tests: Vec<Vec<usize>>,
}
