//! Works out what Bazel must be told, so that the user's patterns and tags hold inside wildcards.
//!
//! An exclusion is handed on as single labels, never as the user's `-//pkg/...`. Bazel loads every
//! package that a pattern covers, and the user may have excluded one because it is broken.

use foldhash::HashSet;

use crate::affected::is_in_scope;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, PackageId};
use crate::package::NodeKind;
use crate::pattern::{Scope, TargetPattern};
use crate::plan::Plan;
use crate::plan::wildcard_filter::WildcardFilter;
use crate::project::Filter;

/// The filter for the targets of a plan, those that it defers too.
pub fn wildcard_filter(graph: &Graph, filter: &Filter, plan: &Plan) -> WildcardFilter {
    let mut result = WildcardFilter::default();
    if filter.admits_all() {
        return result;
    }
    let targets = plan.tests.iter().chain(&plan.builds).chain(&plan.deferred);
    let labels: Vec<&Label> = targets.map(|target| Label::new(&target.label)).collect();
    result.patterns = patterns(graph, &filter.scope, &labels);

    if !filter.tags.is_empty() {
        let unchecked = labels.iter().filter(|label| has_unknown_tags(graph, label));
        result.unchecked = unchecked.map(ToString::to_string).collect();
    }
    if !result.unchecked.is_empty() {
        result.tags = filter.tags.terms();
    }
    result
}

fn has_unknown_tags(graph: &Graph, label: &Label) -> bool {
    let Some(node) = graph.find(label) else {
        return true;
    };
    label.is_wildcard()
        || graph.kind(node) == NodeKind::Missing
        || graph.rule_info(node).has_unknown_tags
}

/// Replays the scope's patterns from the first one that takes something from a wildcard.
fn patterns(graph: &Graph, scope: &Scope, labels: &[&Label]) -> Vec<String> {
    let wildcards = labels.iter().filter(|label| label.is_wildcard());
    let wildcards = Wildcards {
        graph,
        scope,
        packages: wildcards.map(|label| label.package()).collect(),
    };
    let mut patterns = Vec::new();
    if wildcards.packages.is_empty() {
        return patterns;
    }
    for (adds, pattern) in scope.patterns() {
        if !adds {
            let excluded = wildcards.excluded_by(pattern);
            patterns.extend(excluded.iter().map(|label| format!("-{label}")));
        } else if !patterns.is_empty() {
            // An excluded suite takes its tests with it, and this pattern may bring some back.
            let restored = labels.iter().filter(|label| pattern.matches(label));
            patterns.extend(restored.map(ToString::to_string));
        }
    }
    patterns
}

/// The wildcards of a plan, with what is needed to tell which targets they bring in.
struct Wildcards<'w> {
    graph: &'w Graph,
    scope: &'w Scope,
    packages: HashSet<&'w PackageId>,
}

impl Wildcards<'_> {
    /// The labels that a pattern with `-` must take from the wildcards, sorted.
    fn excluded_by(&self, pattern: &TargetPattern) -> Vec<String> {
        let graph = self.graph;
        if let TargetPattern::Target(label) = pattern {
            if self.scope.contains(label) {
                return Vec::new();
            }
            // A suite anywhere may list tests that a wildcard holds.
            let is_suite = graph
                .find(label)
                .is_some_and(|node| graph.kind(node).is_suite());
            if is_suite || self.packages.contains(Label::new(label).package()) {
                return vec![label.to_string()];
            }
        }
        let mut excluded = Vec::new();
        for node in graph.nodes(&pattern.prefix()) {
            let label = graph.label(node);
            if pattern.matches(label)
                && self.is_real_test(node)
                && !is_in_scope(graph, node, self.scope)
                && self.may_bring_in(node)
            {
                excluded.push(label.to_string());
            }
        }
        excluded.sort();
        excluded
    }

    /// Whether a node is a test, or an unknown target that a suite lists. Bazel rejects the
    /// exclusion of a label that does not exist.
    fn is_real_test(&self, node: NodeId) -> bool {
        let graph = self.graph;
        match graph.kind(node) {
            NodeKind::Missing => graph
                .dependents(node)
                .any(|user| graph.kind(user).is_suite()),
            kind => kind.is_test(),
        }
    }

    /// Whether a suite in one of the wildcards may hold a test, directly or through other suites.
    fn may_bring_in(&self, test: NodeId) -> bool {
        let graph = self.graph;
        let mut seen = HashSet::default();
        let mut pending = vec![test];
        while let Some(node) = pending.pop() {
            for dependent in graph.dependents(node) {
                let kind = graph.kind(dependent);
                let is_unseen = matches!(
                    kind,
                    NodeKind::UnknownRule | NodeKind::Unsure | NodeKind::Wildcard
                );
                if !(kind.is_suite() || is_unseen) || !seen.insert(dependent) {
                    continue;
                }
                let package = graph.label(dependent).package();
                if self.packages.contains(package) {
                    return true;
                }
                pending.push(dependent);
            }
        }
        false
    }
}
