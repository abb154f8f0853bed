//! The option and the spinner of the commands that ask real Bazel.

use std::path::PathBuf;

use super::context::Context;
use super::terminal;
use crate::bazel;
use crate::error::Result;
use crate::project::Project;
use crate::verify::Oracle;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
pub struct Program {
    /// The Bazel program
    #[arg(
        long,
        env = "TAPSEL_BAZEL",
        value_name = "PROGRAM",
        default_value = "bazel"
    )]
    bazel: PathBuf,
}

impl Program {
    /// Returns the program. From here on, Ctrl-C goes to Bazel.
    pub fn prepare(&self) -> PathBuf {
        // The first signal leaves time to stop the server and remove the temporary folders.
        ctrlc::set_handler(|| {
            if bazel::interrupt() {
                std::process::exit(INTERRUPTED)
            }
        })
        .ok();
        self.bazel.clone()
    }

    pub fn ask<T>(
        &self,
        context: &Context,
        project: &Project,
        work: impl FnOnce(&Oracle) -> Result<T>,
    ) -> Result<T> {
        let program = self.prepare();
        let answer =
            terminal::with_progress(context.quiet, "asking Bazel: {human_pos} targets", |tick| {
                work(&Oracle::new(project, &program, tick))
            });
        bazel::check_interrupt().and(answer)
    }
}
