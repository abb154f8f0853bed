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
        let _span = tracing::info_span!("measure relevance").entered();
        let (nodes, tests): (Vec<NodeId>, Vec<TestFacts>) =
            self.nearest_tests().into_iter().unzip();
        let measured = risk::measure_relevance(
            &self.change.paths,
            &tests,
            &own_sources(&self.graph, &nodes),
            inputs.log,
            &inputs.reader,
            inputs.weights,
        );
        nodes.into_iter().zip(measured).collect()
    }

    /// Lists the [`MAX_TESTS`] nearest affected tests and wildcards, sorted by node.
    fn nearest_tests(&self) -> Vec<(NodeId, TestFacts<'_>)> {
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
                let facts = TestFacts {
                    label: self.graph.label(node),
                    distance: path.distance(),
                    walk: walk.get(&node).copied().unwrap_or(0.0),
                };
                tests.push((node, facts));
            }
        }
        if tests.len() > MAX_TESTS {
            tests.select_nth_unstable_by(MAX_TESTS, |(_, a), (_, b)| a.cmp_nearest_first(b));
            tests.truncate(MAX_TESTS);
        }
        tests.sort_unstable_by_key(|(node, _)| *node);
        tests
    }
}
