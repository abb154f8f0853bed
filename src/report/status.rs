//! The output of `tapsel milestone status`, for the ledger and for one changelist.
//!
//! The text has a section each for what is green, running, red and owed, and cuts long lists short. The JSON lists all,
//! under field names that are documented.

use std::io::{Result, Write};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::json::write_json;
use super::milestone::as_options;
use super::table;
use super::text::{BOLD, DIM, count, minute, number, printable, short};
use crate::config::Lane;
use crate::label::Label;
use crate::milestone::{ChangelistStatus, RedTest, State, Status, TestState};
use crate::plan::milestone::{Milestone, Role, ShardRun};

/// The most rows in a table of the text.
const MAX_LISTED: usize = 20;

/// A target that is owed.
#[derive(Serialize)]
struct OwedTarget<'o> {
    label: &'o Label,
    /// The latest changelist that affects it.
    commit: &'o str,
    distance: u32,
    since: Timestamp,
    waited: u32,
    /// The lanes that have yet to report on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lanes: Vec<&'o Lane>,
}

/// The JSON of the ledger. The owed targets may be a million, too many to make a [`Value`] of each.
#[derive(Serialize)]
struct Document<'d> {
    #[serde(flatten)]
    summary: Value,
    owed: Vec<OwedTarget<'d>>,
    owed_builds: Vec<OwedTarget<'d>>,
}

/// The owed targets of one role. Those that have waited longest come first.
fn owed(status: &Status, role: Role) -> Vec<OwedTarget<'_>> {
    let mut targets = Vec::new();
    for (label, pending) in status.owed.iter() {
        if pending.role == role {
            targets.push(OwedTarget {
                label,
                commit: status.line.commit(pending.position),
                distance: pending.distance,
                since: pending.since,
                waited: pending.waited,
                lanes: status.lanes_owing(label, pending.position),
            });
        }
    }
    targets.sort_by_key(|target| (target.since, target.label));
    targets
}

/// The tests outside the scope that would otherwise be owed or red.
fn left_out_tests(milestone: &Milestone) -> Vec<&Label> {
    let tests = milestone
        .left_out
        .iter()
        .filter(|(_, role)| *role == Role::Test);
    tests.map(|(label, _)| &**label).collect()
}

/// Writes how the ledger stands, for a person.
pub fn text(out: &mut impl Write, status: &Status) -> Result<()> {
    write_last_milestone(out, &status.last)?;
    let green = match &status.green {
        Some(green) => format!("{} (milestone {})", green.commit, green.id),
        None => "no recent commit is known to be".into(),
    };
    write_heading(out, "Green", &green)?;
    write_runs(out, &status.runs)?;
    write_red(out, status)?;
    write_owed(out, status)
}

fn write_heading(out: &mut impl Write, title: &str, text: &str) -> Result<()> {
    writeln!(out, "\n{BOLD}{title}:{BOLD:#} {text}")
}

/// Points to the JSON if a list of this length was cut short.
fn write_overflow(out: &mut impl Write, length: usize) -> Result<()> {
    if length > MAX_LISTED {
        writeln!(out, "{DIM}--format json lists all{DIM:#}")?;
    }
    Ok(())
}

fn write_last_milestone(out: &mut impl Write, last: &Milestone) -> Result<()> {
    let name = if last.is_baseline() {
        "Baseline".into()
    } else {
        format!("Milestone {}", last.id)
    };
    writeln!(
        out,
        "{BOLD}{name}{BOLD:#} at {}, {} UTC: {} planned, {} deferred",
        short(&last.commit),
        minute(last.time),
        count(last.job.tests.len(), "test"),
        number(last.deferred_test_count())
    )?;
    if !last.lanes.is_empty() {
        write_heading(out, "Lanes", &last.lanes.to_string())?;
    }
    if !last.scope.admits_all() {
        let left_out = count(left_out_tests(last).len(), "test");
        let scope = format!("{}, which has left out {left_out}", as_options(&last.scope));
        write_heading(out, "Scope", &printable(&scope))?;
    }
    Ok(())
}

fn write_runs(out: &mut impl Write, runs: &[ShardRun]) -> Result<()> {
    let running = runs.iter().filter(|run| run.exit.is_none()).count();
    write_heading(out, "Running", &count(running, "shard"))?;
    let row = |run: &ShardRun| {
        let state = match run.exit {
            Some(code) => format!("exit {code}"),
            None => "not ended".into(),
        };
        [
            run.milestone.to_string(),
            run.name(),
            minute(run.start),
            state,
        ]
    };
    let titles = [">MILESTONE", "SHARD", "STARTED", "STATE"];
    table::write(out, titles, runs.iter().map(row))
}

fn write_red(out: &mut impl Write, status: &Status) -> Result<()> {
    write_heading(out, "Red", &count(status.red.len(), "test"))?;
    write_failing(out, status, &status.red)?;
    let broken = status.broken().iter().take(MAX_LISTED);
    table::write(
        out,
        ["DOES NOT BUILD"],
        broken.map(|label| [label.to_string()]),
    )?;
    write_overflow(out, status.red.len().max(status.broken().len()))?;
    if !status.quarantined.is_empty() {
        let tests = count(status.quarantined.len(), "test");
        write_heading(out, "Failing in quarantine", &tests)?;
        write_failing(out, status, &status.quarantined)?;
        write_overflow(out, status.quarantined.len())?;
    }
    Ok(())
}

fn write_failing(out: &mut impl Write, status: &Status, tests: &[RedTest]) -> Result<()> {
    let rows = tests.iter().take(MAX_LISTED).map(|test| {
        [
            test.label.to_string(),
            minute(test.since),
            short(&test.first_failure).into(),
            short(test.last_pass.as_deref().unwrap_or("")).into(),
            short(status.culprit(test).unwrap_or("")).into(),
            test.lanes.iter().join(", "),
        ]
    });
    let titles = [
        "TEST",
        "SINCE",
        "FIRST FAILURE",
        "LAST PASS",
        "CULPRIT",
        "LANES",
    ];
    table::write_used_columns(out, titles, 4, rows.collect())
}

fn write_owed(out: &mut impl Write, status: &Status) -> Result<()> {
    let tests = owed(status, Role::Test);
    let builds = owed(status, Role::Build);
    let totals = format!(
        "{} and {}",
        count(tests.len(), "test"),
        count(builds.len(), "other target")
    );
    write_heading(out, "Owed", &totals)?;
    let rows = tests.iter().chain(&builds).take(MAX_LISTED).map(|target| {
        [
            target.label.to_string(),
            minute(target.since),
            target.waited.to_string(),
            short(target.commit).into(),
            target.lanes.iter().join(", "),
        ]
    });
    let titles = ["TARGET", "SINCE", ">WAITED", "COMMIT", "OWED BY"];
    table::write_used_columns(out, titles, 4, rows.collect())?;
    write_overflow(out, tests.len() + builds.len())
}

/// Writes how the ledger stands, as JSON.
pub fn json(out: &mut impl Write, status: &Status) -> Result<()> {
    let last = &status.last;
    let mut running = Vec::new();
    let mut ended = Vec::new();
    for run in &status.runs {
        let mut entry = json!({"milestone": run.milestone, "shard": run.shard, "since": run.start, "exit": run.exit});
        if let Some(lane) = &run.lane {
            entry["lane"] = json!(lane);
        }
        match run.exit {
            Some(_) => ended.push(entry),
            None => running.push(entry),
        }
    }
    let milestone = if last.is_baseline() {
        None
    } else {
        Some(last.id)
    };
    let summary = json!({
        "version": 1,
        "milestone": milestone,
        "commit": last.commit,
        "time": last.time,
        "scope": {"only": last.scope.patterns, "tags": last.scope.tags(), "left_out": left_out_tests(last)},
        "green": status.green.as_ref().map(|green| &green.commit),
        "running": running,
        "ended": ended,
        "lanes": last.lanes,
        "red": failing_json(status, &status.red),
        "quarantined": failing_json(status, &status.quarantined),
        "failed_builds": status.broken(),
    });
    let document = Document {
        summary,
        owed: owed(status, Role::Test),
        owed_builds: owed(status, Role::Build),
    };
    write_json(out, &document)
}

fn failing_json(status: &Status, tests: &[RedTest]) -> Vec<Value> {
    let mut entries = Vec::new();
    for test in tests {
        let mut entry = json!({
            "label": test.label,
            "last_pass": test.last_pass,
            "first_failure": test.first_failure,
            "since": test.since,
        });
        if !test.lanes.is_empty() {
            entry["lanes"] = json!(test.lanes);
        }
        if let Some(culprit) = status.culprit(test) {
            entry["culprit"] = json!(culprit);
        }
        entries.push(entry);
    }
    entries
}

/// The documented word for a state.
fn state_name(state: State) -> &'static str {
    match state {
        State::Failed => "failed",
        State::Skipped => "skipped",
        State::Affected => "affected",
        State::Passed => "passed",
    }
}

/// Writes a row for each test that a changelist affects.
pub fn changelist_table(out: &mut impl Write, status: &ChangelistStatus) -> Result<()> {
    let row = |test: &TestState| {
        let result = match &test.first_result {
            Some(result) => format!("{} at {}", result.status.name(), short(&result.commit)),
            None => String::new(),
        };
        [
            test.label.to_string(),
            state_name(test.state).into(),
            test.distance.to_string(),
            result,
        ]
    };
    let titles = ["TEST", "STATE", ">DISTANCE", "FIRST RESULT"];
    table::write(out, titles, status.tests.iter().map(row))
}

/// One line with the changelist's milestone, and how many of its tests are in each state.
pub fn changelist_summary(status: &ChangelistStatus) -> String {
    let mut totals = Vec::new();
    for state in [
        State::Failed,
        State::Skipped,
        State::Affected,
        State::Passed,
    ] {
        let tests = status.tests.iter().filter(|test| test.state == state);
        totals.push(format!("{} {}", number(tests.count()), state_name(state)));
    }
    let totals = totals.join(", ");
    match status.milestone {
        Some(id) => format!("in milestone {id}: {totals}"),
        None => format!("in no milestone: {totals}"),
    }
}

/// Writes what became of the changelist at `commit`, as JSON.
pub fn changelist_json(
    out: &mut impl Write,
    commit: &str,
    status: &ChangelistStatus,
) -> Result<()> {
    let mut tests = Vec::new();
    for test in &status.tests {
        let result = test.first_result.as_ref();
        tests.push(json!({
            "label": test.label,
            "state": state_name(test.state),
            "distance": test.distance,
            "result": result.map(|result| result.status.name()),
            "result_commit": result.map(|result| &result.commit),
        }));
    }
    let document =
        json!({"version": 1, "commit": commit, "milestone": status.milestone, "tests": tests});
    write_json(out, &document)
}
