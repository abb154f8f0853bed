//! The output of `tapsel test`, around Bazel's own.

use std::io::{Result, Write};

use itertools::Itertools;
use serde_json::json;

use super::{BOLD, ERROR, WARNING, count, number, printable, span, write_json};
use crate::bazel::Exit;
use crate::pattern;
use crate::plan::job::Job;
use crate::plan::waves::Wave;
use crate::results::Status;
use crate::run::Class;
use crate::run::Shadow;
use crate::run::Tally;

const MAX_LISTED: usize = 30;

/// Such as "wave 1 of 2: 8 tests".
pub fn heading(wave: &Wave, number: usize, waves: usize) -> String {
    let parts = [
        (wave.tests.len(), "test"),
        (wave.builds.len(), "other target"),
    ];
    let parts = parts
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun));
    format!("wave {number} of {waves}: {}", parts.format(" and "))
}

/// It is a valid pattern file too.
pub fn waves(out: &mut impl Write, waves: &[Wave]) -> Result<()> {
    for (wave, number) in waves.iter().zip(1..) {
        writeln!(out, "# {}", heading(wave, number, waves.len()))?;
        wave.labels()
            .try_for_each(|label| writeln!(out, "{}", pattern::line_for(label)))?;
    }
    Ok(())
}

/// `job` is what was to run.
pub fn summary(tally: &Tally, job: &Job) -> String {
    let failed = tally
        .of_class(Class::Failed)
        .map(|outcome| (ERROR, outcome.status, &outcome.target));
    let broken = tally
        .broken
        .iter()
        .map(|label| (ERROR, Status::FailedToBuild, label));
    let flaky = tally
        .of_class(Class::Flaky)
        .map(|outcome| (WARNING, outcome.status, &outcome.target));
    let lines = failed.chain(broken).chain(flaky);
    let mut text = listed(lines.map(|(style, status, label)| {
        format!("{style}{:15}{style:#}  {}", status.name(), printable(label))
    }));

    let of = |class: Class| tally.of_class(class).count();
    let always = [
        (of(Class::Failed), "failed"),
        (of(Class::Flaky), "flaky"),
        (of(Class::Passed), "passed"),
    ];
    let always = always.into_iter().chain([
        (of(Class::Cached), "cached"),
        (job.deferred.len(), "deferred"),
    ]);
    let rare = [
        (of(Class::Skipped), "incompatible"),
        (tally.not_run(job).len(), "not run"),
    ];
    let counts = always.chain(rare.into_iter().filter(|(number, _)| *number > 0));
    text += &format!(
        "{BOLD}{}",
        counts
            .map(|(tests, what)| format!("{} {what}", number(tests)))
            .format(", ")
    );
    match tally.exit {
        Exit::SUCCESS | Exit::TESTS_FAILED => {}
        Exit::BUILD_FAILED => text += "; the build failed",
        Exit::INTERRUPTED => text += "; interrupted",
        Exit(code) => text += &format!("; Bazel exited with {code}"),
    }
    text + &format!("{BOLD:#}")
}

pub fn shadow(shadow: &Shadow) -> String {
    let share = if shadow.seconds > 0.0 {
        100.0 * shadow.seconds_saved / shadow.seconds
    } else {
        0.0
    };
    let missed = match shadow.failures {
        0 => "there was no failure to miss".into(),
        failures => format!(
            "missed {} of {}",
            number(shadow.missed.len()),
            count(failures, "failure")
        ),
    };
    format!(
        "{}the selection would have deferred {} of {} and saved {} of {} ({share:.0}%); {missed}",
        listed(shadow.missed.iter().map(|label| format!(
            "{WARNING}would have missed{WARNING:#}  {}",
            printable(label)
        ))),
        number(shadow.deferred),
        count(shadow.tests, "test"),
        span(shadow.seconds_saved),
        span(shadow.seconds),
    )
}

fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let text: String = lines
        .by_ref()
        .take(MAX_LISTED)
        .map(|line| line + "\n")
        .collect();
    match lines.count() {
        0 => text,
        more => format!("{text}and {} more\n", number(more)),
    }
}

pub fn json(out: &mut impl Write, tally: &Tally, job: &Job, shadow: Option<&Shadow>) -> Result<()> {
    let of = |class: Class| {
        tally
            .of_class(class)
            .map(|outcome| &outcome.target)
            .collect_vec()
    };
    let document = json!({
        "version": 1,
        "exit": tally.exit,
        "failed": of(Class::Failed),
        "flaky": of(Class::Flaky),
        "passed": of(Class::Passed),
        "cached": of(Class::Cached),
        "deferred": job.deferred.iter().map(|task| &task.label).collect_vec(),
        "incompatible": of(Class::Skipped),
        "not_run": tally.not_run(job),
        "failed_builds": tally.broken,
        "shadow": shadow,
    });
    write_json(out, &document)
}
