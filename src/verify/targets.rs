//! Which rules and tests only one of the two graphs has.

use std::collections::BTreeSet;

use super::causes::Judge;
use super::{Cause, Outcome, Subject, Verdict};
use crate::affected::is_runnable;
use crate::label;
use crate::loading::Kind;

pub fn compare(judge: &Judge, outcome: &mut Outcome) {
    let (runnable, _) = judge.bazel.runnable("//");
    add_missing(judge, &runnable, outcome);
    add_extra(judge, &runnable, outcome);
}

fn add_missing(judge: &Judge, runnable: &BTreeSet<&str>, outcome: &mut Outcome) {
    let Judge { graph, bazel, .. } = judge;
    let wildcards = graph
        .nodes("//")
        .filter(|node| graph.kind(*node) == Kind::Wildcard);
    let covered: BTreeSet<_> = wildcards
        .flat_map(|node| bazel.runnable(label::package_of(graph.label(node))).0)
        .collect();
    for (label, target) in bazel
        .starting_with("//")
        .filter(|(label, it)| it.is_rule() && bazel.has_loaded(label))
    {
        let (node, is_test) = (judge.declared(label), runnable.contains(label));
        if node.is_some_and(|node| {
            if is_test {
                is_runnable(graph, node)
            } else {
                graph.kind(node) != Kind::Source
            }
        }) {
            continue;
        }
        let (verdict, cause) = match judge.cause(label, &target.inputs) {
            cause if is_test && covered.contains(label) => (Verdict::Harmless, cause),
            cause if is_test => (Verdict::Missing, cause),
            // Whether a dependency is lost with it shows in the edges.
            Cause::External {
                function,
                repositories,
            } => (
                Verdict::Harmless,
                Cause::Helper {
                    function,
                    repositories,
                },
            ),
            cause @ Cause::Unsure(_) => (Verdict::Harmless, cause),
            cause => (Verdict::Missing, cause),
        };
        outcome.add(
            verdict,
            if is_test {
                Subject::Test
            } else {
                Subject::Target
            },
            cause,
            label,
            &[],
        );
    }
}

fn add_extra(judge: &Judge, runnable: &BTreeSet<&str>, outcome: &mut Outcome) {
    let Judge { graph, bazel, .. } = judge;
    for node in graph
        .nodes("//")
        .filter(|node| graph.kind(*node).is_rule() && graph.kind(*node) != Kind::Hidden)
    {
        let (label, is_test) = (graph.label(node), is_runnable(graph, node));
        let cause = match bazel.get(label) {
            _ if !judge.is_checked(label) => continue,
            // Bazel is never given a helper's name, so it need not have the helper.
            None if graph.kind(node).is_helper() => continue,
            None => Cause::Absent,
            Some(target) if is_test && !runnable.contains(label) => {
                judge.cause(label, &target.inputs)
            }
            Some(_) => continue,
        };
        outcome.add(
            Verdict::Extra,
            if is_test {
                Subject::Test
            } else {
                Subject::Target
            },
            cause,
            label,
            &[],
        );
    }
}
