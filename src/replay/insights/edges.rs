//! Ranks the dependencies whose removal would have spared the most test runs.
//!
//! If a change enters a target by one edge alone, removing that edge spares every test that the
//! target dominates. Each changelist is judged on its own graph, and the savings are added up.

use ecow::EcoString;
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::charges::{Charges, CostSource, MAX_RANKED, TotalCost};
use super::dominators::DominatorTree;
use crate::explain::Locator;
use crate::graph::{Graph, Lookups, NodeId, NodeMap};
use crate::label::Label;
use crate::package::NodeKind;
use crate::replay::history::RecordedResults;

/// A dependency, and the testing that would not have been needed without it.
#[derive(Serialize)]
pub struct EdgeSaving {
    /// Its name is `USER -> DEPENDENCY`.
    #[serde(flatten)]
    pub saving: CostSource,
    pub user: String,
    pub dependency: String,
    /// The file and line that declare the user at the last commit.
    pub location: String,
}

/// The running totals of what removing each edge would have spared.
#[derive(Default)]
pub struct EdgeSavings {
    /// The labels at the ends of edges. Node ids change from graph to graph, and these do not.
    labels: IndexSet<EcoString, foldhash::fast::RandomState>,
    label_cache: Lookups,
    /// The savings, by the indices in `labels` of the user and of the dependency.
    by_edge: HashMap<(usize, usize), Charges>,
}

impl EdgeSavings {
    /// Credits each edge with the tests that one changelist reaches through it alone.
    pub fn add_changelist(&mut self, tree: &DominatorTree, results: &RecordedResults) {
        let mut dominated = vec![Charges::default(); tree.place_count()];
        for &(place, test) in &tree.tests {
            dominated[place].add_run(results.expected_seconds(test));
        }
        // Going backwards, a node has all its tests before it hands them to its dominator.
        for place in (1..tree.place_count()).rev() {
            let charges = dominated[place];
            let parent = tree.parent(place);
            dominated[parent].add_runs(charges);
            if charges.runs > 0
                && let Some(user) = tree.node(place)
                && let Some(dependency) = tree.node(parent)
                && is_between_targets(tree.graph, user, dependency)
                && tree.entries(place).all(|entry| entry == parent)
            {
                let user = self.intern(tree.graph, user);
                let dependency = self.intern(tree.graph, dependency);
                let total = self.by_edge.entry((user, dependency)).or_default();
                total.add_changelist(charges);
            }
        }
    }

    /// Returns the index of a node's label in `labels`.
    fn intern(&mut self, graph: &Graph, node: NodeId) -> usize {
        self.label_cache.get(graph, node, || {
            self.labels.insert_full(graph.label(node).as_str().into()).0
        })
    }

    /// Returns the best of the edges that someone could remove at the last commit.
    pub fn into_ranking(self, head: Locator, total: TotalCost) -> Vec<EdgeSaving> {
        let mut edges = Vec::with_capacity(self.by_edge.len());
        for (&(user, dependency), &charges) in &self.by_edge {
            let user = Label::new(&self.labels[user]);
            let dependency = Label::new(&self.labels[dependency]);
            let saving = total.row(format!("{user} -> {dependency}"), charges);
            edges.push((saving, user, dependency));
        }
        edges.sort_unstable_by(|left, right| left.0.costliest_first(&right.0));

        let dependency_counts = dependency_counts(head.graph);
        let removable = edges.into_iter().filter_map(|(saving, user, dependency)| {
            Some(EdgeSaving {
                location: declaration(head, user, dependency, &dependency_counts)?,
                saving,
                user: user.to_string(),
                dependency: dependency.to_string(),
            })
        });
        removable.take(MAX_RANKED).collect()
    }
}

/// Whether an edge leads from a rule of the main repository to another rule, or to what another
/// package offers. A rule cannot do without its own files, nor a test without what it tests.
fn is_between_targets(graph: &Graph, user: NodeId, dependency: NodeId) -> bool {
    let is_named_rule = |kind: NodeKind| kind.is_rule() && kind != NodeKind::UnknownRule;
    if !is_named_rule(graph.kind(user)) || !graph.label(user).starts_with("//") {
        return false;
    }
    let is_own = || graph.package_of(dependency) == graph.package_of(user);
    match graph.kind(dependency) {
        NodeKind::Source | NodeKind::Generated | NodeKind::ExternalTarget => !is_own(),
        kind => is_named_rule(kind) && !(graph.kind(user).is_test() && is_own()),
    }
}

/// Counts, for each node, the targets and files of the main repository that it depends on.
fn dependency_counts(graph: &Graph) -> NodeMap<u32> {
    let mut counts = NodeMap::new(graph, 0);
    for node in graph.nodes("//") {
        for user in graph.dependents(node).dedup() {
            counts[user] += 1;
        }
    }
    counts
}

/// Returns where the user is declared, if it still has the dependency and a person could remove it.
fn declaration(
    head: Locator,
    user: &Label,
    dependency: &Label,
    dependency_counts: &NodeMap<u32>,
) -> Option<String> {
    let user_node = head.graph.find(user)?;
    let dependency_node = head.graph.find_key(dependency.key())?;
    let mut users = head.graph.dependents(dependency_node);
    if !users.any(|node| node == user_node) {
        return None;
    }
    // A user with nothing else, such as an alias, is there only to pass the dependency on.
    if dependency_counts[user_node] == u32::from(dependency.starts_with("//")) {
        return None;
    }
    let location = head.rule(user)?;
    // One call declares both, so the edge is inside a macro.
    if user.package() == dependency.package()
        && location.line.is_some()
        && location.line == head.rule(dependency)?.line
    {
        return None;
    }
    Some(location.to_string())
}
