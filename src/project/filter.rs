//! The user's target patterns and tags, applied to the nodes of a graph.
//!
//! They mean what they mean to `bazel test`: a suite stands for its tests, and a manual target
//! counts only if it is named. Whatever tapsel cannot see passes, so that Bazel can judge it.

use crate::affected::{is_in_named_suite, is_in_scope, is_runnable};
use crate::graph::{Graph, NodeId};
use crate::package::{NodeKind, RuleInfo};
use crate::pattern::{Scope, TagFilter};

/// Which of the affected targets are wanted at all. The default wants every test.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub scope: Scope,
    pub tags: TagFilter,
    /// Whether targets that are no tests are wanted too.
    pub builds: bool,
}

impl Filter {
    /// Whether a node is a test or a wildcard that can run. A manual test must be named, by itself
    /// or through a suite.
    pub(crate) fn runs(&self, graph: &Graph, node: NodeId) -> bool {
        if is_runnable(graph, node) {
            return true;
        }
        graph.kind(node) == NodeKind::ManualTest
            && (self.names(graph, node) || is_in_named_suite(graph, node, &self.scope))
    }

    /// Whether a pattern names a target by its label, which then counts even if it is manual.
    pub(crate) fn names(&self, graph: &Graph, node: NodeId) -> bool {
        self.scope
            .named_labels()
            .any(|label| label == graph.label(node))
    }

    /// Whether there is no pattern and no tag.
    pub fn admits_all(&self) -> bool {
        self.scope.is_everything() && self.tags.is_empty()
    }

    /// Whether a node passes the patterns and the tags. A wildcard passes wherever one of its tests
    /// might.
    pub fn admits(&self, graph: &Graph, node: NodeId) -> bool {
        if self.admits_all() {
            return true;
        }
        let label = graph.label(node);
        let is_covered = match graph.kind(node) {
            NodeKind::Wildcard => {
                let package = label.package();
                return self.scope.touches(package) || self.lists_unknown_tests(graph, package);
            }
            kind if kind.is_test() && !self.scope.is_everything() => {
                is_in_scope(graph, node, &self.scope)
            }
            _ => self.scope.contains(label),
        };
        is_covered && (self.tags.is_empty() || self.admits_tags(graph.rule_info(node)))
    }

    /// Whether a suite in scope lists something in the package that tapsel cannot see.
    pub(crate) fn lists_unknown_tests(&self, graph: &Graph, package: &str) -> bool {
        graph.nodes(package).any(|node| {
            matches!(graph.kind(node), NodeKind::UnknownRule | NodeKind::Missing)
                && !self.scope.contains(graph.label(node))
                && is_in_scope(graph, node, &self.scope)
        })
    }

    /// Whether a target's tags pass, or are not all known. As in Bazel, a test's size is one of its
    /// tags.
    pub fn admits_tags(&self, info: &RuleInfo) -> bool {
        info.has_unknown_tags || self.tags.passes_any(|tag| info.has_tag_or_size(tag))
    }
}
