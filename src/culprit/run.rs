//! Bisects the suspects with Bazel, in a temporary copy of the repository.

use std::path::Path;

use super::Inquiry;
use crate::bazel::{self, Console, Exit, Scratch};
use crate::error::{Error, Result};
use crate::plan::bisect::{Bisection, Finding, Trials};
use crate::project::Project;
use crate::results::Status;

/// How many steps a commit gets to show a pass that the finding relies on.
const MAX_CHECKS: usize = 3;

pub struct Prober<'p> {
    pub program: &'p Path,
    /// For `bazel test`.
    pub flags: &'p [String],
    pub console: Console,
    /// Is told each commit, and how often the test runs there.
    pub on_step: &'p dyn Fn(&str, u32),
}

impl Prober<'_> {
    pub fn bisect(&self, project: &Project, inquiry: &mut Inquiry) -> Result<()> {
        let scratch = Scratch::new()?;
        let (folder, state) = (scratch.folder()?, scratch.folder()?);
        let (bazel, mut steps) = (
            project.shield(scratch.bazel(self.program, &folder.join(&project.root))),
            0,
        );
        let mut probe = |commit: &str, runs: u32| {
            (self.on_step)(commit, runs);
            steps += 1;
            project.repository.move_copy(commit, &folder, &state)?;
            let own = [
                "--cache_test_results=no".into(),
                format!("--runs_per_test={runs}"),
            ];
            let tested = bazel.test(
                [&*inquiry.label].into_iter(),
                &[self.flags, &own].concat(),
                self.console,
            )?;
            bazel::check_interrupt()?;
            if ![Exit::SUCCESS, Exit::BUILD_FAILED, Exit::TESTS_FAILED].contains(&tested.exit) {
                return Err(Error::request(format!(
                    "Bazel exited with {} at {commit:.10}",
                    tested.exit.0
                )));
            }
            let outcomes = tested.invocation.outcomes(|label| label == inquiry.label);
            Ok(inquiry.trials(outcomes.iter().map(|(_, outcome)| outcome.status)))
        };
        let suspects = inquiry
            .suspects
            .iter()
            .map(|suspect| suspect.commit.clone());
        let places: Vec<String> = [inquiry.good.id.to_string()]
            .into_iter()
            .chain(suspects)
            .collect();
        let weights: Vec<f64> = inquiry
            .suspects
            .iter()
            .map(|suspect| suspect.score)
            .collect();
        let mut bisection = Bisection::new(&weights, inquiry.flake_rate);
        let finding = loop {
            match bisection.next() {
                Ok((place, runs)) => bisection.record(place, probe(&places[place], runs)?),
                Err(finding) => break finding,
            }
        };

        // The search took each commit to behave as the suspect before it. The finding rests on that for one of them.
        let twins = match finding {
            Finding::Culprit(index) => Some((
                index,
                project
                    .repository
                    .commit(&format!("{}^", places[index + 1]))?
                    .id,
            )),
            Finding::Flaky => Some((places.len() - 1, inquiry.bad.id)),
            _ => None,
        };
        let unchecked = twins
            .map(|(place, twin)| (place, twin.to_string()))
            .filter(|(place, twin)| places[*place] != *twin);
        let mut always_fails = unchecked.is_some();
        for (_, twin) in std::iter::repeat_n(unchecked, MAX_CHECKS).flatten() {
            always_fails = always_fails
                && probe(&twin, bisection.runs()).map(|it| it.passes == 0 && !it.is_untestable)?;
        }
        (inquiry.finding, inquiry.steps) = (
            if always_fails {
                Finding::Undeclared
            } else {
                finding
            },
            steps,
        );
        for ((suspect, place), chance) in inquiry
            .suspects
            .iter_mut()
            .zip(1..)
            .zip(&bisection.beliefs()[1..])
        {
            let Trials {
                passes, failures, ..
            } = bisection.trials(place);
            (suspect.chance, suspect.passes, suspect.failures) =
                (if always_fails { 0.0 } else { *chance }, passes, failures);
        }
        Ok(())
    }
}

impl Inquiry {
    /// A commit that does not build says nothing about a test that builds and then fails. One that builds is not the
    /// cause of a failure to build, however its test goes.
    fn trials(&self, statuses: impl Iterator<Item = Status>) -> Trials {
        let mut trials = Trials::default();
        for status in statuses.filter(|status| status.is_verdict()) {
            match (status, self.fails_to_build) {
                (Status::FailedToBuild, Some(false)) => {}
                (Status::FailedToBuild, _) => trials.failures += 1,
                (Status::Passed, _) | (_, Some(true)) => trials.passes += 1,
                (Status::Flaky, _) => {
                    (trials.passes, trials.failures) = (trials.passes + 1, trials.failures + 1)
                }
                _ => trials.failures += 1,
            }
        }
        Trials {
            is_untestable: trials.passes + trials.failures == 0,
            ..trials
        }
    }
}
