//! Runs real Bazel.

mod expression;
mod query;
mod scratch;
mod targets;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

pub use expression::Expression;
pub use query::Attributes;
pub use scratch::Scratch;
pub use targets::{Kind, Target, Targets};

use crate::problem::{Problem, Result};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Bazel in one workspace.
pub struct Bazel {
    program: PathBuf,
    workspace: PathBuf,
    /// Set where the server is ours to shut down, and not the user's.
    output_base: Option<PathBuf>,
}

/// Makes further queries fail, so that their callers clean up. Returns whether that was asked for before.
pub fn interrupt() -> bool {
    IS_INTERRUPTED.swap(true, Ordering::Relaxed)
}

pub fn check_interrupt() -> Result<()> {
    if IS_INTERRUPTED.load(Ordering::Relaxed) { Err(Problem::new("interrupted")) } else { Ok(()) }
}

impl Bazel {
    /// Uses the server that the user's own commands use, and leaves it running.
    pub fn new(program: &Path, workspace: &Path) -> Self {
        // A bare name is looked up on the PATH. Any other must keep its meaning in the workspace's folder.
        let absolute = std::path::absolute(program).ok().filter(|_| program.components().count() > 1);
        Self { program: absolute.unwrap_or(program.into()), workspace: workspace.into(), output_base: None }
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.workspace).stdin(Stdio::null());
        if let Some(output_base) = &self.output_base {
            // The server ends by itself if tapsel is killed.
            command.arg(flag("--output_base=", output_base)).arg("--max_idle_secs=60");
        }
        command.arg(name);
        command
    }

    fn cannot_start(&self, error: std::io::Error) -> Problem {
        Problem::new(format!("cannot run `{}`: {error}", self.program.display()))
            .hint("install Bazel or Bazelisk, or name the program with --bazel or TAPSEL_BAZEL")
    }
}

/// In one word, since scripts that wrap Bazel take the first word with no dash for the command.
fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()].into_iter().collect::<OsString>()
}

impl Drop for Bazel {
    fn drop(&mut self) {
        if self.output_base.as_ref().is_some_and(|output_base| output_base.exists()) {
            self.command("shutdown").output().ok();
        }
    }
}
