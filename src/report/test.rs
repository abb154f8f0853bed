//! The output of `tapsel test`, around Bazel's own.
//!
//! Before each wave comes a heading, and after the last a summary, as text and as JSON. A dry run
//! prints the waves in place of running them.

use std::io::{Result, Write};

use anstyle::Style;
use itertools::Itertools;
use serde_json::json;

use super::json::write_json;
use super::text::{BOLD, ERROR, WARNING, count, number, printable, span};
use crate::bazel::{Exit, Verb};
use crate::pattern;
use crate::plan::job::Job;
use crate::plan::waves::Wave;
use crate::results::{Outcome, Status};
use crate::run::{RunSummary, ShadowReport, TestClass, tag_flags};

/// How many labels a list on the terminal shows.
const MAX_LISTED: usize = 30;

/// The line that introduces a wave, such as "wave 1 of 2: 8 tests".
pub fn heading(wave: &Wave, number: usize, wave_count: usize) -> String {
    let mut parts = Vec::new();
    if !wave.tests.is_empty() {
        parts.push(count(wave.tests.len(), "test"));
    }
    if !wave.builds.is_empty() {
        parts.push(count(wave.builds.len(), "other target"));
    }
    format!("wave {number} of {wave_count}: {}", parts.join(" and "))
}

/// Writes the waves of a dry run, as a valid `--target_pattern_file`.
pub fn waves(out: &mut impl Write, waves: &[Wave]) -> Result<()> {
    for (wave, number) in waves.iter().zip(1..) {
        writeln!(out, "# {}", heading(wave, number, waves.len()))?;
        if !wave.unchecked_labels().is_empty() {
            let flags = tag_flags(&wave.filter.tags);
            writeln!(out, "# with {}", printable(&flags))?;
        }
        pattern_file(out, wave.patterns())?;
    }
    Ok(())
}

/// Writes target patterns as the lines of a `--target_pattern_file`.
pub(super) fn pattern_file<'p>(
    out: &mut impl Write,
    patterns: impl Iterator<Item = &'p str>,
) -> Result<()> {
    for pattern in patterns {
        let line = pattern::line_for(pattern);
        // A label that such a file cannot hold becomes a wildcard, which would exclude too much.
        if pattern.starts_with('-') && line != pattern {
            continue;
        }
        out.write_all(line.as_bytes())?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// The text after a run: a line for each failed or flaky target, and then the counts.
pub fn summary(summary: &RunSummary, job: &Job) -> String {
    let mut lines = Vec::new();
    for outcome in summary.of_class(TestClass::Failed) {
        lines.push(failure_line(ERROR, summary, outcome));
    }
    for label in &summary.broken {
        lines.push(status_line(ERROR, Status::FailedToBuild, label));
    }
    for outcome in summary.of_class(TestClass::Quarantined) {
        lines.push(failure_line(WARNING, summary, outcome));
    }
    for outcome in summary.of_class(TestClass::Flaky) {
        lines.push(status_line(WARNING, outcome.status, &outcome.target));
    }
    let totals = totals(summary, job);
    format!("{}{BOLD}{totals}{BOLD:#}", first_lines(&lines))
}

/// The counts, and why Bazel stopped if that was not for a failed test.
pub(super) fn totals(summary: &RunSummary, job: &Job) -> String {
    let ending = match summary.exit {
        Exit::SUCCESS | Exit::TESTS_FAILED => String::new(),
        Exit::BUILD_FAILED => "; the build failed".into(),
        Exit::INTERRUPTED => "; interrupted".into(),
        Exit(code) => format!("; Bazel exited with {code}"),
    };
    if summary.verb == Verb::Build {
        return format!(
            "{} to build, {} failed, {} deferred, and no test was run{ending}",
            count(job.builds.len(), "target"),
            number(summary.broken.len()),
            number(job.deferred_builds.len())
        );
    }
    counts(summary, job) + &ending
}

/// What is known about a failure that may make it less alarming. Empty if nothing is.
pub(super) fn remark(summary: &RunSummary, outcome: &Outcome) -> String {
    let mut remarks = Vec::new();
    if summary.quarantine.contains(&outcome.target) && outcome.status != Status::FailedToBuild {
        remarks.push("in quarantine".to_owned());
    }
    if let Some(flakes) = summary.known_flakes.get(&outcome.target) {
        let times = count(*flakes as usize, "time");
        remarks.push(format!("known flake: {times} in 30 days"));
    }
    remarks.join("; ")
}

fn failure_line(style: Style, summary: &RunSummary, outcome: &Outcome) -> String {
    let line = status_line(style, outcome.status, &outcome.target);
    match remark(summary, outcome).as_str() {
        "" => line,
        remark => format!("{line}  ({remark})"),
    }
}

fn status_line(style: Style, status: Status, label: &str) -> String {
    format!("{style}{:15}{style:#}  {}", status.name(), printable(label))
}

/// The number of tests of each kind, such as "1 failed, 0 flaky, 14 passed, 210 cached, 0 deferred".
fn counts(summary: &RunSummary, job: &Job) -> String {
    let count_of = |class: TestClass| summary.of_class(class).count();
    let mut counts = vec![
        (count_of(TestClass::Failed), "failed"),
        (count_of(TestClass::Flaky), "flaky"),
        (count_of(TestClass::Passed), "passed"),
        (count_of(TestClass::Cached), "cached"),
        (job.deferred.len(), "deferred"),
    ];
    let rare = [
        (count_of(TestClass::Quarantined), "failed in quarantine"),
        (count_of(TestClass::Skipped), "incompatible"),
        (summary.not_run(job).len(), "not run"),
    ];
    counts.extend(rare.into_iter().filter(|(tests, _)| *tests > 0));
    counts
        .into_iter()
        .map(|(tests, kind)| format!("{} {kind}", number(tests)))
        .join(", ")
}

/// The text after a run with `--shadow`: the failures that would have been missed, and the totals.
pub fn shadow(report: &ShadowReport) -> String {
    let missed_lines = report
        .missed
        .iter()
        .map(|label| {
            format!(
                "{WARNING}would have missed{WARNING:#}  {}",
                printable(label)
            )
        })
        .collect_vec();
    let percent_saved = if report.seconds > 0.0 {
        100.0 * report.seconds_saved / report.seconds
    } else {
        0.0
    };
    let missed = if report.failures == 0 {
        "there was no failure to miss".into()
    } else {
        let failures = count(report.failures, "failure");
        format!("missed {} of {failures}", number(report.missed.len()))
    };
    format!(
        "{}the selection would have deferred {} of {} and saved {} of {} \
         ({percent_saved:.0}%); {missed}",
        first_lines(&missed_lines),
        number(report.deferred),
        count(report.tests, "test"),
        span(report.seconds_saved),
        span(report.seconds),
    )
}

/// Joins the first few lines, each with its newline, and says how many more there are.
fn first_lines(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines.iter().take(MAX_LISTED) {
        text += &format!("{line}\n");
    }
    if lines.len() > MAX_LISTED {
        text += &format!("and {} more\n", number(lines.len() - MAX_LISTED));
    }
    text
}

/// Writes the file of `--summary`.
pub fn json(
    out: &mut impl Write,
    summary: &RunSummary,
    job: &Job,
    shadow: Option<&ShadowReport>,
) -> Result<()> {
    let labels_of = |class: TestClass| {
        let outcomes = summary.of_class(class);
        outcomes.map(|outcome| &outcome.target).collect_vec()
    };
    let document = json!({
        "version": 1,
        "exit": summary.exit,
        "failed": labels_of(TestClass::Failed),
        "quarantined": labels_of(TestClass::Quarantined),
        "known_flakes": summary.known_flakes.keys().collect_vec(),
        "flaky": labels_of(TestClass::Flaky),
        "passed": labels_of(TestClass::Passed),
        "cached": labels_of(TestClass::Cached),
        "deferred": job.deferred.iter().map(|task| &task.label).collect_vec(),
        "incompatible": labels_of(TestClass::Skipped),
        "not_run": summary.not_run(job),
        "failed_builds": summary.broken,
        "shadow": shadow,
    });
    write_json(out, &document)
}
