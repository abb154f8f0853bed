//! Compares what a scenario expects with what Bazel reruns or breaks.

use std::collections::BTreeSet;

use regex::Regex;

use super::change::{Change, defined_configs};
use super::server::Server;
use super::verdicts::{Kind, Verdict, major_release};
use crate::analysis::{Analysis, covers};
use crate::case::Case;

/// Errors that only a download could cure. Each has the name of what is missing as its group.
const NEEDS_DOWNLOAD: &[&str] = &[
    r"Failed to download repository @*([\w.-]+)",
    r"module ([\w.-]+)@\S+ not found",
    r"(?:cannot load|no such package|no such target) '@@(rules_\w+|bazel_skylib|zlib)",
];
/// Errors about a repository that nothing declares, with its name.
const UNDECLARED: &[&str] = &[
    r"[Nn]o repo(?:sitory)? visible as '@([\w.-]+)'",
    r"[Rr]epository '@+([\w.-]+)' is not defined",
    r"Failed to load Starlark extension '@@([\w.-]+)",
];
/// Errors that keep a package from loading, with its name.
const PACKAGE_ERROR: &[&str] = &[
    r"package contains errors: ([\w./-]*)",
    r"error loading package '([\w./-]*)'",
];

/// What Bazel says of a change.
#[derive(Default)]
struct Truth {
    /// The tests that it reruns or breaks, and the wildcards of the packages that it breaks.
    affected: BTreeSet<String>,
    /// The tests whose actions do not tell, mostly since they pass analysis in neither tree.
    unanalyzed: BTreeSet<String>,
}

/// A scenario's verdict and its detail.
type Finding = (Kind, String);

/// Puts a scenario to Bazel.
pub fn judge(case: &Case, server: &mut Server) -> Verdict {
    let (kind, detail) = match Change::of(case) {
        Err(reason) => (Kind::NotRun, reason),
        Ok(change) => match ask(&change, server) {
            Ok(truth) => compare(case, truth, || changed_targets(&change, server)),
            Err(finding) => finding,
        },
    };
    Verdict {
        scenario: case.name.clone(),
        bazel: major_release(),
        kind,
        detail,
    }
}

/// Finds the tests that a change affects with no config, or with any one of those in use.
fn ask(change: &Change, server: &mut Server) -> Result<Truth, Finding> {
    let base = server.analyze(&change.base, &change.flags);
    check_repositories(&[NEEDS_DOWNLOAD, UNDECLARED].concat(), &base)?;
    let head = server.analyze(&change.head, &change.flags);
    check_repositories(NEEDS_DOWNLOAD, &head)?;
    // A scenario may be about mending a package, but not about one that never loads.
    if let Some(package) = broken_packages(&base)
        .intersection(&broken_packages(&head))
        .next()
    {
        return Err((Kind::Refused, format!("//{package} loads in neither tree")));
    }
    if base.listed.is_empty() && head.listed.is_empty() {
        return Err((Kind::Refused, "neither tree has a test that loads".into()));
    }

    let mut truth = Truth::default();
    truth.add_run(&base, &head);
    truth.unanalyzed = &unanalyzed(&base) & &unanalyzed(&head);
    for config in &change.configs {
        let mut flags = change.flags.clone();
        flags.push(format!("--config={config}"));
        let head = server.analyze(&change.head, &flags);
        if defined_configs(&change.base).contains(config) {
            truth.add_run(&server.analyze(&change.base, &flags), &head);
        } else {
            truth.add_run(&base, &head);
        }
    }
    if !truth.unanalyzed.is_empty() && !change.flags.is_empty() {
        return Err((
            Kind::Refused,
            "a test fails analysis with these flags".into(),
        ));
    }
    if change.touches_header() && change.flags.is_empty() {
        truth.unanalyzed.clone_from(&head.listed);
    }
    Ok(truth)
}

/// Returns the targets whose definition, or that of a target or file below them, differs.
fn changed_targets(change: &Change, server: &mut Server) -> BTreeSet<String> {
    let before = server.query(&change.base);
    let mut after = server.query(&change.head);
    after.retain(|label, digest| before.get(label) != Some(digest));
    after.into_keys().collect()
}

impl Truth {
    /// Adds what the change does to a run with one set of flags.
    fn add_run(&mut self, base: &Analysis, head: &Analysis) {
        self.affected.extend(head.rerun_since(base));
        self.affected.extend(&head.broken - &base.broken);
        let newly_broken = &broken_packages(head) - &broken_packages(base);
        for package in newly_broken {
            let prefix = format!("//{package}:");
            if !head.listed.iter().any(|test| test.starts_with(&prefix)) {
                self.affected.insert(prefix + "all");
            }
        }
        if head.listed.is_empty() && !head.errors.is_empty() {
            // Bazel stopped before it loaded a package.
            self.affected.extend(base.tests.keys().cloned());
        }
    }
}

/// Compares a scenario with the actions, and then with the target graph if they leave a doubt.
fn compare(case: &Case, mut truth: Truth, ask_graph: impl FnOnce() -> BTreeSet<String>) -> Finding {
    let mut expected: BTreeSet<_> = case.expected().into_keys().collect();
    expected.extend(case.deferred.iter().cloned());
    if truth.unanalyzed.is_empty()
        && unmatched(&expected, &truth.affected).is_empty()
        && unmatched(&truth.affected, &expected).is_empty()
    {
        return (Kind::Confirmed, "by actions".into());
    }

    // The graph also bears out what only another configuration would use.
    let changed = ask_graph();
    truth.affected.extend(&changed & &truth.unanalyzed);
    let left_out = unmatched(&truth.affected, &expected);
    let needless = unmatched(&expected, &(&truth.affected | &changed));
    if !left_out.is_empty() {
        match &case.unlike_bazel {
            Some(reason) => (Kind::Narrower, reason.clone()),
            None => (Kind::Contradicted, left_out.join(" ")),
        }
    } else if needless.is_empty() {
        (Kind::Confirmed, "by targets".into())
    } else {
        (Kind::Wider, needless.join(" "))
    }
}

/// Lists the labels that the other set lacks. A wildcard matches any label of its package.
fn unmatched<'a>(labels: &'a BTreeSet<String>, others: &BTreeSet<String>) -> Vec<&'a str> {
    let others: BTreeSet<_> = others.iter().map(String::as_str).collect();
    let is_matched = |label: &str| match label.strip_suffix(":all") {
        Some(package) => others
            .iter()
            .any(|other| other.split(':').next() == Some(package)),
        None => covers(&others, label),
    };
    let labels = labels.iter().map(String::as_str);
    labels.filter(|label| !is_matched(label)).collect()
}

/// Returns the tests that have no action though the platform allows them.
fn unanalyzed(analysis: &Analysis) -> BTreeSet<String> {
    let mut tests = &analysis.listed - &analysis.skipped;
    tests.retain(|test| !analysis.tests.contains_key(test));
    tests
}

fn broken_packages(analysis: &Analysis) -> BTreeSet<String> {
    names(PACKAGE_ERROR, analysis)
}

/// Fails if Bazel's errors name a repository that is missing.
fn check_repositories(patterns: &[&str], analysis: &Analysis) -> Result<(), Finding> {
    match names(patterns, analysis).first() {
        Some(name) => Err((Kind::NotRun, format!("it needs @{name}"))),
        None => Ok(()),
    }
}

/// Returns what the patterns' groups match in Bazel's errors.
fn names(patterns: &[&str], analysis: &Analysis) -> BTreeSet<String> {
    if analysis.errors.is_empty() {
        return BTreeSet::new();
    }
    let pattern = Regex::new(&patterns.join("|")).unwrap();
    let matches = analysis
        .errors
        .iter()
        .filter_map(|error| pattern.captures(error));
    matches
        .map(|found| found.extract::<1>().1[0].to_owned())
        .collect()
}
