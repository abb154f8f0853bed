//! What a change reaches, and the plan that follows from it.

use std::sync::{Arc, OnceLock};

use roaring::RoaringBitmap;

use super::faults::Faults;
use super::{ModelledTarget, Project};
use crate::affected::{
    Cause, Change, FileCounts, Reach, Reason, Seeds, always_run, is_in_named_suite, is_in_scope,
    is_runnable,
};
use crate::config::{self, Config};
use crate::error::Result;
use crate::git::Id;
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
    /// The targets that a trigger which fired names by label.
    named: RoaringBitmap,
    /// The labels that such a trigger names in unsure packages, and that tapsel does not know.
    named_unknown: Vec<String>,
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

/// What selects targets besides the graph's own edges.
pub(crate) struct Extras<'e> {
    pub config: &'e Config,
    /// The targets with a tag that always runs.
    pub always: RoaringBitmap,
    pub modelled: &'e [ModelledTarget],
}

impl Analysis {
    pub(crate) fn new(
        project: &Project,
        base: Option<&Graph>,
        head: Graph,
        change: Change,
        risks: Vec<FileRisk>,
        modelled: &[ModelledTarget],
    ) -> Result<Self> {
        let settings = &project.change_settings;
        let faults = Faults::find(base.unwrap_or(&head), &head, &change, &project.scope);
        if let Some(error) = faults.error {
            return Err(error);
        }
        let mut warnings = settings.warnings.clone();
        warnings.extend(faults.warnings);
        let extras = Extras {
            config: &settings.config,
            always: always_run(&head, &settings.config.always_run_tags),
            modelled,
        };
        Self::of(
            project,
            base,
            Arc::new(head),
            change,
            risks,
            extras,
            |seeds, change| {
                warnings.extend_from_slice(&seeds.warnings);
                let idle_paths: Vec<&str> = seeds.idle_paths().collect();
                warnings.extend(project.check_span(change, &idle_paths)?);
                if change.is_named {
                    warnings.extend(
                        idle_paths
                            .iter()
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
        extras: Extras,
        judge: impl FnOnce(&Seeds, &Change) -> Result<Vec<String>>,
    ) -> Result<Self> {
        let mut seeds = Seeds::new(
            base.unwrap_or(&graph),
            &graph,
            &change,
            &extras.config.triggers,
        );
        for target in extras.modelled {
            target.add_to(&mut seeds, &graph);
        }
        let warnings = judge(&seeds, &change)?;
        let named = std::mem::take(&mut seeds.named);
        // A label that only an older trigger names may be gone, and Bazel would then refuse to run at all.
        let mut named_unknown = std::mem::take(&mut seeds.named_unknown);
        named_unknown.retain(|label| project.config.triggers.iter().any(|it| it.names(label)));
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
            always: extras.always,
            named,
            named_unknown,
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

    /// Whether a trigger or a tag in `tapsel.toml` names a target, which is then selected even if it is manual.
    pub fn is_named_in_settings(&self, node: NodeId) -> bool {
        self.named.contains(node.0) || self.always.contains(node.0)
    }

    /// Whether a node is a test or a wildcard that runs when it is affected and no pattern is given.
    pub fn runs_by_default(&self, node: NodeId) -> bool {
        is_runnable(&self.graph, node)
            || self.graph.kind(node).is_test() && self.is_named_in_settings(node)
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
        let is_named = |node: NodeId| self.is_named_in_settings(node) || filter.names(graph, node);
        self.affected().for_each(|node| match graph.kind(node) {
            _ if filter.runs(graph, node) => offer(node, self.pick(node), true),
            Kind::ManualTest if self.is_named_in_settings(node) => {
                offer(node, self.pick(node), true)
            }
            _ if !filter.builds => {}
            Kind::Rule => offer(node, self.pick(node), false),
            Kind::ManualRule if is_named(node) => offer(node, self.pick(node), false),
            // A suite that lists what is gone fails, and has no test to show for it.
            Kind::Missing if !graph.is_approximate(label::package_of(graph.label(node))) => {
                let suites = graph.dependents(node).filter(|user| {
                    graph.kind(*user) == Kind::Suite
                        || graph.kind(*user) == Kind::ManualSuite && is_named(*user)
                });
                suites.for_each(|suite| offer(suite, self.pick(suite), false));
            }
            // A helper's name is certain only if the user wrote it. Otherwise its package's wildcard builds it.
            kind if kind.is_helper()
                && (self.named.contains(node.0) || filter.names(graph, node)) =>
            {
                offer(node, self.pick(node), false)
            }
            Kind::StandaloneHelper => {
                let package = label::package_of(graph.label(node));
                let wildcard = graph.wildcard(package);
                if wildcard.is_none_or(|wildcard| self.pick(wildcard).is_none()) {
                    let label = graph.wildcard_label(package).into();
                    let pick = self.pick(node).map(|pick| AffectedTarget { label, ..pick });
                    offer(node, pick, false);
                }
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
        let (mut tests, mut builds) = self.picks_with_wildcards(filter);
        // Where patterns name only single targets of an unsure package, those labels are all that Bazel needs.
        let is_needed = |target: &AffectedTarget| {
            let package = label::package_of(&target.label);
            self.why_unsure(&target.label).is_none()
                || filter.scope.covers(package)
                || filter.lists_unknown_tests(&self.graph, package)
                || filter.scope.named_labels().any(|named| {
                    label::package_of(named) == package
                        && self
                            .graph
                            .find(named)
                            .is_some_and(|node| self.graph.kind(node).is_suite())
                })
        };
        if !filter.scope.is_everything() {
            tests.retain(is_needed);
            builds.retain(is_needed);
        }
        (tests, builds)
    }

    /// The affected targets that a pattern or a trigger names in an unsure package, and that tapsel does not know.
    ///
    /// The package's wildcard cannot stand for them, since they may be manual.
    fn named_unknown_targets(&self, filter: &Filter) -> Vec<AffectedTarget<'_>> {
        let graph = &self.graph;
        let triggered = self.named_unknown.iter().map(String::as_str);
        let mut targets = Vec::new();
        for label in filter
            .scope
            .named_labels()
            .map(|label| label.as_str())
            .chain(triggered)
        {
            let package = label::package_of(label);
            let is_declared = graph
                .find(label)
                .is_some_and(|node| graph.kind(node).is_rule() && graph.kind(node) != Kind::Hidden);
            if is_declared || graph.wildcard(package).is_none() || !filter.scope.contains(label) {
                continue;
            }
            let nearest = graph
                .nodes(package)
                .filter(|node| matches!(graph.kind(*node), Kind::Hidden | Kind::Wildcard))
                .filter_map(|node| self.pick(node))
                .min_by(|a, b| {
                    (a.distance, a.cause, &a.label).cmp(&(b.distance, b.cause, &b.label))
                });
            if let Some(nearest) = nearest {
                targets.push(AffectedTarget {
                    label: label.to_owned().into(),
                    ..nearest
                });
            }
        }
        targets
    }

    /// As [`Analysis::sorted_picks`], with the wildcard of every unsure package that the patterns touch.
    fn picks_with_wildcards(
        &self,
        filter: &Filter,
    ) -> (Vec<AffectedTarget<'_>>, Vec<AffectedTarget<'_>>) {
        let mut tests = self.named_unknown_targets(filter);
        let mut builds = Vec::new();
        self.for_each_pick(filter, |_, pick, is_test| {
            if is_test { &mut tests } else { &mut builds }.push(pick)
        });
        tests.sort_by(|a, b| a.label.cmp(&b.label));
        tests.dedup_by(|a, b| a.label == b.label);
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
        let (tests, builds) = self.picks_with_wildcards(filter);
        crate::plan::Planner::new(limits).plan(
            &Default::default(),
            &Default::default(),
            tests,
            builds,
        )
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
            || graph.kind(node) == Kind::ManualTest
                && (self.names(graph, node) || is_in_named_suite(graph, node, &self.scope))
    }

    /// Whether a pattern names a target by its label, which then counts even if it is manual.
    pub(crate) fn names(&self, graph: &Graph, node: NodeId) -> bool {
        self.scope
            .named_labels()
            .any(|label| label == graph.label(node))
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
        let size = details.size();
        let is_unknown = details.has_tag(Details::UNKNOWN_TAG) || size == Details::UNKNOWN_TAG;
        is_unknown
            || self
                .tags
                .passes_any(|tag| details.has_tag(tag) || size == tag)
    }
}
