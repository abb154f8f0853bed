//! What came of a job, over all its waves.
//!
//! A test can have several outcomes: one for each configuration and repeated run, and more if two
//! waves hold it. The summary keeps the worst of them.

use std::collections::{BTreeMap, BTreeSet};

use super::flaky::is_forgiven;
use crate::bazel::{Exit, TestReport, Verb};
use crate::config::Quarantine;
use crate::label::Label;
use crate::plan::job::Job;
use crate::results::bep::RunFilters;
use crate::results::{Outcome, Status};

/// The results of a job.
#[derive(Default)]
pub struct RunSummary {
    pub verb: Verb,
    pub quarantine: Quarantine,
    /// The failed tests that have flaked lately, each with how often.
    pub known_flakes: BTreeMap<String, u32>,
    /// The gravest exit code of any wave. The failures of tests in quarantine do not count.
    pub exit: Exit,
    /// The worst outcome of each test, by label.
    pub outcomes: BTreeMap<String, Outcome>,
    /// The targets that are not tests and failed to build.
    pub broken: BTreeSet<String>,
    /// The wildcards and builds that Bazel finished on a clean work tree.
    pub completed: Vec<String>,
    /// The configuration that Bazel ran under. Empty if it is not known.
    pub configuration: String,
    /// For each wave, the options by which Bazel left out tests or cases.
    pub filters: Vec<RunFilters>,
    /// The patterns by which the user's rc files, flags or wrapper took targets away, each with its `-`.
    pub exclusions: BTreeSet<String>,
    /// Whether Bazel ran, and the store took all its results.
    pub is_recorded: bool,
    pub warnings: Vec<String>,
}

/// The heading under which the summary counts a test. A later one is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestClass {
    /// Bazel reached no verdict.
    NotRun,
    /// The test is incompatible with the platform.
    Skipped,
    /// The test passed in an earlier run.
    Cached,
    Passed,
    Flaky,
    /// The test failed, and is in quarantine.
    Quarantined,
    Failed,
}

impl RunSummary {
    fn class_of(&self, outcome: &Outcome) -> TestClass {
        match outcome.status {
            _ if is_forgiven(outcome, &self.quarantine) => TestClass::Quarantined,
            status if status.is_failure() => TestClass::Failed,
            status if status.is_pass() && outcome.is_cached => TestClass::Cached,
            Status::Passed => TestClass::Passed,
            Status::Flaky => TestClass::Flaky,
            Status::Skipped => TestClass::Skipped,
            _ => TestClass::NotRun,
        }
    }

    /// Adds one wave's report, the exit code that counts for it, and the outcomes that were read from it.
    pub(super) fn add<'o>(
        &mut self,
        report: &TestReport,
        exit: Exit,
        outcomes: impl Iterator<Item = &'o Outcome>,
    ) {
        self.exit = self.exit.graver(exit);
        if self.configuration.is_empty() {
            self.configuration = report.invocation.configuration();
        }
        self.filters.push(report.invocation.filters.clone());
        self.exclusions
            .extend(report.invocation.exclusions.iter().cloned());
        for outcome in outcomes {
            let is_worse = match self.outcomes.get(&outcome.target) {
                Some(kept) => self.class_of(outcome) > self.class_of(kept),
                None => true,
            };
            if is_worse {
                self.outcomes
                    .insert(outcome.target.clone(), outcome.clone());
            }
        }
        for label in report.invocation.broken() {
            if !self.outcomes.contains_key(label) {
                self.broken.insert(label.to_owned());
            }
        }
    }

    /// The outcomes of one class, by label.
    pub fn of_class(&self, class: TestClass) -> impl Iterator<Item = &Outcome> {
        self.outcomes
            .values()
            .filter(move |outcome| self.class_of(outcome) == class)
    }

    /// The job's tests that have no verdict: Bazel stopped early, or its flags left them out.
    pub fn not_run<'j>(&self, job: &'j Job) -> Vec<&'j str> {
        let labels = job.tests.iter().map(|task| task.label.as_str());
        labels
            .filter(|label| !Label::new(label).is_wildcard() && !self.has_verdict(label))
            .collect()
    }

    /// Whether Bazel ran a test, took it from its cache, failed to build it or found it incompatible.
    pub(super) fn has_verdict(&self, label: &str) -> bool {
        self.outcomes
            .get(label)
            .is_some_and(|outcome| self.class_of(outcome) != TestClass::NotRun)
    }
}
