//! Finds the dependencies that only one of the two graphs has.
//!
//! Only reachability matters for selection. So an edge of one graph is no difference if the other
//! has any path between its ends, as when a model leaves out the targets inside a macro.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use super::causes::Cause;
use super::graph_pair::{Edge, GraphPair, build_file_labels};
use super::outcome::{FindingKind, Findings, Severity};
use crate::bazel::{self, Target, Targets};
use crate::config::Trigger;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, RepoPath};
use crate::package::{Coverage, NodeKind};
use crate::pattern::Scope;

/// A target that depends on some input in Bazel's graph, where tapsel has no single edge for that.
struct Dependent<'d> {
    label: &'d str,
    /// What stands for the target in tapsel's graph: its own node, or its package's wildcard.
    node: NodeId,
    /// The last of the rules on the way to the input that tapsel does not know.
    through: Option<&'d str>,
}

/// Compares the edges of the main repository.
pub fn compare(pair: &GraphPair, findings: &mut Findings) {
    add_missing(pair, findings);
    add_extra(pair, findings);
}

/// Adds Bazel's edges for which tapsel has neither a path nor a trigger.
pub fn add_missing(pair: &GraphPair, findings: &mut Findings) {
    for (input, dependents) in dependents_without_edge(pair) {
        let wanted = dependents.iter().map(|dependent| dependent.node).collect();
        let unreached = unreached(pair.graph, nodes_touched_by(pair.graph, input), wanted);
        for Dependent {
            label,
            node,
            through,
        } in dependents
        {
            if !unreached.contains(&node) || is_triggered(pair, input, label) {
                continue;
            }
            let cause = pair.cause(through.unwrap_or(label), &[input]);
            let path: &[&str] = match through {
                Some(through) => &[through, input],
                None => &[input],
            };
            findings.add(Severity::Missing, FindingKind::Edge, cause, label, path);
        }
    }
}

/// Lists, by input, the dependencies of Bazel's for which tapsel has no single edge.
///
/// The inputs of a generated file, or of a rule that tapsel does not know, count as those of its
/// users.
fn dependents_without_edge<'p>(pair: &GraphPair<'p>) -> BTreeMap<&'p str, Vec<Dependent<'p>>> {
    let mut by_input: BTreeMap<&str, Vec<Dependent>> = BTreeMap::new();
    for (label, target) in pair.bazel.starting_with("//") {
        let Some(node) = node_to_compare(pair, label, target) else {
            continue;
        };
        let mut pending: Vec<(&str, Option<&str>)> = target
            .inputs
            .iter()
            .map(|input| (input.as_str(), None))
            .collect();
        let mut seen = HashSet::default();
        while let Some((input, mut through)) = pending.pop() {
            let declared = pair.declared(input);
            let has_edge = declared.is_some_and(|input| pair.has_edge(input, node));
            if has_edge || !input.starts_with("//") || !seen.insert(input) {
                continue;
            }
            let Some(found) = pair.bazel.get(input) else {
                continue;
            };
            if found.is_rule() && (declared.is_none() || is_own_helper(pair, label, input)) {
                through = Some(input);
            } else if found.kind != bazel::Kind::Generated {
                by_input.entry(input).or_default().push(Dependent {
                    label,
                    node,
                    through,
                });
                continue;
            }
            pending.extend(found.inputs.iter().map(|next| (next.as_str(), through)));
        }
    }
    by_input
}

/// Whether a macro call made both a target and its input, in a package whose facts hold. A sync gives
/// the target the inputs of such a helper, and no edge to the helper itself.
fn is_own_helper(pair: &GraphPair, user: &str, input: &str) -> bool {
    let package = Label::new(user).package();
    let macro_call = |label: &str| {
        let generator = &pair.bazel.get(label)?.generator;
        (!generator.is_empty()).then_some(generator)
    };
    Label::new(input).package() == package
        && pair.graph.coverage(package) == Coverage::Exact
        && macro_call(user).is_some()
        && macro_call(user) == macro_call(input)
}

/// Returns the node that must depend on the inputs of one of Bazel's targets, if there is one.
fn node_to_compare(pair: &GraphPair, label: &str, target: &Target) -> Option<NodeId> {
    // A suite runs nothing of its own, and its members are compared as tests.
    if target.kind == bazel::Kind::Suite || !pair.bazel.has_loaded(label) {
        return None;
    }
    match pair.declared(label) {
        None if pair.runnable.contains(label) => pair.graph.wildcard(Label::new(label).package()),
        declared => declared,
    }
}

/// The nodes that a change to a target touches: its own, and those of the directories around it
/// that are used as sources.
fn nodes_touched_by(graph: &Graph, label: &str) -> Vec<NodeId> {
    let label = Label::new(label);
    let mut nodes = Vec::new();
    for directory in RepoPath::new(label.name()).ancestors() {
        // A build file can write a directory as `data` or as `data/.`.
        for name in [directory, &directory.join(".")] {
            if let Some(node) = graph.find(&label.package().label(name))
                && matches!(graph.kind(node), NodeKind::Source | NodeKind::Missing)
            {
                nodes.push(node);
            }
        }
    }
    if let Some(own) = graph.find(label).or_else(|| graph.range_around(label)) {
        nodes.push(own);
    }
    nodes
}

/// Returns those of the `wanted` nodes that a change to the `starts` does not affect in tapsel's
/// graph.
fn unreached(graph: &Graph, starts: Vec<NodeId>, mut wanted: HashSet<NodeId>) -> HashSet<NodeId> {
    let mut seen: HashSet<NodeId> = starts.iter().copied().collect();
    let mut pending = VecDeque::from(starts);
    let global_nodes = graph.global_nodes();
    while !wanted.is_empty()
        && let Some(node) = pending.pop_front()
    {
        if global_nodes.contains(&node) {
            // Such a node affects every target, with no edges to show for it.
            return HashSet::default();
        }
        wanted.remove(&node);
        graph.for_each_affected(node, |next| {
            if seen.insert(next) {
                pending.push_back(next);
            }
        });
    }
    wanted
}

/// Whether triggers in `tapsel.toml` take an edge's place. They must fire on every file behind the
/// input.
fn is_triggered(pair: &GraphPair, input: &str, user: &str) -> bool {
    let mut triggers = Vec::new();
    for trigger in &pair.project.config.triggers {
        if Scope::parse(&trigger.targets, "").is_ok_and(|scope| scope.contains(user)) {
            triggers.push(trigger);
        }
    }
    if triggers.is_empty() {
        return false;
    }
    transitive_inputs(pair.bazel, input).all(|label| match pair.bazel.get(label) {
        Some(target) if target.kind == bazel::Kind::Source => fires(pair, &triggers, label),
        Some(_) => {
            let build_files = build_file_labels(Label::new(label).package());
            build_files.iter().any(|file| fires(pair, &triggers, file))
        }
        None => true,
    })
}

/// Whether a change to the file with this label fires one of the triggers.
fn fires(pair: &GraphPair, triggers: &[&Trigger], file: &str) -> bool {
    let path = pair.path_of(file).unwrap_or_default();
    match RepoPath::new(&path).relative_to(&pair.project.root) {
        Some(in_workspace) => triggers
            .iter()
            .any(|trigger| trigger.fires_on(in_workspace)),
        None => false,
    }
}

/// Yields a label and all that it depends on in Bazel's graph, the nearest first.
fn transitive_inputs<'t>(bazel: &'t Targets, label: &'t str) -> impl Iterator<Item = &'t str> {
    let mut pending = VecDeque::from([label]);
    let mut seen = HashSet::default();
    std::iter::from_fn(move || {
        let label = pending.pop_front()?;
        if let Some(target) = bazel.get(label) {
            for input in &target.inputs {
                if seen.insert(input.as_str()) {
                    pending.push_back(input);
                }
            }
        }
        Some(label)
    })
}

/// Adds tapsel's edges for which Bazel has no path.
fn add_extra(pair: &GraphPair, findings: &mut Findings) {
    let graph = pair.graph;
    let mut inputs_by_user: HashMap<&str, HashSet<&str>> = HashMap::default();
    for edge in &pair.edges {
        // Bazel need not have a model's helper.
        let is_made_up =
            graph.kind(edge.input).is_helper() && pair.bazel.get(graph.label(edge.input)).is_none();
        if is_comparable(graph, *edge) && !is_made_up {
            let inputs = inputs_by_user.entry(graph.label(edge.user)).or_default();
            inputs.insert(graph.label(edge.input));
        }
    }
    for (user, mut extra) in inputs_by_user {
        if pair.bazel.get(user).is_none() || !pair.bazel.has_loaded(user) {
            continue;
        }
        for input in transitive_inputs(pair.bazel, user) {
            extra.remove(input);
            if extra.is_empty() {
                break;
            }
        }
        for input in extra {
            if is_hidden_load(graph, user, input) {
                continue;
            }
            let cause = match pair.cause(user, &[input]) {
                Cause::Ignored | Cause::Unexplained => Cause::WiderGraph,
                cause => cause,
            };
            findings.add(Severity::Extra, FindingKind::Edge, cause, user, &[input]);
        }
    }
}

/// Whether a sync found that a target's package loads a file through another repository. A query
/// shows a load as no edge.
fn is_hidden_load(graph: &Graph, user: &str, input: &str) -> bool {
    let package = Label::new(user).package();
    let facts = graph
        .facts
        .as_ref()
        .and_then(|facts| facts.package(package));
    facts.is_some_and(|facts| facts.hidden_loads.contains(Label::new(input)))
}

/// Whether `bazel query` would show an edge of tapsel's, if Bazel had it.
fn is_comparable(graph: &Graph, edge: Edge) -> bool {
    // A suite's tags filter its edges later, and a toolchain's program is an input that the query
    // does not show.
    is_plain_target(graph, edge.input)
        && is_plain_target(graph, edge.user)
        && !graph.kind(edge.user).is_suite()
        && graph.rule_info(edge.user).class != "toolchain"
}

/// Whether a node is a rule or a file of the main repository, and not one that tapsel adds for its
/// own use.
fn is_plain_target(graph: &Graph, node: NodeId) -> bool {
    let kind = graph.kind(node);
    graph.label(node).starts_with("//")
        && kind.adds_distance()
        && !matches!(kind, NodeKind::PackageGroup | NodeKind::UnknownRule)
}
