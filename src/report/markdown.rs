//! Writes a selection and a run as Markdown, for a job's page or a comment on a pull request.
//!
//! Labels and paths stand in code spans, so that nothing in them is read as markup or as a mention.
//! Each part starts with an empty line, since it is added to a file that may end in any markup.
//! Lists are cut short, since GitHub refuses a comment of more than 65,536 characters.

use std::io::{Result, Write};

use itertools::Itertools;

use super::test::{remark, totals};
use super::text::{count, number, printable};
use crate::bazel::Exit;
use crate::plan::job::Job;
use crate::plan::{AffectedTarget, Plan};
use crate::project::{Analysis, Filter};
use crate::results::Status;
use crate::run::{RunSummary, TestClass};

/// The most rows in a table.
const MAX_ROWS: usize = 30;
/// The most characters of a label or a path that are shown.
const MAX_CODE_LENGTH: usize = 200;

/// A table, whose cells are Markdown.
struct Table {
    titles: &'static [&'static str],
    /// The first [`MAX_ROWS`] rows.
    rows: Vec<Vec<String>>,
    length: usize,
}

/// Writes what a change selects, what it defers, and which of its files reach no target.
pub fn selection(
    out: &mut impl Write,
    analysis: &Analysis,
    plan: &Plan,
    filter: &Filter,
) -> Result<()> {
    let summary = super::affected::summary(analysis, plan, filter);
    let mut lines = summary.lines();
    writeln!(out, "\n### {}\n", lines.next().unwrap_or_default())?;
    // The other lines name files and flags.
    for line in lines {
        writeln!(out, "{}\n", plain(line))?;
    }
    targets(&plan.tests).write_folded(out, "Selected, in run order")?;
    targets(&plan.builds).write_folded(out, "Other targets")?;
    targets(&plan.deferred).write_folded(out, "Deferred")?;
    let files = analysis.idle_paths.iter().map(|path| vec![code(path)]);
    Table::new(&["File"], files).write_folded(out, "Changed files that reach no target")
}

/// Writes that everything runs, and why.
pub fn no_selection(out: &mut impl Write, cause: &str) -> Result<()> {
    writeln!(out, "\n### Everything runs, since selection failed\n")?;
    writeln!(out, "{}\n", plain(cause))
}

fn targets(targets: &[AffectedTarget]) -> Table {
    let row = |target: &AffectedTarget| {
        let distance = target.distance.to_string();
        vec![code(&target.label), distance, code(target.cause)]
    };
    Table::new(
        &["Target", "Distance", "Nearest change"],
        targets.iter().map(row),
    )
}

/// Writes the verdict of a run, and each target that did not simply pass. `part` names the lane or
/// the shard, or is empty.
pub fn run(out: &mut impl Write, summary: &RunSummary, job: &Job, part: &str) -> Result<()> {
    let mut verdict = match summary.exit {
        Exit::SUCCESS => "Passed".to_owned(),
        _ => "Failed".to_owned(),
    };
    if !part.is_empty() {
        verdict += &format!(" in {}", plain(part));
    }
    writeln!(out, "\n### {verdict}\n\n{}\n", totals(summary, job))?;

    let mut rows = Vec::new();
    for label in &summary.broken {
        let status = Status::FailedToBuild.name();
        rows.push(vec![code(label), status.into(), String::new()]);
    }
    for class in [TestClass::Failed, TestClass::Quarantined, TestClass::Flaky] {
        for outcome in summary.of_class(class) {
            let status = outcome.status.name().into();
            rows.push(vec![
                code(&outcome.target),
                status,
                remark(summary, outcome),
            ]);
        }
    }
    Table::new(&["Target", "Status", "Note"], rows.into_iter()).write(out)?;
    let not_run = summary.not_run(job);
    let rows = not_run.iter().map(|label| vec![code(label)]);
    Table::new(&["Test"], rows).write_folded(out, "Not run")
}

impl Table {
    fn new(
        titles: &'static [&'static str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            titles,
            length: rows.len(),
            rows: rows.take(MAX_ROWS).collect(),
        }
    }

    /// Writes the table, unless it is empty.
    fn write(&self, out: &mut impl Write) -> Result<()> {
        if self.length == 0 {
            return Ok(());
        }
        writeln!(out, "| {} |", self.titles.join(" | "))?;
        writeln!(out, "|{}", "---|".repeat(self.titles.len()))?;
        for row in &self.rows {
            writeln!(out, "| {} |", row.join(" | "))?;
        }
        if self.length > MAX_ROWS {
            writeln!(out, "\nand {}", count(self.length - MAX_ROWS, "other"))?;
        }
        writeln!(out)
    }

    /// Writes the table behind a title that opens it, unless it is empty.
    fn write_folded(&self, out: &mut impl Write, title: &str) -> Result<()> {
        if self.length == 0 {
            return Ok(());
        }
        let length = number(self.length);
        writeln!(out, "<details><summary>{title} ({length})</summary>\n")?;
        self.write(out)?;
        writeln!(out, "</details>\n")
    }
}

/// Text as a code span in a table's cell.
fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let mut shown: String = text.chars().take(MAX_CODE_LENGTH).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    // A table is split into cells before its spans are read, so even in one a bar needs its escape.
    let shown = printable(&shown).replace('\n', " ").replace('|', r"\|");
    let runs_of_backticks = shown.split(|character| character != '`');
    let longest = runs_of_backticks.map(str::len).max().unwrap_or(0);
    if longest == 0 {
        return format!("`{shown}`");
    }
    let fence = "`".repeat(longest + 1);
    format!("{fence} {shown} {fence}")
}

/// A sentence in which each word with a sign that may be markup is a code span.
fn plain(text: &str) -> String {
    let show = |word: &str| {
        let is_safe = |it: char| it.is_alphanumeric() || it == ',' || it == '\'';
        if word.chars().all(is_safe) {
            word.to_owned()
        } else {
            code(word.trim_matches('`'))
        }
    };
    text.split_whitespace().map(show).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_repository_stays_text() {
        assert_eq!(code("a|b\n<img>"), r"`a\|b <img>`");
        assert_eq!(code("`a``"), "``` `a`` ```");
        assert_eq!(plain("ask @all, or [me](x)"), "ask `@all,` or `[me](x)`");
    }
}
