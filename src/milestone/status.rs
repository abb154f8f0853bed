//! Finds what is running, owed and red, and the newest green commit.
//!
//! A milestone is green if no test in scope is red at its commit, no build has failed, and each test that it owed has
//! passed on the same inputs, then or later, in every lane. A test in its quarantine must have run, and may have failed. A
//! build that nobody has reported on does not count, since imported results cannot report on one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::branch::Branch;
use super::evidence::Evidence;
use super::line::Line;
use super::line_results::LineResults;
use super::red::{RedTest, red_tests};
use super::store::MilestoneStore;
use crate::config::{Lane, Lanes};
use crate::error::Result;
use crate::graph::Graph;
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Ledger, Milestone, Position, ShardRun};
use crate::project::Filter;
use crate::store::{Culprits, MilestoneHeader};

/// How many milestones back the search for a green one goes.
pub(super) const MAX_SEARCHED_FOR_GREEN: usize = 50;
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
    /// The failing tests that keep a commit from being green.
    pub red: Vec<RedTest>,
    /// The failing tests that the quarantine forgives.
    pub quarantined: Vec<RedTest>,
    pub green: Option<MilestoneHeader>,
    evidence: Evidence,
    culprits: Culprits,
}

impl Status {
    /// The targets that are no tests and fail to build.
    pub fn broken(&self) -> &BTreeSet<LabelBuf> {
        &self.evidence.broken
    }

    /// The lanes that have yet to report on a target which is owed for the changelist at `position`.
    pub fn lanes_owing(&self, label: &Label, position: Position) -> Vec<&Lane> {
        self.evidence.lanes_without_result(label, position)
    }

    /// The changelist that a bisection has proven to be the cause of a test's present failure.
    pub fn culprit(&self, test: &RedTest) -> Option<&str> {
        let position = |commit: &str| self.line.position(commit);
        let last_pass = test.last_pass.as_deref().and_then(position);
        let first_failure = position(&test.first_failure);
        let proven = self.culprits.get(test.label.as_str())?.iter();
        proven
            .filter(|commit| last_pass < position(commit) && position(commit) <= first_failure)
            .max_by_key(|commit| position(commit))
            .map(String::as_str)
    }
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
        let mut results = LineResults::new(&self.store, &line)?;
        let evidence = self.evidence_in_scope(&mut results, &last, &line, scope.as_ref())?;
        let failing = red_tests(&mut results, &evidence, &line)?.into_iter();
        let (quarantined, red) = failing.partition(|test| test.is_forgiven(&last.quarantine));
        let green = self.newest_green(&mut results, &last, &line, scope.as_ref())?;
        let mut owed = std::mem::take(&mut last.ledger);
        owed.settle(|label| evidence.newest_result(label));
        Ok(Status {
            runs: self.recent_runs()?,
            last,
            line,
            owed,
            red,
            quarantined,
            green,
            evidence,
            culprits: self.store.culprits()?,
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
        results: &mut LineResults,
        milestone: &Milestone,
        line: &Line,
        scope: Option<&NarrowScope>,
    ) -> Result<Evidence> {
        let mut evidence = self.evidence(results, milestone, &milestone.lanes, line)?;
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

    /// The runs to show, by milestone, lane and shard.
    fn recent_runs(&self) -> Result<Vec<ShardRun>> {
        let last = self.last();
        let oldest = self
            .cuts()
            .take(MAX_SEARCHED_FOR_RUNS)
            .last()
            .unwrap_or(last);
        let mut latest = BTreeMap::new();
        for run in self.store.shard_runs(oldest.id..=last.id)? {
            // By its length first, `10/12` comes after `9/12`.
            let shard = (run.shard.len(), run.shard.clone());
            latest.insert((run.milestone, run.lane.clone(), shard), run);
        }
        let is_shown = |run: &ShardRun| run.milestone == last.id || run.exit.is_none();
        Ok(latest.into_values().filter(is_shown).collect())
    }

    /// Searches back from the last milestone for one that is green.
    fn newest_green(
        &self,
        results: &mut LineResults,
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
            let evidence = self.evidence_in_scope(results, &milestone, &line, scope)?;
            let has_all_results = later_passes.check_and_add(&milestone.ledger, &evidence);
            let is_forgiven = |test: &RedTest| test.is_forgiven(&milestone.quarantine);
            if has_all_results
                && evidence.broken.is_empty()
                && red_tests(results, &evidence, &line)?
                    .iter()
                    .all(is_forgiven)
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
struct LaterPasses {
    /// The lanes in which they passed.
    lanes: Lanes,
    tests: HashMap<LabelBuf, Position>,
}

impl LaterPasses {
    /// Returns whether each test of a ledger has a result or passed later, and adds those that passed here.
    fn check_and_add(&mut self, ledger: &Ledger, evidence: &Evidence) -> bool {
        if self.lanes != evidence.lanes {
            self.lanes.clone_from(&evidence.lanes);
            self.tests.clear();
        }
        let mut may_have_failed: HashSet<Cow<Label>> = HashSet::default();
        for test in &evidence.maybe_red {
            may_have_failed.extend(test.with_wildcards());
        }
        let mut has_all_results = true;
        for (label, pending) in ledger.iter().filter(|(_, pending)| pending.is_test()) {
            let newest = evidence.newest_result(label);
            if newest.is_none_or(|position| position < pending.position) {
                has_all_results &= self.tests.get(label) == Some(&pending.position);
            } else if !may_have_failed.contains(label) {
                self.tests.insert(label.into(), pending.position);
            }
        }
        has_all_results
    }
}
