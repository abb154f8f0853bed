//! Reads one test's directory in `bazel-testlogs`, with its shards, runs and attempts.
//!
//! A "part" is one shard of one run, and has a report of its own. A test that is killed can leave an empty or cut
//! report, so a damaged file does not stop the import. But a part counts as passed only if something shows that it did.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::files::{entries, modification_time};
use super::log_paths::{REPORT_FILE, Split, is_directory_of, label_of_directory};
use super::report::{Report, not_junit};
use super::sidecars::{LOG_FILE, LogFacts, STATUS_FILE, StatusFile, TestResultData};
use super::summary::Summary;
use crate::error::{Error, Result};
use crate::results::outcome::Status;

/// Reads the tests below one path that the user named.
pub struct TestLogs<'t> {
    /// The path, unless it is a file.
    pub named_directory: Option<&'t Path>,
    /// The label that the user gave, for a test whose own cannot be told.
    pub target: Option<&'t str>,
    pub zone: &'t TimeZone,
    /// One for each damaged file that was met.
    pub warnings: Vec<String>,
}

/// A test that Bazel ran.
pub struct Test {
    pub label: String,
    pub summary: Summary,
}

/// One shard of one run.
struct Part {
    summary: Summary,
    /// The label that the part's log names.
    logged_label: Option<String>,
}

/// The directories of the parts that one invocation left.
struct PartDirectories {
    split: Split,
    directories: Vec<PathBuf>,
    /// When the last of them ran.
    time: Option<Timestamp>,
}

impl TestLogs<'_> {
    /// Reads the test in `directory`. Returns nothing if Bazel did not write the directory.
    pub fn read_test(&mut self, directory: &Path) -> Result<Option<Test>> {
        let Some(PartDirectories {
            split, directories, ..
        }) = latest_parts(directory)?
        else {
            return Ok(None);
        };
        let mut summary = Summary::default();
        let mut logged_label = None;
        for directory in &directories {
            let Some(part) = self.read_part(directory)? else {
                return Ok(None);
            };
            summary.add(&part.summary);
            logged_label = logged_label.or(part.logged_label);
        }
        if directories.len() < split.shards.saturating_mul(split.runs) {
            summary.raise(Status::Incomplete);
        }
        summary.seconds = summary.seconds.map(|seconds| seconds / split.runs as f64);

        // A path does not say where the package ends and a name with slashes starts. The log does.
        let label = match logged_label {
            Some(label) if is_directory_of(directory, &label) => Some(label),
            _ => label_of_directory(directory, self.named_directory),
        };
        if let Some(label) = label {
            return Ok(Some(Test { label, summary }));
        }
        let is_from_bazel =
            split != Split::NONE || summary.attempt > 1 || StatusFile::read(directory)?.exists();
        if !is_from_bazel {
            return Ok(None);
        }
        let Some(target) = self.target else {
            let message = format!("cannot tell which test {} is for", directory.display());
            return Err(Error::input(message).hint(
                "name the top directory of the logs, or give the test's label as the target",
            ));
        };
        let label = target.to_owned();
        Ok(Some(Test { label, summary }))
    }

    /// Reads one part. Returns nothing if its `test.xml` is XML of another kind, with no sign of Bazel beside it.
    fn read_part(&mut self, directory: &Path) -> Result<Option<Part>> {
        let status_file = StatusFile::read(directory)?;
        let path = directory.join(REPORT_FILE);
        let has_sidecars = status_file.exists() || directory.join(LOG_FILE).is_file();
        let report = match Report::read(&path, self.zone) {
            Ok(Some(report)) => report,
            Ok(None) if !has_sidecars => return Ok(None),
            Ok(None) => self.stand_in_for(&path, &not_junit(&path)),
            Err(error) if !has_sidecars && self.named_directory.is_none() => return Err(error),
            Err(error) => self.stand_in_for(&path, &error),
        };
        let mut summary = summarize(&report);
        let mut log = report.log;
        log.scan_file(directory);

        if let StatusFile::Valid(data) = &status_file {
            apply_bazels_status(&mut summary, data);
        } else {
            infer_status(&mut summary, directory, &log);
            if status_file.exists() {
                self.warnings.push(format!(
                    "{} is damaged, so the test does not count as passed",
                    directory.join(STATUS_FILE).display()
                ));
                summary.raise(Status::Incomplete);
            }
            if summary.status == Status::Incomplete {
                // A later import of the same XML with an intact status file must not pass for a repeat.
                summary.digest = !summary.digest;
            }
        }
        Ok(Some(Part {
            summary,
            logged_label: log.label,
        }))
    }

    /// Warns of a report that cannot be read, and returns an empty one in its place.
    fn stand_in_for(&mut self, path: &Path, error: &Error) -> Report {
        self.warnings.push(format!(
            "{error}; the test was imported without this report"
        ));
        // Two runs may leave the same damaged file, such as an empty one, so its time must tell them apart.
        let modified = modification_time(path);
        let directory = path.parent().unwrap_or(path);
        let start = StatusFile::read(directory)
            .ok()
            .and_then(|file| file.start());
        Report {
            digest: start.or(modified).unwrap_or_default().as_microsecond() as u64,
            modified: start.or(modified),
            ..Report::default()
        }
    }
}

/// Finds the parts of the last invocation. Bazel leaves behind those of one that split the test another way.
fn latest_parts(directory: &Path) -> Result<Option<PartDirectories>> {
    let mut candidates = Vec::new();
    for inner in entries(directory)? {
        if let Some(split) = Split::of_directory(&inner) {
            candidates.push((split, inner));
        }
    }
    candidates.push((Split::NONE, directory.to_owned()));

    let mut by_split = BTreeMap::new();
    for (split, candidate) in candidates {
        let report = candidate.join(REPORT_FILE);
        if !report.is_file() {
            continue;
        }
        // A copy keeps Bazel's record of the time, but may not keep the files' own.
        let recorded = StatusFile::read(&candidate)?.start();
        let time = recorded.or_else(|| modification_time(&report));
        let parts = by_split.entry(split).or_insert(PartDirectories {
            split,
            directories: Vec::new(),
            time,
        });
        parts.time = parts.time.max(time);
        parts.directories.push(candidate);
    }
    Ok(by_split.into_values().max_by_key(|parts| parts.time))
}

/// Adds up a part's suites.
fn summarize(report: &Report) -> Summary {
    let mut summary = Summary::default();
    for suite in &report.suites {
        summary.add(&suite.summary);
    }
    summary.status = match summary.status {
        // rules_go writes a report with no case when a test panics or times out, and also when it passes.
        Status::Unknown => Status::Incomplete,
        // To Bazel, a test that skipped all its cases has passed.
        Status::Skipped => Status::Passed,
        status => status,
    };
    summary.digest = report.digest;
    summary.time = summary.time.or(report.modified);
    summary
}

/// Overrides what the report says with what Bazel recorded.
fn apply_bazels_status(summary: &mut Summary, data: &TestResultData) {
    // Bazel does not see the retries that a framework makes by itself.
    let was_retried_inside = summary.status == Status::Flaky && data.status() == Status::Passed;
    if !was_retried_inside {
        summary.status = data.status();
    }
    summary.attempt = data.attempts();
    summary.seconds = data.seconds().or(summary.seconds);
}

/// Corrects what the report says by the log and by the failed attempts that Bazel kept.
fn infer_status(summary: &mut Summary, directory: &Path, log: &LogFacts) {
    summary.attempt = 1;
    while has_failed_attempt(directory, summary.attempt) {
        summary.attempt += 1;
    }
    if log.timed_out {
        summary.status = Status::Timeout;
    } else if summary.attempt > 1 {
        summary.raise(Status::Flaky);
    }
}

fn has_failed_attempt(directory: &Path, attempt: u32) -> bool {
    let stem = directory.join(format!("test_attempts/attempt_{attempt}"));
    stem.with_extension("xml").is_file() || stem.with_extension("log").is_file()
}
