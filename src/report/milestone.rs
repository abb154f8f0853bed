//! The output of `tapsel milestone cut` and `due`.

use std::io::{Result, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::affected::Unsure;
use super::{count, number, short, span, table, write_json};
use crate::affected::Reason;
use crate::milestone::Cut;
use crate::pattern;
use crate::plan::due::{Backlog, Why};
use crate::plan::milestone::Milestone;

#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    id: u32,
    base: Option<&'d str>,
    head: &'d str,
    changelists: u32,
    tests: &'d [Entry<'d>],
    deferred: &'d [Entry<'d>],
    builds: Vec<&'d str>,
    unsure: Vec<Unsure<'d>>,
}

#[derive(Serialize)]
struct Entry<'e> {
    label: &'e str,
    distance: u32,
    score: f64,
    reason: Reason,
    cause: &'e str,
    /// The latest changelist that affects it.
    commit: &'e str,
    waited: u32,
}

/// The planned tests, and then the deferred.
fn entries(cut: &Cut) -> Vec<Entry<'_>> {
    let Milestone {
        job,
        ledger,
        scores,
        ..
    } = &cut.milestone;
    let entries = job
        .tests
        .iter()
        .chain(&job.deferred)
        .zip(scores)
        .filter_map(|(task, score)| {
            let (label, debt) = (&*task.label, ledger.get(&task.label)?);
            let (commit, cause) = (cut.line.get(debt.position as usize)?, &debt.cause);
            Some(Entry {
                label,
                distance: debt.distance,
                score: *score,
                reason: debt.reason,
                cause,
                commit,
                waited: debt.waited,
            })
        });
    entries.collect()
}

pub fn json(out: &mut impl Write, cut: &Cut) -> Result<()> {
    let (
        Milestone {
            id,
            base,
            commit,
            changelists,
            job,
            unsure,
            ..
        },
        entries,
    ) = (&cut.milestone, entries(cut));
    let (tests, deferred) = entries.split_at(job.tests.len().min(entries.len()));
    let unsure = unsure.iter().sorted().map(|(package, why)| Unsure {
        package: package.trim_end_matches(':'),
        why: why.clone(),
    });
    let document = Document {
        version: 1,
        id: *id,
        base: base.as_deref(),
        head: commit,
        changelists: *changelists,
        tests,
        deferred,
        builds: job.builds.iter().map(String::as_str).collect(),
        unsure: unsure.collect(),
    };
    write_json(out, &document)
}

pub fn labels(out: &mut impl Write, cut: &Cut) -> Result<()> {
    cut.milestone
        .job
        .tests
        .iter()
        .try_for_each(|task| writeln!(out, "{}", pattern::line_for(&task.label)))
}

pub fn table(out: &mut impl Write, cut: &Cut) -> Result<()> {
    let row = |Entry {
                   label,
                   distance,
                   score,
                   cause,
                   commit,
                   waited,
                   ..
               }: Entry| {
        [
            label.into(),
            distance.to_string(),
            format!("{score:.2}"),
            waited.to_string(),
            short(commit).into(),
            cause.into(),
        ]
    };
    let rows = entries(cut)
        .into_iter()
        .take(cut.milestone.job.tests.len())
        .map(row);
    table::write(
        out,
        ["TEST", ">DISTANCE", ">SCORE", ">WAITED", "COMMIT", "CAUSE"],
        rows,
    )
}

pub fn summary(cut: &Cut, is_dry: bool) -> String {
    let Milestone {
        id,
        commit,
        changelists,
        job,
        ..
    } = &cut.milestone;
    let verb = if !cut.is_new {
        "was already cut"
    } else if is_dry {
        "would be cut"
    } else {
        "is cut"
    };
    format!(
        "milestone {id} {verb} at {}: {}, {} and {} planned, {} deferred",
        short(commit),
        count(*changelists as usize, "changelist"),
        count(job.tests.len(), "test"),
        count(job.builds.len(), "other target"),
        number(job.deferred.len()),
    )
}

pub fn baseline(cut: &Cut) -> String {
    let (commit, owed) = (
        short(&cut.milestone.commit),
        cut.milestone
            .ledger
            .iter()
            .filter(|(_, it)| it.is_test)
            .count(),
    );
    match cut.is_new {
        true => format!(
            "the baseline is {commit}, with {} owed",
            count(owed, "test")
        ),
        false => format!("the ledger already ends at {commit}"),
    }
}

pub fn due_summary(backlog: &Backlog, reasons: &[Why]) -> String {
    let reason = |why: &Why| match why {
        Why::Time { seconds } => format!("the last cut was {} ago", span(*seconds)),
        Why::Changelists { count: number } => format!("{} piled up", count(*number, "changelist")),
        Why::Work { seconds } => format!("{} of tests piled up", span(*seconds)),
        Why::Risk { commit, score } => {
            format!("{} is risky, with a score of {score:.2}", short(commit))
        }
        Why::Overdue { count: number } => {
            format!("{} cannot wait longer", count(*number, "deferred target"))
        }
    };
    match reasons {
        [] if backlog.owed == 0 => "not due: nothing is owed".into(),
        [] => format!(
            "not due: {} and {} of tests in {}",
            count(backlog.changelists, "changelist"),
            span(backlog.work.as_secs_f64()),
            span(backlog.elapsed.as_secs_f64().max(0.0))
        ),
        _ => format!("due: {}", reasons.iter().map(reason).format("; ")),
    }
}

pub fn due_json(out: &mut impl Write, backlog: &Backlog, reasons: &[Why]) -> Result<()> {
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
