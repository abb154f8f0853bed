//! Measures relevance for each commit of a walk, as `tapsel affected` would have at that commit.

use super::identifier_cache::{CachedReader, IdentifierCache};
use super::measure::RelevanceInputs;
use crate::git::Commit;
use crate::project::git_log::SeriesLog;
use crate::project::open::Project;
use crate::project::walk::Step;

/// What the commits of a series share: one long log, and the identifiers that were read.
pub struct SeriesRelevance<'p> {
    pub(super) project: &'p Project,
    pub(super) log: SeriesLog,
    pub(super) identifiers: IdentifierCache,
}

impl<'p> SeriesRelevance<'p> {
    /// Prepares for a series of commits, oldest first.
    pub fn new(project: &'p Project, commits: &[Commit]) -> Self {
        Self {
            project,
            log: SeriesLog::read(&project.repository, commits),
            identifiers: IdentifierCache::default(),
        }
    }

    /// Measures the relevance of the tests that a commit of the series affects.
    pub fn measure(&self, step: &Step) {
        step.analysis.measure_relevance(&RelevanceInputs {
            reader: CachedReader {
                cache: &self.identifiers,
                base: Some(&step.parent.tree),
                head: &step.commit.tree,
                tests: &step.commit.tree,
            },
            log: self.log.as_of(&step.commit),
            weights: &self.project.weights,
        });
    }
}
