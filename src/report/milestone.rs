//! The output of `tapsel milestone start`, `cut` and `due`.
//!
//! A plan is written as a table, as labels for Bazel, or as JSON, whose field names are documented. The summaries are the
//! lines that go to standard error.

use std::io::{Result, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::affected::Unsure;
use super::json::write_json;
use super::table;
use super::text::{count, number, score, short, span};
use crate::affected::Reason;
use crate::config::Lanes;
use crate::label::Label;
use crate::milestone::{Baseline, Cut, CutRequest};
use crate::plan::job::Task;
use crate::plan::milestone::{Backlog, DueReason, TargetFilter};

/// The JSON of a cut.
#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    id: u32,
    base: Option<&'d str>,
    head: &'d str,
    changelists: u32,
    tests: Vec<Entry<'d>>,
    deferred: Vec<Entry<'d>>,
    builds: &'d [String],
    #[serde(skip_serializing_if = "Lanes::is_empty")]
    lanes: &'d Lanes,
    unsure: Vec<Unsure<'d>>,
}

/// One test of a cut.
#[derive(Serialize)]
struct Entry<'e> {
    label: &'e Label,
    distance: u32,
    score: f64,
    reason: Reason,
    cause: &'e str,
    /// The latest changelist that affects it.
    commit: &'e str,
    waited: u32,
}

/// Describes an owed test. With no score from the plan, it has the sum of those that its changelists gave it.
fn entry<'c>(cut: &'c Cut, label: &'c Label, score: Option<f64>) -> Option<Entry<'c>> {
    let pending = cut.milestone.ledger.get(label)?;
    if !pending.is_test() {
        return None;
    }
    Some(Entry {
        label,
        distance: pending.distance,
        score: score.unwrap_or(pending.risk),
        reason: pending.reason,
        cause: &pending.cause,
        commit: cut.line.commit(pending.position),
        waited: pending.waited,
    })
}

fn task_entries<'c>(cut: &'c Cut, tasks: &'c [Task], scores: &[f64]) -> Vec<Entry<'c>> {
    let mut entries = Vec::new();
    for (task, score) in tasks.iter().zip(scores) {
        if let Some(entry) = entry(cut, Label::new(&task.label), Some(*score)) {
            entries.push(entry);
        }
    }
    entries
}

/// The tests to run, in order.
fn planned(cut: &Cut) -> Vec<Entry<'_>> {
    task_entries(cut, &cut.milestone.job.tests, &cut.milestone.scores)
}

/// The tests that a selection flag deferred, and then those that the cut's filter did.
fn deferred(cut: &Cut) -> Vec<Entry<'_>> {
    let milestone = &cut.milestone;
    let scores = milestone.scores.get(milestone.job.tests.len()..);
    let mut entries = task_entries(cut, &milestone.job.deferred, scores.unwrap_or_default());
    for label in &milestone.filtered {
        if let Some(entry) = entry(cut, label, None) {
            entries.push(entry);
        }
    }
    entries
}

/// Writes the whole plan as JSON.
pub fn json(out: &mut impl Write, cut: &Cut) -> Result<()> {
    let milestone = &cut.milestone;
    let mut unsure = Vec::new();
    for package in milestone.unsure.iter().sorted() {
        unsure.push(Unsure {
            package: package.package.without_colon(),
            why: package.why.clone(),
        });
    }
    let document = Document {
        version: 1,
        id: milestone.id,
        base: milestone.base.as_deref(),
        head: &milestone.commit,
        changelists: milestone.changelists,
        tests: planned(cut),
        deferred: deferred(cut),
        builds: &milestone.job.builds,
        lanes: &milestone.lanes,
        unsure,
    };
    write_json(out, &document)
}

/// Writes the planned tests as a file for `--target_pattern_file`, and then what is excluded from wildcards.
pub fn labels(out: &mut impl Write, cut: &Cut) -> Result<()> {
    let job = &cut.milestone.job;
    let labels = job.tests.iter().map(|task| task.label.as_str());
    let exclusions = job.filter.patterns_after(labels.clone());
    super::test::pattern_file(out, labels.chain(exclusions))
}

/// Writes the planned tests as a table.
pub fn table(out: &mut impl Write, cut: &Cut) -> Result<()> {
    let titles = ["TEST", ">DISTANCE", ">SCORE", ">WAITED", "COMMIT", "CAUSE"];
    let row = |entry: Entry| {
        [
            entry.label.to_string(),
            entry.distance.to_string(),
            score(entry.score),
            entry.waited.to_string(),
            short(entry.commit).into(),
            entry.cause.into(),
        ]
    };
    table::write(out, titles, planned(cut).into_iter().map(row))
}

/// One line on what a cut did.
pub fn summary(cut: &Cut, request: &CutRequest) -> String {
    let milestone = &cut.milestone;
    let verb = if !cut.is_new {
        "was already cut"
    } else if request.is_dry_run {
        "would be cut"
    } else {
        "is cut"
    };
    format!(
        "milestone {} {verb} at {}: {}, {} and {} planned, {} deferred",
        milestone.id,
        short(&milestone.commit),
        count(milestone.changelists as usize, "changelist"),
        count(milestone.job.tests.len(), "test"),
        count(milestone.job.builds.len(), "other target"),
        number(milestone.deferred_test_count()),
    )
}

/// One line on what `start` did.
pub fn baseline(baseline: &Baseline) -> String {
    let milestone = &baseline.milestone;
    let commit = short(&milestone.commit);
    let mut line = if baseline.is_new {
        let owed = milestone
            .ledger
            .iter()
            .filter(|(_, pending)| pending.is_test());
        format!(
            "the baseline is {commit}, with {} owed",
            count(owed.count(), "test")
        )
    } else {
        format!("the ledger already ends at {commit}")
    };
    if !milestone.scope.admits_all() {
        line += &format!("; its scope is {}", as_options(&milestone.scope));
    }
    line
}

/// A filter as the options that give it.
pub(super) fn as_options(filter: &TargetFilter) -> String {
    let mut options = Vec::new();
    for pattern in &filter.patterns {
        options.push(format!("--only {pattern}"));
    }
    let tags = filter.tags();
    if !tags.is_empty() {
        options.push(format!("--tags {}", tags.join(",")));
    }
    options.join(" ")
}

/// One line on why a cut is due, or on how much has piled up so far.
pub fn due_summary(backlog: &Backlog, reasons: &[DueReason]) -> String {
    if !reasons.is_empty() {
        return format!("due: {}", reasons.iter().map(describe).format("; "));
    }
    if backlog.owed == 0 {
        return "not due: nothing is owed".into();
    }
    format!(
        "not due: {} and {} of tests in {}",
        count(backlog.changelists, "changelist"),
        span(backlog.work.as_secs_f64()),
        span(backlog.elapsed.as_secs_f64())
    )
}

fn describe(reason: &DueReason) -> String {
    match reason {
        DueReason::Time { seconds } => format!("the last cut was {} ago", span(*seconds)),
        DueReason::Changelists { count: changelists } => {
            format!("{} piled up", count(*changelists, "changelist"))
        }
        DueReason::Work { seconds } => format!("{} of tests piled up", span(*seconds)),
        DueReason::Risk { commit, score } => {
            format!("{} is risky, with a score of {score:.2}", short(commit))
        }
        DueReason::Overdue { count: targets } => {
            format!("{} cannot wait longer", count(*targets, "deferred target"))
        }
    }
}

/// Writes whether a cut is due, and the measures behind that, as JSON.
pub fn due_json(out: &mut impl Write, backlog: &Backlog, reasons: &[DueReason]) -> Result<()> {
    let document = json!({
        "version": 1,
        "due": !reasons.is_empty(),
        "reasons": reasons,
        "changelists": backlog.changelists,
        "owed": backlog.owed,
        "seconds_since_cut": backlog.elapsed.as_secs(),
        "seconds_of_tests": backlog.work.as_secs(),
    });
    write_json(out, &document)
}
