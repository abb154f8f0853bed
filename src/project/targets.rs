//! Lists the affected targets that a filter wants, under labels that Bazel will accept.
//!
//! An affected node is not always such a target. A macro's helper or a rule of unknown name is
//! built through its package's wildcard, and a missing label matters only for the suites that list
//! it.

use super::analysis::Analysis;
use super::filter::Filter;
use crate::graph::NodeId;
use crate::label::{Label, PackageId};
use crate::package::NodeKind;
use crate::plan::milestone::Role;
use crate::plan::{AffectedTarget, Limits, Plan, Planner};
use crate::risk::{Changeset, Learner};

/// The targets to plan.
#[derive(Default)]
pub struct AffectedTargets<'a> {
    /// The tests, and the wildcards that may hold tests.
    pub tests: Vec<AffectedTarget<'a>>,
    /// The other targets.
    pub builds: Vec<AffectedTarget<'a>>,
}

impl Analysis {
    /// Visits the affected targets that the filter wants, in no order. One that is no test may come
    /// twice.
    pub fn for_each_target<'a>(
        &'a self,
        filter: &Filter,
        visit: impl FnMut(NodeId, AffectedTarget<'a>, Role),
    ) {
        self.for_each_target_of(self.affected(), filter, visit);
    }

    /// Does what [`Analysis::for_each_target`] does, for some of the affected nodes.
    pub fn for_each_target_of<'a>(
        &'a self,
        nodes: impl Iterator<Item = NodeId>,
        filter: &Filter,
        mut visit: impl FnMut(NodeId, AffectedTarget<'a>, Role),
    ) {
        let graph = &self.graph;
        for node in nodes {
            let is_named_manual_test =
                graph.kind(node) == NodeKind::ManualTest && self.is_named_in_settings(node);
            if is_named_manual_test || filter.runs(graph, node) {
                if filter.admits(graph, node)
                    && let Some(test) = self.affected_target(node)
                {
                    visit(node, test, Role::Test);
                }
            } else if filter.builds {
                self.for_each_build(filter, node, |built, target| {
                    if filter.admits(graph, built) {
                        visit(built, target, Role::Build);
                    }
                });
            }
        }
    }

    /// Visits what must be built for an affected node that is no test to run.
    fn for_each_build<'a>(
        &'a self,
        filter: &Filter,
        node: NodeId,
        mut visit: impl FnMut(NodeId, AffectedTarget<'a>),
    ) {
        if self.graph.kind(node) == NodeKind::Missing {
            for suite in self.broken_suites(filter, node) {
                if let Some(target) = self.affected_target(suite) {
                    visit(suite, target);
                }
            }
        } else if self.is_built_by_name(filter, node) {
            if let Some(target) = self.affected_target(node) {
                visit(node, target);
            }
        } else if let Some((built, target)) = self.build_by_wildcard(node) {
            visit(built, target);
        }
    }

    /// Whether Bazel is given a node's own label to build.
    fn is_built_by_name(&self, filter: &Filter, node: NodeId) -> bool {
        match self.graph.kind(node) {
            NodeKind::Rule => true,
            NodeKind::ManualRule => self.is_named(filter, node),
            // A helper's name is certain only if the user wrote it.
            kind if kind.is_helper() => {
                self.triggered.contains(node.0) || filter.names(&self.graph, node)
            }
            _ => false,
        }
    }

    /// Returns the wildcard that builds a rule whose name is not certain, with the node that the
    /// filter is to judge.
    ///
    /// Returns `None` for any other node, and if the wildcard is affected and so is selected
    /// anyway.
    fn build_by_wildcard(&self, node: NodeId) -> Option<(NodeId, AffectedTarget<'_>)> {
        let graph = &self.graph;
        let is_helper = graph.kind(node) == NodeKind::StandaloneHelper;
        let is_hidden =
            graph.kind(node) == NodeKind::UnknownRule && !graph.rule_info(node).has_tag("manual");
        if !is_helper && !is_hidden {
            return None;
        }
        let package = self.package_of(node);
        let wildcard = graph.wildcard(package);
        if wildcard.is_some_and(|wildcard| self.affected_target(wildcard).is_some()) {
            return None;
        }
        let mut target = self.affected_target(node)?;
        if is_helper {
            // A helper's package need not be unsure, and then it has no node for its wildcard.
            target.label = graph.wildcard_label(package).to_string().into();
            return Some((node, target));
        }
        let wildcard = wildcard?;
        target.label = graph.label(wildcard).as_str().into();
        Some((wildcard, target))
    }

    /// The suites that list a target which is gone. They fail, and have no test to show for it.
    fn broken_suites(&self, filter: &Filter, missing: NodeId) -> Vec<NodeId> {
        let graph = &self.graph;
        if graph.is_approximate(self.package_of(missing)) {
            return Vec::new();
        }
        let is_wanted_suite = |user: &NodeId| match graph.kind(*user) {
            NodeKind::Suite => true,
            NodeKind::ManualSuite => self.is_named(filter, *user),
            _ => false,
        };
        graph.dependents(missing).filter(is_wanted_suite).collect()
    }

    /// Whether the settings or a pattern name a target, which then counts even if it is manual.
    fn is_named(&self, filter: &Filter, node: NodeId) -> bool {
        self.is_named_in_settings(node) || filter.names(&self.graph, node)
    }

    fn package_of(&self, node: NodeId) -> &PackageId {
        self.graph.label(node).package()
    }

    /// Lists the affected targets that the filter wants, each once and sorted by label.
    pub fn sorted_targets(&self, filter: &Filter) -> AffectedTargets<'_> {
        let mut targets = self.targets_with_all_wildcards(filter);
        if !filter.scope.is_everything() {
            targets
                .tests
                .retain(|test| !self.is_needless_wildcard(filter, &test.label));
            targets
                .builds
                .retain(|build| !self.is_needless_wildcard(filter, &build.label));
        }
        targets
    }

    /// Plans without recorded results, and keeps the wildcard of every unsure package that the
    /// patterns touch.
    pub fn plan(&self, filter: &Filter, limits: Limits) -> Plan<'_> {
        let AffectedTargets { tests, builds } = self.targets_with_all_wildcards(filter);
        Planner::new(limits).plan(&Learner::default(), &Changeset::default(), tests, builds)
    }

    /// Whether a label is the wildcard of a package of which the patterns name only single targets,
    /// none of them a suite. Those labels are then all that Bazel needs.
    fn is_needless_wildcard(&self, filter: &Filter, label: &str) -> bool {
        let graph = &self.graph;
        let Some((package, _)) = self.why_unsure(label) else {
            return false;
        };
        if filter.scope.covers(package) || filter.lists_unknown_tests(graph, package) {
            return false;
        }
        let names_suite = filter.scope.named_labels().any(|named| {
            named.package().as_str() == package
                && graph
                    .find(named)
                    .is_some_and(|node| graph.kind(node).is_suite())
        });
        !names_suite
    }

    /// Does what [`Analysis::sorted_targets`] does, but keeps the wildcard of every unsure package
    /// that the patterns touch.
    fn targets_with_all_wildcards(&self, filter: &Filter) -> AffectedTargets<'_> {
        let mut tests = self.named_unknown_targets(filter);
        // A target is large, so it is quicker to count the tests than to let their list grow.
        let nodes = self.reach.nodes();
        tests.reserve(
            nodes
                .filter(|(node, _)| self.graph.kind(*node).is_test())
                .count(),
        );
        let mut builds = Vec::new();
        self.for_each_target(filter, |_, target, role| match role {
            Role::Test => tests.push(target),
            Role::Build => builds.push(target),
        });
        tests.sort_by(|a, b| a.label.cmp(&b.label));
        tests.dedup_by(|a, b| a.label == b.label);
        // Several nodes can give one wildcard. The nearest sorts first, and so is the one that
        // stays.
        builds.sort_by(|a, b| {
            let a_key = (&a.label, a.distance, a.cause, a.reason);
            let b_key = (&b.label, b.distance, b.cause, b.reason);
            a_key.cmp(&b_key).then(b.score.total_cmp(&a.score))
        });
        builds.dedup_by(|a, b| a.label == b.label);
        AffectedTargets { tests, builds }
    }

    /// Lists the affected targets that a pattern or a trigger names in an unsure package, and that
    /// tapsel does not know.
    ///
    /// The package's wildcard cannot stand for them, since they may be manual.
    fn named_unknown_targets(&self, filter: &Filter) -> Vec<AffectedTarget<'_>> {
        let graph = &self.graph;
        let triggered = self.triggered_unknown.iter().map(|label| Label::new(label));
        let mut targets = Vec::new();
        for label in filter.scope.named_labels().chain(triggered) {
            let kind = graph.find(label).map(|node| graph.kind(node));
            let is_declared =
                kind.is_some_and(|kind| kind.is_rule() && kind != NodeKind::UnknownRule);
            let is_unsure = graph.wildcard(label.package()).is_some();
            if !is_declared
                && is_unsure
                && filter.scope.contains(label)
                && let Some(mut target) = self.nearest_unknown_rule(label.package())
            {
                target.label = label.to_string().into();
                targets.push(target);
            }
        }
        targets
    }

    /// Of the affected nodes that stand for a package's unknown rules, returns the nearest to the
    /// change.
    fn nearest_unknown_rule(&self, package: &PackageId) -> Option<AffectedTarget<'_>> {
        self.graph
            .nodes(package)
            .filter(|node| {
                matches!(
                    self.graph.kind(*node),
                    NodeKind::UnknownRule | NodeKind::Wildcard
                )
            })
            .filter_map(|node| self.affected_target(node))
            .min_by(|a, b| (a.distance, a.cause, &a.label).cmp(&(b.distance, b.cause, &b.label)))
    }
}
