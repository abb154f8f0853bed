//! What a change reaches, and the plan that follows from it.

use std::sync::{Arc, OnceLock};

use roaring::RoaringBitmap;

use super::{Project, Request, faults};
use crate::affected::{
    Cause, Change, FileCounts, Reach, Reason, Seeds, is_in_named_suite, is_in_scope, is_runnable,
};
use crate::config;
use crate::error::Result;
use crate::git::{Id, Revisions};
use crate::graph::{Graph, NodeId};
use crate::label;
use crate::loading::{Details, Kind};
use crate::pattern::{Scope, TagFilter};
use crate::plan::{AffectedTarget, Limits, Plan};
use crate::risk::{self, FileRisk};

pub struct Analysis {
    pub base: Option<Id>,
    /// Absent for the work tree.
    pub head: Option<Id>,
    pub graph: Arc<Graph>,
    pub change: Change,
    /// For each changed path.
    pub risks: Vec<FileRisk>,
    /// Costs are distances here, and give scores in `scored`.
    pub reach: Reach,
    pub scored: Reach,
    pub warnings: Vec<String>,
    /// The tests with a tag that always runs.
    pub(crate) always: RoaringBitmap,
    edited: RoaringBitmap,
    starts: Vec<(NodeId, Cause)>,
    /// Once they are asked for.
    counts: OnceLock<FileCounts>,
}

/// Which of the affected targets are wanted at all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub scope: Scope,
    pub tags: TagFilter,
    /// Whether targets that are no tests are wanted too.
    pub builds: bool,
}

impl Analysis {
    pub(crate) fn new(
        project: &Project,
        base: Option<&Graph>,
        head: Graph,
        change: Change,
        risks: Vec<FileRisk>,
    ) -> Result<Self> {
        let mut warnings = faults::check(base.unwrap_or(&head), &head, &change)?;
        let always = always_run(&head, &project.config.always_run_tags);
        Self::of(
            project,
            base,
            Arc::new(head),
            change,
            risks,
            always,
            |seeds, change| {
                warnings.extend_from_slice(&seeds.warnings);
                if matches!(project.request, Request::Revisions(Revisions::Default)) {
                    project
                        .check_something_changed(change, &seeds.idle_paths().collect::<Vec<_>>())?;
                }
                if change.is_named {
                    warnings.extend(
                        seeds
                            .idle_paths()
                            .map(|path| format!("{path} reaches no target")),
                    );
                }
                Ok(warnings)
            },
        )
    }

    /// `judge` gives the warnings, or refuses the change.
    pub(crate) fn of(
        project: &Project,
        base: Option<&Graph>,
        graph: Arc<Graph>,
        change: Change,
        risks: Vec<FileRisk>,
        always: RoaringBitmap,
        judge: impl FnOnce(&Seeds, &Change) -> Result<Vec<String>>,
    ) -> Result<Self> {
        let seeds = Seeds::new(
            base.unwrap_or(&graph),
            &graph,
            &change,
            &project.config.triggers,
        );
        let warnings = judge(&seeds, &change)?;
        let (reach, scored) = Reach::search(&seeds, &risk::costs(&risks));
        let base = project.base.as_ref().map(|base| base.id);
        let head = (!project.with_work_tree).then_some(project.head.id);
        let (edited, starts, counts) = (seeds.edited(), seeds.starts(), OnceLock::new());
        Ok(Self {
            base,
            head,
            graph,
            change,
            risks,
            reach,
            scored,
            warnings,
            always,
            edited,
            starts,
            counts,
        })
    }

    /// From now on, a pick says how many changed files reach it. That takes another search.
    pub fn count_files(&self) {
        self.counts
            .get_or_init(|| FileCounts::new(&self.graph, &self.starts));
    }

    /// Returns nothing for a node that is not affected.
    pub fn pick(&self, node: NodeId) -> Option<AffectedTarget<'_>> {
        let (label, always_runs) = (self.graph.label(node), self.always.contains(node.0));
        let pick = match self.reach.get(node).zip(self.scored.get(node)) {
            Some((hit, scored)) => {
                let cause = self
                    .change
                    .paths
                    .get(hit.cause() as usize)
                    .map_or("", String::as_str);
                let reached_by = self.counts.get().map(|counts| counts.of(node));
                AffectedTarget {
                    reached_by,
                    ..AffectedTarget::new(
                        label,
                        hit.distance(),
                        risk::score(scored.cost()),
                        hit.reason(),
                        cause,
                    )
                }
            }
            None if always_runs => {
                AffectedTarget::new(label, 1, 0.0, Reason::Rule, config::FILE_NAME)
            }
            None => return None,
        };
        Some(AffectedTarget {
            always_runs,
            is_edited: pick.distance == 1 && self.edited.contains(node.0),
            ..pick
        })
    }

    /// The nodes that the change reaches, and the tests that always run.
    pub(crate) fn affected(&self) -> impl Iterator<Item = NodeId> {
        let unreached = self
            .always
            .iter()
            .map(NodeId)
            .filter(|node| self.reach.get(*node).is_none());
        self.reach.nodes().map(|(node, _)| node).chain(unreached)
    }

    /// Visits the affected targets in no order, each with whether it is a test. Any other may come twice.
    pub fn for_each_pick<'a>(
        &'a self,
        filter: &Filter,
        mut visit: impl FnMut(NodeId, AffectedTarget<'a>, bool),
    ) {
        let graph = &self.graph;
        let mut offer = |target: NodeId, pick: Option<AffectedTarget<'a>>, is_test: bool| {
            pick.filter(|_| filter.admits(graph, target))
                .into_iter()
                .for_each(|pick| visit(target, pick, is_test))
        };
        self.affected().for_each(|node| match graph.kind(node) {
            _ if filter.runs(graph, node) => offer(node, self.pick(node), true),
            _ if !filter.builds => {}
            Kind::Rule => offer(node, self.pick(node), false),
            // A suite that lists what is gone fails, and has no test to show for it.
            Kind::Missing if !graph.is_approximate(label::package_of(graph.label(node))) => {
                let suites = graph
                    .dependents(node)
                    .filter(|user| graph.kind(*user) == Kind::Suite);
                suites.for_each(|suite| offer(suite, self.pick(suite), false));
            }
            // Only a wildcard can build a rule that has no known name.
            Kind::Hidden if !graph.details(node).has_tag("manual") => {
                let wildcard = graph.wildcard(label::package_of(graph.label(node)));
                if let Some(wildcard) = wildcard.filter(|wildcard| self.pick(*wildcard).is_none()) {
                    let label = graph.label(wildcard).into();
                    offer(
                        wildcard,
                        self.pick(node).map(|pick| AffectedTarget { label, ..pick }),
                        false,
                    );
                }
            }
            _ => {}
        });
    }

    /// The affected tests and the other affected targets, each once and sorted by label.
    pub fn sorted_picks(
        &self,
        filter: &Filter,
    ) -> (Vec<AffectedTarget<'_>>, Vec<AffectedTarget<'_>>) {
        let (mut tests, mut builds) = (Vec::new(), Vec::new());
        self.for_each_pick(filter, |_, pick, is_test| {
            if is_test { &mut tests } else { &mut builds }.push(pick)
        });
        tests.sort_by(|a, b| a.label.cmp(&b.label));
        builds.sort_by(|a, b| {
            (&a.label, a.distance, a.cause, a.reason)
                .cmp(&(&b.label, b.distance, b.cause, b.reason))
                .then(b.score.total_cmp(&a.score))
        });
        builds.dedup_by(|a, b| a.label == b.label);
        (tests, builds)
    }

    /// With no recorded results. An [`super::PlanInputs`] uses them.
    pub fn plan(&self, filter: &Filter, limits: Limits) -> Plan<'_> {
        let (tests, builds) = self.sorted_picks(filter);
        Plan::new(tests, builds, limits)
    }

    /// The package behind a label and why it is unsure, if the label is a wildcard.
    pub fn why_unsure<'l>(&self, label: &'l str) -> Option<(&'l str, String)> {
        let package = label::package_of(label);
        let wildcard = label::is_wildcard(label).then(|| self.graph.wildcard(package))??;
        (self.graph.label(wildcard) == label)
            .then(|| Some((package, self.graph.note(package)?.why)))?
    }

    /// How many tests there are that are not manual.
    pub fn test_count(&self) -> usize {
        (0..self.graph.id_count() as u32)
            .filter(|node| self.graph.kind(NodeId(*node)) == Kind::Test)
            .count()
    }
}

impl Filter {
    pub(crate) fn runs(&self, graph: &Graph, node: NodeId) -> bool {
        is_runnable(graph, node)
            || graph.kind(node) == Kind::ManualTest && is_in_named_suite(graph, node, &self.scope)
    }

    pub fn admits_all(&self) -> bool {
        self.scope.is_everything() && self.tags.is_empty()
    }

    /// A wildcard passes wherever one of its tests might.
    pub fn admits(&self, graph: &Graph, node: NodeId) -> bool {
        if self.admits_all() {
            return true;
        }
        let (label, scope) = (graph.label(node), &self.scope);
        let is_covered = match graph.kind(node) {
            Kind::Wildcard => {
                let package = label::package_of(label);
                return scope.touches(package) || self.lists_unknown_tests(graph, package);
            }
            kind if kind.is_test() && !scope.is_everything() => is_in_scope(graph, node, scope),
            _ => scope.contains(label),
        };
        is_covered && (self.tags.is_empty() || self.admits_tags(graph.details(node)))
    }

    /// Whether a suite in scope lists something in the package that tapsel cannot see.
    pub(crate) fn lists_unknown_tests(&self, graph: &Graph, package: &str) -> bool {
        let mut unseen = graph
            .nodes(package)
            .filter(|node| matches!(graph.kind(*node), Kind::Hidden | Kind::Missing));
        unseen.any(|node| {
            !self.scope.contains(graph.label(node)) && is_in_scope(graph, node, &self.scope)
        })
    }

    pub fn admits_tags(&self, details: Details) -> bool {
        details.has_tag(Details::UNKNOWN_TAG) || self.tags.passes_any(|tag| details.has_tag(tag))
    }
}

pub(crate) fn always_run(graph: &Graph, tags: &[String]) -> RoaringBitmap {
    let candidates = graph.nodes("//").take_while(|_| !tags.is_empty());
    let tagged = candidates.filter(|node| {
        graph
            .details(*node)
            .tags()
            .any(|tag| tag == Details::UNKNOWN_TAG || tags.iter().any(|wanted| wanted == tag))
    });
    let runnable = |node: NodeId| {
        graph
            .wildcard_over(node)
            .or(is_runnable(graph, node).then_some(node))
    };
    tagged.filter_map(runnable).map(|node| node.0).collect()
}
