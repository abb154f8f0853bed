//! Cuts milestones in a simulation.
//!
//! The rules are those of live cuts, because both drive the same [`Scheduler`]. This file supplies
//! only the clock and the results. A live repository asks now and then whether a cut is due. A
//! simulation never stops asking, so it cuts at the very moment that one falls due, and its results
//! come at once.

use std::sync::OnceLock;

use foldhash::HashSet;
use jiff::Timestamp;

use super::round::{Round, TestedCommit};
use super::runner::SettingRunner;
use super::setting::NEVER_DUE;
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::milestone::Roles;
use crate::plan::milestone::{BuildReports, Ledger, MaxWait, Pace, Role, Scheduler};
use crate::risk::Changeset;

/// The next changelist of the range.
pub struct NextChangelist<'a> {
    /// The changelist as a round of its own, which is how a setting with no milestones runs it.
    pub round: &'a Round<'a>,
    /// The changelist before it, if there is one.
    pub previous: Option<&'a TestedCommit>,
    pub is_last: bool,
}

/// The milestones of one setting.
pub struct SimulatedMilestones {
    pace: Pace,
    scheduler: Scheduler,
}

impl SimulatedMilestones {
    /// Starts at the base of the range, with nothing owed.
    pub fn new(pace: Pace, max_wait: MaxWait, base_time: Timestamp) -> Self {
        let scheduler = Scheduler::new(Ledger::default(), 0, base_time, max_wait);
        Self { pace, scheduler }
    }

    /// Adds a changelist, and runs each milestone that falls due before it or because of it.
    ///
    /// The last changelist always ends a milestone.
    pub fn add_changelist(
        &mut self,
        next: &NextChangelist,
        runner: &mut SettingRunner,
    ) -> Result<()> {
        let round = next.round;
        // Cuts may have fallen due while no changelist came.
        while let Some(previous) = next.previous
            && let Some(alarm) = self.scheduler.next_alarm(&self.pace)
            && alarm < round.time
        {
            self.cut(previous, alarm, runner)?;
        }

        let position = self.scheduler.add_changelist(&round.change.paths);
        let mut risk: f64 = 0.0;
        for test in round.targets {
            self.scheduler.ledger.owe(test, Role::Test, position);
            risk = risk.max(test.score);
        }
        self.scheduler.note_risk(&round.commit.id, risk);

        if next.is_last || self.is_due(round.time, runner) {
            self.cut(round.commit, round.time, runner)?;
        }
        Ok(())
    }

    /// Asks the scheduler whether any threshold of the pace has been reached.
    fn is_due(&self, now: Timestamp, runner: &SettingRunner) -> bool {
        if self.scheduler.is_due_without_work(&self.pace, now) {
            return true;
        }
        // Adding up the work visits every owed test, so skip it if work never makes a cut due.
        if self.pace.work >= NEVER_DUE.work {
            return false;
        }
        let expected_seconds = |label: &Label| runner.expected_seconds(label);
        let backlog = self
            .scheduler
            .backlog(now, BuildReports::Expected, expected_seconds);
        !self.pace.reasons(&backlog).is_empty()
    }

    /// Plans what is owed, runs it at `commit`, and keeps owing what the plan defers.
    fn cut(
        &mut self,
        commit: &TestedCommit,
        now: Timestamp,
        runner: &mut SettingRunner,
    ) -> Result<()> {
        let roles = Roles::new(&commit.graph);
        self.scheduler.prepare_cut(now, |label, pending| {
            // Targets that were queued from the current graph still exist in it, so their labels
            // need no remapping.
            if pending.position >= commit.graph_since {
                return None;
            }
            roles.successors(label, pending.role)
        });

        let change = Changeset {
            time: now.as_second(),
            author: String::new(),
            paths: self.scheduler.changed_paths(),
        };
        let round = Round {
            commit,
            previous_position: self.scheduler.last_cut(),
            time: now,
            change: &change,
            targets: &self.scheduler.targets(Role::Test, now),
            expansion: OnceLock::new(),
        };
        let mut deferred: HashSet<LabelBuf> = HashSet::default();
        runner.run(&round, |test| {
            deferred.insert(Label::new(&test.label).into());
        })?;

        let newest_result = |label: &Label| {
            if deferred.contains(label) {
                return None;
            }
            Some(commit.position)
        };
        self.scheduler
            .end_milestone(now, newest_result, deferred.iter().map(|label| &**label));
        Ok(())
    }
}
