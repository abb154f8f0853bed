//! One test's folder in `bazel-testlogs`, with its shards, runs and attempts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;

use super::entries;
use super::records::{Log, Record};
use super::report::{Report, modified, not_junit};
use super::verdict::Verdict;
use crate::error::{Error, Result};
use crate::label;
use crate::results::Status;

const REPORT: &str = "test.xml";

pub struct Test {
    pub label: String,
    pub verdict: Verdict,
}

/// How an invocation split a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Split {
    shards: usize,
    runs: usize,
}

impl Split {
    const NONE: Split = Split { shards: 1, runs: 1 };

    /// From a name such as `shard_1_of_3`, `run_2_of_5` or `shard_1_of_3_run_2_of_5`.
    fn of(folder: &Path) -> Option<Split> {
        let total =
            |index: &str, total: &str| index.parse::<usize>().and(total.parse::<usize>()).ok();
        let (shards, runs) = match folder.file_name()?.to_str()?.split('_').collect_vec()[..] {
            ["shard", shard, "of", shards] => (total(shard, shards)?, 1),
            ["run", run, "of", runs] => (1, total(run, runs)?),
            ["shard", shard, "of", shards, "run", run, "of", runs] => {
                (total(shard, shards)?, total(run, runs)?)
            }
            _ => return None,
        };
        (shards > 0 && runs > 0).then_some(Split { shards, runs })
    }
}

impl Test {
    /// The folder of the test that a file belongs to, if it is named as Bazel names reports.
    pub fn folder_of(file: &Path) -> Option<PathBuf> {
        let file = std::path::absolute(file)
            .ok()
            .filter(|file| file.ends_with(REPORT))?;
        let folder = file.parent()?;
        Some(
            if Split::of(folder).is_some() {
                folder.parent()?
            } else {
                folder
            }
            .to_owned(),
        )
    }

    /// Returns nothing if Bazel did not write the folder. `given` and `target` are what the user named.
    pub fn read(folder: &Path, given: Option<&Path>, target: Option<&str>) -> Result<Option<Test>> {
        let Some((split, parts)) = latest_parts(folder)? else {
            return Ok(None);
        };
        let (mut verdict, mut logged) = (Verdict::default(), None);
        for part in &parts {
            let (own, log) = read_part(part)?;
            verdict.add(&own);
            logged = logged.or(log.label);
        }
        if parts.len() < split.shards.saturating_mul(split.runs) {
            verdict.raise(Status::Incomplete);
        }
        verdict.seconds = verdict.seconds.map(|seconds| seconds / split.runs as f64);
        // A path does not say where the package ends and a name with slashes starts. The log does.
        let logged = logged.filter(|label| folder.ends_with(path_of(label)));
        let is_bazels =
            split != Split::NONE || verdict.attempt > 1 || Record::read(folder)?.is_some();
        match logged
            .or_else(|| label_of(&below_root(folder, given)?))
            .or(target.filter(|_| is_bazels).map(Into::into))
        {
            None if is_bazels => Err(Error::input(format!(
                "cannot tell which test {} is for",
                folder.display()
            ))
            .hint("name the top folder of the logs, or give the test's label as the target")),
            label => Ok(label.map(|label| Test { label, verdict })),
        }
    }
}

/// The folders with a report of the last invocation. Bazel leaves those of one that split the test another way.
fn latest_parts(folder: &Path) -> Result<Option<(Split, Vec<PathBuf>)>> {
    let inner = entries(folder)?
        .into_iter()
        .filter_map(|part| Some((Split::of(&part)?, part)));
    let mut by_split = BTreeMap::<Split, (Option<Timestamp>, Vec<PathBuf>)>::new();
    for (split, part) in inner
        .chain([(Split::NONE, folder.to_owned())])
        .filter(|(_, it)| it.join(REPORT).is_file())
    {
        // A copy keeps Bazel's record of the time, but may not keep the files' own.
        let recorded = Record::read(&part)?
            .and_then(|it| Timestamp::from_millisecond(it.start_millisecond?).ok());
        let (latest, parts) = by_split.entry(split).or_default();
        *latest = recorded
            .or_else(|| modified(&part.join(REPORT)))
            .max(*latest);
        parts.push(part);
    }
    Ok(by_split
        .into_iter()
        .max_by_key(|(_, (latest, _))| *latest)
        .map(|(split, (_, parts))| (split, parts)))
}

/// One shard of one run.
fn read_part(folder: &Path) -> Result<(Verdict, Log)> {
    let path = folder.join(REPORT);
    let Report {
        suites,
        file,
        mut log,
    } = Report::read(&path)?.ok_or_else(|| not_junit(&path))?;
    log.scan_file(folder);
    let mut verdict = Verdict {
        status: Status::Passed,
        ..Verdict::default()
    };
    suites.iter().for_each(|(_, suite)| verdict.add(suite));
    verdict = Verdict {
        digest: file.digest,
        time: verdict.time.or(file.time),
        ..verdict
    };

    if let Some(record) = Record::read(folder)? {
        let was_retried_inside =
            verdict.status == Status::Flaky && record.verdict() == Status::Passed;
        verdict.status = if was_retried_inside {
            Status::Flaky
        } else {
            record.verdict()
        };
        verdict.attempt = record.milliseconds.len() as u32;
        verdict.seconds = record
            .milliseconds
            .last()
            .map(|last| *last.max(&0) as f64 / 1e3)
            .or(verdict.seconds);
        return Ok((verdict, log));
    }
    let was_kept = |attempt: &u32| {
        ["xml", "log"].iter().any(|kind| {
            folder
                .join(format!("test_attempts/attempt_{attempt}.{kind}"))
                .is_file()
        })
    };
    verdict.attempt = (1..).take_while(was_kept).last().unwrap_or(0) + 1;
    if log.timed_out {
        verdict.status = Status::Timeout;
    } else if verdict.attempt > 1 {
        verdict.raise(Status::Flaky);
    }
    Ok((verdict, log))
}

/// The path from the top of the logs: a folder that is named so, else the one that the user gave.
fn below_root(folder: &Path, given: Option<&Path>) -> Option<PathBuf> {
    let below_named = |folder: &Path| {
        let is_root = |root: &&Path| {
            let is_output = root
                .ancestors()
                .nth(2)
                .is_some_and(|above| above.ends_with("bazel-out"));
            root.ends_with("bazel-testlogs") || root.ends_with("testlogs") && is_output
        };
        Some(
            folder
                .strip_prefix(folder.ancestors().find(is_root)?)
                .ok()?
                .to_owned(),
        )
    };
    let below_given = || {
        Some(
            folder
                .strip_prefix(std::path::absolute(given?).ok()?)
                .ok()?
                .to_owned(),
        )
    };
    below_named(folder)
        .or_else(|| below_named(&dunce::canonicalize(folder).ok()?))
        .or_else(below_given)
}

fn path_of(label: &str) -> String {
    let (repository, package, name) = label::split(label);
    let top = if repository.is_empty() {
        String::new()
    } else {
        label::join("external", repository)
    };
    label::join(&label::join(&top, package), name)
}

fn label_of(path: &Path) -> Option<String> {
    let parts: Vec<&str> = path
        .iter()
        .map(|part| part.to_str())
        .collect::<Option<_>>()?;
    match &parts[..] {
        ["external", repository, package @ .., name] => {
            Some(format!("@@{repository}//{}:{name}", package.join("/")))
        }
        [package @ .., name] => Some(label::canonical("", &package.join("/"), name)),
        [] => None,
    }
}
