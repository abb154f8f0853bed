//! Which tests `bazel test //...` runs: those that are not manual, and those that a suite pulls in.

use roaring::RoaringBitmap;

use crate::graph::{Graph, NodeId};
use crate::loading::Kind;

pub fn is_runnable(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        Kind::Test | Kind::Wildcard => true,
        Kind::ManualTest => suites_of(graph, node).iter().any(|suite| graph.kind(NodeId(suite)) == Kind::Suite),
        _ => false,
    }
}

/// The suites that hold a test, directly or not. A suite's tags filter only the tests that it lists itself.
fn suites_of(graph: &Graph, test: NodeId) -> RoaringBitmap {
    let suites = |node: NodeId| graph.dependents(node).filter(|user| graph.kind(*user).is_suite());
    let mut pending: Vec<NodeId> =
        suites(test).filter(|suite| graph.details(test).passes(&graph.details(*suite).suite_filter())).collect();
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
    let tests = graph.nodes("").take_while(|_| !suites.is_empty()).filter(|node| graph.kind(*node).is_test());
    let holder =
        |test: NodeId| (suites_of(graph, test) & suites).iter().map(NodeId).min_by_key(|suite| graph.label(*suite));
    tests.filter_map(|test| Some((test, holder(test)?))).collect()
}
