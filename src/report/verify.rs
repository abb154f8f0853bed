//! The output of `tapsel verify`.
//!
//! The differences from Bazel are shown in groups that share a severity, a kind and a cause. The
//! text cuts long lists short unless `--all` is given, and the JSON lists everything.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

use itertools::Itertools;
use serde::Serialize;

use super::json::write_json;
use super::text::{BOLD, DIM, ERROR, WARNING, count, number, printable};
use super::verify_causes::{Explanation, explain};
use crate::verify::{Category, Compared, Finding, FindingKind, Outcome, Severity};

/// How many groups the text shows for each severity.
const MAX_GROUPS: usize = 8;
/// How many findings the text shows for each group.
const MAX_FINDINGS: usize = 5;

/// The JSON of a comparison.
#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    #[serde(flatten)]
    compared: Compared,
    base: Option<String>,
    head: Option<String>,
    complete: bool,
    missing: Vec<Group<'d>>,
    extra: Vec<Group<'d>>,
    harmless: Vec<Group<'d>>,
}

/// The differences that have one kind and one cause.
#[derive(Serialize)]
struct Group<'g> {
    kind: FindingKind,
    #[serde(flatten)]
    explanation: Explanation,
    findings: &'g BTreeSet<Finding>,
}

/// Lists the groups with one severity. Those of tests come first, and then the largest.
fn groups(outcome: &Outcome, wanted: Severity) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for (category, findings) in &outcome.groups {
        let Category {
            severity,
            kind,
            cause,
        } = category;
        if *severity == wanted {
            groups.push(Group {
                kind: *kind,
                explanation: explain(cause, wanted),
                findings,
            });
        }
    }
    groups.sort_by_key(|group| (group.kind, Reverse(group.findings.len())));
    groups
}

/// Writes all differences as JSON.
pub fn json(out: &mut impl Write, outcome: &Outcome) -> Result<()> {
    let document = Document {
        version: 1,
        compared: outcome.compared,
        base: outcome.base.map(|id| id.to_string()),
        head: outcome.head.map(|id| id.to_string()),
        complete: outcome.is_complete,
        missing: groups(outcome, Severity::Missing),
        extra: groups(outcome, Severity::Extra),
        harmless: groups(outcome, Severity::Harmless),
    };
    write_json(out, &document)
}

/// Writes the differences for a person, the gravest first. `shows_all` lifts the limits on lists.
pub fn text(out: &mut impl Write, outcome: &Outcome, shows_all: bool) -> Result<()> {
    let max_groups = if shows_all { usize::MAX } else { MAX_GROUPS };
    for (severity, name, style) in [
        (Severity::Missing, "missing", ERROR),
        (Severity::Extra, "extra", WARNING),
        (Severity::Harmless, "harmless", BOLD),
    ] {
        let title = format!("{style}{name}:{style:#}");
        let groups = groups(outcome, severity);
        for group in groups.iter().take(max_groups) {
            write_group(out, &title, group, shows_all)?;
        }
        if groups.len() > max_groups {
            let rest = count(groups.len() - max_groups, "more group");
            writeln!(out, "{title} {rest} {DIM}(--all lists them){DIM:#}\n")?;
        }
    }
    Ok(())
}

/// Writes a group's heading, its findings, and their cause and cure.
fn write_group(out: &mut impl Write, title: &str, group: &Group, shows_all: bool) -> Result<()> {
    let max_findings = if shows_all { usize::MAX } else { MAX_FINDINGS };
    let size = count(group.findings.len(), noun(group.kind));
    writeln!(out, "{title} {BOLD}{size}{BOLD:#}")?;
    for finding in group.findings.iter().take(max_findings) {
        writeln!(out, "  {}", printable(&path_line(finding, shows_all)))?;
    }
    if group.findings.len() > max_findings {
        let rest = number(group.findings.len() - max_findings);
        writeln!(out, "  {DIM}and {rest} more (--all lists them){DIM:#}")?;
    }
    let Explanation { why, cure, .. } = &group.explanation;
    writeln!(out, "  {BOLD}cause:{BOLD:#} {}", printable(why))?;
    writeln!(out, "  {BOLD}cure:{BOLD:#}  {}\n", printable(cure))
}

/// The word by which a kind is counted.
fn noun(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Test => "test",
        FindingKind::Target => "target",
        FindingKind::Edge => "edge",
    }
}

/// Joins a finding's label and path with arrows. A long path keeps its end, where the change is.
fn path_line(finding: &Finding, shows_all: bool) -> String {
    let label = &finding.label;
    match finding.path.as_slice() {
        [] => label.clone(),
        [_, _, .., user, input] if !shows_all => format!("{label} -> ... -> {user} -> {input}"),
        path => format!("{label} -> {}", path.join(" -> ")),
    }
}

/// Says in one line how much is missing and extra, and out of how much.
pub fn summary(outcome: &Outcome) -> String {
    let mut scope = describe_compared(outcome.compared);
    if !outcome.is_complete {
        scope += "; some packages went unchecked";
    }
    let missing = totals(outcome, Severity::Missing);
    let extra = totals(outcome, Severity::Extra);
    format!("{missing} missing, {extra} extra ({scope})")
}

/// Counts the findings with one severity by their kind, such as "2 tests, 1 edge".
fn totals(outcome: &Outcome, severity: Severity) -> String {
    let mut sizes: BTreeMap<FindingKind, usize> = BTreeMap::new();
    for group in groups(outcome, severity) {
        *sizes.entry(group.kind).or_default() += group.findings.len();
    }
    if sizes.is_empty() {
        return "nothing".into();
    }
    sizes
        .into_iter()
        .map(|(kind, size)| count(size, noun(kind)))
        .join(", ")
}

/// Says how large the things are that were compared.
fn describe_compared(compared: Compared) -> String {
    match compared {
        Compared::Graph {
            rules,
            tests,
            edges,
        } => format!(
            "Bazel has {}, {} and {}",
            count(rules, "rule"),
            count(tests, "test"),
            count(edges, "edge")
        ),
        Compared::Selection {
            affected,
            doubtful,
            selected,
            tests,
        } => {
            let mut called_for = number(affected);
            if doubtful > 0 {
                called_for += &format!(" to {}", number(affected + doubtful));
            }
            format!(
                "Bazel's graphs call for {called_for} of {}, and tapsel selects {}",
                count(tests, "test"),
                number(selected)
            )
        }
    }
}
