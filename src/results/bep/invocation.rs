//! Gathers the events of one Bazel invocation.
//!
//! Events come in any order, and say little about a target that failed early. So an [`Invocation`] first collects
//! them, and then answers which tests had which outcomes, and which targets built.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use jiff::Timestamp;

use super::attempts::{TargetResults, status_from_number};
use super::events::{Aborted, Completed, Configuration, Configured, Event, TargetId, Time};
use super::metadata::SourceMetadata;
use super::options::RunFilters;
use crate::results::outcome::{Outcome, Run, Status};
use crate::results::target::canonical_target;

/// What one Bazel command did.
///
/// Labels are kept as text, since a stream from elsewhere may hold any.
#[derive(Default)]
pub struct Invocation {
    pub id: String,
    pub start: Timestamp,
    /// The directory that Bazel ran in.
    pub workspace: String,
    /// Whether Bazel gave up on some target before it had an outcome.
    pub is_cut_short: bool,
    pub filters: RunFilters,
    /// The target patterns that start with `-`, also those of rc files and wrappers.
    pub exclusions: BTreeSet<String>,
    pub metadata: SourceMetadata,
    /// The checksum of the top-level configuration, which Bazel reports before any other. Empty if not known.
    configuration: String,
    /// Whether the event `buildFinished` has come. More events may follow it.
    is_finished: bool,
    /// The targets that are known to be tests.
    tests: BTreeSet<String>,
    /// The targets that were built with success.
    built: Vec<String>,
    /// The targets that failed to load or analyze. The stream does not say whether they are tests.
    unconfigured: BTreeSet<String>,
    /// The targets that ran as tests, failed to build, or were skipped.
    targets: BTreeMap<ConfiguredTarget, TargetResults>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ConfiguredTarget {
    label: String,
    /// Its checksum.
    configuration: String,
}

impl Invocation {
    pub(super) fn add_event(&mut self, event: Event) {
        let id = event.id.unwrap_or_default();
        let abort_reason = event.aborted.map(|aborted| aborted.reason);
        if let Some(started) = event.started {
            let millis = Time::millis(started.start_time, started.start_time_millis);
            self.start = Timestamp::from_millisecond(millis).unwrap_or_default();
            self.id = started.uuid;
            self.workspace = started.workspace_directory;
        } else if let Some(options) = event.options_parsed {
            self.filters = RunFilters::parse(&options.cmd_line);
        } else if let Some(id) = id.pattern {
            let patterns = id.pattern.into_iter();
            let exclusions = patterns.filter(|pattern| pattern.starts_with('-'));
            self.exclusions.extend(exclusions);
        } else if let Some(configuration) = id.configuration {
            // Files and package groups have the configuration `none`.
            if self.configuration.is_empty() && configuration.id != "none" {
                self.configuration = configuration.id;
            }
        } else if let Some(build) = event.build_metadata {
            for (key, value) in build.metadata {
                self.metadata.add(&key, value);
            }
        } else if let Some(status) = event.workspace_status {
            for item in status.item {
                self.metadata.add(&item.key, item.value);
            }
        } else if let Some(target) = id.target_configured {
            self.add_configured(target, event.configured, abort_reason);
        } else if let Some(target) = id.target_completed {
            self.add_completed(target, event.completed, abort_reason);
        } else if let (Some(mut id), Some(result)) = (id.test_result, event.test_result) {
            let test = self.test_mut(&id.label, id.configuration.take());
            test.add_attempt(&id, &result);
        } else if let Some(id) = id.test_summary {
            if let Some(summary) = event.test_summary {
                let test = self.test_mut(&id.label, id.configuration);
                test.status
                    .get_or_insert(status_from_number(summary.overall_status));
            } else {
                self.is_cut_short = true;
            }
        }
        self.is_finished |= event.finished.is_some();
    }

    /// Notes the end of a target's analysis. An aspect's says nothing about the target.
    fn add_configured(
        &mut self,
        target: TargetId,
        configured: Option<Configured>,
        abort_reason: Option<i32>,
    ) {
        if !target.aspect.is_empty() {
            return;
        }
        let label = canonical_target(&target.label).into_owned();
        let has_failed = matches!(
            abort_reason,
            Some(Aborted::LOADING_FAILURE | Aborted::ANALYSIS_FAILURE)
        );
        let is_test = configured.is_some_and(|rule| rule.target_kind.ends_with("_test rule"));
        // After the end, Bazel gives the build's own reason for each target that it never came to.
        if has_failed && !self.is_finished {
            self.unconfigured.insert(label);
        } else if is_test {
            self.tests.insert(label);
        } else if abort_reason.is_some() {
            self.is_cut_short = true;
        }
    }

    /// Notes the end of a target's build. An aspect's says nothing about the target.
    fn add_completed(
        &mut self,
        target: TargetId,
        completed: Option<Completed>,
        abort_reason: Option<i32>,
    ) {
        if !target.aspect.is_empty() {
            return;
        }
        let status = match completed {
            Some(completed) if completed.success => {
                self.built.push(canonical_target(&target.label).into());
                return;
            }
            Some(_) => Status::FailedToBuild,
            None if abort_reason == Some(Aborted::SKIPPED) => Status::Skipped,
            None => {
                self.is_cut_short = true;
                return;
            }
        };
        let results = self.target_mut(&target.label, target.configuration);
        results.status.get_or_insert(status);
    }

    fn target_mut(
        &mut self,
        label: &str,
        configuration: Option<Configuration>,
    ) -> &mut TargetResults {
        let target = ConfiguredTarget {
            label: canonical_target(label).into(),
            configuration: configuration.unwrap_or_default().id,
        };
        self.targets.entry(target).or_default()
    }

    /// As `target_mut`, and also notes that the target is a test.
    fn test_mut(
        &mut self,
        label: &str,
        configuration: Option<Configuration>,
    ) -> &mut TargetResults {
        self.tests.insert(canonical_target(label).into());
        self.target_mut(label, configuration)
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
        for (mut target, results) in take(&mut self.targets) {
            target.label = rename(target.label);
            self.targets.insert(target, results);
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

    /// Returns the outcomes of the tests in the order of their times, each after its configuration.
    ///
    /// `is_test` is asked only about the targets that failed to load or analyze.
    pub fn outcomes(&self, mut is_test: impl FnMut(&str) -> bool) -> Vec<(String, Outcome)> {
        let mut outcomes = Vec::new();
        for (target, results) in &self.targets {
            if !self.tests.contains(&target.label) {
                continue;
            }
            for outcome in results.outcomes(&target.label, self.start) {
                outcomes.push((self.configuration_or(&target.configuration), outcome));
            }
        }
        for label in &self.unconfigured {
            if is_test(label) {
                let outcome = Outcome {
                    target: label.clone(),
                    time: self.start,
                    status: Status::FailedToBuild,
                    ..Outcome::default()
                };
                outcomes.push((self.configuration(), outcome));
            }
        }
        outcomes.sort_by_key(|(_, outcome)| outcome.time);
        outcomes
    }

    /// The targets that were built, or skipped as incompatible.
    pub fn sound(&self) -> impl Iterator<Item = &str> {
        let built = self.built.iter().map(String::as_str);
        self.labels_with(Status::Skipped).chain(built)
    }

    /// The targets that failed to load, analyze or build, tests among them.
    pub fn broken(&self) -> impl Iterator<Item = &str> {
        let unconfigured = self.unconfigured.iter().map(String::as_str);
        self.labels_with(Status::FailedToBuild).chain(unconfigured)
    }

    fn labels_with(&self, status: Status) -> impl Iterator<Item = &str> {
        self.targets
            .iter()
            .filter(move |(_, results)| results.status == Some(status))
            .map(|(target, _)| target.label.as_str())
    }
}
