//! What came of a job, over all its waves.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::bazel::Exit;
use crate::label;
use crate::plan::job::Job;
use crate::results::bep::{Invocation, RunFilters};
use crate::results::{Outcome, Status};

#[derive(Default)]
pub struct Tally {
    /// The gravest of the waves'.
    pub exit: Exit,
    /// Each test's worst.
    pub outcomes: BTreeMap<String, Outcome>,
    /// Other targets that failed to build.
    pub broken: BTreeSet<String>,
    /// The wildcards and other targets that were seen through on a clean work tree.
    pub completed: Vec<String>,
    /// The configuration that Bazel ran under. Empty if not known.
    pub configuration: String,
    /// For each wave, the options by which Bazel left out tests or cases.
    pub filters: Vec<RunFilters>,
    /// Whether Bazel ran, and the store took all that came of it.
    pub is_recorded: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    NotRun,
    Skipped,
    Cached,
    Passed,
    Flaky,
    Failed,
}

/// What the selection flags would have done to a run of all affected tests.
#[derive(serde::Serialize)]
pub struct Shadow<'s> {
    pub tests: usize,
    pub deferred: usize,
    pub seconds: f64,
    pub seconds_saved: f64,
    pub failures: usize,
    pub missed: Vec<&'s str>,
}

impl Class {
    pub fn of(outcome: &Outcome) -> Class {
        match outcome.status {
            status if status.is_failure() => Class::Failed,
            status if status.is_pass() && outcome.is_cached => Class::Cached,
            Status::Passed => Class::Passed,
            Status::Flaky => Class::Flaky,
            Status::Skipped => Class::Skipped,
            _ => Class::NotRun,
        }
    }
}

impl Tally {
    /// Notes the options that one wave ran under.
    pub(crate) fn note_options(&mut self, invocation: &Invocation) {
        if self.configuration.is_empty() {
            self.configuration = invocation.configuration();
        }
        self.filters.push(invocation.filters.clone());
    }

    pub(crate) fn add<'o>(
        &mut self,
        exit: Exit,
        outcomes: impl Iterator<Item = &'o Outcome>,
        broken: impl Iterator<Item = &'o str>,
    ) {
        self.exit = self.exit.graver(exit);
        for outcome in outcomes {
            if self
                .outcomes
                .get(&outcome.target)
                .is_none_or(|other| Class::of(other) < Class::of(outcome))
            {
                self.outcomes
                    .insert(outcome.target.clone(), outcome.clone());
            }
        }
        self.broken.extend(
            broken
                .filter(|label| !self.outcomes.contains_key(*label))
                .map(String::from),
        );
    }

    pub fn of_class(&self, class: Class) -> impl Iterator<Item = &Outcome> {
        self.outcomes
            .values()
            .filter(move |outcome| Class::of(outcome) == class)
    }

    /// The job's tests that have no verdict: Bazel stopped early, or its own flags left them out.
    pub fn not_run<'j>(&self, job: &'j Job) -> Vec<&'j str> {
        let has_run = |label: &str| {
            self.outcomes
                .get(label)
                .is_some_and(|outcome| Class::of(outcome) != Class::NotRun)
        };
        job.tests
            .iter()
            .map(|task| &*task.label)
            .filter(|it| !has_run(it) && !label::is_wildcard(it))
            .collect()
    }

    /// For a run of all that `selection` holds, the deferred too. A cached test costs nothing either way.
    pub fn shadow(&self, selection: &Job) -> Shadow<'_> {
        let tests = selection.tests.iter().map(|task| &task.label);
        let selected: HashSet<&str> = tests.chain(&selection.builds).map(String::as_str).collect();
        let is_deferred =
            |label: &str| !label::patterns_over(label).any(|pattern| selected.contains(&*pattern));
        let deferred = || {
            self.outcomes
                .values()
                .filter(|outcome| is_deferred(&outcome.target))
        };
        let cost = |outcome: &Outcome| {
            outcome
                .seconds
                .filter(|_| !outcome.is_cached)
                .unwrap_or(0.0)
        };
        let failures = || {
            self.of_class(Class::Failed)
                .map(|outcome| &outcome.target)
                .chain(&self.broken)
        };
        Shadow {
            tests: self.outcomes.len(),
            deferred: deferred().count(),
            seconds: self
                .outcomes
                .values()
                .map(cost)
                .fold(0.0, |sum, cost| sum + cost),
            seconds_saved: deferred().map(cost).fold(0.0, |sum, cost| sum + cost),
            failures: failures().count(),
            missed: failures()
                .map(String::as_str)
                .filter(|label| is_deferred(label))
                .collect(),
        }
    }
}
