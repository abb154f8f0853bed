//! Knows how Bazel lays out `bazel-testlogs`.
//!
//! The test `//net:http_test` has the directory `net/http_test`. Its report is `test.xml` there, or in a directory for
//! each shard and run below it, such as `shard_1_of_3`.

use std::path::{Path, PathBuf};

use crate::label::{RepoName, RepoPath, WrittenLabel};

pub const REPORT_FILE: &str = "test.xml";

/// Into how many shards and runs an invocation split a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Split {
    pub shards: usize,
    pub runs: usize,
}

impl Split {
    pub const NONE: Split = Split { shards: 1, runs: 1 };

    /// Reads a directory's name such as `shard_1_of_3`, `run_2_of_5` or `shard_1_of_3_run_2_of_5`.
    pub fn of_directory(directory: &Path) -> Option<Split> {
        let words: Vec<&str> = directory.file_name()?.to_str()?.split('_').collect();
        let mut split = Split::NONE;
        match words[..] {
            ["shard", shard, "of", shards] => split.shards = parse_total(shard, shards)?,
            ["run", run, "of", runs] => split.runs = parse_total(run, runs)?,
            ["shard", shard, "of", shards, "run", run, "of", runs] => {
                split.shards = parse_total(shard, shards)?;
                split.runs = parse_total(run, runs)?;
            }
            _ => return None,
        }
        Some(split)
    }
}

/// Returns the total of "`index` of `total`", if both are numbers and the total is not zero.
fn parse_total(index: &str, total: &str) -> Option<usize> {
    index.parse::<usize>().ok()?;
    total.parse().ok().filter(|total| *total > 0)
}

/// Returns the directory of the test that a file belongs to, if the file is named as Bazel names reports.
pub fn test_directory_of(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    if !file.ends_with(REPORT_FILE) {
        return None;
    }
    let mut directory = file.parent()?;
    if Split::of_directory(directory).is_some() {
        directory = directory.parent()?;
    }
    Some(directory.to_owned())
}

/// Whether `directory` is where Bazel would put the logs of the test `label`.
pub fn is_directory_of(directory: &Path, label: &str) -> bool {
    let Some(label) = WrittenLabel::parse(label) else {
        return false;
    };
    let mut path = PathBuf::new();
    let repository = label.repository.unwrap_or_default().trim_start_matches('@');
    if !repository.is_empty() {
        path.extend(["external", repository]);
    }
    path.extend([label.package.unwrap_or_default(), label.name]);
    directory.ends_with(path)
}

/// Derives a test's label from its directory, whose last part is taken as the name.
///
/// The path counts from the top of the logs. If no directory above is named as that is, it counts from
/// `named_directory`, which the user gave.
pub fn label_of_directory(directory: &Path, named_directory: Option<&Path>) -> Option<String> {
    let relative = relative_to_top(directory, named_directory)?;
    let parts: Vec<&str> = relative
        .to_str()?
        .split(std::path::MAIN_SEPARATOR)
        .collect();
    match &parts[..] {
        [] | [""] => None,
        ["external", repository, package @ .., name] => {
            Some(format!("@@{repository}//{}:{name}", package.join("/")))
        }
        [package @ .., name] => {
            let package = package.join("/");
            Some(
                RepoName::MAIN
                    .label(RepoPath::new(&package), name)
                    .to_string(),
            )
        }
    }
}

fn relative_to_top(directory: &Path, named_directory: Option<&Path>) -> Option<PathBuf> {
    if let Some(relative) = below_testlogs(directory) {
        return Some(relative);
    }
    // A link of any name may lead into the logs.
    if let Ok(resolved) = dunce::canonicalize(directory)
        && let Some(relative) = below_testlogs(&resolved)
    {
        return Some(relative);
    }
    let top = std::path::absolute(named_directory?).ok()?;
    Some(directory.strip_prefix(top).ok()?.to_owned())
}

fn below_testlogs(directory: &Path) -> Option<PathBuf> {
    let top = directory.ancestors().find(|above| is_testlogs(above))?;
    Some(directory.strip_prefix(top).ok()?.to_owned())
}

/// Whether a directory is `bazel-testlogs`, or the `bazel-out/CONFIGURATION/testlogs` that it links to.
fn is_testlogs(directory: &Path) -> bool {
    let grandparent = directory.ancestors().nth(2);
    let is_in_bazel_out = grandparent.is_some_and(|above| above.ends_with("bazel-out"));
    directory.ends_with("bazel-testlogs") || (directory.ends_with("testlogs") && is_in_bazel_out)
}
