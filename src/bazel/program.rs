//! The Bazel program in one workspace, and the start of each of its command lines.
//!
//! Bazel runs either on the user's own server, which is left running, or on a private one, which is
//! shut down when the [`Bazel`] is dropped.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::startup::Startup;
use crate::error::Error;

/// The file in which Bazel pins modules, and which it may rewrite in any command.
pub const LOCK_FILE: &str = "MODULE.bazel.lock";

/// Bazel in one workspace.
pub struct Bazel {
    pub(super) startup: Startup,
    pub(super) workspace: PathBuf,
    /// The output base of a private server. `None` for the user's own server.
    output_base: Option<PathBuf>,
    /// Environment variables that Bazel does not get. They may hold a password, and Bazel puts its
    /// environment in the events that it uploads.
    hidden_variables: Vec<&'static str>,
}

/// Whether a `MODULE.bazel` is the one that Bazel 7 writes where there is none: only a comment.
pub fn is_placeholder(module: &[u8]) -> bool {
    module
        .split(|byte| *byte == b'\n')
        .all(|line| line.is_empty() || line.starts_with(b"#"))
}

impl Bazel {
    /// Uses the server that the user's own commands use, and leaves it running.
    pub fn new(startup: &Startup, workspace: &Path) -> Self {
        let program = &startup.program;
        let absolute = if program.components().count() == 1 {
            // Unlike `Command`, this finds scripts on Windows, such as npm's `bazel.cmd`.
            which::which(program).ok()
        } else {
            // A relative path must keep its meaning when Bazel starts in the workspace.
            std::path::absolute(program).ok()
        };
        Self {
            startup: Startup {
                program: absolute.unwrap_or(program.into()),
                options: startup.options.clone(),
            },
            workspace: workspace.into(),
            output_base: None,
            hidden_variables: vec!["TAPSEL_STORE"],
        }
    }

    /// Uses a private server with this output base.
    pub(super) fn with_output_base(mut self, output_base: PathBuf) -> Self {
        self.output_base = Some(output_base);
        self
    }

    /// Keeps an environment variable from Bazel.
    pub fn without(mut self, variable: &'static str) -> Self {
        self.hidden_variables.push(variable);
        self
    }

    /// Whether a script stands before Bazel, and so may add flags that no rc file shows.
    pub(super) fn is_wrapped(&self) -> bool {
        let program = &self.startup.program;
        let mut start = [0; 2];
        let is_read = File::open(program)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok();
        let is_batch_file = program
            .extension()
            .is_some_and(|extension| extension == "cmd" || extension == "bat");
        // Bazelisk and Bazel's own launcher hand over to `tools/bazel`.
        (is_read && &start == b"#!") || is_batch_file || self.workspace.join("tools/bazel").exists()
    }

    /// The command line up to and including the name of Bazel's command.
    pub(super) fn command(&self, startup_options: &[OsString], name: &str) -> Command {
        let mut command = Command::new(&self.startup.program);
        command.current_dir(&self.workspace).stdin(Stdio::null());
        for variable in &self.hidden_variables {
            command.env_remove(variable);
        }
        // A `--bazelrc=/dev/null` of the user's would hide a later one of tapsel's.
        command.args(startup_options).args(&self.startup.options);
        // These come last, so that a private server stays so whatever the user's options say.
        if let Some(output_base) = &self.output_base {
            command.arg(path_flag("output_base", output_base));
            // The server ends by itself if tapsel is killed.
            command.arg("--max_idle_secs=60");
        }
        command.arg(name);
        command
    }

    /// The error for a program that the system could not start.
    pub(super) fn cannot_start(&self, error: io::Error) -> Error {
        let program = self.startup.program.display();
        Error::bazel(format!("cannot run `{program}`: {error}"))
            .hint("install Bazel or Bazelisk, or name the program with --bazel or TAPSEL_BAZEL")
    }
}

/// Spells `--name=path` as one word, since scripts that wrap Bazel take the first word with no dash
/// for the command.
pub(super) fn path_flag(name: &str, path: &Path) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(path);
    flag
}

impl Drop for Bazel {
    fn drop(&mut self) {
        if let Some(output_base) = &self.output_base
            && output_base.exists()
        {
            self.command(&[], "shutdown").output().ok();
        }
    }
}
