//! Bisects the suspects with Bazel, in a temporary copy of the repository.
//!
//! The copy has its own output base, and none of the files that git ignores. The user's work tree is not touched, and the
//! runs are not recorded. Only a finding is.

use std::path::PathBuf;

use super::all::pool;
use super::investigation::Investigation;
use crate::bazel::{self, Bazel, Console, Exit, Scratch, Startup};
use crate::error::{Error, Result};
use crate::events::Translator;
use crate::plan::bisect::{Bisection, Finding, NextStep, Trials};
use crate::project::Project;
use crate::results::Status;

/// How many steps a commit gets to show a pass that the finding relies on.
const MAX_CHECKS: usize = 3;

/// How to run Bazel for a bisection.
pub struct Bisector<'b> {
    pub program: &'b Startup,
    /// Flags for `bazel test`.
    pub flags: &'b [String],
    pub console: Console,
    /// Is told each test and commit before it is tried, and how many times the test runs there.
    pub on_step: &'b dyn Fn(&str, &str, u32),
}

/// The temporary copy, and Bazel in it.
struct WorkingCopy {
    bazel: Bazel,
    directory: PathBuf,
    git_state: PathBuf,
}

/// Runs the test this many times at a commit.
type TryCommit<'t> = dyn FnMut(&str, u32) -> Result<Trials> + 't;

impl Bisector<'_> {
    /// Bisects each investigation whose finding is not remembered, on one server. Returns warnings.
    ///
    /// Those with the fewest suspects go first, since each finding narrows the searches that follow.
    pub fn run(
        &self,
        project: &Project,
        investigations: &mut [Investigation],
    ) -> Result<Vec<String>> {
        let scratch = Scratch::new()?;
        let directory = scratch.folder()?;
        let copy = WorkingCopy {
            bazel: project.shield(scratch.bazel(self.program, &directory.join(&project.root))),
            directory,
            git_state: scratch.folder()?,
        };
        let mut order: Vec<usize> = (0..investigations.len()).collect();
        order.retain(|index| !investigations[*index].is_remembered);
        order.sort_by_key(|index| investigations[*index].suspects.len());
        let mut warnings = Vec::new();
        for index in order {
            let investigation = &mut investigations[index];
            self.bisect(project, &copy, investigation)?;
            if let Err(error) = investigation.remember(project) {
                let label = &investigation.label;
                warnings.push(format!("the finding on {label} is not recorded: {error}"));
            }
            pool(investigations);
        }
        Ok(warnings)
    }

    /// Runs the test until a finding stands, and puts that and each suspect's runs into the investigation.
    fn bisect(
        &self,
        project: &Project,
        copy: &WorkingCopy,
        investigation: &mut Investigation,
    ) -> Result<()> {
        let translator = Translator::new(project);
        let label = investigation.label.as_str();
        let mut bazel_runs = 0;
        let mut try_commit = |commit: &str, runs: u32| {
            let _span = tracing::info_span!("try commit", commit).entered();
            (self.on_step)(label, commit, runs);
            bazel_runs += 1;
            project
                .repository
                .move_copy(commit, &copy.directory, &copy.git_state)?;
            let mut flags = self.flags.to_vec();
            flags.push("--cache_test_results=no".into());
            flags.push(format!("--runs_per_test={runs}"));
            // If Bazel forgave failed runs, they would come back as flakes, and each would count as a pass too.
            flags.push("--noruns_per_test_detects_flakes".into());
            let mut tested = copy.bazel.test([label].into_iter(), &flags, self.console)?;
            bazel::check_interrupt()?;
            if ![Exit::SUCCESS, Exit::BUILD_FAILED, Exit::TESTS_FAILED].contains(&tested.exit) {
                let message = format!("Bazel exited with {} at {commit:.10}", tested.exit.0);
                return Err(Error::bazel(message));
            }
            translator.translate(&mut tested.invocation);
            let outcomes = tested.invocation.outcomes(|other| other == label);
            let statuses = outcomes.iter().map(|(_, outcome)| outcome.status);
            Ok(count_trials(statuses, investigation.recorded_failure))
        };

        let (bisection, mut finding) = search(investigation, &mut try_commit)?;
        if let Some(commit) = assumed_to_pass(project, investigation, finding)?
            && always_fails(&commit, bisection.runs_per_step(), &mut try_commit)?
        {
            finding = Finding::Undeclared;
        }

        investigation.finding = finding;
        investigation.bazel_runs = bazel_runs;
        let posteriors = bisection.posteriors();
        for (place, suspect) in (1..).zip(&mut investigation.suspects) {
            let trials = bisection.trials(place);
            suspect.passes = trials.passes;
            suspect.failures = trials.failures;
            suspect.chance = match finding {
                Finding::Undeclared => 0.0,
                _ => posteriors[place],
            };
        }
        Ok(())
    }
}

/// The commit of one of a [`Bisection`]'s places.
fn commit_at(investigation: &Investigation, place: usize) -> String {
    match place {
        0 => investigation.good.id.to_string(),
        _ => investigation.suspects[place - 1].commit.clone(),
    }
}

/// Tries the commits that the bisection asks for, until it has a finding.
fn search(
    investigation: &Investigation,
    try_commit: &mut TryCommit,
) -> Result<(Bisection, Finding)> {
    let weights: Vec<f64> = investigation
        .suspects
        .iter()
        .map(|suspect| suspect.chance)
        .collect();
    let mut bisection = Bisection::new(&weights, investigation.flake_rate);
    loop {
        match bisection.next_step() {
            NextStep::Run { place, runs } => {
                let trials = try_commit(&commit_at(investigation, place), runs)?;
                bisection.record(place, trials);
            }
            NextStep::Done(finding) => return Ok((bisection, finding)),
        }
    }
}

/// The commit that a finding needs to pass, if the test has not been run there.
///
/// The search takes every commit to behave as the last suspect before it. That is false if the test reads something that
/// it does not declare. A culprit rests on it for the culprit's parent, and a flake for the end of the range.
fn assumed_to_pass(
    project: &Project,
    investigation: &Investigation,
    finding: Finding,
) -> Result<Option<String>> {
    let (assumed, place_that_passed) = match finding {
        Finding::Culprit(index) => {
            let parent = format!("{}^", investigation.suspects[index].commit);
            (project.repository.commit(&parent)?.id, index)
        }
        Finding::Flaky => (investigation.bad.id, investigation.suspects.len()),
        _ => return Ok(None),
    };
    let assumed = assumed.to_string();
    if assumed == commit_at(investigation, place_that_passed) {
        return Ok(None);
    }
    Ok(Some(assumed))
}

/// Whether the test fails in every run of [`MAX_CHECKS`] steps at a commit.
fn always_fails(commit: &str, runs: u32, try_commit: &mut TryCommit) -> Result<bool> {
    for _ in 0..MAX_CHECKS {
        let trials = try_commit(commit, runs)?;
        if trials.passes > 0 || trials.is_untestable {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Counts the runs at one commit that show the recorded kind of failure, and those that do not.
fn count_trials(statuses: impl Iterator<Item = Status>, recorded: Option<Status>) -> Trials {
    let seeks_build_failure = recorded == Some(Status::FailedToBuild);
    let seeks_test_failure = recorded.is_some() && !seeks_build_failure;
    let mut trials = Trials::default();
    for status in statuses.filter(|status| status.is_verdict()) {
        match status {
            // A commit that does not build says nothing about a test that builds and then fails.
            Status::FailedToBuild if seeks_test_failure => {}
            Status::FailedToBuild => trials.failures += 1,
            // A commit that builds is not the cause of a failure to build, however its test goes.
            _ if seeks_build_failure => trials.passes += 1,
            Status::Passed => trials.passes += 1,
            Status::Flaky => {
                trials.passes += 1;
                trials.failures += 1;
            }
            _ => trials.failures += 1,
        }
    }
    trials.is_untestable = trials.passes + trials.failures == 0;
    trials
}
