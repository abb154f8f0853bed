//! Words the output of `tapsel results`.
//!
//! Flakes, transitions and a test's history each come as a table for people, and as versioned JSON for programs.

use std::io::{Result, Write};

use itertools::Itertools;
use serde_json::json;

use super::json::write_json;
use super::table;
use super::text::{BOLD, count, minute, number, printable, short, span};
use crate::results::{Flake, Outcome, Proposals, Run, Transition, TransitionKind};
use crate::store::{Counts, Pruning};

/// Says what an import did to the store.
pub fn imported(counts: Counts) -> String {
    let mut text = format!("added {}", count(counts.added as usize, "result"));
    if counts.read > counts.added {
        let repeats = number((counts.read - counts.added) as usize);
        text += &format!(", and left out {repeats} that the store had");
    }
    if counts.moved > 0 {
        let runs = count(counts.moved as usize, "run");
        text += &format!("\nmoved {runs} to the commit that was named");
    }
    if counts.mended > 0 {
        let results = count(counts.mended as usize, "result");
        text += &format!("\nreplaced {results} from a file that was cut short");
    }
    text
}

pub fn flakes_table(out: &mut impl Write, flakes: &[Flake], proposals: &Proposals) -> Result<()> {
    let header = ["TEST", ">RATE", ">FLAKED", ">RAN", "LAST FLAKED"];
    table::write(out, header, flakes.iter().map(flake_row))?;
    let to_add = format!(
        "Add to `quarantine` in tapsel.toml; each {}:",
        Proposals::reason_to_quarantine()
    );
    write_entries(out, &to_add, &proposals.quarantine)?;
    let to_remove = format!(
        "Remove from `quarantine`; each {}:",
        Proposals::reason_to_release()
    );
    write_entries(out, &to_remove, &proposals.release)
}

/// Writes the lines of a TOML list under a heading, unless there are none.
fn write_entries(out: &mut impl Write, heading: &str, entries: &[String]) -> Result<()> {
    if !entries.is_empty() {
        writeln!(out, "\n{BOLD}{heading}{BOLD:#}")?;
    }
    for entry in entries {
        writeln!(out, "  {},", toml::Value::from(printable(entry).as_ref()))?;
    }
    Ok(())
}

fn flake_row(flake: &Flake) -> [String; 5] {
    [
        flake.target.to_string(),
        format!("{:.1}%", flake.rate * 100.0),
        flake.flaked.to_string(),
        flake.ran.to_string(),
        format!("{} at {}", minute(flake.time), short(flake.commit)),
    ]
}

pub fn flakes_json(out: &mut impl Write, flakes: &[Flake], proposals: &Proposals) -> Result<()> {
    let document = json!({
        "version": 1,
        "flakes": flakes,
        "quarantine": proposals.quarantine,
        "release": proposals.release,
    });
    write_json(out, &document)
}

/// Writes a row for each result of one test.
pub fn history_table(out: &mut impl Write, results: &[(Run, Outcome)]) -> Result<()> {
    let row = |(run, outcome): &(Run, Outcome)| {
        let mut notes = Vec::new();
        if outcome.attempt > 1 {
            notes.push(format!("attempt {}", outcome.attempt));
        }
        let marks = [
            (outcome.is_cached, "cached"),
            (run.is_dirty(), "dirty"),
            (run.is_partial(), "partial"),
        ];
        for (applies, mark) in marks {
            if applies {
                notes.push(mark.into());
            }
        }
        [
            minute(outcome.time),
            short(&run.commit).into(),
            outcome.status.name().into(),
            outcome.seconds.map(span).unwrap_or_default(),
            run.branch.clone(),
            run.lane().unwrap_or_default().into(),
            notes.join(", "),
        ]
    };
    let titles = [
        "TIME", "COMMIT", "STATUS", ">TOOK", "BRANCH", "LANE", "NOTES",
    ];
    table::write_used_columns(out, titles, 3, results.iter().map(row).collect())
}

pub fn history_json(out: &mut impl Write, label: &str, results: &[(Run, Outcome)]) -> Result<()> {
    let mut entries = Vec::new();
    for (run, outcome) in results {
        entries.push(json!({
            "time": outcome.time,
            "commit": run.commit,
            "status": outcome.status.name(),
            "duration": outcome.seconds,
            "attempt": outcome.attempt,
            "cached": outcome.is_cached,
            "dirty": run.is_dirty(),
            "partial": run.is_partial(),
            "branch": run.branch,
            "lane": run.lane(),
            "invocation": run.invocation,
        }));
    }
    write_json(
        out,
        &json!({"version": 1, "label": label, "results": entries}),
    )
}

/// Sums up all results of one test, of which the newest `shown` were listed.
pub fn history_summary(results: &[(Run, Outcome)], shown: usize, flake: Option<&Flake>) -> String {
    let by_status = results.iter().map(|(_, outcome)| outcome.status).counts();
    let mut counts = by_status
        .into_iter()
        .sorted()
        .map(|(status, times)| format!("{} {}", number(times), status.name()));
    let mut text = format!("{}: {}", count(results.len(), "result"), counts.join(", "));
    if let Some(flake) = flake {
        text += &format!(
            "; flaked on {} of {} sets of inputs",
            flake.flaked, flake.ran
        );
    }
    if shown < results.len() {
        text += &format!(
            "\nthese are the newest {}; --limit shows more",
            number(shown)
        );
    }
    text
}

/// Says how many results a pruning removed, or would remove.
pub fn pruned(pruning: &Pruning, removed: u64, is_dry_run: bool) -> String {
    let verb = if is_dry_run {
        "would remove"
    } else {
        "removed"
    };
    let results = count(removed as usize, "result");
    format!(
        "{verb} {results} from before {} UTC",
        minute(pruning.before)
    )
}

pub fn transitions_table(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    let header = ["SEEN", "WHAT", "TEST", "WITHIN"];
    table::write(out, header, transitions.iter().map(transition_row))
}

fn transition_row(transition: &Transition) -> [String; 4] {
    let what = match transition.kind {
        TransitionKind::Breakage => "broke",
        TransitionKind::Fix => "fixed",
    };
    [
        minute(transition.time),
        what.into(),
        transition.target.to_string(),
        format!("{}..{}", short(transition.after), short(transition.commit)),
    ]
}

pub fn transitions_json(out: &mut impl Write, transitions: &[Transition]) -> Result<()> {
    write_json(out, &json!({"version": 1, "transitions": transitions}))
}
