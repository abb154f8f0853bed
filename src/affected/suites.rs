//! Which tests Bazel runs for a pattern: those that it matches, and those that a suite pulls in.

use roaring::RoaringBitmap;

use crate::graph::{Graph, NodeId};
use crate::package::NodeKind;
use crate::pattern::{Scope, TargetPattern};

/// A test, and a suite that holds it.
pub struct Member {
    pub test: NodeId,
    pub suite: NodeId,
}

/// Whether `bazel test //...` runs a node. It runs a manual test only through a suite.
pub fn is_runnable(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        NodeKind::Test | NodeKind::Wildcard => true,
        NodeKind::ManualTest => {
            suites_listing(graph, node).any(|suite| graph.is_suite_run_by_default(suite))
        }
        _ => false,
    }
}

/// The targets that are selected for every change, because they have one of the `tags` or are
/// tests of a suite that has.
///
/// A target that surely has such a tag counts even if it is manual. One whose tags are unknown
/// counts only if `bazel test //...` would run it.
pub fn always_run(graph: &Graph, tags: &[String]) -> RoaringBitmap {
    let mut selected = RoaringBitmap::new();
    if tags.is_empty() {
        return selected;
    }
    let mut suites = RoaringBitmap::new();
    for node in graph.nodes("//") {
        let info = graph.rule_info(node);
        let has_tag = tags.iter().any(|tag| info.has_tag(tag));
        if !has_tag && !info.has_unknown_tags {
            continue;
        }
        let kind = graph.kind(node);
        let has_known_name = kind.is_rule() && kind != NodeKind::UnknownRule;
        if let Some(wildcard) = graph.wildcard_over(node) {
            selected.insert(wildcard.0);
        } else if has_tag && kind.is_suite() {
            suites.insert(node.0);
        } else if is_runnable(graph, node) || has_tag && has_known_name {
            selected.insert(node.0);
        }
    }
    for member in members(graph, &suites) {
        selected.insert(member.test.0);
    }
    selected
}

/// Whether some patterns cover a test, itself or through a suite.
pub fn is_in_scope(graph: &Graph, test: NodeId, scope: &Scope) -> bool {
    let is_surely_held = graph.kind(test).is_test() && !graph.rule_info(test).has_unknown_tags;
    scope.contains_member(graph.label(test), |is_included, pattern| {
        // To exclude a suite by name excludes its tests, so it must surely hold this one. To
        // exclude a wildcard expands no suite.
        let expands_suites = is_included || is_surely_held && is_label(pattern);
        expands_suites && is_in_suite_of(graph, test, pattern)
    })
}

/// Whether a pattern names a suite that holds a test, which then runs even if both are manual.
pub fn is_in_named_suite(graph: &Graph, test: NodeId, scope: &Scope) -> bool {
    let mut patterns = scope.included();
    patterns.any(|pattern| is_label(pattern) && is_in_suite_of(graph, test, pattern))
}

fn is_label(pattern: &TargetPattern) -> bool {
    matches!(pattern, TargetPattern::Target(_))
}

/// Whether a pattern stands for a suite that holds a test, directly or not.
fn is_in_suite_of(graph: &Graph, test: NodeId, pattern: &TargetPattern) -> bool {
    suites_listing(graph, test).any(|suite| graph.is_suite_expanded_by(suite, pattern))
}

/// The suites that list a test, and whose tags let it in. A suite's tags filter only the tests that
/// it lists itself.
pub fn suites_listing(graph: &Graph, test: NodeId) -> impl Iterator<Item = NodeId> {
    let admits = move |suite: NodeId| {
        let filter = graph.rule_info(suite).suite_filter();
        !graph.kind(test).is_test() || graph.rule_info(test).passes_suite_filter(&filter)
    };
    let users = graph.dependents(test);
    users.filter(move |user| graph.kind(*user).is_suite() && admits(*user))
}

/// Each test that any of the suites holds, with the first of those that do.
pub fn members(graph: &Graph, suites: &RoaringBitmap) -> Vec<Member> {
    let mut members = Vec::new();
    if suites.is_empty() {
        return members;
    }
    let first_holders = graph.first_holders(suites);
    for test in graph.nodes("") {
        if !graph.kind(test).is_test() {
            continue;
        }
        let holders = suites_listing(graph, test).filter_map(|suite| first_holders.get(&suite));
        if let Some(&suite) = holders.min_by_key(|suite| graph.label(**suite)) {
            members.push(Member { test, suite });
        }
    }
    members
}
