//! Which tests `bazel test //...` runs: those that are not manual, and those that a suite pulls in.

use roaring::RoaringBitmap;

use crate::graph::{Graph, NodeId};
use crate::loading::{Details, Kind};
use crate::pattern::{Scope, TargetPattern};

pub fn is_runnable(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        Kind::Test | Kind::Wildcard => true,
        Kind::ManualTest => suites_of(graph, node)
            .iter()
            .any(|suite| graph.kind(NodeId(suite)) == Kind::Suite),
        _ => false,
    }
}

/// The targets that are selected for every change, because they have one of the `tags` or are tests of a suite that has.
///
/// A target that surely has such a tag counts even if it is manual. One whose tags are unknown counts only if
/// `bazel test //...` would run it.
pub fn always_run(graph: &Graph, tags: &[String]) -> RoaringBitmap {
    let mut selected = RoaringBitmap::new();
    if tags.is_empty() {
        return selected;
    }
    let mut suites = RoaringBitmap::new();
    for node in graph.nodes("//") {
        let details = graph.details(node);
        let has_tag = tags.iter().any(|tag| details.has_tag(tag));
        if !has_tag && !details.has_tag(Details::UNKNOWN_TAG) {
            continue;
        }
        let kind = graph.kind(node);
        if let Some(wildcard) = graph.wildcard_over(node) {
            selected.insert(wildcard.0);
        } else if has_tag && kind.is_suite() {
            suites.insert(node.0);
        } else if is_runnable(graph, node) || has_tag && kind.is_rule() && kind != Kind::Hidden {
            selected.insert(node.0);
        }
    }
    selected.extend(members(graph, &suites).into_iter().map(|(test, _)| test.0));
    selected
}

/// Whether the patterns cover a test, itself or through a suite.
pub fn is_in_scope(graph: &Graph, test: NodeId, scope: &Scope) -> bool {
    let suites = suites_of(graph, test);
    let is_surely_held =
        graph.kind(test).is_test() && !graph.details(test).has_tag(Details::UNKNOWN_TAG);
    scope.contains_member(graph.label(test), |adds, pattern| {
        let mut matching = suites
            .iter()
            .map(NodeId)
            .filter(|suite| pattern.matches(graph.label(*suite)));
        match pattern {
            TargetPattern::Target(_) => (adds || is_surely_held) && matching.next().is_some(),
            _ => adds && matching.any(|suite| graph.kind(suite) == Kind::Suite),
        }
    })
}

/// Whether a pattern names a suite that holds the test, which then runs even if both are manual.
pub fn is_in_named_suite(graph: &Graph, test: NodeId, scope: &Scope) -> bool {
    let is_named = |suite: u32| {
        let label = graph.label(NodeId(suite));
        scope
            .included()
            .any(|pattern| matches!(pattern, TargetPattern::Target(named) if named == label))
    };
    !scope.is_everything() && suites_of(graph, test).iter().any(is_named)
}

/// The suites that hold a test, directly or not. A suite's tags filter only the tests that it lists itself.
fn suites_of(graph: &Graph, test: NodeId) -> RoaringBitmap {
    let suites = |node: NodeId| {
        graph
            .dependents(node)
            .filter(|user| graph.kind(*user).is_suite())
    };
    let passes = |suite: &NodeId| {
        !graph.kind(test).is_test()
            || graph
                .details(test)
                .passes(&graph.details(*suite).suite_filter())
    };
    let mut pending: Vec<NodeId> = suites(test).filter(passes).collect();
    let mut found = RoaringBitmap::new();
    while let Some(suite) = pending.pop() {
        if found.insert(suite.0) {
            pending.extend(suites(suite));
        }
    }
    found
}

/// Each test that any of the suites holds, with one of those that do.
pub fn members(graph: &Graph, suites: &RoaringBitmap) -> Vec<(NodeId, NodeId)> {
    let tests = graph
        .nodes("")
        .take_while(|_| !suites.is_empty())
        .filter(|node| graph.kind(*node).is_test());
    let holder = |test: NodeId| {
        (suites_of(graph, test) & suites)
            .iter()
            .map(NodeId)
            .min_by_key(|suite| graph.label(*suite))
    };
    tests
        .filter_map(|test| Some((test, holder(test)?)))
        .collect()
}
