//! The learner's input: one change, and how each of its tests came out.

use ecow::EcoString;
use xxhash_rust::xxh3::xxh3_64;

use super::changeset::Changeset;
use crate::results::{Outcome, Run, Status, is_commit_id};

/// The shortest duration that a test counts as having, since odds are divided by durations.
pub const MIN_SECONDS: f32 = 0.001;

/// The results of one change, with its waves, shards, retries and configurations taken together.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// The first of its runs.
    pub run: Run,
    pub change: Changeset,
    /// Each test once, in the recorded order.
    pub tests: Vec<Observation>,
    /// Whether tests were skipped for looking safe, so that the build cannot show what was missed.
    pub is_cut_short: bool,
}

/// How one test came out in one build.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub label: EcoString,
    pub status: ObservedStatus,
    /// How long it ran, if it did and that was recorded.
    pub seconds: Option<f32>,
    /// Its distance from the change, if that was recorded.
    pub distance: Option<u32>,
    /// How many changed files reach it, if that was recorded.
    pub reached_by: Option<u32>,
    /// Its relevance to the change, if that was recorded.
    pub relevance: Option<u32>,
    /// A hash of Bazel's options, since a test may rightly pass under some and fail under others.
    pub configuration: u64,
    pub recency: Recency,
}

/// Whether a result is newer than the newest one that the history has for the same test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recency {
    /// Neither commit is known to descend from the other, so the results' times decide.
    #[default]
    ByTime,
    /// Its commit descends from the other's.
    Newer,
    /// The other's commit descends from its own.
    Older,
}

/// A result's status, reduced to what matters for learning.
///
/// Where a test has several results in one build, the greatest status stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObservedStatus {
    /// The test was skipped or interrupted, or ran only in part.
    #[default]
    Unknown,
    /// Bazel reused an earlier pass.
    CachedPass,
    Passed,
    Flaky,
    Failed,
}

impl ObservedStatus {
    fn of(run: &Run, outcome: &Outcome) -> Self {
        if run.is_partial() {
            return Self::Unknown;
        }
        if outcome.is_cached && outcome.status.is_pass() {
            return Self::CachedPass;
        }
        if !outcome.is_observation() {
            return Self::Unknown;
        }
        match outcome.status {
            Status::Passed => Self::Passed,
            Status::Flaky => Self::Flaky,
            _ => Self::Failed,
        }
    }
}

impl Observation {
    /// Makes an observation of a recorded result.
    pub fn new(label: EcoString, run: &Run, outcome: &Outcome) -> Self {
        let mut observation = Self {
            label,
            status: ObservedStatus::of(run, outcome),
            seconds: None,
            distance: outcome.distance,
            reached_by: outcome.reached_by,
            relevance: outcome.relevance,
            configuration: xxh3_64(run.configuration.as_bytes()),
            recency: Recency::ByTime,
        };
        // The time of a failed build says nothing about how long the test takes.
        if observation.has_run() && outcome.status != Status::FailedToBuild {
            let seconds = outcome.seconds.map(|seconds| seconds as f32);
            observation.seconds = seconds.filter(|seconds| seconds.is_finite());
        }
        observation
    }

    /// Whether the test really ran, so that its status is evidence about this change.
    pub fn has_run(&self) -> bool {
        self.status >= ObservedStatus::Passed
    }

    pub fn has_failed(&self) -> bool {
        self.status == ObservedStatus::Failed
    }
}

impl Build {
    /// The first 16 hexadecimal digits of its commit's id, or zero if it is of no git commit.
    pub(super) fn short_commit(&self) -> u64 {
        if !is_commit_id(&self.run.commit) {
            return 0;
        }
        u64::from_str_radix(&self.run.commit[..16], 16).unwrap_or(0)
    }

    /// A hash of the commit and the uncommitted edits that were tested, if both are known.
    pub fn code_hash(&self) -> Option<u64> {
        if !is_code_known(&self.run) {
            return None;
        }
        let code = format!("{}\0{}", self.run.commit, self.run.edits);
        Some(xxh3_64(code.as_bytes()))
    }

    /// Whether the build is a fair sample of the changes that a recall is promised for.
    ///
    /// A dirty work tree is not, since its edits are tried again until they pass. Nor is a build
    /// that was cut short: it shows no misses, so the next one would be cut shorter still.
    pub fn is_representative(&self) -> bool {
        !self.run.is_dirty() && !self.is_cut_short
    }

    /// Whether another run tests the same change, and so belongs to this build.
    pub(super) fn includes(&self, run: &Run) -> bool {
        let first = &self.run;
        if first.commit != run.commit || first.edits != run.edits || first.base != run.base {
            return false;
        }
        // Two invocations on unknown code may have tested different code.
        first.invocation == run.invocation || is_code_known(first)
    }
}

/// Whether a run records both its commit and its uncommitted edits.
fn is_code_known(run: &Run) -> bool {
    run.edits != Run::UNKNOWN_EDITS && !run.commit.is_empty()
}
