//! A run of changelists that are tested together. The store keeps these as JSON, so a change here needs a migration.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::ledger::{Ledger, Position};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub id: u32,
    pub commit: String,
    pub position: Position,
    /// The commit of the milestone before it. A baseline has none.
    pub base: Option<String>,
    pub changelists: u32,
    pub time: Timestamp,
    /// That of the store before the cut read its results.
    pub revision: i64,
    /// The selection flags that it was cut with.
    pub rules: String,
    /// All that was owed at the cut.
    pub ledger: Ledger,
    pub job: Job,
    /// The score of each of the job's tests, and then of each deferred one.
    pub scores: Vec<f64>,
    /// The tests that were failing at the cut.
    pub red: Vec<String>,
    /// The package of each wildcard, and why it is unsure.
    pub unsure: Vec<(String, String)>,
}

/// One runner's part of a milestone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShardRun {
    pub milestone: u32,
    /// As `K/N`.
    pub shard: String,
    pub start: Timestamp,
    /// Absent while it runs, and for ever if the runner dies.
    pub exit: Option<u8>,
    /// The wildcards and other targets that it saw through. They have no results to show for it.
    pub completed: Vec<String>,
    /// The targets that are no tests and failed to build.
    pub broken: Vec<String>,
}

impl Milestone {
    pub fn is_baseline(&self) -> bool {
        self.base.is_none()
    }

    /// The labels that its runners are to run or build.
    pub fn planned(&self) -> impl Iterator<Item = &str> {
        self.job
            .tests
            .iter()
            .map(|task| &task.label)
            .chain(&self.job.builds)
            .map(String::as_str)
    }
}
