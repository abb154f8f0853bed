//! The ledger: the targets that are owed a result.
//!
//! A target is owed from when a changelist affects it until it has a result at or after that
//! changelist, which *settles* it. While it waits, its entry sums up all the changelists that have
//! affected it.

use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};

use crate::affected::Reason;
use crate::config::Milestones;
use crate::label::{Label, LabelBuf};
use crate::plan::AffectedTarget;

/// A changelist's place on the main line, counted from the first baseline. It only grows, even if
/// the line is rewritten.
pub type Position = u32;

/// What Bazel has to do with a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Run it. It is a test, or a wildcard that may hold tests.
    Test,
    /// Only build it.
    Build,
}

/// A target that is owed.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingTarget {
    pub role: Role,
    /// The position of the latest changelist that affects it.
    pub position: Position,
    /// Its smallest distance from any of those changelists.
    pub distance: u32,
    /// The reason and the changed path that gave that distance.
    pub reason: Reason,
    pub cause: String,
    /// The sum of the scores that the changelists gave it.
    pub risk: f64,
    /// How many milestones have gone by without settling it.
    pub waited: u32,
    /// When the first milestone that owed it was cut. Until that cut, it is the end of time.
    pub since: Timestamp,
    /// Whether no selection flag may defer it.
    pub always_runs: bool,
    /// Whether one of the changelists changed its own source or definition.
    pub is_edited: bool,
}

/// How long a selection flag may keep a target waiting. Reaching either bound is enough.
#[derive(Clone, Copy, Debug)]
pub struct MaxWait {
    pub milestones: u32,
    pub time: SignedDuration,
}

/// A target that takes over from one which is gone, or whose role has changed.
pub struct Successor {
    pub label: LabelBuf,
    pub role: Role,
}

/// The targets that are owed, by label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    targets: IndexMap<LabelBuf, PendingTarget, foldhash::fast::RandomState>,
}

impl Default for MaxWait {
    fn default() -> Self {
        Self {
            milestones: 5,
            time: SignedDuration::from_hours(24),
        }
    }
}

impl From<&Milestones> for MaxWait {
    fn from(settings: &Milestones) -> Self {
        let default = Self::default();
        Self {
            milestones: settings.max_wait_milestones.unwrap_or(default.milestones),
            time: settings.max_wait.unwrap_or(default.time),
        }
    }
}

impl PendingTarget {
    /// An entry that any changelist's values replace.
    fn blank() -> Self {
        Self {
            role: Role::Build,
            position: 0,
            distance: u32::MAX,
            reason: Reason::Global,
            cause: String::new(),
            risk: 0.0,
            waited: 0,
            since: Timestamp::MAX,
            always_runs: false,
            is_edited: false,
        }
    }

    pub fn is_test(&self) -> bool {
        self.role == Role::Test
    }

    /// Whether it has waited as long as it may.
    fn is_overdue(&self, max_wait: MaxWait, now: Timestamp) -> bool {
        let is_out_of_time = self.waited > 0 && now.duration_since(self.since) >= max_wait.time;
        self.waited >= max_wait.milestones || is_out_of_time
    }

    /// Adds what one more changelist does to the target.
    #[inline]
    fn add(&mut self, label: &Label, affected: &AffectedTarget, role: Role, position: Position) {
        if (affected.distance, affected.reason) <= (self.distance, self.reason) {
            self.distance = affected.distance;
            self.reason = affected.reason;
            affected.cause.clone_into(&mut self.cause);
        }
        // A name can pass from a test to another rule, and back. Only a wildcard can be both at
        // once, and running it builds it too.
        if role != self.role && !(self.is_test() && label.is_wildcard()) {
            self.role = role;
        }
        self.position = self.position.max(position);
        self.risk += affected.score;
        self.always_runs |= affected.always_runs;
        self.is_edited |= affected.is_edited;
    }

    /// The target as a planner takes it.
    fn as_affected<'p>(&'p self, label: &'p Label) -> AffectedTarget<'p> {
        let label = label.as_str();
        AffectedTarget {
            always_runs: self.always_runs,
            is_edited: self.is_edited,
            waited: self.waited,
            ..AffectedTarget::new(label, self.distance, self.risk, self.reason, &self.cause)
        }
    }
}

impl Ledger {
    /// Notes that the changelist at `position` affects a target.
    pub fn owe(&mut self, affected: &AffectedTarget, role: Role, position: Position) {
        let index = self.index_of(Label::new(&affected.label));
        self.owe_by_index(index, affected, role, position);
    }

    /// Owes a target about whose inputs nothing is known.
    pub fn owe_unknown(&mut self, label: &Label, role: Role, position: Position) {
        let affected = AffectedTarget::new(label.as_str(), 1, 0.0, Reason::Global, "");
        self.owe(&affected, role, position);
    }

    /// The index of a target's entry, which lets a long walk hash each label once. A new entry is
    /// blank until [`Ledger::owe_by_index`] fills it. Indexes hold until an entry is removed or
    /// remapped.
    pub fn index_of(&mut self, label: &Label) -> usize {
        if let Some(index) = self.targets.get_index_of(label) {
            return index;
        }
        self.targets.insert(label.into(), PendingTarget::blank());
        self.targets.len() - 1
    }

    /// As [`Ledger::owe`], for the entry that [`Ledger::index_of`] gave. The label in `affected` is
    /// not read.
    #[inline]
    pub fn owe_by_index(
        &mut self,
        index: usize,
        affected: &AffectedTarget,
        role: Role,
        position: Position,
    ) {
        let entry = self.targets.get_index_mut(index);
        let (label, pending) = entry.expect("the index is that of an entry");
        pending.add(label, affected, role, position);
    }

    /// Removes each target whose newest result is at or after the latest changelist that affects
    /// it.
    pub fn settle(&mut self, newest_result: impl Fn(&Label) -> Option<Position>) {
        self.targets
            .retain(|label, pending| match newest_result(label) {
                Some(position) => position < pending.position,
                None => true,
            });
    }

    /// Removes the targets for which `should_take` holds, and returns them.
    pub fn take_if(&mut self, should_take: impl Fn(&Label) -> bool) -> Vec<(LabelBuf, Role)> {
        let mut taken = Vec::new();
        self.targets.retain(|label, pending| {
            if should_take(label) {
                taken.push((label.clone(), pending.role));
                return false;
            }
            true
        });
        taken
    }

    /// Notes that all which is still owed has waited through one more milestone.
    pub(super) fn age(&mut self) {
        for pending in self.targets.values_mut() {
            pending.waited += 1;
        }
    }

    /// Makes every target wait since `now` at the latest. That starts the wait of new ones, and
    /// mends what a fast clock wrote.
    pub fn start_waiting(&mut self, now: Timestamp) {
        for pending in self.targets.values_mut() {
            pending.since = pending.since.min(now);
        }
    }

    /// Lets only results at `position` or later settle anything, as on a line that was rewritten.
    pub fn move_to(&mut self, position: Position) {
        for pending in self.targets.values_mut() {
            pending.position = position;
        }
    }

    /// Hands each entry to the targets that stand for it now. `successors` returns `None` for an
    /// entry that stays as it is, and an empty list for one whose target is gone.
    ///
    /// The entries end up sorted by label, so that no plan depends on the order in which a graph's
    /// nodes came.
    pub(super) fn remap_labels(
        &mut self,
        successors: impl Fn(&Label, &PendingTarget) -> Option<Vec<Successor>>,
    ) {
        // Labels are found in a graph several times as fast in this order.
        self.targets.sort_keys();
        let mut replaced = Vec::new();
        self.targets.retain(|label, pending| {
            let Some(successors) = successors(label, pending) else {
                return true;
            };
            replaced.push((pending.clone(), successors));
            false
        });
        for (old, successors) in replaced {
            for Successor { label, role } in successors {
                let index = self.index_of(&label);
                let new = &mut self.targets[index];
                new.add(&label, &old.as_affected(&label), role, old.position);
                new.waited = new.waited.max(old.waited);
                new.since = new.since.min(old.since);
            }
        }
        self.targets.sort_keys();
    }

    /// The targets of one role, as a planner takes them. No selection flag can defer one that is
    /// overdue.
    pub(super) fn affected_targets(
        &self,
        role: Role,
        max_wait: MaxWait,
        now: Timestamp,
    ) -> Vec<AffectedTarget<'_>> {
        let mut targets = Vec::new();
        for (label, pending) in self.iter() {
            if pending.role == role {
                let mut target = pending.as_affected(label);
                target.always_runs |= pending.is_overdue(max_wait, now);
                targets.push(target);
            }
        }
        targets
    }

    pub fn get(&self, label: &Label) -> Option<&PendingTarget> {
        self.targets.get(label)
    }

    /// The entry that covers a target: its own, or else that of a wildcard over it.
    pub fn covering(&self, label: &Label) -> Option<&PendingTarget> {
        label.with_wildcards().find_map(|label| self.get(&label))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Label, &PendingTarget)> {
        self.targets
            .iter()
            .map(|(label, pending)| (&**label, pending))
    }

    pub fn len(&self) -> usize {
        self.targets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The earliest position at which a result could settle anything.
    pub fn earliest_position(&self) -> Option<Position> {
        self.targets.values().map(|pending| pending.position).min()
    }
}

impl FromIterator<(LabelBuf, PendingTarget)> for Ledger {
    fn from_iter<I: IntoIterator<Item = (LabelBuf, PendingTarget)>>(entries: I) -> Self {
        Self {
            targets: entries.into_iter().collect(),
        }
    }
}
