//! From the events of one invocation to its outcomes.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use itertools::Itertools;
use jiff::Timestamp;

use super::events::{Aborted, Attempt, Configuration, Event, TargetId, Time};
use super::options::RunFilters;
use crate::results::{Outcome, Run, Status, canonical_target};

/// The keys of `--build_metadata` and of workspace status scripts that are in common use, without `STABLE_`.
const COMMIT_KEYS: [&str; 5] = [
    "COMMIT_SHA",
    "GIT_COMMIT",
    "BUILD_SCM_REVISION",
    "BUILD_SCM_HASH",
    "VCS_REVISION",
];
const BRANCH_KEYS: [&str; 3] = ["BRANCH_NAME", "GIT_BRANCH", "BUILD_SCM_BRANCH"];
const STATUS_KEYS: [&str; 4] = [
    "GIT_TREE_STATUS",
    "BUILD_SCM_STATUS",
    "BUILD_SCM_LOCAL_CHANGES",
    "VCS_STATUS",
];

#[derive(Default)]
pub struct Invocation {
    pub id: String,
    pub start: Timestamp,
    /// The folder that Bazel ran in.
    pub workspace: String,
    /// Whether Bazel gave up on some target before it had an outcome.
    pub is_cut_short: bool,
    pub filters: RunFilters,
    /// The checksum of the top-level configuration, which Bazel reports before any other. Empty if not known.
    configuration: String,
    is_finished: bool,
    /// The values of the keys above.
    facts: BTreeMap<&'static str, String>,
    tests: BTreeSet<String>,
    built: Vec<String>,
    /// Targets that failed to load or analyze, for which the stream does not say whether they are tests.
    unconfigured: BTreeSet<String>,
    /// By label and configuration.
    targets: BTreeMap<(String, String), Target>,
}

#[derive(Default)]
struct Target {
    status: Option<Status>,
    /// By run, shard and attempt.
    attempts: BTreeMap<(u32, u32, u32), Try>,
}

#[derive(Clone, Copy)]
struct Try {
    status: Status,
    start: i64,
    millis: i64,
    is_cached: bool,
}

impl Invocation {
    pub(super) fn take(&mut self, event: Event) {
        let (id, reason) = (
            event.id.unwrap_or_default(),
            event.aborted.map(|aborted| aborted.reason),
        );
        let own = |target: &TargetId| target.aspect.is_empty();
        if let Some(started) = event.started {
            let millis = Time::millis(started.start_time, started.start_time_millis);
            self.start = Timestamp::from_millisecond(millis).unwrap_or_default();
            (self.id, self.workspace) = (started.uuid, started.workspace_directory);
        } else if let Some(options) = event.options_parsed {
            self.filters = RunFilters::parse(&options.cmd_line);
        } else if let Some(configuration) = id.configuration {
            // Files and package groups have the configuration `none`.
            if self.configuration.is_empty() && configuration.id != "none" {
                self.configuration = configuration.id;
            }
        } else if let Some(build) = event.build_metadata {
            build
                .metadata
                .into_iter()
                .for_each(|(key, value)| self.note(&key, value));
        } else if let Some(status) = event.workspace_status {
            status
                .item
                .into_iter()
                .for_each(|item| self.note(&item.key, item.value));
        } else if let Some(target) = id.target_configured.filter(own) {
            let label = canonical_target(&target.label).into_owned();
            // After the end, Bazel gives the build's own reason for each target that it never came to.
            if matches!(
                reason,
                Some(Aborted::LOADING_FAILURE | Aborted::ANALYSIS_FAILURE)
            ) && !self.is_finished
            {
                self.unconfigured.insert(label);
            } else if event
                .configured
                .is_some_and(|configured| configured.target_kind.ends_with("_test rule"))
            {
                self.tests.insert(label);
            } else {
                self.is_cut_short |= reason.is_some();
            }
        } else if let Some(target) = id.target_completed.filter(own) {
            let status = match (event.completed, reason) {
                (Some(completed), _) if !completed.success => Status::FailedToBuild,
                (Some(_), _) => return self.built.push(canonical_target(&target.label).into()),
                (_, Some(Aborted::SKIPPED)) => Status::Skipped,
                _ => return self.is_cut_short = true,
            };
            self.target(&target.label, target.configuration)
                .status
                .get_or_insert(status);
        } else if let Some((id, attempt)) = id.test_result.zip(event.test_result) {
            // With --notest_keep_going a result can come again, falsely as a failure to build.
            let attempts = &mut self.test(&id.label, id.configuration).attempts;
            attempts
                .entry((id.run, id.shard, id.attempt))
                .or_insert(Try::new(&attempt));
        } else if let Some(id) = id.test_summary {
            let Some(summary) = event.test_summary else {
                return self.is_cut_short = true;
            };
            self.test(&id.label, id.configuration)
                .status
                .get_or_insert(status(summary.overall_status));
        }
        self.is_finished |= event.finished.is_some();
    }

    fn note(&mut self, key: &str, value: String) {
        let key = key.trim_start_matches("STABLE_");
        if let Some(key) = COMMIT_KEYS
            .iter()
            .chain(&BRANCH_KEYS)
            .chain(&STATUS_KEYS)
            .find(|known| **known == key)
        {
            self.facts.entry(key).or_insert(value);
        }
    }

    fn target(&mut self, label: &str, configuration: Option<Configuration>) -> &mut Target {
        self.targets
            .entry((
                canonical_target(label).into(),
                configuration.unwrap_or_default().id,
            ))
            .or_default()
    }

    fn test(&mut self, label: &str, configuration: Option<Configuration>) -> &mut Target {
        self.tests.insert(canonical_target(label).into());
        self.target(label, configuration)
    }

    fn fact(&self, keys: &[&str]) -> Option<&str> {
        keys.iter()
            .filter_map(|key| self.facts.get(*key))
            .map(|value| value.trim())
            .find(|value| !value.is_empty())
    }

    pub fn commit(&self) -> Option<&str> {
        self.fact(&COMMIT_KEYS)
            .map(|commit| commit.trim_end_matches("-dirty"))
    }

    pub fn branch(&self) -> Option<&str> {
        self.fact(&BRANCH_KEYS)
    }

    /// Absent if the stream does not say.
    pub fn is_dirty(&self) -> Option<bool> {
        let is_clean =
            |status: &str| ["clean", "false", "0"].contains(&status.to_ascii_lowercase().as_str());
        let is_marked = self.fact(&COMMIT_KEYS) != self.commit();
        is_marked
            .then_some(true)
            .or(self.fact(&STATUS_KEYS).map(|status| !is_clean(status)))
    }

    /// Gives each target for which `new_label` returns a label that label.
    pub fn rename_targets(&mut self, new_label: impl Fn(&str) -> Option<String>) {
        let rename = |label: String| new_label(&label).unwrap_or(label);
        self.tests = take(&mut self.tests).into_iter().map(rename).collect();
        self.built = take(&mut self.built).into_iter().map(rename).collect();
        self.unconfigured = take(&mut self.unconfigured)
            .into_iter()
            .map(rename)
            .collect();
        for ((label, configuration), target) in take(&mut self.targets) {
            self.targets.insert((rename(label), configuration), target);
        }
    }

    /// The [`Run::configuration`] of the invocation's results.
    pub fn configuration(&self) -> String {
        self.configuration_or("")
    }

    /// As [`Invocation::configuration`], with the checksum to use if the stream reports no top-level one.
    ///
    /// A target's own checksum is only second best: one that fails analysis has none, and its failure must end under
    /// the same flags and no others.
    fn configuration_or(&self, fallback: &str) -> String {
        let checksum = if self.configuration.is_empty() {
            fallback
        } else {
            &self.configuration
        };
        match self.filters.case_filter() {
            Some(_) => format!("{}{checksum}", Run::PARTIAL_PREFIX),
            None => checksum.into(),
        }
    }

    /// Each outcome and its configuration, by time. `is_test` is asked only about what the stream leaves open.
    pub fn outcomes(&self, mut is_test: impl FnMut(&str) -> bool) -> Vec<(String, Outcome)> {
        let mut outcomes = Vec::new();
        for ((label, configuration), target) in self
            .targets
            .iter()
            .filter(|((label, _), _)| self.tests.contains(label))
        {
            let blank = Outcome {
                target: label.clone(),
                time: self.start,
                ..Outcome::default()
            };
            outcomes.extend(
                target
                    .outcomes(blank)
                    .into_iter()
                    .map(|outcome| (self.configuration_or(configuration), outcome)),
            );
        }
        for label in self.unconfigured.iter().filter(|label| is_test(label)) {
            let (target, status) = (label.clone(), Status::FailedToBuild);
            outcomes.push((
                self.configuration(),
                Outcome {
                    target,
                    time: self.start,
                    status,
                    ..Outcome::default()
                },
            ));
        }
        outcomes.sort_by_key(|(_, outcome)| outcome.time);
        outcomes
    }

    /// The targets that were built, or skipped as incompatible.
    pub fn sound(&self) -> impl Iterator<Item = &str> {
        let skipped = self
            .targets
            .iter()
            .filter(|(_, target)| target.status == Some(Status::Skipped));
        skipped
            .map(|((label, _), _)| label)
            .chain(&self.built)
            .map(String::as_str)
    }

    /// The targets that failed to build, tests among them.
    pub fn broken(&self) -> impl Iterator<Item = &str> {
        let unbuilt = self
            .targets
            .iter()
            .filter(|(_, target)| target.status == Some(Status::FailedToBuild));
        unbuilt
            .map(|((label, _), _)| label)
            .chain(&self.unconfigured)
            .map(String::as_str)
    }
}

impl Target {
    /// One for each of `--runs_per_test`, so that runs which disagree show as a flake.
    fn outcomes(&self, blank: Outcome) -> Vec<Outcome> {
        let (mut outcomes, mut attempts) = (Vec::new(), 0);
        for (_, run) in &self.attempts.iter().chunk_by(|((run, ..), _)| *run) {
            let shards = run
                .map(|((_, shard, _), attempt)| (*shard, *attempt))
                .into_group_map();
            let last = || shards.values().filter_map(|attempts| attempts.last());
            let most_attempts = shards.values().map(Vec::len).max().unwrap_or(0) as u32;
            attempts += most_attempts;
            let (worst, is_cached) = (
                last().map(|it| it.status).max().unwrap_or_default(),
                last().all(|it| it.is_cached),
            );
            let starts = shards
                .values()
                .flatten()
                .filter(|it| !it.is_cached && it.start > 0)
                .map(|it| it.start);
            outcomes.push(Outcome {
                time: starts
                    .min()
                    .and_then(|start| Timestamp::from_millisecond(start).ok())
                    .unwrap_or(blank.time),
                status: if worst.is_pass() && most_attempts > 1 {
                    Status::Flaky
                } else {
                    worst
                },
                seconds: Some(last().map(|it| it.millis as f64).sum::<f64>() / 1000.0),
                attempt: attempts,
                is_cached,
                ..blank.clone()
            });
        }
        // With no summary, shards or retries may be missing.
        match (&mut outcomes[..], self.status.unwrap_or(Status::Incomplete)) {
            ([], status) => return vec![Outcome { status, ..blank }],
            ([only], status) => only.status = status,
            (runs, status) if !status.is_verdict() => {
                runs.iter_mut().for_each(|run| run.status = status)
            }
            _ => {}
        }
        outcomes
    }
}

impl Try {
    fn new(attempt: &Attempt) -> Try {
        Try {
            status: status(attempt.status),
            start: Time::millis(
                attempt.test_attempt_start,
                attempt.test_attempt_start_millis_epoch,
            ),
            millis: Time::millis(
                attempt.test_attempt_duration,
                attempt.test_attempt_duration_millis,
            )
            .max(0),
            is_cached: attempt.cached_locally
                || attempt
                    .execution_info
                    .as_ref()
                    .is_some_and(|it| it.cached_remotely),
        }
    }
}

/// A number that Bazel may give a meaning one day says nothing yet.
fn status(number: i32) -> Status {
    Status::from_number(number.into())
        .filter(|status| *status != Status::Skipped)
        .unwrap_or_default()
}
