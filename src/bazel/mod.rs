//! Runs real Bazel.

mod expression;
mod query;
mod scratch;
mod signals;
mod targets;
mod test;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use expression::Expression;
pub use query::Attributes;
pub use scratch::Scratch;
pub use signals::{check_interrupt, interrupt, is_interrupted};
pub use targets::{Kind, Target, Targets};
pub use test::{Console, Exit, Tested, names_event_file};

use crate::error::Error;

pub const LOCK_FILE: &str = "MODULE.bazel.lock";

/// Bazel in one workspace.
pub struct Bazel {
    program: PathBuf,
    workspace: PathBuf,
    /// Set where the server is ours to shut down, and not the user's.
    output_base: Option<PathBuf>,
    /// Variables that may hold a password, since Bazel puts its environment in the events that it uploads.
    withheld: Vec<&'static str>,
}

/// Whether a `MODULE.bazel` is the one that Bazel 7 writes where there is none, which has only a comment.
pub fn is_placeholder(module: &[u8]) -> bool {
    module
        .split(|byte| *byte == b'\n')
        .all(|line| line.is_empty() || line.starts_with(b"#"))
}

impl Bazel {
    /// Uses the server that the user's own commands use, and leaves it running.
    pub fn new(program: &Path, workspace: &Path) -> Self {
        let absolute = match program.components().count() {
            // Unlike `Command`, this finds scripts on Windows, such as the `bazel.cmd` that npm installs.
            1 => which::which(program).ok(),
            // It must keep its meaning in the workspace's folder.
            _ => std::path::absolute(program).ok(),
        };
        Self {
            program: absolute.unwrap_or(program.into()),
            workspace: workspace.into(),
            output_base: None,
            withheld: vec!["TAPSEL_STORE"],
        }
    }

    pub fn without(mut self, variable: &'static str) -> Self {
        self.withheld.push(variable);
        self
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.workspace).stdin(Stdio::null());
        for name in &self.withheld {
            command.env_remove(name);
        }
        if let Some(output_base) = &self.output_base {
            // The server ends by itself if tapsel is killed.
            command
                .arg(flag("--output_base=", output_base))
                .arg("--max_idle_secs=60");
        }
        command.arg(name);
        command
    }

    fn cannot_start(&self, error: std::io::Error) -> Error {
        Error::bazel(format!("cannot run `{}`: {error}", self.program.display()))
            .hint("install Bazel or Bazelisk, or name the program with --bazel or TAPSEL_BAZEL")
    }
}

/// In one word, since scripts that wrap Bazel take the first word with no dash for the command.
fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()]
        .into_iter()
        .collect::<OsString>()
}

impl Drop for Bazel {
    fn drop(&mut self) {
        if self
            .output_base
            .as_ref()
            .is_some_and(|output_base| output_base.exists())
        {
            self.command("shutdown").output().ok();
        }
    }
}
