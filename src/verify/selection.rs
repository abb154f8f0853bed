//! Which tests only one of the two selections has.

use std::collections::BTreeMap;

use super::causes::Judge;
use super::expected::Expected;
use super::{Cause, Compared, Outcome, Subject, Verdict};
use crate::affected::Reason;
use crate::bazel::Targets;
use crate::label;
use crate::plan::{AffectedTarget, Limits};
use crate::project::{Analysis, Filter};

pub fn compare(
    judge: &Judge,
    analysis: &Analysis,
    before: Option<&Targets>,
    outcome: &mut Outcome,
) {
    let Expected { surely, perhaps } = Expected::new(judge, &analysis.change, before);
    let plan = analysis.plan(&Filter::default(), Limits::default());
    let (wildcards, named): (Vec<_>, Vec<_>) = plan
        .tests
        .iter()
        .partition(|pick| analysis.why_unsure(&pick.label).is_some());
    let mut selected = BTreeMap::new();
    for pick in wildcards {
        selected.extend(
            judge
                .bazel
                .runnable(label::package_of(&pick.label))
                .0
                .into_iter()
                .map(|test| (test, pick)),
        );
    }
    selected.extend(named.into_iter().map(|pick| (&*pick.label, pick)));
    selected.retain(|test, _| judge.is_checked(test));

    let (mut runnable, _) = judge.bazel.runnable("//");
    runnable.retain(|test| judge.is_checked(test));
    for &test in runnable.iter().filter(|test| !selected.contains_key(*test)) {
        if surely.contains(test) {
            let mut path = surely.path(test);
            let cause = cause_of_miss(judge, analysis, &mut path);
            outcome.add(Verdict::Missing, Subject::Test, cause, test, &path[1..]);
        } else if perhaps.contains(test) {
            outcome.add(Verdict::Harmless, Subject::Test, Cause::RuleText, test, &[]);
        }
    }
    for (&test, pick) in &selected {
        if !runnable.contains(test) || !surely.contains(test) && !perhaps.contains(test) {
            outcome.add(
                Verdict::Extra,
                Subject::Test,
                cause_of_extra(judge, analysis, test, pick),
                test,
                &[],
            );
        }
    }
    let affected = runnable.iter().filter(|test| surely.contains(test)).count();
    let doubtful = runnable
        .iter()
        .filter(|test| perhaps.contains(test) && !surely.contains(test))
        .count();
    outcome.compared = Compared::Selection {
        affected,
        doubtful,
        selected: selected.len(),
        tests: runnable.len(),
    };
}

/// Blames the rule nearest to the change that tapsel did not reach.
fn cause_of_miss<'j>(judge: &Judge<'j>, analysis: &Analysis, path: &mut Vec<&'j str>) -> Cause {
    let is_reached = |label: &&str| {
        judge
            .graph
            .find(label)
            .is_some_and(|node| analysis.reach.get(node).is_some())
    };
    let lost = &path[..path
        .iter()
        .position(is_reached)
        .unwrap_or(path.len())
        .max(1)];
    let mut rules = lost
        .iter()
        .rev()
        .filter_map(|label| Some((*label, judge.bazel.get(label).filter(|it| it.is_rule())?)));
    let Some((label, rule)) = rules.next() else {
        return Cause::Unexplained;
    };
    // A rule differs from its base when a glob finds a file that only the work tree has.
    let ignored = rule
        .inputs
        .iter()
        .find(|input| path.last() == Some(&label) && judge.is_ignored(input));
    path.extend(ignored.map(String::as_str));
    judge.cause(label, &path[path.len() - 1..])
}

fn cause_of_extra(judge: &Judge, analysis: &Analysis, test: &str, pick: &AffectedTarget) -> Cause {
    let graph = judge.graph;
    if judge.bazel.get(test).is_none() {
        return Cause::Absent;
    }
    match pick.reason {
        Reason::Rule => Cause::Configured,
        Reason::External | Reason::Toolchain | Reason::Global => Cause::BeyondQuery,
        Reason::Definition => Cause::Definition,
        Reason::Source => Cause::WiderGraph,
        Reason::Unsure => {
            let path = graph
                .find(&pick.label)
                .map(|node| analysis.reach.path_to(node))
                .unwrap_or_default();
            let note = path
                .iter()
                .rev()
                .find_map(|node| graph.note(label::package_of(graph.label(*node))));
            note.map_or(Cause::WiderGraph, |note| Cause::Unsure(note.why))
        }
    }
}
