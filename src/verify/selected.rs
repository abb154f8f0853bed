//! Finds the tests that only one of the two selections has.

use std::collections::BTreeMap;

use super::causes::Cause;
use super::expected::Expected;
use super::graph_pair::GraphPair;
use super::outcome::{Compared, FindingKind, Findings, Severity};
use crate::affected::Reason;
use crate::bazel::Targets;
use crate::label::Label;
use crate::plan::{AffectedTarget, Limits};
use crate::project::{Analysis, Filter};

/// Compares tapsel's selection, with no limits, with Bazel's. `before` is Bazel's graph of the
/// base, if there is one.
pub fn compare(
    pair: &GraphPair,
    analysis: &Analysis,
    before: Option<&Targets>,
    findings: &mut Findings,
) -> Compared {
    let Expected { surely, perhaps } = Expected::new(pair, &analysis.change, before);
    let plan = analysis.plan(&Filter::default(), Limits::default());
    let selected = expand_wildcards(pair, analysis, &plan.tests);
    let mut runnable = pair.runnable.clone();
    runnable.retain(|test| pair.is_checked(test));

    let mut affected = 0;
    let mut doubtful = 0;
    for &test in &runnable {
        let is_selected = selected.contains_key(test);
        if surely.contains(test) {
            affected += 1;
            if !is_selected {
                let mut path = surely.path(test);
                let cause = cause_of_miss(pair, analysis, &mut path);
                findings.add(
                    Severity::Missing,
                    FindingKind::Test,
                    cause,
                    test,
                    &path[1..],
                );
            }
        } else if perhaps.contains(test) {
            doubtful += 1;
            if !is_selected {
                findings.add(
                    Severity::Harmless,
                    FindingKind::Test,
                    Cause::RuleText,
                    test,
                    &[],
                );
            }
        }
    }
    for (&test, target) in &selected {
        let is_affected = surely.contains(test) || perhaps.contains(test);
        if !is_affected || !runnable.contains(test) {
            let cause = cause_of_extra(pair, analysis, test, target);
            findings.add(Severity::Extra, FindingKind::Test, cause, test, &[]);
        }
    }
    Compared::Selection {
        affected,
        doubtful,
        selected: selected.len(),
        tests: runnable.len(),
    }
}

/// Maps each test that Bazel would run for tapsel's targets to the target that selects it: itself,
/// or else a wildcard.
fn expand_wildcards<'t>(
    pair: &GraphPair<'t>,
    analysis: &Analysis,
    targets: &'t [AffectedTarget<'t>],
) -> BTreeMap<&'t str, &'t AffectedTarget<'t>> {
    let mut by_wildcard = BTreeMap::new();
    let mut by_name = BTreeMap::new();
    for target in targets {
        match analysis.why_unsure(&target.label) {
            Some((package, _)) => {
                let (tests, _) = pair.bazel.runnable(package);
                by_wildcard.extend(tests.into_iter().map(|test| (test, target)));
            }
            None => {
                by_name.insert(&*target.label, target);
            }
        }
    }
    let mut selected = by_wildcard;
    selected.extend(by_name);
    selected.retain(|test, _| pair.is_checked(test));
    selected
}

/// Blames the rule nearest to the change that tapsel did not reach.
///
/// `path` leads from the missed test to what changed. If an ignored file is behind that, it is
/// added to the path.
fn cause_of_miss<'p>(pair: &GraphPair<'p>, analysis: &Analysis, path: &mut Vec<&'p str>) -> Cause {
    let first_reached = path.iter().position(|label| {
        let node = pair.graph.find(Label::new(label));
        node.is_some_and(|node| analysis.reach.get(node).is_some())
    });
    // The test itself was missed, even if the search reached its node.
    let missed = &path[..first_reached.unwrap_or(path.len()).max(1)];
    let nearest_rule = missed
        .iter()
        .rev()
        .find_map(|&label| match pair.bazel.get(label) {
            Some(target) if target.is_rule() => Some((label, target)),
            _ => None,
        });
    let Some((label, rule)) = nearest_rule else {
        return Cause::Unexplained;
    };
    // A rule differs from its base when a glob finds a file that only the work tree has.
    if path.last() == Some(&label)
        && let Some(ignored) = rule.inputs.iter().find(|input| pair.is_ignored(input))
    {
        path.push(ignored);
    }
    pair.cause(label, &path[path.len() - 1..])
}

/// Says why tapsel selects a test that Bazel's graphs do not call for. `target` is what selects it.
fn cause_of_extra(
    pair: &GraphPair,
    analysis: &Analysis,
    test: &str,
    target: &AffectedTarget,
) -> Cause {
    if pair.bazel.get(test).is_none() {
        return Cause::Absent;
    }
    match target.reason {
        Reason::Rule => Cause::Configured,
        Reason::External | Reason::Toolchain | Reason::Global => Cause::BeyondQuery,
        Reason::Definition => Cause::Definition,
        Reason::Source => Cause::WiderGraph,
        Reason::Unsure => match why_path_is_unsure(analysis, &target.label) {
            Some(why) => Cause::Unsure(why),
            None => Cause::WiderGraph,
        },
    }
}

/// Finds the last unsure package on tapsel's path to a target, and returns why it is unsure.
fn why_path_is_unsure(analysis: &Analysis, label: &str) -> Option<String> {
    let graph = &analysis.graph;
    let path = analysis.reach.path_to(graph.find(Label::new(label))?);
    let mut packages = path
        .iter()
        .rev()
        .map(|node| Label::new(graph.label(*node)).package());
    let note = packages.find_map(|package| graph.note(package))?;
    Some(note.why)
}
