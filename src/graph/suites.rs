//! Which suites hold which others.
//!
//! Suites can nest to any depth, so to walk up from each test would take quadratic time. A graph
//! instead walks down once for each pattern, and keeps the suites that it finds.

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::derived::SuiteNesting;
use super::segment::NodeId;
use super::view::Graph;
use crate::package::NodeKind;
use crate::pattern::TargetPattern;

impl SuiteNesting {
    fn of(graph: &Graph) -> Self {
        let mut nesting = Self::default();
        for suite in (0..graph.id_count() as u32).map(NodeId) {
            if !graph.kind(suite).is_suite() {
                continue;
            }
            if graph.kind(suite) == NodeKind::Suite {
                nesting.not_manual.push(suite);
            }
            for user in graph.dependents(suite) {
                if graph.kind(user).is_suite() {
                    nesting.listed.entry(user).or_default().push(suite);
                }
            }
        }
        nesting.run_by_default = nesting.held_by(&nesting.not_manual);
        nesting
    }

    /// Maps some suites, and all that they hold, to the first of them that is or holds each.
    fn first_holders(&self, suites: &[NodeId]) -> HashMap<NodeId, NodeId> {
        let mut holders = HashMap::default();
        let mut pending = Vec::new();
        for &holder in suites {
            pending.push(holder);
            while let Some(suite) = pending.pop() {
                if holders.contains_key(&suite) {
                    continue;
                }
                holders.insert(suite, holder);
                pending.extend(self.listed.get(&suite).into_iter().flatten());
            }
        }
        holders
    }

    fn held_by(&self, suites: &[NodeId]) -> RoaringBitmap {
        let held = self.first_holders(suites).into_keys();
        held.map(|suite| suite.0).collect()
    }
}

impl Graph {
    fn suite_nesting(&self) -> &SuiteNesting {
        self.suite_nesting.get_or_init(|| SuiteNesting::of(self))
    }

    /// Whether a suite is not manual, or is held by one that is not.
    pub fn is_suite_run_by_default(&self, suite: NodeId) -> bool {
        self.kind(suite) == NodeKind::Suite || self.suite_nesting().run_by_default.contains(suite.0)
    }

    /// Whether a pattern stands for a suite, or for one that holds it. A wildcard stands for no
    /// manual suite.
    pub fn is_suite_expanded_by(&self, suite: NodeId, pattern: &TargetPattern) -> bool {
        let nesting = self.suite_nesting();
        if let Some(expanded) = nesting.by_pattern.read().get(pattern) {
            return expanded.contains(suite.0);
        }
        let mut matched = Vec::new();
        if let TargetPattern::Target(label) = pattern {
            matched.extend(self.find(label));
        } else {
            let not_manual = nesting.not_manual.iter();
            matched.extend(not_manual.filter(|other| pattern.matches(self.label(**other))));
        }
        let expanded = nesting.held_by(&matched);
        let is_expanded = expanded.contains(suite.0);
        nesting.by_pattern.write().insert(pattern.clone(), expanded);
        is_expanded
    }

    /// Maps some suites, and all that they hold, to the first of them by label that is or holds
    /// each.
    pub fn first_holders(&self, suites: &RoaringBitmap) -> HashMap<NodeId, NodeId> {
        let mut sorted: Vec<NodeId> = suites.iter().map(NodeId).collect();
        sorted.sort_unstable_by_key(|suite| self.label(*suite));
        self.suite_nesting().first_holders(&sorted)
    }
}
