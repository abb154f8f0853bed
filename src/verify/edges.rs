//! Which dependencies only one of the two graphs has, by any path.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::causes::Judge;
use super::{Cause, Outcome, Subject, Verdict};
use crate::bazel::{self, Targets};
use crate::graph::{Graph, NodeId};
use crate::label;
use crate::loading::{Kind, hubs};
use crate::pattern::Scope;

/// A dependency of Bazel's for which tapsel has no single edge.
struct Need<'n> {
    user: &'n str,
    /// What stands for the user in tapsel's graph.
    node: NodeId,
    /// The last of the targets on the way that tapsel does not know.
    through: Option<&'n str>,
}

pub fn compare(judge: &Judge, outcome: &mut Outcome) {
    for (input, needs) in needs(judge) {
        let unreached = unreached(
            judge.graph,
            starts(judge, input),
            needs.iter().map(|need| need.node).collect(),
        );
        for Need {
            user,
            node,
            through,
        } in needs
        {
            if unreached.contains(&node) && !is_triggered(judge, input, user) {
                let cause = judge.cause(through.unwrap_or(user), &[input]);
                outcome.add(
                    Verdict::Missing,
                    Subject::Edge,
                    cause,
                    user,
                    &through.into_iter().chain([input]).collect_vec(),
                );
            }
        }
    }
    add_extra(judge, outcome);
}

/// By input. The inputs of a target that tapsel does not know count as those of its users.
fn needs<'j>(judge: &Judge<'j>) -> BTreeMap<&'j str, Vec<Need<'j>>> {
    let (graph, bazel) = (judge.graph, judge.bazel);
    let (runnable, _) = bazel.runnable("//");
    let mut needs = BTreeMap::<_, Vec<_>>::new();
    for (user, target) in bazel
        .starting_with("//")
        .filter(|(label, _)| bazel.has_loaded(label))
    {
        let known = judge.declared(user);
        let wildcard = runnable
            .contains(user)
            .then(|| graph.wildcard(label::package_of(user)))
            .flatten();
        // A suite runs nothing of its own, and its members are compared as tests.
        let Some(node) = known
            .or(wildcard)
            .filter(|_| target.kind != bazel::Kind::Suite)
        else {
            continue;
        };
        let mut pending = target
            .inputs
            .iter()
            .map(|input| (input.as_str(), None))
            .collect_vec();
        let mut seen = HashSet::default();
        while let Some((input, through)) = pending.pop() {
            let declared = judge.declared(input);
            if declared.is_some_and(|input| judge.edges.contains(&(input, node)))
                || !seen.insert(input)
            {
                continue;
            }
            let Some(found) = bazel.get(input) else {
                continue;
            };
            if found.kind == bazel::Kind::Generated || found.is_rule() && declared.is_none() {
                let through = if found.is_rule() {
                    Some(input)
                } else {
                    through
                };
                pending.extend(found.inputs.iter().map(|next| (next.as_str(), through)));
            } else {
                needs.entry(input).or_default().push(Need {
                    user,
                    node,
                    through,
                });
            }
        }
    }
    needs
}

/// The nodes that a change to a target touches: its own, and those of the folders around it that are used as sources.
fn starts(judge: &Judge, input: &str) -> Vec<NodeId> {
    let (graph, package) = (judge.graph, label::package_of(input));
    let folders = label::ancestors(&input[package.len()..])
        .flat_map(|name| [name.to_owned(), label::join(name, ".")]);
    let sources = folders.filter_map(|name| graph.find(&[package, &name].concat()));
    let sources = sources.filter(|node| matches!(graph.kind(*node), Kind::Source | Kind::Missing));
    sources
        .chain(graph.find(input).or_else(|| graph.area_around(input)))
        .collect()
}

fn unreached(graph: &Graph, starts: Vec<NodeId>, mut wanted: HashSet<NodeId>) -> HashSet<NodeId> {
    let mut seen: HashSet<NodeId> = starts.iter().copied().collect();
    let mut pending = VecDeque::from(starts);
    while let Some(node) = pending.pop_front().filter(|_| !wanted.is_empty()) {
        wanted.remove(&node);
        if hubs::BROAD.contains(&graph.label(node)) {
            wanted.clear();
        }
        graph.for_each_affected(node, |next| {
            pending.extend(seen.insert(next).then_some(next))
        });
    }
    wanted
}

/// Whether a trigger in `tapsel.toml` takes the edge's place: it must fire on every file behind the input.
fn is_triggered(judge: &Judge, input: &str, user: &str) -> bool {
    let triggers = judge.project.config.triggers.iter();
    let triggers = triggers
        .filter(|it| Scope::parse(&it.targets, "").is_ok_and(|scope| scope.contains(user)))
        .collect_vec();
    let fires = |file: &str| {
        let path = judge.path_of(file).unwrap_or_default();
        label::below(&judge.project.root, &path)
            .is_some_and(|path| triggers.iter().any(|it| it.fires_on(path)))
    };
    !triggers.is_empty()
        && behind(judge.bazel, input).all(|label| match judge.bazel.get(label) {
            Some(target) if target.kind == bazel::Kind::Source => fires(label),
            Some(_) => label::BUILD_FILES
                .iter()
                .any(|name| fires(&[label::package_of(label), name].concat())),
            None => true,
        })
}

/// A label and all that it depends on in Bazel's graph, the nearest first.
fn behind<'t>(bazel: &'t Targets, label: &'t str) -> impl Iterator<Item = &'t str> {
    let (mut pending, mut seen) = (VecDeque::from([label]), HashSet::default());
    std::iter::from_fn(move || {
        let label = pending.pop_front()?;
        let inputs = bazel
            .get(label)
            .into_iter()
            .flat_map(|target| &target.inputs)
            .map(String::as_str);
        pending.extend(inputs.filter(|input| seen.insert(*input)));
        Some(label)
    })
}

fn add_extra(judge: &Judge, outcome: &mut Outcome) {
    let graph = judge.graph;
    let is_plain = |node: NodeId| {
        let kind = graph.kind(node);
        graph.label(node).starts_with("//")
            && !kind.is_free()
            && !matches!(kind, Kind::Group | Kind::Hidden)
    };
    // A suite's tags filter its edges later, and a toolchain's program is an input that `bazel query` does not show.
    let is_compared =
        |user: NodeId| !graph.kind(user).is_suite() && graph.details(user).class() != "toolchain";
    let mut inputs = HashMap::<&str, HashSet<&str>>::default();
    for (input, user) in judge
        .edges
        .iter()
        .filter(|(input, user)| is_plain(*input) && is_plain(*user))
    {
        if is_compared(*user) {
            inputs
                .entry(graph.label(*user))
                .or_default()
                .insert(graph.label(*input));
        }
    }
    for (user, mut extra) in inputs {
        if judge.bazel.get(user).is_none() || !judge.bazel.has_loaded(user) {
            continue;
        }
        behind(judge.bazel, user).find(|label| extra.remove(label) && extra.is_empty());
        for input in extra {
            let cause = match judge.cause(user, &[input]) {
                Cause::Ignored | Cause::Unexplained => Cause::WiderGraph,
                cause => cause,
            };
            outcome.add(Verdict::Extra, Subject::Edge, cause, user, &[input]);
        }
    }
}
