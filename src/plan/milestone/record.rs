//! What a cut and its runners leave behind.
//!
//! A milestone is a run of changelists that are tested together, at the last one's commit. It holds
//! the whole ledger as of its cut, and never changes. The store has types of its own for these, so
//! names here are free to change.

use jiff::Timestamp;

use super::filter::TargetFilter;
use super::ledger::{Ledger, Position, Role};
use crate::config::{ConfigNames, Lane, Lanes, Quarantine};
use crate::label::{Label, LabelBuf, PackageIdBuf};
use crate::plan::job::Job;

/// A cut, or a baseline, which is where cuts start from and plans nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Milestone {
    pub id: u32,
    pub commit: String,
    pub position: Position,
    /// The commit of the milestone before it. A baseline has none.
    pub base: Option<String>,
    /// How many changelists it adds to the one before.
    pub changelists: u32,
    /// When it was cut, by the cutter's clock.
    pub time: Timestamp,
    /// The store's revision before the cut read any results.
    pub revision: i64,
    /// The branch that the ledger follows, without its remote. Absent for the repository's main
    /// branch.
    pub branch: Option<String>,
    /// Whether the cutter's clone could not show that the commit is on that branch. A later cut may
    /// then go back on it.
    pub is_provisional: bool,
    /// The target platform for which its changelists were read. Absent if it can be any.
    pub platform: Option<String>,
    /// The configs for which its changelists were read. Absent if they can be any.
    pub configs: Option<ConfigNames>,
    /// Each of these must report on a target to settle it.
    pub lanes: Lanes,
    /// The tests whose failures fail none of its runs, and do not keep it from being green.
    pub quarantine: Quarantine,
    /// The targets that the ledger is about. Only a baseline changes it.
    pub scope: TargetFilter,
    /// The targets outside the scope that would be owed or red. They are owed once the scope admits
    /// them.
    pub left_out: Vec<(LabelBuf, Role)>,
    /// A hash of the flags that it was cut with, by which a retry is recognised.
    pub flags_hash: String,
    /// The owed targets that the cut's own `--only` and `--tags` kept out of the job. They stay in
    /// the ledger.
    pub filtered: Vec<LabelBuf>,
    /// Whether those options also leave out tests inside the job's wildcards, so that running them
    /// settles nothing.
    pub narrows_wildcards: bool,
    /// All that was owed at the cut.
    pub ledger: Ledger,
    pub job: Job,
    /// The score of each of the job's tests, and then of each deferred one.
    pub scores: Vec<f64>,
    /// The tests that were failing at the cut.
    pub red: Vec<LabelBuf>,
    pub unsure: Vec<UnsurePackage>,
}

/// A package that is owed as a wildcard, since tapsel cannot list its targets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnsurePackage {
    pub package: PackageIdBuf,
    pub why: String,
}

/// One runner's attempt at its part of a milestone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShardRun {
    pub milestone: u32,
    /// Which part it runs, as `K/N`.
    pub shard: String,
    /// Absent if the milestone has no lanes.
    pub lane: Option<Lane>,
    /// How many runs of the milestone had begun before it. Unlike `start`, this needs no clock to
    /// be right.
    pub sequence: u32,
    pub start: Timestamp,
    /// Bazel's exit code. Absent while it runs, and for ever if the runner dies.
    pub exit: Option<u8>,
    /// Tells runs under different flags apart. Empty if not known.
    pub configuration: String,
    /// Whether Bazel's flags may have passed over builds, which then count as seen through.
    pub skips_builds: bool,
    /// The wildcards and other targets that it saw through. They have no results to show for it.
    pub completed: Vec<LabelBuf>,
    /// The targets that are no tests and failed to build.
    pub broken: Vec<LabelBuf>,
}

impl ShardRun {
    /// Tells it from the other parts of its milestone, as in `2/8` or `2/8 of macos`.
    pub fn name(&self) -> String {
        match &self.lane {
            Some(lane) => format!("{} of {lane}", self.shard),
            None => self.shard.clone(),
        }
    }
}

impl Milestone {
    pub fn is_baseline(&self) -> bool {
        self.base.is_none()
    }

    /// The earliest position at which a result can settle anything that it owes.
    pub fn first_open_position(&self) -> Position {
        self.ledger.earliest_position().unwrap_or(self.position)
    }

    /// The labels that its runners are to run or build.
    pub fn planned(&self) -> impl Iterator<Item = &Label> {
        let tests = self.job.tests.iter().map(|task| Label::new(&task.label));
        tests.chain(self.job.builds.iter().map(|label| Label::new(label)))
    }

    /// How many tests a selection flag or the cut's filter deferred.
    pub fn deferred_test_count(&self) -> usize {
        let filtered = self
            .filtered
            .iter()
            .filter_map(|label| self.ledger.get(label));
        self.job.deferred.len() + filtered.filter(|pending| pending.is_test()).count()
    }

    /// The labels that a selection flag deferred.
    pub fn deferred(&self) -> impl Iterator<Item = &Label> {
        let tests = self.job.deferred.iter().map(|task| Label::new(&task.label));
        tests.chain(
            self.job
                .deferred_builds
                .iter()
                .map(|label| Label::new(label)),
        )
    }
}
