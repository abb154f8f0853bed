//! Measures the relevance of the tests that one analysis found.

use foldhash::HashMap;

use super::graph::{own_sources, random_walk};
use super::identifier_cache::{CachedReader, IdentifierCache};
use crate::git::Changelist;
use crate::graph::NodeId;
use crate::package::NodeKind;
use crate::project::analysis::Analysis;
use crate::project::open::Project;
use crate::risk::{self, Relevance, RelevanceWeights, TestFacts};

/// The most tests that are measured. The others are further from the change, and get no relevance.
const MAX_TESTS: usize = 4000;

/// What measuring needs besides the analysis.
pub struct RelevanceInputs<'i> {
    pub reader: CachedReader<'i>,
    /// The recent changelists, newest first.
    pub log: &'i [Changelist],
    pub weights: &'i RelevanceWeights,
}

/// An affected test, with what tells whether it is worth measuring.
struct ReachedTest {
    node: NodeId,
    distance: u32,
    walk: f32,
}

impl Project {
    /// Measures the relevance of the tests that the requested change affects.
    pub(in crate::project) fn measure_relevance(&self, analysis: &Analysis, log: &[Changelist]) {
        let head = self.work_tree.get().unwrap_or(&self.head.tree);
        let identifiers = IdentifierCache::load(&self.cache);
        analysis.measure_relevance(&RelevanceInputs {
            reader: CachedReader {
                cache: &identifiers,
                base: self.base.as_ref().map(|base| &base.tree),
                head,
                tests: head,
            },
            log,
            weights: &self.weights,
        });
        identifiers.save(&self.cache);
    }
}

impl Analysis {
    /// Measures the relevance of the affected tests, for [`Analysis::affected_target`] to give.
    ///
    /// No filter plays a part, so that every command gives two tests the same order.
    pub(super) fn measure_relevance(&self, inputs: &RelevanceInputs) {
        self.relevance
            .get_or_init(|| self.relevance_by_test(inputs));
    }

    fn relevance_by_test(&self, inputs: &RelevanceInputs) -> HashMap<NodeId, Relevance> {
        let tests = self.nearest_tests();
        let _span = tracing::info_span!("measure relevance", tests = tests.len()).entered();
        let nodes: Vec<NodeId> = tests.iter().map(|test| test.node).collect();
        let mut sources = own_sources(&self.graph, &nodes);
        let mut facts = Vec::with_capacity(tests.len());
        for test in &tests {
            facts.push(TestFacts {
                distance: test.distance,
                walk: test.walk,
                sources: sources.remove(&test.node).unwrap_or_default(),
            });
        }
        let paths = &self.change.paths;
        let measured =
            risk::measure_relevance(paths, &facts, inputs.log, &inputs.reader, inputs.weights);
        nodes.into_iter().zip(measured).collect()
    }

    /// Lists at most [`MAX_TESTS`] affected tests and wildcards, by the walk and then by distance.
    fn nearest_tests(&self) -> Vec<ReachedTest> {
        let mut starts = Vec::new();
        for &(node, cause) in &self.starts {
            if let Some(risk) = self.risks.get(cause as usize) {
                starts.push((node, risk.weight()));
            }
        }
        let walk = random_walk(&self.graph, &starts);
        let mut tests = Vec::new();
        for (node, path) in self.reach.nodes() {
            let kind = self.graph.kind(node);
            if kind.is_test() || kind == NodeKind::Wildcard {
                tests.push(ReachedTest {
                    node,
                    distance: path.distance(),
                    walk: walk.get(&node).copied().unwrap_or(0.0),
                });
            }
        }
        // The label decides last, since a node's id depends on what is cached.
        let nearest_first = |a: &ReachedTest, b: &ReachedTest| {
            let by_walk = b.walk.total_cmp(&a.walk);
            let by_graph = by_walk.then(a.distance.cmp(&b.distance));
            by_graph.then_with(|| self.graph.label(a.node).cmp(self.graph.label(b.node)))
        };
        if tests.len() > MAX_TESTS {
            tests.select_nth_unstable_by(MAX_TESTS, nearest_first);
            tests.truncate(MAX_TESTS);
        }
        tests.sort_unstable_by(nearest_first);
        tests
    }
}
