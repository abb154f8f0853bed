//! The `--bazel` option, which all commands that start Bazel share.
//!
//! A command takes over Ctrl-C only when it is about to start Bazel. Until then there is nothing to
//! clean up, and a signal simply ends tapsel.

use std::path::{Path, PathBuf};

use super::context::Context;
use super::terminal;
use crate::bazel;
use crate::error::Result;
use crate::project::Project;
use crate::verify::Oracle;

/// The exit code that a shell reports for a program that Ctrl-C ended.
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
    pub fn path(&self) -> &Path {
        &self.bazel
    }

    /// Returns the program's path, and from here on lets Bazel handle Ctrl-C and SIGTERM.
    pub fn prepare(&self) -> PathBuf {
        // The first signal leaves time to stop the server and remove the temporary directories.
        let handler = || {
            if bazel::on_signal() {
                std::process::exit(INTERRUPTED);
            }
        };
        ctrlc::set_handler(handler).ok();
        self.bazel.clone()
    }

    /// Does work that queries Bazel, and shows its progress meanwhile.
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
        // An interrupt is the cause of any other error.
        bazel::check_interrupt()?;
        answer
    }
}
