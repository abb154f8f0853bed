//! Turns the attempts of one test into its outcomes.
//!
//! Bazel reports each attempt of each shard of each run, and then a summary of them all. Shards and attempts are taken
//! together. Each of `--runs_per_test` stays an outcome of its own, so that runs which disagree show as a flake.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::events::{TestResult, TestResultId, Time};
use crate::results::outcome::{Outcome, Status};

/// What the events say about one target in one configuration.
#[derive(Default)]
pub struct TargetResults {
    /// The status of the test's summary, or of a target that was not built. Absent if Bazel never came to it.
    pub status: Option<Status>,
    /// By the number of the run.
    runs: BTreeMap<u32, RunAttempts>,
}

/// The attempts of one run, by the number of the shard and then of the attempt.
#[derive(Default)]
struct RunAttempts {
    shards: BTreeMap<u32, BTreeMap<u32, Attempt>>,
}

/// One attempt of one shard of one run.
struct Attempt {
    status: Status,
    /// Since 1970. Zero if not known.
    start_millis: i64,
    duration_millis: i64,
    is_cached: bool,
}

impl TargetResults {
    pub fn add_attempt(&mut self, id: &TestResultId, result: &TestResult) {
        let run = self.runs.entry(id.run).or_default();
        let attempts = run.shards.entry(id.shard).or_default();
        // With --notest_keep_going a result can come again, falsely as a failure to build.
        attempts.entry(id.attempt).or_insert(Attempt::new(result));
    }

    /// Returns an outcome for each run, or one if the test never ran. `start` is when the invocation began.
    pub fn outcomes(&self, label: &str, start: Timestamp) -> Vec<Outcome> {
        let blank = Outcome {
            target: label.to_owned(),
            time: start,
            // With no summary, shards or retries may be missing.
            status: self.status.unwrap_or(Status::Incomplete),
            ..Outcome::default()
        };
        if self.runs.is_empty() {
            return vec![blank];
        }
        let mut outcomes = Vec::new();
        // Attempts are numbered through all runs, which keeps the runs' outcomes distinct in the store.
        let mut attempts = 0;
        for run in self.runs.values() {
            attempts += run.attempt_count();
            let millis: f64 = run
                .last_attempts()
                .map(|last| last.duration_millis as f64)
                .sum();
            outcomes.push(Outcome {
                time: run.start().unwrap_or(start),
                status: self.status_of(run),
                seconds: Some(millis / 1000.0),
                attempt: attempts,
                is_cached: run.last_attempts().all(|last| last.is_cached),
                ..blank.clone()
            });
        }
        outcomes
    }

    /// Reconciles a run's own attempts with the summary of all runs.
    fn status_of(&self, run: &RunAttempts) -> Status {
        let Some(summary) = self.status else {
            return Status::Incomplete;
        };
        if !summary.is_verdict() {
            // With --notest_keep_going, Bazel drops the other shards and runs at a failure, and gives no verdict.
            return run.failure().unwrap_or(summary);
        }
        if self.runs.len() == 1 {
            return summary;
        }
        match run.failure() {
            // With --runs_per_test_detects_flakes, Bazel forgives a failed run if another passed.
            Some(_) if summary == Status::Flaky => Status::Flaky,
            Some(failure) => failure,
            None => run.status(),
        }
    }
}

impl RunAttempts {
    /// The last attempt of each shard.
    fn last_attempts(&self) -> impl Iterator<Item = &Attempt> {
        self.shards
            .values()
            .filter_map(|attempts| attempts.values().next_back())
    }

    /// The most attempts that any shard took.
    fn attempt_count(&self) -> u32 {
        self.shards.values().map(BTreeMap::len).max().unwrap_or(0) as u32
    }

    /// The status of a shard that ran and failed or timed out in the end, if there is one.
    fn failure(&self) -> Option<Status> {
        let statuses = self.last_attempts().map(|last| last.status);
        statuses
            .filter(|status| matches!(status, Status::Failed | Status::Timeout))
            .max()
    }

    /// The shards' highest status, as Bazel ranks them. A pass that took retries is a flake.
    fn status(&self) -> Status {
        let statuses = self.last_attempts().map(|last| last.status);
        let highest = statuses.max().unwrap_or_default();
        if highest.is_pass() && self.attempt_count() > 1 {
            return Status::Flaky;
        }
        highest
    }

    /// When the first attempt started. A cached one has the time of an earlier invocation, and does not count.
    fn start(&self) -> Option<Timestamp> {
        let attempts = self.shards.values().flat_map(BTreeMap::values);
        let fresh = attempts.filter(|attempt| !attempt.is_cached && attempt.start_millis > 0);
        let millis = fresh.map(|attempt| attempt.start_millis).min()?;
        Timestamp::from_millisecond(millis).ok()
    }
}

impl Attempt {
    fn new(result: &TestResult) -> Attempt {
        let duration = Time::millis(
            result.test_attempt_duration,
            result.test_attempt_duration_millis,
        );
        let execution = result.execution_info.as_ref();
        Attempt {
            status: status_from_number(result.status),
            start_millis: Time::millis(
                result.test_attempt_start,
                result.test_attempt_start_millis_epoch,
            ),
            duration_millis: duration.max(0),
            is_cached: result.cached_locally || execution.is_some_and(|info| info.cached_remotely),
        }
    }
}

/// Reads a status in an event. A number that Bazel has not given a meaning yet is unknown.
pub fn status_from_number(number: i32) -> Status {
    match Status::from_number(number.into()) {
        // The number of `Skipped` is tapsel's own.
        None | Some(Status::Skipped) => Status::Unknown,
        Some(status) => status,
    }
}
