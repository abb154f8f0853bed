//! All that relevance reads from the graph: a random walk from the change, and tests' own sources.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::NodeKind;
use crate::risk::{TestSources, has_test_marker, is_code};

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
/// Finding the sources of one package is quick, so a thread takes at least this many at a time.
const MIN_PACKAGES_A_THREAD: usize = 16;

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

/// A code file, and a rule that has it among its sources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    rule: NodeId,
    file: NodeId,
}

/// Lists the own sources of each test. `tests` must be sorted.
///
/// They are the code files of its package that it depends on directly. A test that has none is a
/// wrapper, or has its code in a library that a macro made. Its sources are then those of the rules
/// that it depends on in its package, or else of those below its package that are named as tests.
pub fn own_sources(graph: &Graph, tests: &[NodeId]) -> TestSources {
    let mut packages: Vec<&[NodeId]> = Vec::new();
    let mut rest = tests;
    while let Some(first) = rest.first() {
        let package = graph.package_of(*first).as_str();
        let is_in_package = |test: &&NodeId| graph.key(**test).starts_with(package);
        let (own, later) = rest.split_at(rest.iter().take_while(is_in_package).count());
        packages.push(own);
        rest = later;
    }
    let by_package = packages.par_iter().with_min_len(MIN_PACKAGES_A_THREAD);
    let found: Vec<Source> = by_package
        .flat_map_iter(|tests| sources_in_package(graph, tests))
        .collect();

    let mut files: Vec<NodeId> = found.iter().map(|source| source.file).collect();
    files.sort_unstable();
    files.dedup();
    let mut of_tests = vec![Vec::new(); tests.len()];
    for of_test in found.chunk_by(|a, b| a.rule == b.rule) {
        let index_of = |source: &Source| files.partition_point(|file| *file < source.file);
        let test = tests.partition_point(|test| *test < of_test[0].rule);
        of_tests[test] = of_test.iter().map(index_of).collect();
    }
    TestSources {
        paths: paths_of(graph, &files),
        of_tests,
    }
}

/// Finds the own sources of some sorted tests of one package, in order and each once.
fn sources_in_package(graph: &Graph, tests: &[NodeId]) -> Vec<Source> {
    let package = graph.package_of(tests[0]);
    let in_package = sources_among(graph, graph.nodes(package));
    let mut found = in_package.clone();
    found.retain(|source| tests.binary_search(&source.rule).is_ok());

    let mut lacking = without_sources(tests, &found);
    if !lacking.is_empty() {
        let is_in_package = |rule: NodeId| graph.key(rule).starts_with(package.as_str());
        let inherited = inherit(graph, &in_package, is_in_package, &lacking);
        lacking = without_sources(&lacking, &inherited);
        found.extend(inherited);
    }
    if !lacking.is_empty() {
        let prefix = format!("{}/", package.as_str().trim_end_matches(':'));
        let nodes: Vec<NodeId> = graph.nodes(&prefix).take(MAX_NODES_BELOW + 1).collect();
        // To search only some would make the answer depend on the order of the nodes.
        if nodes.len() <= MAX_NODES_BELOW {
            let below = sources_among(graph, nodes.into_iter());
            let is_named_as_test = |rule: NodeId| {
                graph.kind(rule).is_rule() && has_test_marker(graph.label(rule).name())
            };
            found.extend(inherit(graph, &below, is_named_as_test, &lacking));
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// Groups the code files among some nodes by the rules that depend on them.
pub fn files_by_rule(
    graph: &Graph,
    nodes: impl Iterator<Item = NodeId>,
) -> HashMap<NodeId, Vec<NodeId>> {
    let mut by_rule: HashMap<NodeId, Vec<NodeId>> = HashMap::default();
    for source in sources_among(graph, nodes) {
        by_rule.entry(source.rule).or_default().push(source.file);
    }
    by_rule
}

/// Pairs the code files among some nodes with the rules that depend on them, sorted.
///
/// The graph has only reverse edges, so a rule's files cannot be found from the rule.
fn sources_among(graph: &Graph, nodes: impl Iterator<Item = NodeId>) -> Vec<Source> {
    let mut sources = Vec::new();
    for file in nodes {
        if graph.kind(file) == NodeKind::Source && is_code(graph.label(file).name()) {
            sources.extend(graph.dependents(file).map(|rule| Source { rule, file }));
        }
    }
    sources.sort_unstable();
    sources
}

/// The tests that have none of these sorted sources.
fn without_sources(tests: &[NodeId], sources: &[Source]) -> Vec<NodeId> {
    let mut lacking = tests.to_vec();
    lacking.retain(|test| {
        let position = sources.binary_search_by_key(test, |source| source.rule);
        position.is_err()
    });
    lacking
}

/// Gives each of the tests the sources of the wanted rules that it depends on directly. Both lists
/// are sorted, and so is the result.
fn inherit(
    graph: &Graph,
    sources: &[Source],
    is_wanted: impl Fn(NodeId) -> bool,
    tests: &[NodeId],
) -> Vec<Source> {
    let mut inherited = Vec::new();
    for of_rule in sources.chunk_by(|a, b| a.rule == b.rule) {
        let rule = of_rule[0].rule;
        let mut users = graph
            .dependents(rule)
            .filter(|user| tests.binary_search(user).is_ok())
            .peekable();
        if users.peek().is_none() || !is_wanted(rule) {
            continue;
        }
        for test in users {
            inherited.extend(of_rule.iter().map(|source| Source {
                rule: test,
                file: source.file,
            }));
        }
    }
    inherited.sort_unstable();
    inherited
}

/// The paths of some source files, from the root of the git repository.
///
/// A file whose repository is not in the tree has an empty path, which matches nothing.
fn paths_of(graph: &Graph, files: &[NodeId]) -> Vec<String> {
    let mut paths = Vec::with_capacity(files.len());
    let labels: Vec<&Label> = files.iter().map(|file| graph.label(*file)).collect();
    for labels in labels.chunk_by(|a, b| a.package() == b.package()) {
        let directory = graph.workspace.repos.directory_of(labels[0].package());
        for label in labels {
            paths.push(match &directory {
                Some(directory) => directory.join(label.name()).into(),
                None => String::new(),
            });
        }
    }
    paths
}
