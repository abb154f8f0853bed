//! Lists the affected targets among those of a query, and the ones that a change deletes.
//!
//! These lists drive deploys, so no limit defers a target, and a manual one counts like any other.

use roaring::RoaringBitmap;

use super::analysis::Analysis;
use super::filter::Filter;
use super::graphs::ChangeGraphs;
use super::open::Project;
use super::pool::in_pool;
use crate::affected::Reason;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, LabelBuf};
use crate::package::NodeKind;
use crate::plan::{AffectedTarget, Limits, Plan, Planner};
use crate::query::{Answer, Origin, Query, label_of, nodes_behind};
use crate::risk::{Changeset, Learner};

/// What a change does to the targets of a query.
pub struct Queried<'a> {
    /// The targets of the query at the head, less those that the change does not affect.
    pub answer: Answer<'a>,
    /// The same targets. None is deferred.
    pub plan: Plan<'a>,
    /// The targets of the query at the base that the head does not have, sorted.
    pub deleted: Vec<LabelBuf>,
}

impl Project {
    /// Where the relative patterns and paths of a query start.
    pub fn origin(&self) -> Origin {
        Origin {
            directory: self.directory.clone(),
            work_dir: self.work_dir(),
        }
    }

    /// Puts a query to both sides of the change that was analysed.
    pub fn queried<'a>(
        &self,
        analysis: &'a Analysis,
        query: &Query,
        filter: &Filter,
    ) -> Result<Queried<'a>> {
        let head = &*analysis.graph;
        let base = self.base_graph()?;
        let origin = self.origin();
        let mut answer = query.answer(head, base.as_ref(), &origin)?;

        let mut affected = RoaringBitmap::new();
        let mut targets = Vec::new();
        for (node, mut target) in analysis.affected_among(&answer) {
            target.label = label_of(head, node).to_string().into();
            if filter.admits(head, head.wildcard_over(node).unwrap_or(node)) {
                affected.insert(node.0);
                targets.push((head.kind(node).is_test(), target));
            }
        }
        answer.keep(&affected);

        let mut deleted = Vec::new();
        if let Some(base) = &base {
            for (label, node) in query.answer(base, Some(head), &origin)?.in_order() {
                if is_deleted(base, node, head) && filter.admits(base, node) {
                    deleted.push(label.into_owned());
                }
            }
            deleted.sort_unstable();
        }
        Ok(Queried {
            answer,
            plan: plan_all(targets),
            deleted,
        })
    }

    /// Loads the graph before the change, unless it is the one after it.
    fn base_graph(&self) -> Result<Option<Graph>> {
        let mut loader = self.loader(&self.change_settings.models, &|| ());
        in_pool(|| match &self.base {
            Some(base) => loader.of_commit(base).map(Some),
            None => self
                .load_request(&mut loader)
                .map(|ChangeGraphs { base, .. }| base),
        })
    }
}

impl Analysis {
    /// The affected targets of an answer.
    fn affected_among(&self, answer: &Answer) -> Vec<(NodeId, AffectedTarget<'_>)> {
        let graph = &self.graph;
        let mut targets = Vec::new();
        let mut unreached_outputs = RoaringBitmap::new();
        for node in answer.nodes() {
            let behind = nodes_behind(graph, node).into_iter();
            let affected = behind.filter_map(|node| self.affected_target(node));
            if let Some(target) = affected.min_by_key(nearness) {
                targets.push((node, target));
            } else if graph.kind(node) == NodeKind::Generated {
                unreached_outputs.insert(node.0);
            }
        }
        // A change that reaches every rule is not followed on to the files that they generate.
        if !unreached_outputs.is_empty() && self.reaches_every_rule() {
            for rule in self.affected().filter(|node| graph.kind(*node).is_rule()) {
                for output in graph.dependents(rule) {
                    if unreached_outputs.remove(output.0)
                        && let Some(mut target) = self.affected_target(rule)
                    {
                        target.distance += 1;
                        targets.push((output, target));
                    }
                }
            }
        }
        targets
    }

    /// Whether the change reaches something that every rule depends on, such as a flag.
    pub fn reaches_every_rule(&self) -> bool {
        let mut global_nodes = self.graph.global_nodes().into_iter();
        global_nodes.any(|node| self.reach.get(node).is_some())
    }
}

/// Orders the ways in which a change reaches a target, the nearest first.
fn nearness<'t>(target: &AffectedTarget<'t>) -> (u32, &'t str, Reason) {
    (target.distance, target.cause, target.reason)
}

/// Plans targets, each with whether it is a test, and defers none.
fn plan_all(mut targets: Vec<(bool, AffectedTarget)>) -> Plan {
    // Several nodes can give one wildcard. The nearest sorts first, and so is the one that stays.
    targets.sort_by(|(_, a), (_, b)| (&a.label, nearness(a)).cmp(&(&b.label, nearness(b))));
    targets.dedup_by(|(_, a), (_, b)| a.label == b.label);
    let mut tests = Vec::new();
    let mut builds = Vec::new();
    for (is_test, target) in targets {
        if is_test {
            tests.push(target);
        } else {
            builds.push(target);
        }
    }
    let mut planner = Planner::new(Limits::default());
    planner.plan(&Learner::default(), &Changeset::default(), tests, builds)
}

/// Whether a target of `base` is surely gone in `head`. One that may be torn down must not be
/// reported on a guess, and a package that is unsure there may still have it.
fn is_deleted(base: &Graph, node: NodeId, head: &Graph) -> bool {
    let label: &Label = base.label(node);
    match base.kind(node) {
        NodeKind::Missing | NodeKind::ExternalTarget => false,
        NodeKind::UnknownRule => !head.has_package(label.package()),
        _ => {
            let kind = head.find(label).map(|node| head.kind(node));
            let is_declared = kind.is_some_and(|kind| kind != NodeKind::Missing);
            !is_declared && head.note(label.package()).is_none()
        }
    }
}
