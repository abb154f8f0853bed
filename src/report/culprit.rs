//! The output of `tapsel culprit`.

use std::io::{Result, Write};

use itertools::Itertools;
use serde_json::json;

use super::{BOLD, count, printable, short, table, write_json};
use crate::culprit::{Inquiry, Suspect};
use crate::plan::bisect::Finding;

const MAX_LISTED: usize = 20;
const ONLY_FLAKES: &str = "each failure that is recorded was a flake";

/// The verdict, and the reason for it.
fn verdict(inquiry: &Inquiry) -> (&'static str, String) {
    let (good, was_run) = (inquiry.good.id.to_string(), inquiry.steps > 0);
    match (inquiry.finding, inquiry.suspects.len()) {
        (Finding::Culprit(_), _) if was_run => ("found", "the test fails with it and passes before it".into()),
        (Finding::Culprit(_), _) => ("found", "it is the only changelist in between that affects the test".into()),
        (Finding::Flaky, _) if was_run => ("flaky", "the test passes on the inputs that it failed on".into()),
        (Finding::Flaky, _) => (
            "flaky",
            "the test passed and failed on the same inputs, unless it reads something that it does not declare".into(),
        ),
        (Finding::FailsBefore, _) => (
            "not sure",
            format!("the test now fails at {} too, so the cause is older, or outside the repository", short(&good)),
        ),
        (Finding::Undeclared, _) => (
            "not sure",
            "the test broke at a changelist that does not affect it, so it reads something that it does not declare"
                .into(),
        ),
        (Finding::NotSure, _) if was_run => ("not sure", "the runs cannot tell the suspects apart".into()),
        (Finding::NotSure, 0) => ("not sure", "no changelist in between affects the test".into()),
        (Finding::NotSure, 1) if inquiry.flake_rate == 0.0 => {
            ("not sure", "no failure is recorded at the end of the range; --run settles it".into())
        }
        (Finding::NotSure, 1) => ("not sure", "the test has flaked before; --run settles it".into()),
        (Finding::NotSure, _) => ("not sure", "several changelists affect the test; --run settles it".into()),
    }
}

fn culprit(inquiry: &Inquiry) -> Option<&Suspect> {
    if let Finding::Culprit(index) = inquiry.finding {
        inquiry.suspects.get(index)
    } else {
        None
    }
}

fn ranked(inquiry: &Inquiry) -> Vec<&Suspect> {
    let order = |a: &&Suspect, b: &&Suspect| {
        b.chance
            .total_cmp(&a.chance)
            .then(a.distance.cmp(&b.distance))
    };
    inquiry.suspects.iter().sorted_by(order).collect()
}

pub fn text(out: &mut impl Write, inquiry: Option<&Inquiry>) -> Result<()> {
    let Some(inquiry) = inquiry else {
        return writeln!(out, "{BOLD}flaky{BOLD:#}: {ONLY_FLAKES}");
    };
    let (verdict, why) = verdict(inquiry);
    match culprit(inquiry) {
        Some(it) => writeln!(
            out,
            "{BOLD}{}{BOLD:#} broke {}: {why}",
            it.commit,
            printable(&inquiry.label)
        )?,
        None => writeln!(out, "{BOLD}{verdict}{BOLD:#}: {why}")?,
    }
    let [good, bad] = [&inquiry.good, &inquiry.bad].map(|commit| commit.id.to_string());
    let (suspects, all) = (
        count(inquiry.suspects.len(), "suspect"),
        count(inquiry.changelists, "changelist"),
    );
    writeln!(
        out,
        "\n{suspects} among {all} in {}..{}",
        short(&good),
        short(&bad)
    )?;
    let row = |it: &Suspect| {
        let runs = if it.passes + it.failures > 0 {
            format!("{} of {}", it.failures, it.passes + it.failures)
        } else {
            String::new()
        };
        let (chance, name) = (
            format!("{:.0}%", it.chance * 100.0),
            it.author.split(" <").next().unwrap_or_default(),
        );
        [
            short(&it.commit).into(),
            chance,
            it.distance.to_string(),
            runs,
            it.cause.clone(),
            name.into(),
            it.subject.clone(),
        ]
    };
    let titles = [
        "COMMIT",
        ">CHANCE",
        ">DISTANCE",
        ">FAILED",
        "CAUSE",
        "AUTHOR",
        "SUBJECT",
    ];
    table::write(
        out,
        titles,
        ranked(inquiry).into_iter().take(MAX_LISTED).map(row),
    )
}

pub fn json(out: &mut impl Write, label: &str, inquiry: Option<&Inquiry>) -> Result<()> {
    let (verdict, why) = inquiry.map_or(("flaky", ONLY_FLAKES.into()), verdict);
    let document = json!({
        "version": 1,
        "commit": inquiry.and_then(culprit).map(|suspect| &suspect.commit),
        "verdict": verdict,
        "why": why,
        "label": label,
        "last_pass": inquiry.map(|inquiry| inquiry.good.id.to_string()),
        "first_failure": inquiry.map(|inquiry| inquiry.bad.id.to_string()),
        "bazel_runs": inquiry.map_or(0, |inquiry| inquiry.steps),
        "suspects": inquiry.map(ranked).unwrap_or_default(),
    });
    write_json(out, &document)
}
