//! The output of `tapsel milestone status`.

use std::io::{Result, Write};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{BOLD, DIM, count, minute, number, short, table, write_json};
use crate::milestone::{Fate, Fates, State, Status};
use crate::plan::ledger::PendingTarget;
use crate::plan::milestone::{Milestone, ShardRun};

const MAX_LISTED: usize = 20;

#[derive(Serialize)]
struct Owed<'o> {
    label: &'o str,
    commit: &'o str,
    distance: u32,
    since: Timestamp,
    waited: u32,
}

/// The tests, or else the other targets. Those that have waited longest come first.
fn owed(status: &Status, are_tests: bool) -> Vec<Owed<'_>> {
    let debts = status
        .owed
        .iter()
        .filter(|(_, debt)| debt.is_test == are_tests);
    let owed = debts.map(
        |(
            label,
            &PendingTarget {
                position,
                distance,
                since,
                waited,
                ..
            },
        )| Owed {
            label,
            commit: status
                .line
                .get(position as usize)
                .map_or("", String::as_str),
            distance,
            since,
            waited,
        },
    );
    owed.sorted_by_key(|it| (it.since, it.label)).collect()
}

fn heading(out: &mut impl Write, title: &str, text: &str) -> Result<()> {
    writeln!(out, "\n{BOLD}{title}:{BOLD:#} {text}")
}

fn rest(out: &mut impl Write, all: usize) -> Result<()> {
    if all > MAX_LISTED {
        writeln!(out, "{DIM}--format json lists all{DIM:#}")
    } else {
        Ok(())
    }
}

pub fn text(out: &mut impl Write, status: &Status) -> Result<()> {
    let Milestone {
        id,
        commit: head,
        time,
        job,
        ..
    } = &status.last;
    let name = if status.last.is_baseline() {
        "Baseline".into()
    } else {
        format!("Milestone {id}")
    };
    write!(
        out,
        "{BOLD}{name}{BOLD:#} at {}, {} UTC",
        short(head),
        minute(*time)
    )?;
    writeln!(
        out,
        ": {} planned, {} deferred",
        count(job.tests.len(), "test"),
        number(job.deferred.len())
    )?;
    let green = status
        .green
        .as_ref()
        .map(|marker| format!("{} (milestone {})", marker.commit, marker.id));
    heading(
        out,
        "Green",
        &green.unwrap_or("no recent commit is known to be".into()),
    )?;

    heading(
        out,
        "Running",
        &count(
            status
                .shifts
                .iter()
                .filter(|shift| shift.exit.is_none())
                .count(),
            "shard",
        ),
    )?;
    let row = |ShardRun {
                   milestone,
                   shard,
                   start,
                   exit,
                   ..
               }: &ShardRun| {
        [
            milestone.to_string(),
            shard.clone(),
            minute(*start),
            exit.map_or("not ended".into(), |code| format!("exit {code}")),
        ]
    };
    table::write(
        out,
        [">MILESTONE", "SHARD", "STARTED", "STATE"],
        status.shifts.iter().map(row),
    )?;

    heading(out, "Red", &count(status.red.len(), "test"))?;
    let rows = status.red.iter().take(MAX_LISTED).map(|it| {
        [
            it.label.clone(),
            minute(it.since),
            short(&it.first_failure).into(),
            short(it.last_pass.as_deref().unwrap_or("")).into(),
        ]
    });
    table::write(out, ["TEST", "SINCE", "FIRST FAILURE", "LAST PASS"], rows)?;
    table::write(
        out,
        ["DOES NOT BUILD"],
        status
            .broken
            .iter()
            .take(MAX_LISTED)
            .map(|label| [label.clone()]),
    )?;
    rest(out, status.red.len().max(status.broken.len()))?;

    let (tests, builds): (Vec<Owed>, Vec<Owed>) = (owed(status, true), owed(status, false));
    heading(
        out,
        "Owed",
        &format!(
            "{} and {}",
            count(tests.len(), "test"),
            count(builds.len(), "other target")
        ),
    )?;
    let rows = tests.iter().chain(&builds).take(MAX_LISTED).map(|it| {
        [
            it.label.into(),
            minute(it.since),
            it.waited.to_string(),
            short(it.commit).into(),
        ]
    });
    table::write(out, ["TARGET", "SINCE", ">WAITED", "COMMIT"], rows)?;
    rest(out, tests.len() + builds.len())
}

pub fn json(out: &mut impl Write, status: &Status) -> Result<()> {
    /// The debts may be a million, too many to make a `Value` of each.
    #[derive(Serialize)]
    struct Document<'d> {
        #[serde(flatten)]
        summary: serde_json::Value,
        owed: Vec<Owed<'d>>,
        owed_builds: Vec<Owed<'d>>,
    }
    let shifts = |has_ended: bool| {
        let entry = |it: &ShardRun| json!({"milestone": it.milestone, "shard": it.shard, "since": it.start, "exit": it.exit});
        status
            .shifts
            .iter()
            .filter(|shift| shift.exit.is_some() == has_ended)
            .map(entry)
            .collect_vec()
    };
    let summary = json!({
        "version": 1,
        "milestone": (!status.last.is_baseline()).then_some(status.last.id),
        "commit": status.last.commit,
        "time": status.last.time,
        "green": status.green.as_ref().map(|marker| &marker.commit),
        "running": shifts(false),
        "ended": shifts(true),
        "red": status.red,
        "failed_builds": status.broken,
    });
    write_json(
        out,
        &Document {
            summary,
            owed: owed(status, true),
            owed_builds: owed(status, false),
        },
    )
}

const STATES: [(State, &str); 4] = [
    (State::Failed, "failed"),
    (State::Skipped, "skipped"),
    (State::Affected, "affected"),
    (State::Passed, "passed"),
];

pub fn fates_table(out: &mut impl Write, fates: &Fates) -> Result<()> {
    let row = |Fate {
                   label,
                   state,
                   distance,
                   result,
                   result_commit,
               }: &Fate| {
        let result = result
            .zip(result_commit.as_deref())
            .map(|(result, commit)| format!("{result} at {}", short(commit)));
        [
            label.clone(),
            STATES[*state as usize].1.into(),
            distance.to_string(),
            result.unwrap_or_default(),
        ]
    };
    table::write(
        out,
        ["TEST", "STATE", ">DISTANCE", "FIRST RESULT"],
        fates.tests.iter().map(row),
    )
}

pub fn fates_summary(fates: &Fates) -> String {
    let of = |(state, name): &(State, &str)| {
        format!(
            "{} {name}",
            number(
                fates
                    .tests
                    .iter()
                    .filter(|fate| fate.state == *state)
                    .count()
            )
        )
    };
    let place = fates
        .milestone
        .map_or("in no milestone".into(), |id| format!("in milestone {id}"));
    format!("{place}: {}", STATES.iter().map(of).format(", "))
}

pub fn fates_json(out: &mut impl Write, commit: &str, fates: &Fates) -> Result<()> {
    write_json(
        out,
        &json!({"version": 1, "commit": commit, "milestone": fates.milestone, "tests": fates.tests}),
    )
}
