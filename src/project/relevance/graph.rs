//! All that relevance reads from the graph: a random walk from the change, and tests' own sources.

use foldhash::{HashMap, HashSet};

use crate::graph::{Graph, NodeId};
use crate::label::PackageId;
use crate::package::NodeKind;
use crate::risk::{has_test_marker, is_code};

/// The probability 1, in the walk's fixed-point numbers.
///
/// Sums of integers do not depend on the order of the nodes, which differs with what is cached.
const CERTAIN: u64 = 1 << 40;
/// A smaller share is not passed on. So one step follows at most 20,000 edges, in any graph.
const MIN_SHARE: u64 = CERTAIN / 20_000;
/// The walk ends after this many steps.
const MAX_STEPS: usize = 12;
/// The programs that a package's tests wrap are looked for among this many nodes below it.
const MAX_NODES_BELOW: usize = 5000;

/// Returns the chance that a random walk from the change passes each node.
///
/// The walk starts at one of `starts`, chosen by weight, and moves to a random user of its node at
/// each step. So it thins out through a widely used library, and stays dense along a narrow path.
pub fn random_walk(graph: &Graph, starts: &[(NodeId, f64)]) -> HashMap<NodeId, f32> {
    let whole = |weight: f64| (weight * 1000.0).ceil() as u64;
    let total_weight: u64 = starts.iter().map(|(_, weight)| whole(*weight)).sum();
    let mut current: HashMap<NodeId, u64> = HashMap::default();
    for (node, weight) in starts {
        *current.entry(*node).or_default() += CERTAIN * whole(*weight) / total_weight;
    }
    let mut visits: HashMap<NodeId, u64> = HashMap::default();
    let mut users = Vec::new();
    for _ in 0..MAX_STEPS {
        let mut next: HashMap<NodeId, u64> = HashMap::default();
        for (node, chance) in current {
            *visits.entry(node).or_default() += chance;
            if chance < MIN_SHARE {
                continue;
            }
            users.clear();
            graph.for_each_affected(node, |user| users.push(user));
            let share = chance / users.len().max(1) as u64;
            if share >= MIN_SHARE {
                for user in &users {
                    *next.entry(*user).or_default() += share;
                }
            }
        }
        current = next;
    }
    let chances = visits.into_iter();
    chances
        .map(|(node, sum)| (node, sum as f32 / CERTAIN as f32))
        .collect()
}

/// The source files of each rule.
type FilesByRule = HashMap<NodeId, Vec<NodeId>>;

/// Lists the own sources of each test, as sorted paths.
///
/// They are the code files of its package that it depends on directly. A test that has none is a
/// wrapper, or has its code in a library that a macro made. Its sources are then those of the rules
/// that it depends on in its package, or else of those below its package that are named as tests.
pub fn own_sources(graph: &Graph, tests: &[NodeId]) -> HashMap<NodeId, Vec<String>> {
    let mut by_package: HashMap<&PackageId, HashSet<NodeId>> = HashMap::default();
    for &test in tests {
        by_package
            .entry(graph.package_of(test))
            .or_default()
            .insert(test);
    }
    let mut sources = HashMap::default();
    for (package, tests) in by_package {
        for (test, files) in files_of_tests(graph, package, tests) {
            let mut paths: Vec<String> = files
                .iter()
                .filter_map(|file| path_of(graph, *file))
                .collect();
            paths.sort();
            paths.dedup();
            sources.insert(test, paths);
        }
    }
    sources
}

/// Finds the own sources of some tests of one package.
fn files_of_tests(graph: &Graph, package: &PackageId, mut lacking: HashSet<NodeId>) -> FilesByRule {
    let mut found = FilesByRule::default();
    let mut in_package = files_by_rule(graph, graph.nodes(package));
    for test in &lacking {
        if let Some(files) = in_package.get(test) {
            found.insert(*test, files.clone());
        }
    }
    lacking.retain(|test| !found.contains_key(test));
    if !lacking.is_empty() {
        in_package.retain(|rule, _| graph.key(*rule).starts_with(package.as_str()));
        found.extend(inherit(graph, &in_package, &lacking));
        lacking.retain(|test| !found.contains_key(test));
    }
    if !lacking.is_empty() {
        let prefix = format!("{}/", package.as_str().trim_end_matches(':'));
        let nodes: Vec<NodeId> = graph.nodes(&prefix).take(MAX_NODES_BELOW + 1).collect();
        // To search only some would make the answer depend on the order of the nodes.
        if nodes.len() <= MAX_NODES_BELOW {
            let mut below = files_by_rule(graph, nodes.into_iter());
            below.retain(|rule, _| {
                graph.kind(*rule).is_rule() && has_test_marker(graph.label(*rule).name())
            });
            found.extend(inherit(graph, &below, &lacking));
        }
    }
    found
}

/// Groups the code files among some nodes by the rules that depend on them.
///
/// The graph has only reverse edges, so a rule's files cannot be found from the rule.
pub fn files_by_rule(graph: &Graph, nodes: impl Iterator<Item = NodeId>) -> FilesByRule {
    let mut by_rule = FilesByRule::default();
    for file in nodes {
        if graph.kind(file) == NodeKind::Source && is_code(graph.label(file).name()) {
            for rule in graph.dependents(file) {
                by_rule.entry(rule).or_default().push(file);
            }
        }
    }
    by_rule
}

/// Gives each of the tests the files of those `rules` that it depends on directly.
fn inherit(graph: &Graph, rules: &FilesByRule, tests: &HashSet<NodeId>) -> FilesByRule {
    let mut inherited = FilesByRule::default();
    for (rule, files) in rules {
        for test in graph.dependents(*rule).filter(|user| tests.contains(user)) {
            inherited.entry(test).or_default().extend(files);
        }
    }
    inherited
}

/// The path of a source file, from the root of the git repository.
fn path_of(graph: &Graph, file: NodeId) -> Option<String> {
    Some(graph.workspace.repos.path_of(graph.label(file))?.into())
}
