//! Runs `bazel query`, and leaves the workspace as it was.
//!
//! The answer is read as it streams in. Bazel's messages are kept from the terminal, and an excerpt
//! of them goes with an error or a partial answer.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use itertools::Itertools;

use super::expression::Expression;
use super::process::{Process, check_interrupt};
use super::program::{Bazel, LOCK_FILE, is_placeholder, path_flag};
use super::query_output::{add_other_packages, read_line};
use super::scratch::Scratch;
use super::targets::{LockfileMode, Targets};
use crate::error::{Context, Error, ErrorKind, Result};

/// The exit code by which a query with `--keep_going` says that its answer holds only what loaded.
const PARTIAL_ANSWER: i32 = 3;
const MAX_LOG_LINES: usize = 15;

/// The flags that the answer depends on. They are spelled out, since an rc file may say otherwise.
const FLAGS: [&str; 11] = [
    "--output=streamed_jsonproto",
    "--order_output=no",
    "--keep_going",
    "--implicit_deps",
    "--tool_deps",
    "--aspect_deps=conservative",
    "--noconsistent_labels",
    "--proto:rule_inputs_and_outputs",
    "--noproto:flatten_selects",
    "--color=no",
    "--curses=no",
];

const FEW_ATTRIBUTES: &str =
    "tags,size,tests,$implicit_tests,generator_function,generator_name,toolchain,scope";

/// Which attributes of each rule a query asks for.
#[derive(Clone, Copy)]
pub enum Attributes {
    /// Enough to tell which tests run, and which macro made a rule.
    Few,
    /// Enough to tell whether a definition changed.
    All,
}

impl Bazel {
    /// Returns the targets of an expression. `on_target` is called for each, to show progress.
    pub fn query(
        &self,
        expression: &Expression,
        attributes: Attributes,
        on_target: &dyn Fn(),
    ) -> Result<Targets> {
        let _span = tracing::info_span!("bazel query").entered();
        let mode = if self.workspace.join(LOCK_FILE).exists() {
            LockfileMode::Error
        } else {
            LockfileMode::Off
        };
        self.leaving_no_module_file(|| {
            let answer = self.run_query(expression, attributes, mode, on_target);
            if mode == LockfileMode::Error && blames_lock_file(&answer) {
                return self.run_query(expression, attributes, LockfileMode::Off, on_target);
            }
            answer
        })
    }

    /// Runs `work`, and then removes the `MODULE.bazel` that Bazel 7 writes where there is none.
    pub(super) fn leaving_no_module_file<T>(&self, work: impl FnOnce() -> T) -> T {
        let module_file = self.workspace.join("MODULE.bazel");
        let had_module_file = module_file.symlink_metadata().is_ok();
        let answer = work();
        if !had_module_file && fs::read(&module_file).is_ok_and(|text| is_placeholder(&text)) {
            fs::remove_file(module_file).ok();
        }
        answer
    }

    /// Starts Bazel once.
    fn run_query(
        &self,
        expression: &Expression,
        attributes: Attributes,
        mode: LockfileMode,
        on_target: &dyn Fn(),
    ) -> Result<Targets> {
        const WRITING: &str = "cannot write a temporary file";
        check_interrupt()?;
        let scratch = Scratch::new()?;
        let query_file = scratch.path("query");
        fs::write(&query_file, expression.as_str()).context(ErrorKind::Io, WRITING)?;
        let log_file = scratch.path("log");
        let log = fs::File::create(&log_file).context(ErrorKind::Io, WRITING)?;

        let mut command = self.query_command(&query_file, attributes, mode);
        command.stdout(Stdio::piped()).stderr(log);
        let mut process = Process::spawn(&mut command).map_err(|error| self.cannot_start(error))?;
        let output = process.take_stdout().expect("the output is piped");
        let answer = read_answer(output, on_target);
        let status = process
            .wait()
            .context(ErrorKind::Io, "cannot wait for Bazel")?;
        // An interrupt cuts the answer short, so it is the error to report.
        check_interrupt()?;
        let mut targets = answer?;
        targets.lockfile_mode = mode;
        if status.success() {
            add_other_packages(&mut targets, None);
            return Ok(targets);
        }

        let log = fs::read(log_file).context(ErrorKind::Io, "cannot read Bazel's messages")?;
        let log = String::from_utf8_lossy(&log);
        targets.errors = excerpt(&log);
        if status.code() == Some(PARTIAL_ANSWER) {
            add_other_packages(&mut targets, Some(&log));
            return Ok(targets);
        }
        let message = format!(
            "`{} query` failed with {status}",
            self.startup.program.display()
        );
        Err(Error::bazel(message)
            .detail(targets.errors)
            .hint("check that `bazel query //...` works here, with Bazel 7 or later"))
    }

    fn query_command(&self, file: &Path, attributes: Attributes, mode: LockfileMode) -> Command {
        let attributes = match attributes {
            Attributes::Few => FEW_ATTRIBUTES,
            Attributes::All => "all",
        };
        let mut command = self.command(&[], "query");
        command
            .args(FLAGS)
            .arg(mode.flag())
            .arg(path_flag("query_file", file))
            .arg(format!("--proto:output_rule_attrs={attributes}"));
        command
    }
}

fn read_answer(output: impl Read, on_target: &dyn Fn()) -> Result<Targets> {
    let mut targets = Targets::default();
    for line in BufReader::new(output).split(b'\n') {
        on_target();
        let line = line.context(ErrorKind::Io, "cannot read Bazel's answer")?;
        read_line(&line, &mut targets)?;
    }
    Ok(targets)
}

/// Whether Bazel's errors, if it had any, mention the lock file.
fn blames_lock_file(answer: &Result<Targets>) -> bool {
    let errors = match answer {
        Ok(targets) => &targets.errors,
        Err(error) => &error.detail,
    };
    errors.contains("lockfile") || errors.contains(LOCK_FILE)
}

/// A few lines of Bazel's messages: from the first error on, or else the last ones.
fn excerpt(log: &str) -> String {
    let lines = log
        .lines()
        .filter(|line| !line.starts_with("Loading:") && !line.contains("currently loading:"))
        .collect_vec();
    if lines.is_empty() {
        return "Bazel gave no message".into();
    }
    let first_error = lines.iter().position(|line| line.starts_with("ERROR"));
    let start = first_error.unwrap_or(lines.len().saturating_sub(MAX_LOG_LINES));
    lines[start..].iter().take(MAX_LOG_LINES).join("\n")
}
