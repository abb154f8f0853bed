//! Cuts milestones in a replay.
//!
//! The rules are those of live cuts, since both use the same [`Scheduler`]. A live repository asks now and then whether
//! a cut is due. A replay never stops asking, so it cuts at the very moment that one falls due, and its results come at
//! once.

use std::sync::OnceLock;

use foldhash::HashSet;
use jiff::Timestamp;

use super::runner::{Round, Runner};
use super::{Arrival, Head, NEVER};
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::milestone::Roles;
use crate::plan::milestone::{BuildReports, Ledger, MaxWait, Pace, Role, Scheduler};
use crate::risk::Changeset;

/// The changelists that wait for one setting's next milestone.
pub struct Queue {
    pace: Pace,
    scheduler: Scheduler,
}

impl Queue {
    /// Starts with nothing owed, from a baseline at `time`.
    pub fn new(pace: Pace, max_wait: MaxWait, time: Timestamp) -> Self {
        let scheduler = Scheduler::new(Ledger::default(), 0, time, max_wait);
        Self { pace, scheduler }
    }

    /// Takes the next changelist, and cuts if that makes a cut due. The last changelist always ends a milestone.
    pub fn receive(&mut self, arrival: &Arrival, runner: &mut Runner) -> Result<()> {
        let round = arrival.round;
        // Cuts may have fallen due while no changelist came.
        while let Some(previous) = arrival.previous
            && let Some(alarm) = self.scheduler.next_alarm(&self.pace)
            && alarm < round.time
        {
            self.cut(previous, alarm, runner)?;
        }

        let position = self.scheduler.add_changelist(&round.change.paths);
        let mut risk: f64 = 0.0;
        for test in round.picks {
            self.scheduler.ledger.owe(test, Role::Test, position);
            risk = risk.max(test.score);
        }
        self.scheduler.note_risk(&round.head.commit, risk);

        if arrival.is_last || self.is_due(round.time, runner) {
            self.cut(round.head, round.time, runner)?;
        }
        Ok(())
    }

    fn is_due(&self, now: Timestamp, runner: &Runner) -> bool {
        if self.scheduler.is_due_without_work(&self.pace, now) {
            return true;
        }
        // Adding up the work takes a look at every owed test, which is wasted where work never makes a cut due.
        if self.pace.work >= NEVER.work {
            return false;
        }
        let expected_seconds = |label: &Label| runner.expected_seconds(label);
        let backlog = self
            .scheduler
            .backlog(now, BuildReports::Expected, expected_seconds);
        !self.pace.reasons(&backlog).is_empty()
    }

    /// Plans what is owed, runs it at `head`, and keeps owing what the plan defers.
    fn cut(&mut self, head: &Head, now: Timestamp, runner: &mut Runner) -> Result<()> {
        let roles = Roles::new(&head.graph);
        self.scheduler.prepare_cut(now, |label, pending| {
            // Targets that were queued from the current graph still exist in it, so their labels need no remapping.
            if pending.position >= head.graph_since {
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
            head,
            since: self.scheduler.last_cut(),
            time: now,
            change: &change,
            picks: &self.scheduler.targets(Role::Test, now),
            roster: OnceLock::new(),
        };
        let mut deferred: HashSet<LabelBuf> = HashSet::default();
        runner.run(&round, |test| {
            deferred.insert(Label::new(&test.label).into());
        })?;

        let newest_result = |label: &Label| {
            if deferred.contains(label) {
                return None;
            }
            Some(head.position)
        };
        self.scheduler
            .end_milestone(now, newest_result, deferred.iter().map(|label| &**label));
        Ok(())
    }
}
