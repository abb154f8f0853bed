//! Turns a commit that edits both code and tests into a case with a known answer.
//!
//! The tests that an author edits together with some code are mostly those that the code would have
//! broken. So the commit is analysed as if it had edited the code alone, and those tests should
//! then come first. That needs no test results, but it is only a proxy for them.

use foldhash::HashSet;
use roaring::RoaringBitmap;

use super::graph::own_sources;
use super::identifier_cache::CachedReader;
use super::measure::RelevanceInputs;
use super::series::SeriesRelevance;
use crate::affected::Change;
use crate::graph::NodeId;
use crate::project::analysis::{Analysis, SearchInputs};
use crate::project::walk::Step;
use crate::risk::{is_code, is_test_file};

/// A commit that edits more files is a sweep, whose tests need have nothing to do with its code.
const MAX_FILES: usize = 30;
/// The order of fewer tests than this says little.
const MIN_TESTS: usize = 10;

/// A commit's edits to code, and the tests whose sources it edited with them.
pub struct CoChange {
    /// What the edits to code alone affect, in the graph before the commit.
    pub analysis: Analysis,
    /// The affected tests that have a test file of their own. No other could have been edited.
    pub tests: Vec<NodeId>,
    /// Those of `tests` whose own source the commit edited. There is at least one.
    pub edited: HashSet<NodeId>,
}

impl SeriesRelevance<'_> {
    /// Returns the case that a commit of the series makes, if it makes one.
    ///
    /// The graph, the log and the tests' sources are those of its parent, so that nothing gives
    /// away which tests it edited.
    pub fn co_change(&self, step: &Step) -> Option<CoChange> {
        let paths = &step.analysis.change.paths;
        if paths.len() > MAX_FILES || !paths.iter().any(|path| is_test_file(path)) {
            return None;
        }
        let analysis = search_code_edits(step);
        let mut tests: Vec<NodeId> = analysis.affected().collect();
        // A test that has the edited code among its own files, such as a linter, always runs.
        tests.retain(|test| {
            analysis.graph.kind(*test).is_test()
                && analysis.runs_by_default(*test)
                && analysis
                    .affected_target(*test)
                    .is_some_and(|target| !target.is_changed())
        });
        let mut with_test_files = HashSet::default();
        let mut edited = HashSet::default();
        let mut sorted = tests.clone();
        sorted.sort_unstable();
        let sources = own_sources(&analysis.graph, &sorted);
        for (test, own) in sorted.into_iter().zip(&sources.of_tests) {
            let own = own.iter().map(|index| &sources.paths[*index]);
            for path in own.filter(|path| is_test_file(path)) {
                with_test_files.insert(test);
                if paths.binary_search(path).is_ok() {
                    edited.insert(test);
                }
            }
        }
        tests.retain(|test| with_test_files.contains(test));
        if tests.len() < MIN_TESTS || edited.is_empty() || edited.len() == tests.len() {
            return None;
        }
        analysis.measure_relevance(&RelevanceInputs {
            reader: CachedReader {
                cache: &self.identifiers,
                base: Some(&step.parent.tree),
                head: &step.commit.tree,
                tests: &step.parent.tree,
            },
            log: self.log.as_of(&step.parent),
            weights: &self.project.weights,
        });
        Some(CoChange {
            analysis,
            tests,
            edited,
        })
    }
}

/// Searches the parent's graph from those of a commit's files that are code, and not tests.
fn search_code_edits(step: &Step) -> Analysis {
    let mut change = Change::default();
    let mut risks = Vec::new();
    for (path, risk) in step.analysis.change.paths.iter().zip(&step.analysis.risks) {
        if is_code(path) && !is_test_file(path) {
            change.paths.push(path.clone());
            risks.push(*risk);
        }
    }
    Analysis::search(SearchInputs {
        base: Some(step.parent.id),
        head: Some(step.commit.id),
        base_graph: None,
        graph: step.base_graph.clone(),
        change,
        risks,
        always: RoaringBitmap::new(),
        run: step.analysis.run.clone(),
        ignore: &[],
        triggers: &[],
        current_triggers: &[],
        modelled: &[],
        warnings: Vec::new(),
    })
}
