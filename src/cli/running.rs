//! What the commands that run tests share.

use std::path::PathBuf;

use super::bazel::Program;
use super::context::Context;
use super::terminal::{self, Failure};
use crate::bazel::Exit;
use crate::plan::job::Job;
use crate::plan::waves::{MAX_WAVES, Wave};
use crate::project::{Checkout, Project};
use crate::report::{BOLD, test as report};
use crate::run::Runner;
use crate::run::Tally;

#[derive(clap::Args)]
pub struct Running {
    /// Stop after the first wave that fails
    #[arg(long)]
    fail_fast: bool,
    /// Start Bazel at most N times
    #[arg(long, value_name = "N", env = "TAPSEL_WAVES", default_value_t = MAX_WAVES as u8, value_parser = clap::value_parser!(u8).range(1..))]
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
    bazel: Program,
}

/// One runner's work.
pub struct Work<'w> {
    pub project: &'w Project,
    pub checkout: &'w Checkout,
    pub job: &'w Job,
    /// The commit that the change began at.
    pub base: &'w str,
    /// For `bazel test`.
    pub flags: &'w [String],
}

impl Running {
    pub fn run(&self, context: &Context, work: &Work) -> Result<Tally, Failure> {
        let everything = self.shadow.then(|| work.job.with_nothing_deferred());
        let (job, program) = (
            everything.as_ref().unwrap_or(work.job),
            self.bazel.prepare(),
        );
        let runner = Runner {
            program: &program,
            flags: work.flags,
            most_waves: self.waves.into(),
            fails_fast: self.fail_fast,
        };
        if self.dry_run {
            return terminal::print(|out| report::waves(out, &runner.waves(job)), false)
                .map(|()| Tally::default());
        }
        let on_wave = |wave: &Wave, number: usize, waves: usize| {
            context.say(&format!(
                "{BOLD}{}{BOLD:#}",
                report::heading(wave, number, waves)
            ))
        };
        let tally = runner.run(work.project, work.checkout, job, work.base, &on_wave)?;
        terminal::warn(&tally.warnings);
        if job.is_empty() {
            context.say("nothing to run");
        }
        context.say(&report::summary(&tally, job));
        let shadow = self.shadow.then(|| tally.shadow(work.job));
        if let Some(shadow) = &shadow {
            terminal::tell(&report::shadow(shadow));
        }
        // Bazel's code says more than a failure here would.
        if let Some(path) = &self.summary
            && let Err(problem) =
                context.write(path, |out| report::json(out, &tally, job, shadow.as_ref()))
        {
            terminal::warn(&[problem.message]);
        }
        // Only the riskiest tests have run, which would flatter a recall.
        let has_stopped =
            self.fail_fast && tally.exit != Exit::SUCCESS || tally.exit == Exit::INTERRUPTED;
        if tally.is_recorded && has_stopped && !tally.not_run(job).is_empty() {
            terminal::warn(
                work.project
                    .memory()
                    .note_cut_short(&work.checkout.commit.id.to_string())
                    .as_slice(),
            );
        }
        if tally.is_recorded && !crate::bazel::is_interrupted() {
            context.learn(&work.project.memory());
        }
        Ok(tally)
    }
}

pub fn outcome(exit: Exit) -> Result<(), Failure> {
    if exit == Exit::SUCCESS {
        Ok(())
    } else {
        Err(Failure::Bazel(exit))
    }
}
