//! The options and the steps that `tapsel test` and `tapsel milestone run` share.
//!
//! Each command works out a job in its own way. From there on they do the same: run the job, print
//! the summary, and learn from the results.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use jiff::Timestamp;

use super::bazel::Program;
use super::context::Context;
use super::terminal::{self, Failure};
use crate::bazel::{self, Exit, Verb};
use crate::plan::job::Job;
use crate::plan::waves::{MAX_WAVES, Wave};
use crate::project::ExpectedRun;
use crate::report::{BOLD, count, markdown, test as report};
use crate::results::Status;
pub use crate::run::Work;
use crate::run::{Retries, RunSummary, Runner, ShadowReport};

/// The most attempts that Bazel gives a test.
const MAX_ATTEMPTS: i64 = 10;

#[derive(clap::Args)]
pub struct Running {
    /// Bazel's command
    #[arg(long, value_enum, default_value = "test")]
    command: Command,
    /// Give N attempts to each test that has flaked in the last 30 days, and to no other
    #[arg(long, value_name = "N", env = "TAPSEL_RETRY_FLAKY")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=MAX_ATTEMPTS))]
    retry_flaky: Option<u8>,
    /// Stop after the first wave (one run of Bazel) that fails
    #[arg(long)]
    fail_fast: bool,
    /// Start Bazel at most N times
    #[arg(
        long,
        value_name = "N",
        env = "TAPSEL_WAVES",
        default_value_t = MAX_WAVES as u8,
        value_parser = clap::value_parser!(u8).range(1..)
    )]
    waves: u8,
    /// Print the waves, and run nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Run the deferred tests too, and report what deferring them would have saved and missed
    #[arg(long, conflicts_with = "fail_fast")]
    pub shadow: bool,
    /// Also write the summary to this file, as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Also add the summary to this file as Markdown, for a job's page or a pull request
    #[arg(long, value_name = "FILE", env = "TAPSEL_MARKDOWN")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    bazel: Program,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Command {
    Test,
    /// Run the tests in one wave, and measure their coverage
    Coverage,
    /// Only build the targets, tests too. Nothing is recorded
    Build,
}

impl Running {
    pub fn verb(&self) -> Verb {
        match self.command {
            Command::Test => Verb::Test,
            Command::Coverage => Verb::Coverage,
            Command::Build => Verb::Build,
        }
    }

    /// How [`Running::run`] is going to start Bazel.
    pub fn expected_run(&self) -> ExpectedRun {
        ExpectedRun {
            verb: self.verb(),
            is_here: true,
            ..self.bazel.expected_run()
        }
    }

    /// Lets `write` add to the file of `--markdown`, if there is one. A failure is only a warning.
    pub fn add_markdown(
        &self,
        context: &Context,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) {
        if let Some(path) = &self.markdown
            && let Err(error) = context.append(path, write)
        {
            terminal::warn(&[error.message]);
        }
    }

    /// Runs the work and reports on it. A dry run prints the waves, and returns an empty summary.
    ///
    /// `part` names the shard and the lane, or is empty.
    pub fn run(&self, context: &Context, work: &Work, part: &str) -> Result<RunSummary, Failure> {
        let mut work = *work;
        let builds;
        if self.verb() == Verb::Build {
            builds = work.job.as_builds();
            work.job = &builds;
        }
        let selected = work.job;
        let everything;
        if self.shadow {
            everything = selected.with_nothing_deferred();
            work.job = &everything;
        }
        let runner = Runner {
            retries: self.retries(context, &work),
            startup: &self.bazel.prepare(),
            verb: self.verb(),
            max_waves: self.waves.into(),
            fails_fast: self.fail_fast,
        };
        if self.dry_run {
            let waves = runner.waves(&work)?;
            terminal::print(|out| report::waves(out, &waves), false)?;
            return Ok(RunSummary::default());
        }

        let on_wave = |wave: &Wave, number: usize, wave_count: usize| {
            let heading = report::heading(wave, number, wave_count);
            context.say(&format!("{BOLD}{heading}{BOLD:#}"));
        };
        let mut summary = runner.run(&work, &on_wave)?;
        mark_known_flakes(&work, &mut summary);
        self.report(context, &summary, work.job, selected);
        self.add_markdown(context, |out| markdown::run(out, &summary, work.job, part));

        // Only the riskiest tests have run, which would flatter a recall.
        let has_stopped =
            self.fail_fast && summary.exit != Exit::SUCCESS || summary.exit == Exit::INTERRUPTED;
        if summary.is_recorded && has_stopped && !summary.not_run(work.job).is_empty() {
            let commit = work.checkout.commit.id.to_string();
            terminal::warn(work.project.note_skipped_tests(&commit).as_slice());
        }
        if summary.is_recorded && !bazel::is_interrupted() {
            context.learn(&work.project.model_store());
        }
        Ok(summary)
    }

    /// Finds the tests that `--retry-flaky` is for. If the store cannot say, there are none.
    fn retries(&self, context: &Context, work: &Work) -> Retries {
        let Some(attempts) = self.retry_flaky else {
            return Retries::default();
        };
        let tests = work.job.tests.iter().map(|task| task.label.as_str());
        let labels: Vec<String> = match work.project.known_flakes(tests, Timestamp::now()) {
            Ok(flakes) => flakes.into_keys().collect(),
            Err(error) => {
                terminal::warn(&[format!(
                    "no flaky test is known, so none is retried: {error}"
                )]);
                Vec::new()
            }
        };
        if !labels.is_empty() {
            context.say(&format!(
                "up to {} for {}",
                count(attempts.into(), "attempt"),
                count(labels.len(), "known flake")
            ));
        }
        Retries { labels, attempts }
    }

    /// Prints the summary, and writes it to its file. `job` is what ran, which under `--shadow` is
    /// more than `selected`.
    fn report(&self, context: &Context, summary: &RunSummary, job: &Job, selected: &Job) {
        terminal::warn(&summary.warnings);
        if job.is_empty() {
            context.say("nothing to run");
        }
        context.say(&report::summary(summary, job));

        let mut shadow = None;
        if self.shadow {
            let shadow = shadow.insert(ShadowReport::new(summary, selected));
            terminal::tell(&report::shadow(shadow));
        }
        if let Some(path) = &self.summary {
            let written =
                context.write(path, |out| report::json(out, summary, job, shadow.as_ref()));
            // This is only a warning, since Bazel's exit code says more than tapsel's would.
            if let Err(error) = written {
                terminal::warn(&[error.message]);
            }
        }
    }
}

/// Notes in the summary which of the tests that ran and failed have flaked lately.
fn mark_known_flakes(work: &Work, summary: &mut RunSummary) {
    // A store that did not take the results has had its warning, and may be slow to fail again.
    if !summary.is_recorded || bazel::is_interrupted() {
        return;
    }
    let outcomes = summary.outcomes.values();
    let failed = outcomes.filter(|it| matches!(it.status, Status::Failed | Status::Timeout));
    let labels = failed.map(|outcome| outcome.target.as_str());
    let known = work.project.known_flakes(labels, Timestamp::now());
    summary.known_flakes = known.unwrap_or_default();
}

/// Makes Bazel's exit code that of the command.
pub fn outcome(exit: Exit) -> Result<(), Failure> {
    if exit == Exit::SUCCESS {
        Ok(())
    } else {
        Err(Failure::Bazel(exit))
    }
}
