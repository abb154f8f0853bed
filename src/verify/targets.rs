//! Finds the rules and tests that only one of the two graphs has.

use std::collections::BTreeSet;

use super::causes::Cause;
use super::graph_pair::GraphPair;
use super::outcome::{FindingKind, Findings, Severity};
use crate::affected::is_runnable;
use crate::label::Label;
use crate::package::NodeKind;

/// Compares the rules of the main repository.
pub fn compare(pair: &GraphPair, findings: &mut Findings) {
    add_missing(pair, findings);
    add_extra(pair, findings);
}

/// Adds Bazel's rules that tapsel lacks, and its tests that tapsel would not run by name.
fn add_missing(pair: &GraphPair, findings: &mut Findings) {
    let GraphPair { graph, bazel, .. } = pair;
    let under_wildcards = tests_under_wildcards(pair);
    for (label, target) in bazel.starting_with("//") {
        if !target.is_rule() || !bazel.has_loaded(label) {
            continue;
        }
        let node = pair.declared(label);
        if pair.runnable.contains(label) {
            if !node.is_some_and(|node| is_runnable(graph, node)) {
                let severity = if under_wildcards.contains(label) {
                    Severity::Harmless
                } else {
                    Severity::Missing
                };
                let cause = pair.cause(label, &target.inputs);
                findings.add(severity, FindingKind::Test, cause, label, &[]);
            }
        } else if node.is_none_or(|node| graph.kind(node) == NodeKind::Source) {
            // Such a rule is harmless in itself. Whether a dependency is lost with it shows in the
            // edges.
            let (severity, cause) = match pair.cause(label, &target.inputs) {
                Cause::External {
                    function,
                    repositories,
                } => (
                    Severity::Harmless,
                    Cause::Helper {
                        function,
                        repositories,
                    },
                ),
                cause @ Cause::Unsure(_) => (Severity::Harmless, cause),
                cause => (Severity::Missing, cause),
            };
            findings.add(severity, FindingKind::Target, cause, label, &[]);
        }
    }
}

/// The tests that Bazel would run for the wildcards of the unsure packages.
fn tests_under_wildcards<'p>(pair: &GraphPair<'p>) -> BTreeSet<&'p str> {
    let mut tests = BTreeSet::new();
    for node in pair.graph.nodes("//") {
        if pair.graph.kind(node) == NodeKind::Wildcard {
            let package = Label::new(pair.graph.label(node)).package();
            let (runnable, _) = pair.bazel.runnable(package);
            tests.extend(runnable);
        }
    }
    tests
}

/// Adds tapsel's rules that Bazel lacks, and its tests that Bazel would not run.
fn add_extra(pair: &GraphPair, findings: &mut Findings) {
    let GraphPair { graph, bazel, .. } = pair;
    for node in graph.nodes("//") {
        let label = graph.label(node);
        let kind = graph.kind(node);
        if !kind.is_rule() || kind == NodeKind::UnknownRule || !pair.is_checked(label) {
            continue;
        }
        let is_test = is_runnable(graph, node);
        let cause = match bazel.get(label) {
            // Bazel is never given a helper's name, so it need not have the helper.
            None if kind.is_helper() => continue,
            None => Cause::Absent,
            Some(target) if is_test && !pair.runnable.contains(label.as_str()) => {
                pair.cause(label, &target.inputs)
            }
            Some(_) => continue,
        };
        let finding_kind = if is_test {
            FindingKind::Test
        } else {
            FindingKind::Target
        };
        findings.add(Severity::Extra, finding_kind, cause, label, &[]);
    }
}
