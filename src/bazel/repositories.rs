//! Asks Bazel about external repositories: their canonical names, and what their rules read.
//!
//! Bazel keeps a marker file for each repository that it has fetched, with a line for each input of
//! its rule. Other lines hold the values of environment variables, and are never kept.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;

use super::process::{Process, check_interrupt};
use super::program::Bazel;
use super::targets::Targets;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::label::RepoPathBuf;

/// Bazel's external repositories, as they are after a query.
#[derive(Default)]
pub struct Repositories {
    /// The canonical name of each repository that the main one can name.
    pub canonical_names: BTreeMap<String, String>,
    /// The directory `external` in the output base.
    directory: PathBuf,
}

/// Something in the main repository that a repository rule read, by its path from the workspace.
#[derive(Debug, PartialEq)]
pub enum RecordedInput {
    File(RepoPathBuf),
    /// The names in a directory.
    Listing(RepoPathBuf),
    /// A directory with all below it.
    Tree(RepoPathBuf),
}

impl Bazel {
    /// Finds the repositories behind the answer to a query.
    pub fn repositories(&self, answer: &Targets) -> Result<Repositories> {
        let _span = tracing::info_span!("ask Bazel about its repositories").entered();
        let mode = answer.lockfile_mode.flag();
        self.leaving_no_module_file(|| {
            let base = self.last_line("info", &[mode, "output_base"])?;
            let base = base.ok_or_else(|| Error::bazel("`bazel info output_base` failed"))?;
            // This fails in a workspace without modules, where every name is canonical.
            let mapping = self.last_line("mod", &[mode, "dump_repo_mapping", ""])?;
            let mapping = mapping.and_then(|line| serde_json::from_str(&line).ok());
            Ok(Repositories {
                canonical_names: mapping.unwrap_or_default(),
                directory: PathBuf::from(base).join("external"),
            })
        })
    }

    /// Runs a command, and returns the last line of its output unless it fails.
    fn last_line(&self, name: &str, arguments: &[&str]) -> Result<Option<String>> {
        const READING: &str = "cannot read Bazel's answer";
        check_interrupt()?;
        let mut command = self.command(&[], name);
        command.args(arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Process::spawn(&mut command).map_err(|error| self.cannot_start(error))?;
        let mut output = String::new();
        let mut stdout = process.take_stdout().expect("the output is piped");
        let read = stdout.read_to_string(&mut output);
        let status = process.wait().context(ErrorKind::Io, READING)?;
        check_interrupt()?;
        read.context(ErrorKind::Io, READING)?;
        if !status.success() {
            return Ok(None);
        }
        Ok(output.lines().last().map(String::from))
    }
}

impl Repositories {
    /// What the rule of the repository with a canonical name read in the main repository.
    pub fn inputs_of(&self, name: &str) -> Vec<RecordedInput> {
        let mut marker = self.directory.join(format!("@{name}.marker"));
        // A repository from the shared contents cache is a link, with its marker beside the target.
        if !marker.exists()
            && let Ok(target) = fs::read_link(self.directory.join(name))
        {
            marker = target.with_extension("recorded_inputs");
        }
        let text = fs::read(marker).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.lines().filter_map(parse_line).collect()
    }
}

/// Reads a line such as `FILE:@@//a/b.txt HASH`, if it is about the main repository.
fn parse_line(line: &str) -> Option<RecordedInput> {
    let (input, _value) = line.split_once(' ')?;
    let (kind, place) = input.split_once(':')?;
    // Early releases of Bazel 7 write a label, and later ones a path.
    let path = place.trim_start_matches('@').strip_prefix("//")?;
    let path = path.replacen(':', "/", 1).replace("\\s", " ");
    let path = RepoPathBuf::from_string(path.trim_matches('/').to_owned());
    match kind {
        "FILE" => Some(RecordedInput::File(path)),
        "DIRENTS" => Some(RecordedInput::Listing(path)),
        "DIRTREE" => Some(RecordedInput::Tree(path)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_in_the_main_repository_are_read() {
        let lines = [
            "db890795a67962be",
            "FILE:@@//a/my\\sfile.txt a4fb",
            "FILE:@@//:root.txt a4fb",
            "DIRENTS:@@//a bbaa",
            "DIRTREE:@@//b 84c1",
            "FILE:@@acme+//tool.sh 84c1",
            "FILE:/home/me/.netrc 84c1",
            "ENV:TOKEN secret",
        ];
        let path = |text: &str| RepoPathBuf::from_string(text.into());
        assert_eq!(
            Vec::from_iter(lines.into_iter().filter_map(parse_line)),
            [
                RecordedInput::File(path("a/my file.txt")),
                RecordedInput::File(path("root.txt")),
                RecordedInput::Listing(path("a")),
                RecordedInput::Tree(path("b")),
            ]
        );
    }
}
