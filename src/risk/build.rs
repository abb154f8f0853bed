//! What the learner is given: one change, and how its tests came out.

use ecow::EcoString;
use xxhash_rust::xxh3::xxh3_64;

use crate::results::{Outcome, Run, Status, is_commit_id};

/// What is known of a change before any test has run.
#[derive(Clone, Debug, Default)]
pub struct Changeset {
    /// In seconds since 1970.
    pub time: i64,
    /// The same text for all the ways in which one person signs. Empty if not known.
    pub author: String,
    /// Sorted. Empty if not known.
    pub paths: Vec<String>,
}

/// The results of one change, with waves, shards, retries and configurations taken together.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// Its first run.
    pub run: Run,
    pub change: Changeset,
    /// Each test once, in the recorded order.
    pub tests: Vec<Observation>,
    /// Whether tests were left out for looking safe, so that it cannot show what was missed.
    pub is_cut_short: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub label: EcoString,
    pub status: ObservedStatus,
    pub seconds: Option<f32>,
    pub distance: Option<u32>,
    pub reached_by: Option<u32>,
    /// A hash of Bazel's options, since a test may rightly pass under some and fail under others.
    pub configuration: u64,
    pub recency: Recency,
}

/// How a result's commit stands to that of the result which so far says how its test is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recency {
    /// Neither is known to descend from the other, so their times decide.
    #[default]
    ByTime,
    Newer,
    Older,
}

/// Of a test's verdicts in one build, the last in this order stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObservedStatus {
    /// Skipped or interrupted.
    #[default]
    Unknown,
    CachedPass,
    Passed,
    Flaky,
    Failed,
}

/// Makes builds of results that come run after run.
#[derive(Default)]
pub struct BuildAssembler {
    open: Option<Build>,
    /// That of the last result.
    run: Run,
}

impl Observation {
    pub fn new(label: EcoString, run: &Run, outcome: &Outcome) -> Self {
        let status = match outcome.status {
            _ if run.is_partial() => ObservedStatus::Unknown,
            status if outcome.is_cached && status.is_pass() => ObservedStatus::CachedPass,
            _ if !outcome.is_observation() => ObservedStatus::Unknown,
            Status::Passed => ObservedStatus::Passed,
            Status::Flaky => ObservedStatus::Flaky,
            _ => ObservedStatus::Failed,
        };
        let has_run = status >= ObservedStatus::Passed && outcome.status != Status::FailedToBuild;
        let seconds = outcome
            .seconds
            .map(|seconds| seconds as f32)
            .filter(|seconds| has_run && seconds.is_finite());
        let configuration = xxh3_64(run.configuration.as_bytes());
        Self {
            label,
            status,
            seconds,
            distance: outcome.distance,
            reached_by: outcome.reached_by,
            configuration,
            recency: Recency::ByTime,
        }
    }

    /// Whether the test really ran.
    pub fn has_run(&self) -> bool {
        self.status >= ObservedStatus::Passed
    }

    pub fn has_failed(&self) -> bool {
        self.status == ObservedStatus::Failed
    }

    fn absorb(&mut self, other: &Observation) {
        self.seconds = self
            .seconds
            .into_iter()
            .chain(other.seconds)
            .reduce(f32::max);
        (self.distance, self.reached_by) = (
            self.distance.or(other.distance),
            self.reached_by.or(other.reached_by),
        );
        if other.status > self.status {
            (self.status, self.configuration) = (other.status, other.configuration);
        }
    }
}

impl Build {
    /// The first 16 hexadecimal digits of its commit's id. Zero if it is of no git commit.
    pub(super) fn short_commit(&self) -> u64 {
        if !is_commit_id(&self.run.commit) {
            return 0;
        }
        u64::from_str_radix(&self.run.commit[..16], 16).unwrap_or(0)
    }

    /// The same for builds of the same code. Absent when the code is not known.
    pub fn code(&self) -> Option<u64> {
        let is_known = self.run.edits != Run::UNKNOWN_EDITS && !self.run.commit.is_empty();
        is_known.then(|| {
            xxh3_64(
                [&self.run.commit, "\0", &self.run.edits]
                    .concat()
                    .as_bytes(),
            )
        })
    }

    /// Whether it can stand for the changes that a promise is about. Someone's edits, tried again until they pass,
    /// cannot. Nor can a build that was cut short: it shows no misses, so the next would be cut shorter still.
    pub fn is_representative(&self) -> bool {
        !self.run.is_dirty() && !self.is_cut_short
    }

    fn continues_with(&self, run: &Run) -> bool {
        let own = &self.run;
        let is_same = own.commit == run.commit && own.edits == run.edits && own.base == run.base;
        is_same
            && (own.invocation == run.invocation
                || own.edits != Run::UNKNOWN_EDITS && !own.commit.is_empty())
    }

    /// Leaves one observation for each test. One that both passed and failed under the same options is flaky.
    fn merged(mut self) -> Self {
        if self.tests.is_sorted_by(|a, b| a.label < b.label) {
            return self;
        }
        let mut tests: Vec<(usize, Observation)> = self.tests.drain(..).enumerate().collect();
        tests.sort_by(|(_, a), (_, b)| {
            (&a.label, a.configuration).cmp(&(&b.label, b.configuration))
        });
        tests.dedup_by(|(_, next), (_, kept)| {
            let is_repeat = next.label == kept.label && next.configuration == kept.configuration;
            if is_repeat {
                let disagrees =
                    next.has_run() && kept.has_run() && next.has_failed() != kept.has_failed();
                kept.absorb(next);
                kept.status = if disagrees {
                    ObservedStatus::Flaky
                } else {
                    kept.status
                };
            }
            is_repeat
        });
        tests.dedup_by(|(_, next), (_, kept)| {
            (next.label == kept.label)
                .then(|| kept.absorb(next))
                .is_some()
        });
        tests.sort_by_key(|(place, _)| *place);
        Self {
            tests: tests.into_iter().map(|(_, test)| test).collect(),
            ..self
        }
    }
}

impl BuildAssembler {
    /// Returns the build before, when this result starts another. Its change has only a time so far.
    pub fn push(&mut self, run: &Run, time: i64, test: Observation) -> Option<Build> {
        let mut finished = None;
        if self.run != *run {
            self.run = run.clone();
            finished = self.open.take_if(|open| !open.continues_with(run));
        }
        let start = || Build {
            run: run.clone(),
            change: Changeset {
                time,
                ..Changeset::default()
            },
            ..Build::default()
        };
        let open = self.open.get_or_insert_with(start);
        open.change.time = open.change.time.min(time);
        open.tests.push(test);
        finished.map(Build::merged)
    }

    pub fn finish(self) -> Option<Build> {
        self.open.map(Build::merged)
    }
}
