//! `bazel query`

use std::fs;
use std::io::{BufRead, BufReader, Read, Seek};
use std::process::Stdio;

use itertools::Itertools;

use super::{Bazel, Expression, LOCK_FILE, Targets, check_interrupt, flag, is_placeholder};
use crate::error::{Context, Error, ErrorKind, Result};

/// With `--keep_going`, the answer holds all that did load.
const PARTIAL_ANSWER: i32 = 3;
const MAX_LOG_LINES: usize = 15;

/// What the answer depends on is spelled out, since an rc file may say otherwise.
const FLAGS: [&str; 9] = [
    "--output=streamed_jsonproto",
    "--order_output=no",
    "--keep_going",
    "--implicit_deps",
    "--noconsistent_labels",
    "--proto:rule_inputs_and_outputs",
    "--noproto:flatten_selects",
    "--color=no",
    "--curses=no",
];

#[derive(Clone, Copy)]
pub enum Attributes {
    /// Enough to tell which tests run, and which macro made a rule.
    Few,
    /// Enough to tell whether a definition changed.
    All,
}

impl Bazel {
    /// Leaves the workspace as it was. `on_target` is called for each target in the answer.
    pub fn query(
        &self,
        expression: &Expression,
        attributes: Attributes,
        on_target: &dyn Fn(),
    ) -> Result<Targets> {
        let module = self.workspace.join("MODULE.bazel");
        let had_module = module.symlink_metadata().is_ok();
        // Neither mode writes the lock file. The first uses it, and fails if it is out of date.
        let is_locked = self.workspace.join(LOCK_FILE).exists();
        let mut answer = self.run_query(
            expression,
            attributes,
            if is_locked { "error" } else { "off" },
            on_target,
        );
        let log = answer
            .as_ref()
            .map_or_else(|problem| &problem.detail, |targets| &targets.errors);
        if is_locked
            && ["lockfile", LOCK_FILE]
                .iter()
                .any(|word| log.contains(word))
        {
            answer = self.run_query(expression, attributes, "off", on_target);
        }
        if !had_module && fs::read(&module).is_ok_and(|text| is_placeholder(&text)) {
            fs::remove_file(module).ok();
        }
        answer
    }

    fn run_query(
        &self,
        expression: &Expression,
        attributes: Attributes,
        lock_mode: &str,
        on_target: &dyn Fn(),
    ) -> Result<Targets> {
        const WRITING: &str = "cannot write a temporary file";
        check_interrupt()?;
        let file = tempfile::NamedTempFile::with_prefix("tapsel-query-")
            .context(ErrorKind::Io, WRITING)?;
        fs::write(&file, &expression.0).context(ErrorKind::Io, WRITING)?;
        let mut log = tempfile::tempfile().context(ErrorKind::Io, WRITING)?;
        let mut command = self.command("query");
        command
            .args(FLAGS)
            .arg(format!("--lockfile_mode={lock_mode}"))
            .arg(flag("--query_file=", file.path()));
        command.arg(match attributes {
            Attributes::Few => {
                "--proto:output_rule_attrs=tags,size,tests,$implicit_tests,generator_function,generator_name"
            }
            Attributes::All => "--proto:output_rule_attrs=all",
        });
        command
            .stdout(Stdio::piped())
            .stderr(log.try_clone().context(ErrorKind::Io, WRITING)?);
        let mut child = command.spawn().map_err(|error| self.cannot_start(error))?;

        let mut targets = Targets::default();
        let read = BufReader::new(child.stdout.take().expect("it is piped"))
            .split(b'\n')
            .try_for_each(|line| {
                on_target();
                targets.add(&line.context(ErrorKind::Io, "cannot read Bazel's answer")?)
            });
        let status = child
            .wait()
            .context(ErrorKind::Io, "cannot wait for Bazel")?;
        check_interrupt()?;
        read?;
        if !status.success() {
            let mut text = Vec::new();
            log.rewind()
                .and_then(|()| log.read_to_end(&mut text))
                .context(ErrorKind::Io, "cannot read Bazel's messages")?;
            targets.errors = excerpt(&String::from_utf8_lossy(&text));
            if status.code() != Some(PARTIAL_ANSWER) {
                return Err(Error::bazel(format!(
                    "`{} query` failed with {status}",
                    self.program.display()
                ))
                .detail(targets.errors)
                .hint("check that `bazel query //...` works here, with Bazel 7 or later"));
            }
        }
        Ok(targets)
    }
}

/// From the first error on, or else the end.
fn excerpt(log: &str) -> String {
    let lines = log
        .lines()
        .filter(|line| !line.starts_with("Loading:"))
        .collect_vec();
    let first = lines.iter().position(|line| line.starts_with("ERROR"));
    let lines = &lines[first.unwrap_or(lines.len().saturating_sub(MAX_LOG_LINES))..];
    if lines.is_empty() {
        "Bazel gave no message".into()
    } else {
        lines.iter().take(MAX_LOG_LINES).join("\n")
    }
}
