//! The options and the steps that `tapsel test` and `tapsel milestone run` share.
//!
//! Each command works out a job in its own way. From there on they do the same: run the job, print
//! the summary, and learn from the results.

use std::path::PathBuf;

use super::bazel::Program;
use super::context::Context;
use super::terminal::{self, Failure};
use crate::bazel::{self, Exit};
use crate::plan::job::Job;
use crate::plan::waves::{MAX_WAVES, Wave};
use crate::report::{BOLD, test as report};
pub use crate::run::Work;
use crate::run::{RunSummary, Runner, ShadowReport};

#[derive(clap::Args)]
pub struct Running {
    /// Stop after the first wave that fails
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
    #[command(flatten)]
    pub bazel: Program,
}

impl Running {
    /// Runs the work and reports on it. A dry run prints the waves, and returns an empty summary.
    pub fn run(&self, context: &Context, selected: &Work) -> Result<RunSummary, Failure> {
        let everything;
        let mut work = *selected;
        if self.shadow {
            everything = selected.job.with_nothing_deferred();
            work.job = &everything;
        }
        let runner = Runner {
            program: &self.bazel.prepare(),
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
        let summary = runner.run(&work, &on_wave)?;
        self.report(context, &summary, work.job, selected.job);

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

/// Makes Bazel's exit code that of the command.
pub fn outcome(exit: Exit) -> Result<(), Failure> {
    if exit == Exit::SUCCESS {
        Ok(())
    } else {
        Err(Failure::Bazel(exit))
    }
}
