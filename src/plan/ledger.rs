//! The tests that are owed: affected by a changelist, with no result at or after it yet.

use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::AffectedTarget;
use crate::affected::Reason;
use crate::config::Milestones;

/// A changelist's place on the main line. It only grows, even if the line is rewritten.
pub type Position = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingTarget {
    /// False for a target that is only built.
    pub is_test: bool,
    /// Of the latest changelist that affects it.
    pub position: Position,
    /// The smallest, with the reason and the path that gave it.
    pub distance: u32,
    pub reason: Reason,
    pub cause: String,
    /// The sum of the scores that the changelists gave it.
    pub risk: f64,
    /// How many milestones have gone by without settling it, and when the first of them was cut.
    pub waited: u32,
    pub since: Timestamp,
    pub always_runs: bool,
    /// Whether one of the changelists changed its own source or definition.
    pub is_edited: bool,
}

/// How long a selection flag may keep a test waiting.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub milestones: u32,
    pub time: SignedDuration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger(IndexMap<String, PendingTarget, foldhash::fast::RandomState>);

impl Default for Patience {
    fn default() -> Self {
        Self {
            milestones: 5,
            time: SignedDuration::from_hours(24),
        }
    }
}

impl From<&Milestones> for Patience {
    fn from(settings: &Milestones) -> Self {
        let Self { milestones, time } = Self::default();
        Self {
            milestones: settings.max_wait_milestones.unwrap_or(milestones),
            time: settings.max_wait.unwrap_or(time),
        }
    }
}

impl PendingTarget {
    fn blank(since: Timestamp) -> PendingTarget {
        PendingTarget {
            is_test: false,
            position: 0,
            distance: u32::MAX,
            reason: Reason::Global,
            cause: String::new(),
            risk: 0.0,
            waited: 0,
            since,
            always_runs: false,
            is_edited: false,
        }
    }

    pub fn is_overdue(&self, patience: Patience, now: Timestamp) -> bool {
        self.waited >= patience.milestones
            || self.waited > 0 && now.duration_since(self.since) >= patience.time
    }

    fn add(&mut self, pick: &AffectedTarget, is_test: bool, position: Position) {
        if (pick.distance, pick.reason) <= (self.distance, self.reason) {
            (self.distance, self.reason) = (pick.distance, pick.reason);
            pick.cause.clone_into(&mut self.cause);
        }
        // A name can pass from a test to another rule, and back. Only a wildcard can be both at once.
        self.is_test = is_test || self.is_test && crate::label::is_wildcard(&pick.label);
        self.position = self.position.max(position);
        self.risk += pick.score;
        self.always_runs |= pick.always_runs;
        self.is_edited |= pick.is_edited;
    }

    fn pick<'p>(&'p self, label: &'p str) -> AffectedTarget<'p> {
        let pick = AffectedTarget::new(label, self.distance, self.risk, self.reason, &self.cause);
        AffectedTarget {
            always_runs: self.always_runs,
            is_edited: self.is_edited,
            waited: self.waited,
            ..pick
        }
    }
}

impl Ledger {
    /// Notes that the changelist at `position` affects a target.
    pub fn owe(
        &mut self,
        pick: &AffectedTarget,
        is_test: bool,
        position: Position,
        now: Timestamp,
    ) {
        let place = self.place(&pick.label, now);
        self.owe_at(place, pick, is_test, position);
    }

    /// Where a target's debt stands until any is settled or moved. One that is new must be added to with `owe_at`.
    pub fn place(&mut self, label: &str, now: Timestamp) -> usize {
        self.0.get_index_of(label).unwrap_or_else(|| {
            self.0
                .insert_full(label.into(), PendingTarget::blank(now))
                .0
        })
    }

    pub fn owe_at(
        &mut self,
        place: usize,
        pick: &AffectedTarget,
        is_test: bool,
        position: Position,
    ) {
        self.0[place].add(pick, is_test, position);
    }

    /// `proof` gives the position of a target's newest result.
    pub fn settle(&mut self, proof: impl Fn(&str) -> Option<Position>) {
        self.0
            .retain(|label, debt| proof(label).is_none_or(|position| position < debt.position));
    }

    /// For the start of a cut: all that is still owed has waited through one more milestone.
    pub fn age(&mut self) {
        self.0.values_mut().for_each(|debt| debt.waited += 1);
    }

    /// For debts that were noted ahead of their first cut, with a time still to come.
    pub fn start_waiting(&mut self, now: Timestamp) {
        self.0
            .values_mut()
            .for_each(|debt| debt.since = debt.since.min(now));
    }

    /// For a line that was rewritten, on which only results at `position` or later can count.
    pub fn move_to(&mut self, position: Position) {
        self.0
            .values_mut()
            .for_each(|debt| debt.position = position);
    }

    /// Hands each debt to the targets that stand for it now, each with whether it is a test. `heirs` returns nothing
    /// for a debt that stays as it is, and no heir for one whose target is gone.
    ///
    /// The debts end up sorted by label, so that no plan depends on the order in which a graph's nodes came.
    pub fn remap_labels(
        &mut self,
        heirs: impl Fn(&str, &PendingTarget) -> Option<Vec<(String, bool)>>,
    ) {
        // Labels are found in a graph several times as fast in this order.
        self.0.sort_keys();
        let mut estates = Vec::new();
        self.0.retain(|label, debt| {
            heirs(label, debt)
                .map(|heirs| estates.push((heirs, debt.clone())))
                .is_none()
        });
        for (heirs, debt) in estates {
            for (label, is_test) in heirs {
                let pick = debt.pick(&label);
                let heir = self
                    .0
                    .entry(label.clone())
                    .or_insert_with(|| PendingTarget {
                        risk: 0.0,
                        ..debt.clone()
                    });
                heir.add(&pick, is_test, debt.position);
                (heir.waited, heir.since) =
                    (heir.waited.max(debt.waited), heir.since.min(debt.since));
            }
        }
        self.0.sort_keys();
    }

    /// The tests and the other targets. No selection flag can defer one that is overdue.
    pub fn picks(
        &self,
        patience: Patience,
        now: Timestamp,
    ) -> (Vec<AffectedTarget<'_>>, Vec<AffectedTarget<'_>>) {
        let of = |is_test: bool| {
            let debts = self.iter().filter(|(_, debt)| debt.is_test == is_test);
            let picks =
                debts.map(|(label, debt)| (debt.pick(label), debt.is_overdue(patience, now)));
            picks
                .map(|(pick, is_overdue)| AffectedTarget {
                    always_runs: pick.always_runs || is_overdue,
                    ..pick
                })
                .collect()
        };
        (of(true), of(false))
    }

    pub fn get(&self, label: &str) -> Option<&PendingTarget> {
        self.0.get(label)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &PendingTarget)> {
        self.0.iter().map(|(label, debt)| (label.as_str(), debt))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Results before this position cannot settle anything.
    pub fn earliest(&self) -> Option<Position> {
        self.0.values().map(|debt| debt.position).min()
    }
}
