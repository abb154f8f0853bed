//! The output of `tapsel risk`: advice on a change, as text, Markdown or JSON.
//!
//! Text and Markdown have the same sentences, and differ in how they set paths and labels.

use std::io::{Result, Write};

use super::json::write_versioned;
use super::text::{BOLD, count, number, printable, span};
use crate::label::RepoPath;
use crate::project::advice::{Advice, FileAdvice, TestAdvice};
use crate::risk::{BreakageRate, Cohort, MANY_AUTHORS, MIN_TESTED_CHANGES, RiskLevel};

/// A list of files or of failing tests shows this many, and counts the rest.
const MAX_LISTED: usize = 5;

/// Sets a path or a label in a sentence, so that it cannot be taken for markup.
type Quote = fn(&str) -> String;

/// A titled list of sentences.
struct List {
    title: &'static str,
    lines: Vec<String>,
}

/// Writes the advice as a versioned JSON document.
pub fn json(out: &mut impl Write, advice: &Advice) -> Result<()> {
    write_versioned(out, advice)
}

/// Writes the advice for a terminal.
pub fn text(out: &mut impl Write, advice: &Advice) -> Result<()> {
    writeln!(out, "{}", summary(advice).join("\n"))?;
    for List { title, lines } in lists(advice, one_line) {
        writeln!(out, "\n{BOLD}{title}{BOLD:#}\n  {}", lines.join("\n  "))?;
    }
    Ok(())
}

/// Writes the advice as a comment for a pull request.
pub fn markdown(out: &mut impl Write, advice: &Advice) -> Result<()> {
    writeln!(out, "### Test risk\n\n{}", summary(advice).join(" "))?;
    for List { title, lines } in lists(advice, code_span) {
        writeln!(out, "\n**{title}**\n\n- {}", lines.join("\n- "))?;
    }
    Ok(())
}

/// Returns text from the repository with no control characters and no line breaks.
fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// Sets text as a Markdown code span, inside which nothing is markup, a link or a mention.
fn code_span(text: &str) -> String {
    // The fence must be longer than any run of backticks in the text.
    let runs = text.split(|character| character != '`');
    let longest_run = runs.map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", one_line(text))
}

/// The opening sentences: what the change affects, and how risky it is if it affects anything.
fn summary(advice: &Advice) -> Vec<String> {
    let mut sentences = vec![describe_reach(advice)];
    if advice.affected_tests + advice.unsure_packages > 0 {
        sentences.push(describe_risk(advice));
    }
    sentences
}

/// Says how many tests the change affects, and how long they take.
fn describe_reach(advice: &Advice) -> String {
    let mut sentence = format!(
        "This change to {} affects {} of {}",
        count(advice.changed_files, "file"),
        number(advice.affected_tests),
        count(advice.all_tests, "test")
    );
    if advice.unsure_packages > 0 {
        sentence += &format!(" and {}", count(advice.unsure_packages, "unsure package"));
    }
    if let Some(seconds) = advice.expected_seconds {
        sentence += &format!(", about {} of test time", span(seconds));
    }
    sentence + "."
}

/// Compares how often similar changes broke a test with how often any change did.
fn describe_risk(advice: &Advice) -> String {
    let Some(overall) = advice.overall else {
        return format!(
            "Its chance of breaking a test is not known yet: that takes {MIN_TESTED_CHANGES} tested changes, \
             and there are {}.",
            advice.tested_changes
        );
    };
    let Some(similar) = advice.similar else {
        return format!(
            "Too few tested changes were like it to give a rate. Overall, changes {}.",
            describe_rate(overall)
        );
    };
    let comparison = match similar.level {
        RiskLevel::High => "It is riskier than most",
        RiskLevel::Usual => "Its size and its files' churn do not set it apart",
        RiskLevel::Low => "It is safer than most",
    };
    format!(
        "{comparison}: changes like this {}, against {} overall {}.",
        describe_rate(similar),
        percentage(overall),
        counts(overall)
    )
}

/// Such as "broke a test 50% of the time here (10 of 20)".
fn describe_rate(rate: BreakageRate) -> String {
    let percentage = percentage(rate);
    format!(
        "broke a test {percentage} of the time here {}",
        counts(rate)
    )
}

/// Such as "17%". A rate below 1% has a decimal, so that it does not read as zero.
fn percentage(rate: BreakageRate) -> String {
    let decimals = usize::from(rate.rate > 0.0 && rate.rate < 0.01);
    format!("{:.decimals$}%", 100.0 * rate.rate)
}

/// Such as "(10 of 20)".
fn counts(rate: BreakageRate) -> String {
    let broke = number(rate.count.broke as usize);
    format!("({broke} of {})", number(rate.count.changes as usize))
}

/// The lists of files and tests that are not empty.
fn lists(advice: &Advice, quote: Quote) -> Vec<List> {
    let files = advice
        .files
        .iter()
        .map(|file| describe_file(advice, file, quote));
    let tests = advice.tests.iter().map(|test| describe_test(test, quote));
    let failing = advice.already_failing.iter().map(|label| quote(label));
    let mut lists = vec![
        List {
            title: "Files",
            lines: first_few(files, advice.changed_files),
        },
        List {
            title: "Tests to run first",
            lines: tests.collect(),
        },
        List {
            title: "Failing when they last ran",
            lines: first_few(failing, advice.already_failing.len()),
        },
    ];
    lists.retain(|list| !list.lines.is_empty());
    lists
}

/// Returns the first lines of a list of `total`, and a last one that counts the rest.
fn first_few(lines: impl Iterator<Item = String>, total: usize) -> Vec<String> {
    let mut listed: Vec<String> = lines.take(MAX_LISTED).collect();
    if total > MAX_LISTED {
        listed.push(format!("and {} more", number(total - MAX_LISTED)));
    }
    listed
}

/// Such as "21 changes by 4 authors".
pub(super) fn describe_activity(changes: usize, authors: usize) -> String {
    match changes {
        0 => "no changes".into(),
        _ => format!(
            "{} by {}",
            count(changes, "change"),
            count(authors, "author")
        ),
    }
}

/// Says how busy a changed file is, and how often changes like it broke a test.
fn describe_file(advice: &Advice, file: &FileAdvice, quote: Quote) -> String {
    let activity = describe_activity(file.changes, file.authors);
    let mut line = format!("{}: {activity} in {} days", quote(&file.path), advice.days);
    if let Some(rate) = file.history
        && let Some(overall) = advice.overall
    {
        let cohort = match rate.cohort {
            Cohort::File => "changes to it".into(),
            Cohort::Directory => {
                format!("changes in {}", quote(RepoPath::new(&file.path).parent()))
            }
            Cohort::Similar | Cohort::All => "changes like this".into(),
        };
        let overall = percentage(overall);
        line += &format!(
            "; {cohort} {}, against {overall} overall",
            describe_rate(rate)
        );
    }
    if file.authors >= MANY_AUTHORS {
        line += ". Many hands have been in it, so ask one of them to review";
    }
    line + "."
}

/// Says how near a test is to the change, and whether it has failed lately.
fn describe_test(test: &TestAdvice, quote: Quote) -> String {
    let label = quote(&test.label);
    let mut line = format!(
        "{label}: at distance {} from {}",
        test.distance,
        quote(&test.cause)
    );
    if test.recent_failures > 0 {
        let runs = count(test.recent_runs as usize, "run");
        line += &format!("; failed {} of its last {runs}", test.recent_failures);
    }
    line + "."
}
