//! The output of `tapsel culprit`.
//!
//! Both forms give a verdict, the reason for it, and the suspects with the likeliest first. With no investigation, every
//! recorded failure of the test was a flake. For all red tests, the text has only the likeliest suspect of each.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::json::write_versioned;
use super::table;
use super::text::{BOLD, count, printable, short};
use crate::culprit::{Finding, Investigation, RedTests, Suspect};
use crate::label::Label;

const MAX_LISTED: usize = 20;
const ONLY_FLAKES: &str = "each failure that is recorded was a flake";
const NO_RANGE: &str = "no pass is recorded before its failure; name one with --good";

/// The documented word for a finding.
fn verdict(finding: Finding) -> &'static str {
    match finding {
        Finding::Culprit(_) => "found",
        Finding::Flaky => "flaky",
        Finding::FailsBefore | Finding::Undeclared | Finding::NotSure => "not sure",
    }
}

/// The reason for the verdict.
fn reason(investigation: &Investigation) -> String {
    let was_run = investigation.bazel_runs > 0;
    let reason = match investigation.finding {
        Finding::Culprit(_) if was_run => "the test fails with it and passes before it",
        Finding::Culprit(_) if investigation.is_remembered => "an earlier bisection has shown it",
        Finding::Culprit(_) => "it is the only changelist in between that affects the test",
        Finding::Flaky if was_run => "the test passes on the inputs that it failed on",
        Finding::Flaky => {
            "the test passed and failed on the same inputs, unless it reads something that it does not declare"
        }
        Finding::FailsBefore => {
            let good = investigation.good.id.to_string();
            return format!(
                "the test now fails at {} too, so the cause is older, or outside the repository",
                short(&good)
            );
        }
        Finding::Undeclared => {
            "the test broke at a changelist that does not affect it, so it reads something that it does not declare"
        }
        Finding::NotSure if was_run => "the runs cannot tell the suspects apart",
        Finding::NotSure => match investigation.suspects.len() {
            0 => "no changelist in between affects the test",
            1 if investigation.flake_rate == 0.0 => {
                "no failure is recorded at the end of the range; --run settles it"
            }
            1 => "the test has flaked before; --run settles it",
            _ => "several changelists affect the test; --run settles it",
        },
    };
    reason.into()
}

/// The suspects, the likeliest first. Of two that are as likely, the nearer comes first.
fn ranked(investigation: &Investigation) -> Vec<&Suspect> {
    let mut suspects: Vec<&Suspect> = investigation.suspects.iter().collect();
    suspects.sort_by(|a, b| {
        b.chance
            .total_cmp(&a.chance)
            .then(a.distance.cmp(&b.distance))
    });
    suspects
}

/// Writes the verdict, and a table of the likeliest suspects.
pub fn text(out: &mut impl Write, investigation: Option<&Investigation>) -> Result<()> {
    let Some(investigation) = investigation else {
        return writeln!(out, "{BOLD}flaky{BOLD:#}: {ONLY_FLAKES}");
    };
    let reason = reason(investigation);
    if let Some(culprit) = investigation.culprit() {
        let label = printable(&investigation.label);
        writeln!(
            out,
            "{BOLD}{}{BOLD:#} broke {label}: {reason}",
            culprit.commit
        )?;
    } else {
        writeln!(
            out,
            "{BOLD}{}{BOLD:#}: {reason}",
            verdict(investigation.finding)
        )?;
    }
    writeln!(
        out,
        "\n{} among {} in {}..{}",
        count(investigation.suspects.len(), "suspect"),
        count(investigation.changelists, "changelist"),
        short(&investigation.good.id.to_string()),
        short(&investigation.bad.id.to_string()),
    )?;
    let titles = [
        "COMMIT",
        ">CHANCE",
        ">DISTANCE",
        ">FAILED",
        "CAUSE",
        "AUTHOR",
        "SUBJECT",
    ];
    let listed = ranked(investigation).into_iter().take(MAX_LISTED);
    table::write(out, titles, listed.map(suspect_row))
}

fn suspect_row(suspect: &Suspect) -> [String; 7] {
    let failed = match suspect.passes + suspect.failures {
        0 => String::new(),
        runs => format!("{} of {runs}", suspect.failures),
    };
    [
        short(&suspect.commit).into(),
        percent(suspect.chance),
        suspect.distance.to_string(),
        failed,
        suspect.cause.clone(),
        author_name(suspect).into(),
        suspect.subject.clone(),
    ]
}

fn percent(chance: f64) -> String {
    format!("{:.0}%", chance * 100.0)
}

fn author_name(suspect: &Suspect) -> &str {
    suspect.author.split(" <").next().unwrap_or_default()
}

/// Writes a row for each red test. Those that have the same likeliest suspect stand together.
pub fn all_text(out: &mut impl Write, red: &RedTests) -> Result<()> {
    let total = red.investigations.len() + red.without_range.len();
    if total == 0 {
        return writeln!(out, "no test is red on the main line");
    }
    let found = red
        .investigations
        .iter()
        .filter_map(Investigation::culprit)
        .count();
    writeln!(
        out,
        "{BOLD}{}{BOLD:#}; the culprit of {found} is found\n",
        count(total, "red test")
    )?;

    let mut sorted = Vec::new();
    for investigation in &red.investigations {
        sorted.push((likeliest(investigation), investigation));
    }
    sorted
        .sort_by_key(|(suspect, it)| (suspect.is_none(), suspect.map(|it| &it.commit), &it.label));
    let mut rows = Vec::new();
    for (suspect, investigation) in sorted {
        let Investigation { label, finding, .. } = investigation;
        rows.push(match suspect {
            Some(suspect) => [
                label.to_string(),
                verdict(*finding).into(),
                short(&suspect.commit).into(),
                percent(suspect.chance),
                author_name(suspect).into(),
                suspect.subject.clone(),
            ],
            None => row_without_suspect(label, *finding, &reason(investigation)),
        });
    }
    for label in &red.without_range {
        rows.push(row_without_suspect(label, Finding::NotSure, NO_RANGE));
    }
    let titles = ["TEST", "VERDICT", "COMMIT", ">CHANCE", "AUTHOR", "SUBJECT"];
    table::write(out, titles, rows.into_iter())
}

/// The likeliest suspect, unless the finding clears them all.
fn likeliest(investigation: &Investigation) -> Option<&Suspect> {
    match investigation.finding {
        Finding::Culprit(_) | Finding::NotSure => ranked(investigation).first().copied(),
        _ => None,
    }
}

fn row_without_suspect(label: &Label, finding: Finding, why: &str) -> [String; 6] {
    [
        label.as_str(),
        verdict(finding),
        "",
        "",
        "",
        &format!("({why})"),
    ]
    .map(String::from)
}

/// Writes what [`json`] does, for each red test.
pub fn all_json(out: &mut impl Write, red: &RedTests) -> Result<()> {
    let mut tests = Vec::new();
    for investigation in &red.investigations {
        tests.push(document(&investigation.label, Some(investigation)));
    }
    for label in &red.without_range {
        let mut test = document(label, None);
        test["verdict"] = json!(verdict(Finding::NotSure));
        test["why"] = json!(NO_RANGE);
        tests.push(test);
    }
    write_versioned(out, &json!({"tests": tests}))
}

/// Writes the verdict and all suspects as JSON.
pub fn json(
    out: &mut impl Write,
    label: &Label,
    investigation: Option<&Investigation>,
) -> Result<()> {
    write_versioned(out, &document(label, investigation))
}

fn document(label: &Label, investigation: Option<&Investigation>) -> Value {
    let mut document = json!({
        "commit": null,
        "verdict": verdict(Finding::Flaky),
        "why": ONLY_FLAKES,
        "label": label,
        "last_pass": null,
        "first_failure": null,
        "bazel_runs": 0,
        "suspects": [],
    });
    if let Some(investigation) = investigation {
        document["commit"] = json!(investigation.culprit().map(|suspect| &suspect.commit));
        document["verdict"] = json!(verdict(investigation.finding));
        document["why"] = json!(reason(investigation));
        document["last_pass"] = json!(investigation.good.id.to_string());
        document["first_failure"] = json!(investigation.bad.id.to_string());
        document["bazel_runs"] = json!(investigation.bazel_runs);
        document["suspects"] = ranked(investigation)
            .into_iter()
            .map(suspect_json)
            .collect();
    }
    document
}

fn suspect_json(suspect: &Suspect) -> Value {
    json!({
        "commit": suspect.commit,
        "author": suspect.author,
        "subject": suspect.subject,
        "distance": suspect.distance,
        "score": suspect.score,
        "cause": suspect.cause,
        "chance": suspect.chance,
        "passes": suspect.passes,
        "failures": suspect.failures,
    })
}
