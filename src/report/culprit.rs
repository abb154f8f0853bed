//! The output of `tapsel culprit`.
//!
//! Both forms give a verdict, the reason for it, and the suspects with the likeliest first. With no investigation, every
//! recorded failure of the test was a flake.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::json::write_json;
use super::table;
use super::text::{BOLD, count, printable, short};
use crate::culprit::{Finding, Investigation, Suspect};
use crate::label::Label;

const MAX_LISTED: usize = 20;
const ONLY_FLAKES: &str = "each failure that is recorded was a flake";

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
    let name_without_address = suspect.author.split(" <").next().unwrap_or_default();
    [
        short(&suspect.commit).into(),
        format!("{:.0}%", suspect.chance * 100.0),
        suspect.distance.to_string(),
        failed,
        suspect.cause.clone(),
        name_without_address.into(),
        suspect.subject.clone(),
    ]
}

/// Writes the verdict and all suspects as JSON.
pub fn json(
    out: &mut impl Write,
    label: &Label,
    investigation: Option<&Investigation>,
) -> Result<()> {
    let mut document = json!({
        "version": 1,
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
    write_json(out, &document)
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
