//! The steps from one cut to the next, which live milestones and replay share.
//!
//! A caller adds each new changelist and the targets that it affects, and may ask at any time
//! whether a cut is due. To cut, it calls [`Scheduler::prepare_cut`] and plans
//! [`Scheduler::targets`]. Once results are known, [`Scheduler::end_milestone`] starts the next
//! round. Replay keeps one scheduler throughout, and a live command rebuilds one from the last
//! stored milestone.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::due::{Backlog, Pace, RiskyChangelist};
use super::ledger::{Ledger, MaxWait, PendingTarget, Position, Role, Successor};
use crate::label::Label;
use crate::plan::AffectedTarget;
use crate::plan::job::forecast;

/// Whether anything ever reports on the targets that are only built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuildReports {
    Expected,
    /// Only imported results settle targets, and those are all of tests. So an old build is no
    /// reason to cut.
    Never,
}

/// The ledger, and what has come since the last cut.
pub struct Scheduler {
    pub ledger: Ledger,
    max_wait: MaxWait,
    last_cut: Position,
    last_cut_time: Timestamp,
    /// The position of the newest changelist.
    head: Position,
    /// Since when each target that the last cut deferred has been waiting, the earliest first.
    deferred_since: Vec<Timestamp>,
    riskiest: Option<RiskyChangelist>,
    changed_paths: BTreeSet<String>,
}

impl Scheduler {
    /// Starts from a baseline or a cut that was made at this position and time, with its ledger.
    pub fn new(mut ledger: Ledger, position: Position, time: Timestamp, max_wait: MaxWait) -> Self {
        ledger.start_waiting(time);
        Self {
            ledger,
            max_wait,
            last_cut: position,
            last_cut_time: time,
            head: position,
            deferred_since: Vec::new(),
            riskiest: None,
            changed_paths: BTreeSet::new(),
        }
    }

    pub fn last_cut(&self) -> Position {
        self.last_cut
    }

    /// The position of the newest changelist.
    pub fn head(&self) -> Position {
        self.head
    }

    /// Moves on to the next changelist, and returns its position. The caller owes its targets at
    /// that position.
    pub fn add_changelist(&mut self, changed_paths: &[String]) -> Position {
        self.changed_paths.extend(changed_paths.iter().cloned());
        self.head += 1;
        self.head
    }

    /// Notes the highest score that a new changelist gives a test.
    pub fn note_risk(&mut self, commit: &str, score: f64) {
        if self.riskiest.as_ref().is_none_or(|most| score > most.score) {
            let commit = commit.to_owned();
            self.riskiest = Some(RiskyChangelist { commit, score });
        }
    }

    /// Measures what has piled up. `expected_seconds` gives a test's duration, if it has run
    /// before.
    pub fn backlog(
        &self,
        now: Timestamp,
        builds: BuildReports,
        expected_seconds: impl Fn(&Label) -> Option<f64>,
    ) -> Backlog {
        Backlog {
            work: self.new_work(expected_seconds),
            ..self.backlog_without_work(now, builds)
        }
    }

    /// Whether the [`Scheduler::backlog`] makes a cut due by any measure but work. Unlike work,
    /// those take no look at every target, so this can be asked after each changelist.
    pub fn is_due_without_work(&self, pace: &Pace, now: Timestamp) -> bool {
        let backlog = self.backlog_without_work(now, BuildReports::Expected);
        !pace.reasons(&backlog).is_empty()
    }

    fn backlog_without_work(&self, now: Timestamp, builds: BuildReports) -> Backlog {
        let owed = match builds {
            BuildReports::Expected => self.ledger.len(),
            BuildReports::Never => {
                let counts = |pending: &PendingTarget| pending.is_test() || self.is_new(pending);
                self.ledger
                    .iter()
                    .filter(|(_, target)| counts(target))
                    .count()
            }
        };
        Backlog {
            elapsed: now.duration_since(self.last_cut_time),
            changelists: (self.head - self.last_cut) as usize,
            owed,
            overdue: self.overdue(now),
            work: SignedDuration::ZERO,
            riskiest: self.riskiest.clone(),
        }
    }

    /// Whether a changelist since the last cut affects the target.
    fn is_new(&self, pending: &PendingTarget) -> bool {
        pending.position > self.last_cut
    }

    /// The expected time of the tests that the changelists since the last cut affect.
    fn new_work(&self, expected_seconds: impl Fn(&Label) -> Option<f64>) -> SignedDuration {
        let tests = || self.ledger.iter().filter(|(_, pending)| pending.is_test());
        let millis = forecast(tests().map(|(label, _)| expected_seconds(label)));
        let mut total = 0;
        for (label, pending) in tests() {
            if self.is_new(pending) {
                total += i64::from(millis(expected_seconds(label)));
            }
        }
        SignedDuration::from_millis(total)
    }

    /// How many of the targets that the last cut deferred have run out of time.
    pub fn overdue(&self, now: Timestamp) -> usize {
        self.deferred_since
            .partition_point(|since| now.duration_since(*since) >= self.max_wait.time)
    }

    /// When time alone will make a cut due, if no changelist comes first.
    pub fn next_alarm(&self, pace: &Pace) -> Option<Timestamp> {
        if self.ledger.is_empty() {
            return None;
        }
        let by_interval = self.last_cut_time.checked_add(pace.interval).ok();
        let by_wait = match self.deferred_since.first() {
            Some(since) => since.checked_add(self.max_wait.time).ok(),
            None => None,
        };
        let alarms = [by_interval, by_wait].into_iter().flatten();
        alarms.filter(|alarm| *alarm > self.last_cut_time).min()
    }

    /// Readies the ledger for a cut at the newest changelist.
    ///
    /// `successors` says what stands for a target in that changelist's graph: `None` if it stays as
    /// it is, and an empty list if it is gone.
    pub fn prepare_cut(
        &mut self,
        now: Timestamp,
        successors: impl Fn(&Label, &PendingTarget) -> Option<Vec<Successor>>,
    ) {
        self.ledger.start_waiting(now);
        self.ledger.remap_labels(successors);
    }

    /// The paths that the changelists since the last cut changed, sorted.
    pub fn changed_paths(&self) -> Vec<String> {
        self.changed_paths.iter().cloned().collect()
    }

    /// The owed targets of one role, as a planner takes them. No selection flag can defer one that
    /// is overdue.
    pub fn targets(&self, role: Role, now: Timestamp) -> Vec<AffectedTarget<'_>> {
        self.ledger.affected_targets(role, self.max_wait, now)
    }

    /// Takes in the results of a cut that was made at the newest changelist, at `cut_time`.
    ///
    /// `newest_result` gives the position of a target's newest result, and `deferred` lists the
    /// targets that the plan left for later. All that the results do not settle has waited through
    /// one more milestone.
    pub fn end_milestone<'l>(
        &mut self,
        cut_time: Timestamp,
        newest_result: impl Fn(&Label) -> Option<Position>,
        deferred: impl Iterator<Item = &'l Label>,
    ) {
        self.ledger.settle(newest_result);
        self.ledger.age();
        self.set_deferred(deferred);
        self.last_cut = self.head;
        self.last_cut_time = cut_time;
        self.riskiest = None;
        self.changed_paths.clear();
    }

    /// Sets the targets that the last cut deferred. Those of them that are owed can run out of
    /// time.
    pub fn set_deferred<'l>(&mut self, deferred: impl Iterator<Item = &'l Label>) {
        self.deferred_since.clear();
        for label in deferred {
            if let Some(pending) = self.ledger.get(label) {
                self.deferred_since.push(pending.since);
            }
        }
        self.deferred_since.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &Label = Label::new("//a:test");

    fn hour(number: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(number)
    }

    #[test]
    fn a_deferred_test_sets_an_alarm_and_then_must_run() {
        let pace = Pace {
            interval: SignedDuration::from_hours(100),
            ..Pace::default()
        };
        let mut scheduler = Scheduler::new(Ledger::default(), 0, hour(0), MaxWait::default());
        assert_eq!(scheduler.next_alarm(&pace), None);
        let position = scheduler.add_changelist(&[]);
        scheduler.ledger.owe_unknown(TEST, Role::Test, position);
        assert_eq!(scheduler.next_alarm(&pace), Some(hour(100)));

        scheduler.prepare_cut(hour(2), |_, _| None);
        scheduler.end_milestone(hour(2), |_| None, [TEST].into_iter());
        assert_eq!(scheduler.next_alarm(&pace), Some(hour(26)));
        for (now, is_overdue) in [(hour(25), false), (hour(26), true)] {
            assert_eq!(scheduler.is_due_without_work(&pace, now), is_overdue);
            assert_eq!(
                scheduler.targets(Role::Test, now)[0].always_runs,
                is_overdue
            );
        }

        scheduler.end_milestone(hour(26), |_| Some(position), [].into_iter());
        assert!(scheduler.ledger.is_empty());
    }
}
