//! The output of `tapsel risk`.

use std::io::{Result, Write};

use itertools::Itertools;

use super::{BOLD, count, number, printable, span, write_versioned};
use crate::label;
use crate::project::advice::{Advice, FileAdvice, TestAdvice};
use crate::risk::{BreakageRate, Cohort, MIN_TESTED_CHANGES, RiskLevel};

const MAX_LISTED: usize = 5;

/// How a path or a label is set in a sentence.
type Quote = fn(&str) -> String;

pub fn json(out: &mut impl Write, advice: &Advice) -> Result<()> {
    write_versioned(out, advice)
}

pub fn text(out: &mut impl Write, advice: &Advice) -> Result<()> {
    writeln!(out, "{}", opening(advice).join("\n"))?;
    for (title, lines) in sections(advice, one_line) {
        writeln!(out, "\n{BOLD}{title}{BOLD:#}\n  {}", lines.join("\n  "))?;
    }
    Ok(())
}

pub fn markdown(out: &mut impl Write, advice: &Advice) -> Result<()> {
    writeln!(out, "### Test risk\n\n{}", opening(advice).join(" "))?;
    for (title, lines) in sections(advice, code_span) {
        writeln!(out, "\n**{title}**\n\n- {}", lines.join("\n- "))?;
    }
    Ok(())
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// Nothing inside one is markup, a link or a mention.
fn code_span(text: &str) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", one_line(text))
}

fn opening(advice: &Advice) -> Vec<String> {
    let (files, all) = (
        count(advice.changed_files, "file"),
        count(advice.all_tests, "test"),
    );
    let mut reach = format!(
        "This change to {files} affects {} of {all}",
        number(advice.affected_tests)
    );
    if advice.unsure_packages > 0 {
        reach += &format!(" and {}", count(advice.unsure_packages, "unsure package"));
    }
    reach += &advice.expected_seconds.map_or(".".into(), |seconds| {
        format!(", about {} of test time.", span(seconds))
    });
    let odds = match (advice.overall, advice.similar) {
        _ if advice.affected_tests + advice.unsure_packages == 0 => return vec![reach],
        (Some(overall), Some(similar)) => {
            let verdict = match similar.level {
                RiskLevel::High => "It is riskier than most",
                RiskLevel::Usual => "Its size and its files' churn do not set it apart",
                RiskLevel::Low => "It is safer than most",
            };
            format!(
                "{verdict}: changes like this {}, against {}.",
                broke(similar),
                overall_rate(overall)
            )
        }
        (Some(overall), None) => {
            format!(
                "Too few tested changes were like it to give a rate. Overall, changes {}.",
                broke(overall)
            )
        }
        (None, _) => format!(
            "No rate of breakage is given: that takes {MIN_TESTED_CHANGES} tested changes, and there are {}.",
            advice.tested_changes
        ),
    };
    vec![reach, odds]
}

fn share(precedent: BreakageRate) -> String {
    format!(
        "{:.*}%",
        usize::from(precedent.rate > 0.0 && precedent.rate < 0.01),
        100.0 * precedent.rate
    )
}

fn behind(BreakageRate { tally, .. }: BreakageRate) -> String {
    format!(
        "({} of {})",
        number(tally.broke as usize),
        number(tally.changes as usize)
    )
}

fn broke(precedent: BreakageRate) -> String {
    format!(
        "broke a test {} of the time here {}",
        share(precedent),
        behind(precedent)
    )
}

fn overall_rate(overall: BreakageRate) -> String {
    format!("{} overall {}", share(overall), behind(overall))
}

fn sections(advice: &Advice, quote: Quote) -> impl Iterator<Item = (&'static str, Vec<String>)> {
    let listed = |lines: &mut dyn Iterator<Item = String>, all: usize| {
        let more = (all > MAX_LISTED).then(|| format!("and {} more", number(all - MAX_LISTED)));
        lines.take(MAX_LISTED).chain(more).collect_vec()
    };
    let failing = &advice.already_failing;
    let sections = [
        (
            "Files",
            listed(
                &mut advice.files.iter().map(|it| file(advice, it, quote)),
                advice.changed_files,
            ),
        ),
        (
            "Tests to run first",
            advice.tests.iter().map(|it| test(it, quote)).collect(),
        ),
        (
            "Failing when they last ran",
            listed(&mut failing.iter().map(|label| quote(label)), failing.len()),
        ),
    ];
    sections.into_iter().filter(|(_, lines)| !lines.is_empty())
}

fn file(advice: &Advice, file: &FileAdvice, quote: Quote) -> String {
    let activity = match file.changes {
        0 => "no changes".into(),
        changes => format!(
            "{} by {}",
            count(changes, "change"),
            count(file.authors, "author")
        ),
    };
    let mut line = format!("{}: {activity} in {} days", quote(&file.path), advice.days);
    if let Some((history, overall)) = file.history.zip(advice.overall) {
        let kin = match history.of {
            Cohort::File => "changes to it".into(),
            Cohort::Folder => format!("changes in {}", quote(label::parent(&file.path))),
            Cohort::Similar | Cohort::All => "changes like this".into(),
        };
        line += &format!(
            "; {kin} {}, against {} overall",
            broke(history),
            share(overall)
        );
    }
    if file.authors >= crate::risk::MANY_AUTHORS {
        line += ". Many hands have been in it, so ask one of them to review";
    }
    line + "."
}

fn test(test: &TestAdvice, quote: Quote) -> String {
    let mut line = format!(
        "{}: at distance {} from {}",
        quote(&test.label),
        test.distance,
        quote(&test.cause)
    );
    if test.recent_failures > 0 {
        line += &format!(
            "; failed {} of its last {}",
            test.recent_failures,
            count(test.recent_runs as usize, "run")
        );
    }
    line + "."
}
