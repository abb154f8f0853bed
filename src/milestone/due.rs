//! Measures what a cut at the project's head would find, so that `milestone due` can say whether it is time for one.
//!
//! The ledger is brought forward as for a cut, but nothing is planned or written.

use jiff::Timestamp;

use super::advance::Terms;
use super::store::MilestoneStore;
use crate::error::Result;
use crate::plan::milestone::{Backlog, BuildReports, MaxWait, TargetFilter};
use crate::project::Filter;

impl MilestoneStore<'_> {
    /// What has piled up for a cut with this filter.
    pub fn backlog(
        &self,
        filter: &TargetFilter,
        max_wait: MaxWait,
        now: Timestamp,
    ) -> Result<Backlog> {
        let line = self.line()?;
        let last = self.store.milestone(self.last())?;
        let changelists = self.new_changelists(&last, &line)?;
        let terms = Terms {
            scope: &last.scope,
            filter,
            lanes: &self.config_for_cut()?.milestone.lanes,
            max_wait,
            owes_everything: false,
            now,
        };
        let advanced = self.advance(&last, &line, &changelists, &terms)?;

        // Targets that the cut would not plan are no reason to cut.
        let filter = Filter::of_milestone(filter)?;
        let mut scheduler = advanced.scheduler;
        scheduler
            .ledger
            .take_if(|label| filter.leaves_out(&advanced.graph, label));
        scheduler.set_deferred(last.deferred());

        let builds = if self.store.has_shard_runs()? {
            BuildReports::Expected
        } else {
            BuildReports::Never
        };
        // Without what was learnt, every test is taken to last the usual time.
        let learner = self.project.model_store().load().wait().unwrap_or_default();
        Ok(scheduler.backlog(now, builds, |label| learner.history.seconds(label)))
    }
}
