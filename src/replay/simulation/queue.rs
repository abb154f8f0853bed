//! Milestones in a replay: the ledger and the `due` rule of live cuts, with a scheduler that never stops asking.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};

use super::runner::{Round, Runner};
use super::{Arrival, Head};
use crate::error::Result;
use crate::milestone::heirs;
use crate::plan::due::{Backlog, Pace};
use crate::plan::job::forecast;
use crate::plan::ledger::{Ledger, Patience, Position};
use crate::project::Filter;
use crate::risk::Changeset;

pub struct Queue {
    pace: Pace,
    patience: Patience,
    ledger: Ledger,
    /// Of the last cut.
    position: Position,
    time: Timestamp,
    /// When the first deferred test runs out of time.
    deadline: Option<Timestamp>,
    /// Of the changelists since the last cut.
    riskiest: f64,
    paths: BTreeSet<String>,
}

impl Queue {
    pub fn new(pace: Pace, patience: Patience, time: Timestamp) -> Self {
        let (ledger, paths) = (Ledger::default(), BTreeSet::new());
        Self {
            pace,
            patience,
            ledger,
            position: 0,
            time,
            deadline: None,
            riskiest: 0.0,
            paths,
        }
    }

    /// Cuts what fell due while no changelist came, and then what this one makes due. The last one ends a milestone.
    pub fn receive(&mut self, arrival: &Arrival, runner: &mut Runner) -> Result<()> {
        let Arrival {
            round:
                &Round {
                    head,
                    time,
                    change,
                    picks,
                    ..
                },
            previous,
            is_last,
        } = *arrival;
        while let Some((previous, alarm)) = previous.zip(self.alarm().filter(|alarm| *alarm < time))
        {
            self.cut(previous, alarm, runner)?;
        }
        for pick in picks {
            self.ledger.owe(pick, true, head.position, Timestamp::MAX);
            self.riskiest = self.riskiest.max(pick.score);
        }
        self.paths.extend(change.paths.iter().cloned());
        if is_last || self.is_due(head, time, runner) {
            self.cut(head, time, runner)
        } else {
            Ok(())
        }
    }

    /// When time alone makes a cut due.
    fn alarm(&self) -> Option<Timestamp> {
        let times = self
            .time
            .checked_add(self.pace.interval)
            .ok()
            .into_iter()
            .chain(self.deadline);
        times
            .filter(|alarm| *alarm > self.time && !self.ledger.is_empty())
            .min()
    }

    fn is_due(&self, head: &Head, now: Timestamp, runner: &Runner) -> bool {
        let backlog = Backlog {
            elapsed: now.duration_since(self.time),
            changelists: (head.position - self.position) as usize,
            owed: usize::from(!self.ledger.is_empty()),
            overdue: usize::from(self.deadline.is_some_and(|deadline| deadline <= now)),
            work: SignedDuration::ZERO,
            riskiest: Some((self.riskiest, String::new())),
        };
        // Adding up the work takes a look at every debt, so it is left for last.
        let is_due = |backlog: &Backlog| !self.pace.reasons(backlog).is_empty();
        is_due(&backlog)
            || self.pace.work < super::NEVER.work
                && is_due(&Backlog {
                    work: self.work(runner),
                    ..backlog
                })
    }

    fn work(&self, runner: &Runner) -> SignedDuration {
        let millis = forecast(
            self.ledger
                .iter()
                .map(|(label, _)| runner.expected_seconds(label)),
        );
        let new = self
            .ledger
            .iter()
            .filter(|(_, debt)| debt.position > self.position);
        SignedDuration::from_millis(
            new.map(|(label, _)| i64::from(millis(runner.expected_seconds(label))))
                .sum(),
        )
    }

    fn cut(&mut self, head: &Head, now: Timestamp, runner: &mut Runner) -> Result<()> {
        self.ledger.start_waiting(now);
        // A debt that this very graph gave needs no heir.
        let filter = Filter::default();
        self.ledger.remap_labels(|label, debt| {
            (debt.position < head.graph_since)
                .then(|| heirs(&head.graph, &filter, label, debt.is_test))?
        });
        let paths = std::mem::take(&mut self.paths).into_iter().collect();
        let change = Changeset {
            time: now.as_second(),
            author: String::new(),
            paths,
        };
        let (picks, mut deferred) = (&self.ledger.picks(self.patience, now).0, HashSet::default());
        let round = Round {
            head,
            since: self.position,
            time: now,
            change: &change,
            picks,
            roster: OnceLock::new(),
        };
        runner.run(&round, |pick| _ = deferred.insert(pick.label.to_string()))?;
        self.ledger
            .settle(|label| (!deferred.contains(label)).then_some(head.position));
        self.ledger.age();
        let oldest = self.ledger.iter().map(|(_, debt)| debt.since).min();
        self.deadline = oldest.and_then(|since| since.checked_add(self.patience.time).ok());
        (self.position, self.time, self.riskiest) = (head.position, now, 0.0);
        Ok(())
    }
}
