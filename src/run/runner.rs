//! Runs a job through Bazel, wave by wave, and records what comes of it.
//!
//! Each wave is one `bazel test`. Its results are stored before the next wave starts, so that a
//! runner which dies loses little.

use std::collections::VecDeque;
use std::path::PathBuf;

use foldhash::HashMap;

use super::completion::completed;
use super::flaky::{self, Retries};
use super::recording::Recording;
use super::summary::RunSummary;
use super::tags::TagArguments;
use crate::bazel::{self, Bazel, Console, Exit, Startup, TestCommand, TestFlags, TestReport, Verb};
use crate::config::{Lane, Quarantine};
use crate::error::{Error, Result};
use crate::events::Translator;
use crate::label::Label;
use crate::plan::job::{Job, Task};
use crate::plan::waves::Wave;
use crate::project::{Checkout, Project};
use crate::results::bep::Invocation;
use crate::results::{Outcome, Run};
use crate::store::Location;

/// How to run jobs.
pub struct Runner<'r> {
    pub startup: &'r Startup,
    /// With [`Verb::Build`], the job must have no tests, and nothing is recorded.
    pub verb: Verb,
    pub retries: Retries,
    pub max_waves: usize,
    /// Whether a wave that fails is the last.
    pub fails_fast: bool,
}

/// A job, and where it is to run.
#[derive(Clone, Copy)]
pub struct Work<'w> {
    pub project: &'w Project,
    /// What was on disk before the run.
    pub checkout: &'w Checkout,
    pub job: &'w Job,
    /// The commit that the job's change began at. Empty if there is none.
    pub base: &'w str,
    /// The user's flags for `bazel test`.
    pub flags: &'w [String],
    /// The tests whose failures do not count for the exit code.
    pub quarantine: &'w Quarantine,
    /// The lane that the results are recorded under.
    pub lane: Option<&'w Lane>,
}

impl Runner<'_> {
    /// The waves that [`Runner::run`] would start. Bazel is not started.
    pub fn waves<'w>(&self, work: &Work<'w>) -> Result<Vec<Wave<'w>>> {
        let bazel = self.bazel(work.project)?;
        let command = TestCommand::new(&bazel, self.verb, work.flags, Console::Shared);
        Ok(self.split(work.job, command.flags()))
    }

    /// Runs the job. `on_wave` is told of each wave, its number from 1, and how many there are.
    pub fn run(&self, work: &Work, on_wave: &dyn Fn(&Wave, usize, usize)) -> Result<RunSummary> {
        let _span = tracing::info_span!("run tests").entered();
        let job = work.job;
        let bazel = self.bazel(work.project)?;
        let mut command = TestCommand::new(&bazel, self.verb, work.flags, Console::Shared);
        let mut waves = VecDeque::from(self.split(job, command.flags()));
        let unchecked = job.whole().unchecked_labels();
        let tags = TagArguments::new(&bazel, command.flags(), &job.filter.tags, &unchecked)?;

        let translator = Translator::new(work.project);
        let mut collector = Collector::new(work, self.verb);
        let mut number = 0;
        while let Some(wave) = waves.pop_front() {
            if bazel::is_interrupted() {
                collector.summary.exit = Exit::INTERRUPTED;
                break;
            }
            number += 1;
            on_wave(&wave, number, number + waves.len());
            let mut flags = self.retries.flags(&wave);
            if self.verb != Verb::Build && flaky::may_hold_quarantined(&wave, work.quarantine) {
                flags.push("--test_keep_going".into());
            }
            let mut report = run_wave(&mut command, &wave, flags, &tags)?;
            translator.translate(&mut report.invocation);
            let exit = collector.add(&wave, &report);
            if self.stops_after(exit) {
                break;
            }
            // A wrapper named an event file, which the next wave will overwrite. So that wave is the
            // last and holds everything. Bazel takes what has passed from its cache.
            if !waves.is_empty() && report.flags.names_event_file() {
                waves = VecDeque::from([job.whole()]);
            }
        }
        Ok(collector.finish())
    }

    fn bazel(&self, project: &Project) -> Result<Bazel> {
        let bazel = Bazel::new(self.startup, &project.checked_out_dir()?);
        Ok(project.shield(bazel))
    }

    fn split<'j>(&self, job: &'j Job, flags: &TestFlags) -> Vec<Wave<'j>> {
        // Each wave would overwrite the event file or the coverage report, or test the rc file's
        // targets again.
        if self.verb == Verb::Coverage || flags.names_event_file() || flags.adds_targets() {
            job.waves(1)
        } else {
            job.waves(self.max_waves)
        }
    }

    fn stops_after(&self, exit: Exit) -> bool {
        match exit {
            Exit::SUCCESS => false,
            Exit::INTERRUPTED | Exit::BAD_USAGE => true,
            _ => self.fails_fast,
        }
    }
}

/// Runs one wave. The report keeps only the exclusions that tapsel did not add itself.
fn run_wave(
    command: &mut TestCommand,
    wave: &Wave,
    mut flags: Vec<String>,
    tags: &TagArguments,
) -> Result<TestReport> {
    let mut patterns: Vec<String> = wave.patterns().map(String::from).collect();
    if !wave.unchecked_labels().is_empty() {
        patterns.extend_from_slice(&tags.exclusions);
        flags.extend_from_slice(&tags.flags);
    }
    let mut report = command.run(&patterns, &flags)?;
    for pattern in &patterns {
        report.invocation.exclusions.remove(pattern);
    }
    Ok(report)
}

/// Takes the report of each wave into the summary and the store.
struct Collector<'w> {
    work: Work<'w>,
    /// What the results have in common: the commit, and the state of the work tree.
    run: Run,
    recording: Recording<'w>,
    summary: RunSummary,
    /// Whether any wave has run.
    has_run: bool,
    /// Whether the events of every wave were read to their end.
    has_all_events: bool,
    /// The flags by which Bazel left out tests in the last wave.
    test_filters: Vec<String>,
}

impl<'w> Collector<'w> {
    fn new(work: &Work<'w>, verb: Verb) -> Self {
        Self {
            work: *work,
            run: Run {
                base: work.base.into(),
                ..work.checkout.run()
            },
            recording: Recording::new(work.project),
            summary: RunSummary {
                verb,
                quarantine: work.quarantine.clone(),
                ..RunSummary::default()
            },
            has_run: false,
            has_all_events: true,
            test_filters: Vec::new(),
        }
    }

    /// Takes in a wave, and returns the exit code that counts for it.
    fn add(&mut self, wave: &Wave, report: &TestReport) -> Exit {
        self.has_run = true;
        self.has_all_events &= report.events_error.is_none();
        self.test_filters = report.flags.test_filters();
        // After any other code, Bazel's own error explains the missing events.
        if let Some(error) = &report.events_error
            && report.exit.is_verdict()
        {
            let warning = format!("some results are not known: {error}");
            self.summary.warnings.push(warning);
        }
        if !self.is_work_tree_unchanged() {
            self.run.edits = Run::UNKNOWN_EDITS.into();
        }

        // A build says nothing of how a test goes, not even of one that Bazel skips.
        let results = match self.summary.verb {
            Verb::Build => Vec::new(),
            _ => results(&self.run, self.work.lane, &report.invocation, wave),
        };
        let outcomes = results.iter().map(|(_, outcome)| outcome);
        let exit = flaky::exit_after_quarantine(report, outcomes.clone(), self.work.quarantine);
        self.summary.add(report, exit, outcomes.clone());
        let is_clean = self.run.edits.is_empty();
        if is_clean && report.exit.is_verdict() && report.events_error.is_none() {
            let completed = completed(wave, report, outcomes);
            self.summary.completed.extend(completed);
        }
        self.recording.add(results);
        exit
    }

    fn is_work_tree_unchanged(&self) -> bool {
        let now = self.work.project.checkout_now();
        now.is_ok_and(|now| self.work.checkout.is_still(&now))
    }

    fn finish(self) -> RunSummary {
        let nothing_ran = self.nothing_ran_warning();
        let mut summary = self.summary;
        summary.warnings.extend(nothing_ran);
        if self.run.edits == Run::UNKNOWN_EDITS {
            let warning = "the work tree changed during the run, so later results are marked dirty";
            summary.warnings.push(warning.into());
        }
        match self.recording.finish() {
            Some(warning) => {
                // A wildcard must stay owed, since the failures inside it are not in the store.
                summary.completed.clear();
                summary.warnings.push(warning);
            }
            None => summary.is_recorded = self.has_run && summary.verb != Verb::Build,
        }
        summary
    }

    /// A warning if Bazel succeeded without running any of the job's tests.
    fn nothing_ran_warning(&self) -> Option<String> {
        let tests = &self.work.job.tests;
        if tests.is_empty() || self.summary.exit != Exit::SUCCESS || !self.has_all_events {
            return None;
        }
        let has_wildcard = tests.iter().any(|it| Label::new(&it.label).is_wildcard());
        // A wildcard's suites can bring in a test of any package.
        let has_verdict = if has_wildcard {
            !self.summary.outcomes.is_empty()
        } else {
            tests.iter().any(|it| self.summary.has_verdict(&it.label))
        };
        if has_verdict {
            return None;
        }
        const WARNING: &str = "no test ran, since Bazel's flags leave out every selected test";
        if !self.test_filters.is_empty() {
            return Some(format!("{WARNING}: {}", self.test_filters.join(" ")));
        }
        // With no filter, a wildcard may simply hold no test.
        if self.summary.not_run(self.work.job).is_empty() {
            return None;
        }
        Some(format!("{WARNING}; check the flags and rc files"))
    }
}

/// The results of a wave as they are stored, each with what the plan knew of its test.
fn results(
    run: &Run,
    lane: Option<&Lane>,
    invocation: &Invocation,
    wave: &Wave,
) -> Vec<(Run, Outcome)> {
    let tasks: HashMap<&str, &Task> = wave
        .tests
        .iter()
        .map(|task| (task.label.as_str(), task))
        .collect();
    let mut results = Vec::new();
    for (configuration, mut outcome) in invocation.outcomes(|label| tasks.contains_key(label)) {
        // A test that a wildcard brought in has the wildcard's distance.
        let task = Label::new(&outcome.target)
            .with_wildcards()
            .find_map(|pattern| tasks.get(pattern.as_str()));
        if let Some(task) = task {
            outcome.distance = Some(task.distance);
            outcome.reached_by = task.reached_by;
            outcome.relevance = task.relevance;
        }
        let run = Run {
            invocation: invocation.id.clone(),
            configuration,
            ..run.clone()
        };
        results.push((run.in_lane(lane), outcome));
    }
    results
}

impl Project {
    /// Keeps the store's password from Bazel. With another kind of store, `PGPASSWORD` is meant for
    /// the tests.
    pub(crate) fn shield(&self, bazel: Bazel) -> Bazel {
        if matches!(self.store, Ok(Location::Postgres(_))) {
            bazel.without("PGPASSWORD")
        } else {
            bazel
        }
    }

    /// The workspace's directory on disk. Fails in a bare repository.
    pub fn checked_out_dir(&self) -> Result<PathBuf> {
        self.work_dir().ok_or_else(|| {
            Error::request("a bare repository has no files to test").hint("clone it first")
        })
    }
}
