//! The options `--bazel` and `--startup-option`, which all commands that start Bazel share.
//!
//! A command takes over Ctrl-C only when it is about to start Bazel. Until then there is nothing to
//! clean up, and a signal simply ends tapsel.

use std::path::PathBuf;

use super::context::Context;
use super::terminal;
use crate::bazel::{self, Startup, Verb};
use crate::error::Result;
use crate::project::{ExpectedRun, Project};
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
    /// An option that goes to Bazel before its command, such as --bazelrc=ci.bazelrc. Repeat it for more
    #[arg(long, value_name = "OPTION", env = "TAPSEL_STARTUP_OPTION")]
    #[arg(allow_hyphen_values = true, value_parser = parse_startup_option)]
    startup_option: Vec<String>,
}

/// Accepts an option that is one word. Bazel would take any other word for its command.
fn parse_startup_option(text: &str) -> Result<String, &'static str> {
    if !text.starts_with("--") || text == "--" || text == "--bazelrc" {
        return Err("write one whole option, like --batch or --bazelrc=ci.bazelrc");
    }
    Ok(text.to_owned())
}

impl Program {
    fn startup(&self) -> Startup {
        Startup {
            program: self.bazel.clone(),
            options: self.startup_option.clone(),
        }
    }

    /// A `bazel test` with these options, on any machine.
    pub fn expected_run(&self) -> ExpectedRun {
        ExpectedRun {
            startup: self.startup(),
            verb: Verb::Test,
            is_here: false,
        }
    }

    /// Returns how Bazel is started, and from here on lets Bazel handle Ctrl-C and SIGTERM.
    pub fn prepare(&self) -> Startup {
        // The first signal leaves time to stop the server and remove the temporary directories.
        let handler = || {
            if bazel::on_signal() {
                std::process::exit(INTERRUPTED);
            }
        };
        ctrlc::set_handler(handler).ok();
        self.startup()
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
