//! Finds what is running, owed and red, and the newest green commit.
//!
//! A milestone is green if no test in scope is red at its commit, no build has failed, and each test that it owed has
//! passed on the same inputs, then or later. A build that nobody has reported on does not count, since imported results
//! cannot report on one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::branch::Branch;
use super::evidence::{Evidence, RedTest};
use super::line::Line;
use super::store::MilestoneStore;
use crate::error::Result;
use crate::graph::Graph;
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Ledger, Milestone, Position, ShardRun};
use crate::project::Filter;
use crate::store::MilestoneHeader;

/// How many milestones back the search for a green one goes.
const MAX_SEARCHED_FOR_GREEN: usize = 50;
/// How many milestones back a run that has not ended is still shown.
const MAX_SEARCHED_FOR_RUNS: usize = 3;

/// How the ledger stands.
pub struct Status {
    /// The newest baseline or cut. Its ledger has been moved to `owed`.
    pub last: Milestone,
    pub line: Line,
    /// The latest run of each shard of the last milestone, and those of the ones before that have not ended.
    pub runs: Vec<ShardRun>,
    pub owed: Ledger,
    pub red: Vec<RedTest>,
    /// The targets that are no tests and fail to build.
    pub broken: BTreeSet<LabelBuf>,
    pub green: Option<MilestoneHeader>,
}

/// A scope that leaves targets out, and the graph to hold it against.
struct NarrowScope {
    filter: Filter,
    graph: Arc<Graph>,
}

impl MilestoneStore<'_> {
    /// Holds the last milestones against all results that have come so far.
    pub fn status(&self) -> Result<Status> {
        let line = self.line()?;
        let mut last = self.store.milestone(self.last())?;
        let scope = self.narrow_scope(&last)?;
        let evidence = self.evidence_in_scope(&last, &line, scope.as_ref())?;
        let red = self.red_tests(&evidence, &line)?;
        let green = self.newest_green(&last, &line, scope.as_ref())?;
        let mut owed = std::mem::take(&mut last.ledger);
        owed.settle(|label| evidence.newest_result(label));
        Ok(Status {
            runs: self.recent_runs()?,
            last,
            line,
            owed,
            red,
            broken: evidence.broken,
            green,
        })
    }

    /// The ledger's scope, if it leaves anything out. A clone that lacks the last commit cannot tell what that is, so
    /// every failure counts there until the next cut.
    fn narrow_scope(&self, last: &Milestone) -> Result<Option<NarrowScope>> {
        if last.scope.admits_all() {
            return Ok(None);
        }
        let Ok(commit) = self.project.repository.commit(&last.commit) else {
            return Ok(None);
        };
        Ok(Some(NarrowScope {
            filter: Filter::of_milestone(&last.scope)?,
            graph: self.project.walk(&commit, &[], &mut |_| Ok(()))?,
        }))
    }

    /// The evidence on a milestone, without the failures of tests outside the scope.
    fn evidence_in_scope(
        &self,
        milestone: &Milestone,
        line: &Line,
        scope: Option<&NarrowScope>,
    ) -> Result<Evidence> {
        let mut evidence = self.evidence(milestone, line)?;
        if let Some(scope) = scope {
            // The graph may be a later one, in which a test's tags differ. What the cut held to be in scope stays so.
            evidence.maybe_red.retain(|label| {
                !scope.filter.leaves_out(&scope.graph, label)
                    || milestone.ledger.get(label).is_some()
                    || milestone.red.contains(label)
            });
        }
        Ok(evidence)
    }

    /// The runs to show, by milestone and shard.
    fn recent_runs(&self) -> Result<Vec<ShardRun>> {
        let last = self.last();
        let oldest = self
            .cuts()
            .take(MAX_SEARCHED_FOR_RUNS)
            .last()
            .unwrap_or(last);
        let mut latest = BTreeMap::new();
        for run in self.store.shard_runs(oldest.id)? {
            // By its length first, `10/12` comes after `9/12`.
            latest.insert((run.milestone, run.shard.len(), run.shard.clone()), run);
        }
        let is_shown = |run: &ShardRun| run.milestone == last.id || run.exit.is_none();
        Ok(latest.into_values().filter(is_shown).collect())
    }

    /// Searches back from the last milestone for one that is green.
    fn newest_green(
        &self,
        last: &Milestone,
        line: &Line,
        scope: Option<&NarrowScope>,
    ) -> Result<Option<MilestoneHeader>> {
        let _span = tracing::info_span!("find green commit").entered();
        let mut later_passes = LaterPasses::default();
        for header in self.cuts().take(MAX_SEARCHED_FOR_GREEN) {
            let milestone = if header.id == last.id {
                Cow::Borrowed(last)
            } else {
                Cow::Owned(self.store.milestone(header)?)
            };
            let line = line.up_to(header.position);
            let evidence = self.evidence_in_scope(&milestone, &line, scope)?;
            let has_all_results = later_passes.check_and_add(&milestone.ledger, &evidence);
            if has_all_results
                && evidence.broken.is_empty()
                && self.red_tests(&evidence, &line)?.is_empty()
                && !self.is_on_side_branch(&milestone)
            {
                return Ok(Some(header.clone()));
            }
        }
        Ok(None)
    }

    /// Whether a provisional cut has turned out to be of a commit that the ledger's branch never got.
    fn is_on_side_branch(&self, milestone: &Milestone) -> bool {
        if !milestone.is_provisional {
            return false;
        }
        let repository = &self.project.repository;
        let Ok(commit) = repository.commit(&milestone.commit) else {
            return false;
        };
        let followed = Branch::new(repository, milestone.branch.as_deref());
        let main = Branch::new(repository, None);
        followed.has_passed_by(commit.id) && !main.holds(commit.id)
    }
}

/// The tests that passed in the milestones searched so far, each with the latest changelist that then affected it.
///
/// If an earlier milestone owes a test for that same changelist, nothing in between affects it. The later pass is then on
/// the same inputs, and counts for the earlier milestone too.
#[derive(Default)]
struct LaterPasses(HashMap<LabelBuf, Position>);

impl LaterPasses {
    /// Returns whether each test of a ledger has a result or passed later, and adds those that passed here.
    fn check_and_add(&mut self, ledger: &Ledger, evidence: &Evidence) -> bool {
        let mut may_have_failed: HashSet<Cow<Label>> = HashSet::default();
        for test in &evidence.maybe_red {
            may_have_failed.extend(test.with_wildcards());
        }
        let mut has_all_results = true;
        for (label, pending) in ledger.iter().filter(|(_, pending)| pending.is_test()) {
            let newest = evidence.newest_result(label);
            if newest.is_none_or(|position| position < pending.position) {
                has_all_results &= self.0.get(label) == Some(&pending.position);
            } else if !may_have_failed.contains(label) {
                self.0.insert(label.into(), pending.position);
            }
        }
        has_all_results
    }
}
