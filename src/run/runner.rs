//! Runs a job through Bazel, wave by wave, and records what comes of it.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::recording::Recording;
use crate::bazel::{self, Bazel, Console, Exit, Tested};
use crate::error::{Error, Result};
use crate::events::Translator;
use crate::label;
use crate::plan::job::{Job, Task};
use crate::plan::waves::Wave;
use crate::project::{Checkout, Project};
use crate::results::bep::Invocation;
use crate::results::{Outcome, Run};
use crate::run::Tally;
use crate::store::Location;

pub struct Runner<'r> {
    pub program: &'r Path,
    /// For `bazel test`.
    pub flags: &'r [String],
    pub most_waves: usize,
    /// Whether a wave that fails is the last.
    pub fails_fast: bool,
}

impl Runner<'_> {
    pub fn waves<'j>(&self, job: &'j Job) -> Vec<Wave<'j>> {
        job.waves(if bazel::names_event_file(self.flags) {
            1
        } else {
            self.most_waves
        })
    }

    /// `base` is the commit that the job's change began at. `on_wave` is told each wave's number and their count.
    pub fn run(
        &self,
        project: &Project,
        checkout: &Checkout,
        job: &Job,
        base: &str,
        on_wave: &dyn Fn(&Wave, usize, usize),
    ) -> Result<Tally> {
        let bazel = project.shield(Bazel::new(self.program, &project.checked_out_dir()?));
        let mut run = Run {
            base: base.into(),
            ..checkout.run()
        };
        let (waves, mut tally, mut recording) =
            (self.waves(job), Tally::default(), Recording::new(project));
        let translator = Translator::new(project);
        for (wave, number) in waves.iter().zip(1..) {
            if bazel::is_interrupted() {
                tally.exit = Exit::INTERRUPTED;
                break;
            }
            on_wave(wave, number, waves.len());
            let mut tested = bazel.test(wave.labels(), self.flags, Console::Shared)?;
            translator.translate(&mut tested.invocation);
            tally.note_options(&tested.invocation);
            let has_ended =
                [Exit::SUCCESS, Exit::TESTS_FAILED, Exit::BUILD_FAILED].contains(&tested.exit);
            if let Some(problem) = tested.reading.as_ref().err().filter(|_| has_ended) {
                tally
                    .warnings
                    .push(format!("some results are not known: {problem}"));
            }
            if !project
                .checkout_now()
                .is_ok_and(|later| checkout.is_still(&later))
            {
                run.edits = Run::UNKNOWN_EDITS.into();
            }
            let results = results(&run, &tested.invocation, wave);
            tally.add(
                tested.exit,
                results.iter().map(|(_, outcome)| outcome),
                tested.invocation.broken(),
            );
            if has_ended && tested.reading.is_ok() && run.edits.is_empty() {
                tally
                    .completed
                    .extend(completed(wave, &tested, &results).map(String::from));
            }
            recording.add(results);
            let is_hopeless = [Exit::INTERRUPTED, Exit::BAD_USAGE].contains(&tested.exit);
            if is_hopeless || self.fails_fast && tested.exit != Exit::SUCCESS {
                break;
            }
        }
        if run.edits == Run::UNKNOWN_EDITS {
            tally.warnings.push(
                "the work tree changed during the run, so later results are marked dirty".into(),
            );
        }
        if let Some(warning) = recording.finish() {
            // The failures inside a wildcard would be lost.
            tally.completed.clear();
            tally.warnings.push(warning);
        } else {
            tally.is_recorded = !waves.is_empty();
        }
        Ok(tally)
    }
}

/// The wave's wildcards and other targets that Bazel saw through to the end, with nothing that failed to build.
fn completed<'w>(
    wave: &'w Wave,
    tested: &'w Tested,
    results: &'w [(Run, Outcome)],
) -> impl Iterator<Item = &'w str> {
    let Tested {
        exit, invocation, ..
    } = tested;
    let (sound, broken): (HashSet<&str>, HashSet<&str>) =
        (invocation.sound().collect(), invocation.broken().collect());
    let [loaded, faulty] = [&sound, &broken].map(|all| {
        all.iter()
            .map(|it| label::package_of(it))
            .collect::<HashSet<_>>()
    });
    let unanswered = results
        .iter()
        .filter(|(_, outcome)| !outcome.status.is_answer());
    let unanswered: HashSet<&str> = unanswered
        .map(|(_, outcome)| label::package_of(&outcome.target))
        .collect();
    let wildcards = wave
        .tests
        .iter()
        .map(|task| task.label.as_str())
        .filter(|label| label::is_wildcard(label));
    wildcards
        .chain(wave.builds.iter().map(String::as_str))
        .filter(move |label| {
            let package = label::package_of(label);
            match (*exit == Exit::BUILD_FAILED, label::is_wildcard(label)) {
                (_, true) if unanswered.contains(package) => false,
                (false, _) => !invocation.is_cut_short,
                (true, true) => {
                    !invocation.is_cut_short
                        && loaded.contains(package)
                        && !faulty.contains(package)
                }
                (true, false) => sound.contains(label) && !broken.contains(label),
            }
        })
}

/// A test that a wildcard brought in has the wildcard's distance.
fn results(run: &Run, invocation: &Invocation, wave: &Wave) -> Vec<(Run, Outcome)> {
    let tasks: HashMap<&str, &Task> = wave
        .tests
        .iter()
        .map(|task| (task.label.as_str(), task))
        .collect();
    let outcomes = invocation.outcomes(|label| tasks.contains_key(label));
    let result = |(configuration, outcome): (String, Outcome)| {
        let task =
            label::patterns_over(&outcome.target).find_map(|pattern| tasks.get(&*pattern).copied());
        let run = Run {
            invocation: invocation.id.clone(),
            configuration,
            ..run.clone()
        };
        let (distance, reached_by) = (
            task.map(|task| task.distance),
            task.and_then(|task| task.reached_by),
        );
        (
            run,
            Outcome {
                distance,
                reached_by,
                ..outcome
            },
        )
    };
    outcomes.into_iter().map(result).collect()
}

impl Project {
    /// Keeps the store's password from Bazel. With another kind of store, that variable is the tests' own.
    pub(crate) fn shield(&self, bazel: Bazel) -> Bazel {
        if matches!(self.store, Ok(Location::Postgres(_))) {
            bazel.without("PGPASSWORD")
        } else {
            bazel
        }
    }

    /// The workspace's folder on disk, for work that cannot do without.
    pub fn checked_out_dir(&self) -> Result<std::path::PathBuf> {
        self.work_dir().ok_or_else(|| {
            Error::request("a bare repository has no files to test").hint("clone it first")
        })
    }
}
