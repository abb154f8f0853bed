//! What the runs of shards say about the targets that have no results of their own: builds and wildcards.
//!
//! A run notes which of them it saw through, and which failed to build. A target may build under some flags and not
//! under others, so a failure is not ended by just any later success.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Ledger, Position, ShardRun};

/// Follows the targets of one ledger through runs, in the order of their positions.
pub struct BuildHistory<'l> {
    ledger: &'l Ledger,
    /// The newest position at which each target was seen through.
    completed: HashMap<LabelBuf, Position>,
    failures: Vec<BuildFailure>,
}

/// A failure to build that has not been ended.
struct BuildFailure {
    label: LabelBuf,
    configuration: String,
    /// Whether the run that failed had flags that pass over some builds.
    skips_builds: bool,
    position: Position,
    /// The position of the latest changelist that affects the target.
    affected_at: Position,
    /// The first later position at which the target was built under other flags.
    built_otherwise_at: Option<Position>,
}

impl BuildFailure {
    /// Notes that a run at `position` built the target, and returns whether that ends the failure.
    fn is_ended_by(&mut self, run: &ShardRun, position: Position) -> bool {
        // The checksum does not cover the flags that choose what is built, and passing a target over mends nothing.
        let may_have_skipped = run.skips_builds && !self.skips_builds;
        let is_same_configuration =
            self.configuration.is_empty() || self.configuration == run.configuration;
        let has_same_flags = is_same_configuration && !may_have_skipped;
        let has_new_inputs = self.position < self.affected_at && self.affected_at <= position;
        if has_same_flags || has_new_inputs {
            return true;
        }
        if position == self.position {
            return false;
        }
        // As for a test, other flags have replaced the old ones once they have been used at two later commits.
        let first = *self.built_otherwise_at.get_or_insert(position);
        first < position
    }
}

impl<'l> BuildHistory<'l> {
    pub fn new(ledger: &'l Ledger) -> Self {
        Self {
            ledger,
            completed: HashMap::default(),
            failures: Vec::new(),
        }
    }

    /// Adds a run of the milestone at `position`.
    pub fn add(&mut self, run: &ShardRun, position: Position) {
        if !self.failures.is_empty() {
            let completed: HashSet<&Label> = run.completed.iter().map(|label| &**label).collect();
            self.failures.retain_mut(|failure| {
                let is_built = failure
                    .label
                    .with_wildcards()
                    .any(|it| completed.contains(&*it));
                !(is_built && failure.is_ended_by(run, position))
            });
        }
        for label in &run.completed {
            self.completed.insert(label.clone(), position);
        }
        self.add_failures(run, position);
    }

    /// Adds only what failed to build in a run.
    pub fn add_failures(&mut self, run: &ShardRun, position: Position) {
        for label in &run.broken {
            if let Some(pending) = self.ledger.covering(label) {
                self.failures.push(BuildFailure {
                    label: label.clone(),
                    configuration: run.configuration.clone(),
                    skips_builds: run.skips_builds,
                    position,
                    affected_at: pending.position,
                    built_otherwise_at: None,
                });
            }
        }
    }

    /// The targets that fail to build.
    pub fn broken(&self) -> BTreeSet<LabelBuf> {
        self.failures.iter().map(|it| it.label.clone()).collect()
    }

    /// The newest position at which each target was seen through.
    ///
    /// A broken target and the wildcards over it are left out. So they stay owed, and are built again.
    pub fn into_completed(mut self) -> HashMap<LabelBuf, Position> {
        for failure in &self.failures {
            for label in failure.label.with_wildcards() {
                self.completed.remove(&*label);
            }
        }
        self.completed
    }
}
