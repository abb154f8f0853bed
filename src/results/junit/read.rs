//! Turns a JUnit file, or a directory of them, into results.
//!
//! A test that Bazel ran gives one result, under its label. Any other report gives one for each suite.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::tz::TimeZone;

use super::files::find_xml;
use super::log_paths::test_directory_of;
use super::report::{Report, not_junit};
use super::summary::Summary;
use super::testlogs::TestLogs;
use crate::error::{Error, Result};
use crate::results::input::cannot_read;
use crate::results::outcome::{Run, Sink};
use crate::results::target::canonical_target;

/// What the user says about the reports.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The test that the reports are about. With it, they give a single result.
    pub target: Option<String>,
    /// The zone of timestamps that name none. UTC if absent.
    pub time_zone: Option<TimeZone>,
}

/// Reads one XML file, or all that a directory holds, and returns warnings about damaged files.
///
/// Each result goes to `sink` with a copy of `run` that has an invocation id of its own.
pub fn read(path: &Path, run: &Run, options: &Options, sink: &mut Sink) -> Result<Vec<String>> {
    let metadata = fs::metadata(path).map_err(|error| cannot_read(path, &error))?;
    let is_directory = metadata.is_dir();
    let files = if is_directory {
        find_xml(path)?
    } else {
        vec![path.to_owned()]
    };
    let zone = options.time_zone.clone().unwrap_or(TimeZone::UTC);
    let target = options.target.as_deref();
    let mut logs = TestLogs {
        named_directory: is_directory.then_some(path),
        target,
        zone: &zone,
        warnings: Vec::new(),
    };
    let mut output = Output {
        run,
        target,
        sink,
        total: None,
        bazel_tests: 0,
    };

    for (directory, files) in by_test_directory(files) {
        if let Some(directory) = directory
            && let Some(test) = logs.read_test(&directory)?
        {
            output.bazel_tests += 1;
            output.add(&test.label, &test.summary)?;
            continue;
        }
        for file in files {
            match Report::read(&file, &zone)? {
                Some(report) => output.add_report(report)?,
                None if is_directory => {}
                None => return Err(not_junit(&file)),
            }
        }
    }
    output.finish(path)?;
    Ok(logs.warnings)
}

/// Groups files by the directory of the Bazel test that they may belong to. The others are under `None`.
fn by_test_directory(files: Vec<PathBuf>) -> BTreeMap<Option<PathBuf>, Vec<PathBuf>> {
    let mut groups: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    for file in files {
        groups
            .entry(test_directory_of(&file))
            .or_default()
            .push(file);
    }
    groups
}

/// Passes results on as they come, or as one sum at the end if the user named a target.
struct Output<'o, 's> {
    run: &'o Run,
    target: Option<&'o str>,
    sink: &'o mut Sink<'s>,
    /// The sum of all results so far. Absent until there is one.
    total: Option<Summary>,
    /// How many of the results were of tests that Bazel ran.
    bazel_tests: usize,
}

impl Output<'_, '_> {
    fn add(&mut self, name: &str, summary: &Summary) -> Result<()> {
        self.total.get_or_insert_default().add(summary);
        match self.target {
            Some(_) => Ok(()),
            None => self.send(name, summary),
        }
    }

    /// Adds a result for each suite of a report that is not one of Bazel's test logs.
    fn add_report(&mut self, report: Report) -> Result<()> {
        // Some tools write one suite in several pieces.
        let mut by_name: IndexMap<String, Summary> = IndexMap::new();
        for suite in report.suites {
            if self.target.is_some() || suite.classes.is_empty() {
                by_name.entry(suite.name).or_default().add(&suite.summary);
                continue;
            }
            for (class, summary) in suite.classes {
                by_name.entry(class).or_default().add(&summary);
            }
        }
        for (name, summary) in by_name {
            self.add(&name, &summary)?;
        }
        Ok(())
    }

    /// Sends the one result for a named target, and refuses a `path` that held nothing.
    fn finish(mut self, path: &Path) -> Result<()> {
        let path = path.display();
        let Some(total) = self.total else {
            let hint =
                "name a JUnit XML file, a directory of them, or bazel-testlogs after `bazel test`";
            let message = format!("{path} holds no JUnit report with a test in it");
            return Err(Error::input(message).hint(hint));
        };
        let Some(target) = self.target else {
            return Ok(());
        };
        let count = self.bazel_tests;
        if count > 1 {
            let message = format!("{path} holds {count} of Bazel's tests, not just {target}");
            return Err(
                Error::usage(message).hint("name no target, and each test gets its own label")
            );
        }
        self.send(target, &total)
    }

    fn send(&mut self, name: &str, summary: &Summary) -> Result<()> {
        let target = canonical_target(name);
        let run = Run {
            invocation: summary.invocation_id(&target),
            ..self.run.clone()
        };
        (self.sink)(&run, &summary.outcome(&target))
    }
}
