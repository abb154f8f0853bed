//! Notes in the store that a runner has begun its part of a milestone, and what came of it.
//!
//! Tests have results of their own. Builds and wildcards have none, so this note is all that can settle them. A note that
//! cannot be written only makes work run again, so it never fails the run.

use jiff::Timestamp;

use super::store::MilestoneStore;
use crate::config::Lane;
use crate::error::Result;
use crate::label::Label;
use crate::plan::milestone::{Milestone, PendingTarget, ShardRun};
use crate::plan::shards::Shard;
use crate::results::bep::RunFilters;
use crate::run::Tally;
use crate::store::Store;

impl MilestoneStore<'_> {
    /// A run of one shard that begins now. It is not recorded yet.
    pub fn new_run(
        &self,
        milestone: &Milestone,
        shard: Shard,
        lane: Option<Lane>,
        now: Timestamp,
    ) -> Result<ShardRun> {
        let runs = self.store.shard_runs(milestone.id..=milestone.id)?;
        Ok(ShardRun {
            milestone: milestone.id,
            shard: shard.to_string(),
            lane,
            sequence: runs.len() as u32,
            start: now,
            ..ShardRun::default()
        })
    }

    /// Records a run as it stands. Returns a warning if that fails.
    pub fn record_run(&self, run: &ShardRun) -> Option<String> {
        let record = || {
            // The connection that was opened first may not have outlived a long run.
            let store = Store::open(&self.project.store.clone()?, Store::SHORT_WAIT)?;
            store.put_shard_run(run)
        };
        let error = record().err()?;
        Some(format!("this run is not recorded: {error}"))
    }
}

impl ShardRun {
    /// Ends the run with what Bazel did. Returns how many wildcards stay owed, since only part of each was run.
    pub fn finish(&mut self, milestone: &Milestone, tally: &Tally) -> usize {
        self.exit = Some(tally.exit.0);
        self.configuration.clone_from(&tally.configuration);
        self.skips_builds = tally.filters.iter().any(RunFilters::skips_builds);
        self.broken = tally
            .broken
            .iter()
            .map(|it| Label::new(it).into())
            .collect();

        let runs_all_tests = |filters: &RunFilters| {
            filters.case_filter().is_none()
                && !filters.has_other_target_filters()
                && milestone.scope.is_covered_by_tags(&filters.tags)
        };
        // An exclusion in any package counts, since a suite there may list a wildcard's tests.
        let is_out_of_scope = |exclusion: &String| milestone.scope.has_exclusion(exclusion);
        let are_wildcards_whole = tally.filters.iter().all(runs_all_tests)
            && tally.exclusions.iter().all(is_out_of_scope);
        let mut narrowed = 0;
        for label in &tally.completed {
            let label = Label::new(label);
            let holds_tests = milestone
                .ledger
                .get(label)
                .is_some_and(PendingTarget::is_test);
            let is_filtered_by_bazel =
                label.is_wildcard() || milestone.job.filter.unchecked.contains(label.as_str());
            if (milestone.narrows_wildcards && is_filtered_by_bazel)
                || (holds_tests && !are_wildcards_whole)
            {
                narrowed += 1;
            } else {
                self.completed.push(label.into());
            }
        }
        narrowed
    }
}
