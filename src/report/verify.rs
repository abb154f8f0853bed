//! The output of `tapsel verify`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{Result, Write};

use itertools::Itertools;
use serde::Serialize;

use super::{BOLD, DIM, ERROR, WARNING, count, number, printable};
use crate::verify::{Cause, Compared, Finding, Outcome, Subject, Verdict};

/// For each verdict.
const MAX_GROUPS: usize = 8;
const MAX_FINDINGS: usize = 5;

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

#[derive(Serialize)]
struct Group<'g> {
    kind: Subject,
    cause: &'static str,
    why: String,
    cure: String,
    findings: &'g BTreeSet<Finding>,
}

/// Tests first, and then the largest.
fn groups(outcome: &Outcome, verdict: Verdict) -> Vec<Group<'_>> {
    let found = outcome
        .groups
        .iter()
        .filter(|((other, ..), _)| *other == verdict);
    let groups = found.map(|((_, kind, cause), findings)| {
        let (cause, why, cure) = explain(cause, verdict);
        Group {
            kind: *kind,
            cause,
            why,
            cure,
            findings,
        }
    });
    groups
        .sorted_by_key(|group| (group.kind, Reverse(group.findings.len())))
        .collect()
}

/// A fixed name, the likely cause and its cure.
fn explain(cause: &Cause, verdict: Verdict) -> (&'static str, String, String) {
    const MODEL: &str = "under [models] in tapsel.toml";
    let origin = |repositories: &[String]| match repositories {
        [] => "another repository".to_owned(),
        _ => repositories
            .iter()
            .take(3)
            .map(|name| format!("@{name}"))
            .join(" or "),
    };
    let fixed = |name, why: &str, cure: &str| (name, why.to_owned(), cure.to_owned());
    let or_trigger = if verdict == Verdict::Missing {
        ", or add a trigger there"
    } else {
        ""
    };
    match cause {
        Cause::Ignored => fixed(
            "ignored",
            "Bazel reads a file that git ignores, so tapsel cannot see it",
            "commit the file, or keep it from Bazel with .bazelignore or the glob's `exclude`",
        ),
        Cause::Unsure(why) if verdict == Verdict::Harmless => (
            "unsure",
            format!("the package is unsure, so its wildcard stands for them: {why}"),
            format!("none needed; for exact names use --ask-bazel, or write a model {MODEL}"),
        ),
        Cause::Unsure(why) => (
            "unsure",
            format!("a package is unsure: {why}"),
            format!("write a model of what is unknown {MODEL}{or_trigger}"),
        ),
        Cause::External {
            function,
            repositories,
        } => (
            "model",
            format!(
                "`{function}`, from or through {}, does not do what tapsel takes it to",
                origin(repositories)
            ),
            format!("write or extend a model of it {MODEL}{or_trigger}"),
        ),
        Cause::Helper {
            function,
            repositories,
        } => (
            "helper",
            format!(
                "the model of {} leaves out helper targets of `{function}`",
                origin(repositories)
            ),
            "none needed; their inputs are checked as those of their users".into(),
        ),
        Cause::Absent => fixed(
            "absent",
            "Bazel has no such target, and would reject the label",
            "correct the model that declares it; or the work tree is sparse, or an rc file outside it hides the package",
        ),
        Cause::Configured => fixed(
            "rule",
            "a trigger or a tag in tapsel.toml asks for them",
            "narrow it, if it is too wide",
        ),
        Cause::BeyondQuery => fixed(
            "beyond-query",
            "a flag, a toolchain or an external repository changed, which `bazel query` does not show",
            "none needed",
        ),
        Cause::Definition => fixed(
            "definition",
            "a definition changed in a way that `bazel query` does not show, such as visibility",
            "none needed; `tapsel why` shows the path",
        ),
        Cause::RuleText => fixed(
            "rule-text",
            "a .bzl file behind their rules changed, and tapsel finds the rules themselves the same",
            "none needed; Bazel's hash also covers comments and code that a rule does not use",
        ),
        Cause::WiderGraph => fixed(
            "wider",
            "tapsel takes something for a dependency that Bazel does not, such as a text that looks like a label",
            "none needed; `tapsel why` shows where it selects a test",
        ),
        Cause::Unexplained => fixed(
            "unexplained",
            "tapsel evaluates this package differently from Bazel, which may be a fault in tapsel",
            "please report it; until then a trigger in tapsel.toml selects the tests",
        ),
    }
}

pub fn json(out: &mut impl Write, outcome: &Outcome) -> Result<()> {
    let document = Document {
        version: 1,
        compared: outcome.compared,
        base: outcome.base.map(|id| id.to_string()),
        head: outcome.head.map(|id| id.to_string()),
        complete: outcome.is_complete,
        missing: groups(outcome, Verdict::Missing),
        extra: groups(outcome, Verdict::Extra),
        harmless: groups(outcome, Verdict::Harmless),
    };
    super::write_json(out, &document)
}

pub fn text(out: &mut impl Write, outcome: &Outcome, shows_all: bool) -> Result<()> {
    let most = |number: usize| if shows_all { usize::MAX } else { number };
    for (verdict, title, style) in [
        (Verdict::Missing, "missing", ERROR),
        (Verdict::Extra, "extra", WARNING),
        (Verdict::Harmless, "harmless", BOLD),
    ] {
        let groups = groups(outcome, verdict);
        for Group {
            kind,
            why,
            cure,
            findings,
            ..
        } in groups.iter().take(most(MAX_GROUPS))
        {
            writeln!(
                out,
                "{style}{title}:{style:#} {BOLD}{}{BOLD:#}",
                count(findings.len(), noun(*kind))
            )?;
            for Finding { label, path } in findings.iter().take(most(MAX_FINDINGS)) {
                writeln!(out, "  {}", printable(&chain(label, path, shows_all)))?;
            }
            if findings.len() > most(MAX_FINDINGS) {
                writeln!(
                    out,
                    "  {DIM}and {} more (--all lists them){DIM:#}",
                    number(findings.len() - MAX_FINDINGS)
                )?;
            }
            writeln!(
                out,
                "  {BOLD}cause:{BOLD:#} {}\n  {BOLD}cure:{BOLD:#}  {}\n",
                printable(why),
                printable(cure)
            )?;
        }
        if groups.len() > most(MAX_GROUPS) {
            let rest = count(groups.len() - MAX_GROUPS, "more group");
            writeln!(
                out,
                "{style}{title}:{style:#} {rest} {DIM}(--all lists them){DIM:#}\n"
            )?;
        }
    }
    Ok(())
}

fn noun(subject: Subject) -> &'static str {
    match subject {
        Subject::Test => "test",
        Subject::Target => "target",
        Subject::Edge => "edge",
    }
}

/// A long path keeps its end, which is where the change is.
fn chain(label: &str, path: &[String], shows_all: bool) -> String {
    match path {
        [_, _, .., user, input] if !shows_all => format!("{label} -> ... -> {user} -> {input}"),
        _ => [label]
            .into_iter()
            .chain(path.iter().map(String::as_str))
            .join(" -> "),
    }
}

/// A line for stderr.
pub fn summary(outcome: &Outcome) -> String {
    let tally = |verdict: Verdict| {
        let groups = groups(outcome, verdict);
        let sizes = groups
            .iter()
            .map(|group| (group.kind, group.findings.len()))
            .into_grouping_map()
            .sum();
        let text = sizes
            .into_iter()
            .sorted()
            .map(|(kind, size)| count(size, noun(kind)))
            .join(", ");
        if text.is_empty() {
            "nothing".into()
        } else {
            text
        }
    };
    let scope = match outcome.compared {
        Compared::Graph {
            rules,
            tests,
            edges,
        } => {
            format!(
                "Bazel has {}, {} and {}",
                count(rules, "rule"),
                count(tests, "test"),
                count(edges, "edge")
            )
        }
        Compared::Selection {
            affected,
            doubtful,
            selected,
            tests,
        } => format!(
            "Bazel's graphs call for {}{} of {}, and tapsel selects {}",
            number(affected),
            if doubtful > 0 {
                format!(" to {}", number(affected + doubtful))
            } else {
                String::new()
            },
            count(tests, "test"),
            number(selected)
        ),
    };
    let caveat = if outcome.is_complete {
        ""
    } else {
        "; some packages went unchecked"
    };
    format!(
        "{} missing, {} extra ({scope}{caveat})",
        tally(Verdict::Missing),
        tally(Verdict::Extra)
    )
}
