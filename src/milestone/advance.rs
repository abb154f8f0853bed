//! Brings the ledger forward from the last milestone to the project's head.
//!
//! Cuts, baselines and the question whether a cut is due all start here. Results settle what they can, each new
//! changelist owes what it affects on its own graph, and what lies outside the ledger's scope is set aside. Nothing is
//! written.

use std::sync::Arc;

use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::evidence::Evidence;
use super::line::Line;
use super::line_results::LineResults;
use super::new_changelists::NewChangelists;
use super::red::red_tests;
use super::roles::Roles;
use super::store::MilestoneStore;
use crate::config::Lanes;
use crate::error::Result;
use crate::graph::{Graph, Lookups, NodeId};
use crate::label::{Label, LabelBuf};
use crate::package::NodeKind;
use crate::plan::AffectedTarget;
use crate::plan::milestone::{MaxWait, Milestone, Role, Scheduler, TargetFilter};
use crate::project::Filter;
use crate::project::walk::Step;
use crate::store::Revision;

/// What to bring the ledger forward under.
pub struct Terms<'t> {
    /// The ledger's scope from here on.
    pub scope: &'t TargetFilter,
    /// A cut's own filter. It drops nothing, but a changelist is risky only for the tests that it admits.
    pub filter: &'t TargetFilter,
    /// The lanes from here on.
    pub lanes: &'t Lanes,
    pub max_wait: MaxWait,
    /// Whether every target is owed, whatever has changed.
    pub owes_everything: bool,
    pub now: Timestamp,
}

/// The ledger at the project's head.
pub struct Advanced {
    /// Its ledger is ready for a cut, and holds only targets in scope.
    pub scheduler: Scheduler,
    /// The line, with the new changelists.
    pub line: Line,
    /// The head's graph.
    pub graph: Arc<Graph>,
    /// The tests in scope that are failing, in quarantine or not.
    pub red: Vec<LabelBuf>,
    /// The targets outside the scope that would be owed or red, by label.
    pub left_out: Vec<(LabelBuf, Role)>,
    /// The store's revision before any results were read.
    pub revision: Revision,
    pub warnings: Vec<String>,
}

/// Owes the targets of one changelist after another.
struct ChangelistReader<'r> {
    scheduler: &'r mut Scheduler,
    scope: &'r Filter,
    filter: &'r Filter,
    /// The index in the ledger of each node that has been owed.
    indexes: Lookups,
}

impl MilestoneStore<'_> {
    /// A scheduler as it stood after the last milestone, once the results in `evidence` had come.
    pub(super) fn resume(
        &self,
        last: &Milestone,
        evidence: &Evidence,
        max_wait: MaxWait,
        now: Timestamp,
    ) -> Scheduler {
        let cut_time = self.cut_time(last, now);
        let mut scheduler = Scheduler::new(last.ledger.clone(), last.position, cut_time, max_wait);
        let newest_result = |label: &Label| evidence.newest_result(label);
        if last.is_baseline() {
            // A baseline plans nothing, so nothing has waited through it.
            scheduler.ledger.settle(newest_result);
        } else {
            scheduler.end_milestone(cut_time, newest_result, last.deferred());
        }
        scheduler
    }

    /// Describes the platform or the configs of the last milestone, if they do not cover those of the project.
    fn narrower_run_of(&self, last: &Milestone) -> Option<String> {
        if let Some(platform) = &last.platform
            && last.platform != self.platform()
        {
            return Some(format!("the platform {platform}"));
        }
        let configs = last.configs.as_ref()?;
        if configs.covers(self.configs().as_ref()) {
            return None;
        }
        Some(format!("--configs {configs}"))
    }

    /// Brings the last milestone's ledger forward through new changelists. `line` ends at that milestone.
    pub(super) fn advance(
        &self,
        last: &Milestone,
        line: &Line,
        changelists: &NewChangelists,
        terms: &Terms,
    ) -> Result<Advanced> {
        let line = line.followed_by(&changelists.ids());
        let mut results = LineResults::new(&self.store, &line)?;
        let evidence = self.evidence(&mut results, last, terms.lanes, &line)?;
        let mut scheduler = self.resume(last, &evidence, terms.max_wait, terms.now);

        let scope = Filter::of_milestone(terms.scope)?;
        let filter = Filter::of_milestone(terms.filter)?;
        let mut reader = ChangelistReader {
            scheduler: &mut scheduler,
            scope: &scope,
            filter: &filter,
            indexes: Lookups::default(),
        };
        let mut warnings = Vec::new();
        let graph = {
            let count = changelists.commits.len();
            let _span = tracing::info_span!("read changelists", count).entered();
            self.project
                .walk(&changelists.base, &changelists.commits, &mut |step| {
                    reader.read(step);
                    // Only the head's warnings count, since a later commit may have mended a broken file.
                    warnings.clone_from(&step.analysis.warnings);
                    Ok(())
                })?
        };
        warnings.extend(changelists.warning.clone());

        let roles = Roles::new(&graph).with_named(&self.project.config, vec![&scope, &filter]);
        let head = scheduler.head();
        // What a changelist did to other platforms and configs was never owed.
        let narrower_run = self.narrower_run_of(last);
        if let Some(run) = &narrower_run {
            warnings.push(format!(
                "the last milestone was for {run} alone, so every target is owed"
            ));
        }
        let new_lane = terms.lanes.iter().find(|lane| !last.lanes.contains(lane));
        if let Some(lane) = new_lane {
            warnings.push(format!("the lane {lane} is new, so every target is owed"));
        }
        let has_widened = narrower_run.is_some() || new_lane.is_some();
        if terms.owes_everything || changelists.is_base_unknown || has_widened {
            roles.owe_everything(&mut scheduler.ledger, head);
        } else if *terms.scope != last.scope && !last.scope.admits_all() {
            // The old scope may have left out tests inside any wildcard.
            roles.owe_wildcards(&mut scheduler.ledger, head);
        }
        // What was left out is owed for a moment, and set aside again below unless the scope now admits it. A change of
        // scope, of a target's tags or of a suite can each bring that about.
        for (label, role) in &last.left_out {
            scheduler.ledger.owe_unknown(label, *role, head);
        }
        scheduler.prepare_cut(terms.now, |label, pending| {
            roles.successors(label, pending.role)
        });
        // The new changelists may have results already.
        scheduler
            .ledger
            .settle(|label| evidence.newest_result(label));

        let mut left_out = scheduler.ledger.take_if(|it| scope.leaves_out(&graph, it));
        let mut red = Vec::new();
        for test in red_tests(&mut results, &evidence, &line)? {
            if !roles.is_still_test(&test.label) {
                continue;
            }
            if scope.leaves_out(&graph, &test.label) {
                left_out.push((test.label, Role::Test));
            } else {
                red.push(test.label);
            }
        }
        left_out.sort_by(|(a, _), (b, _)| a.cmp(b));
        left_out.dedup();

        Ok(Advanced {
            scheduler,
            line,
            graph,
            red,
            left_out,
            revision: results.revision,
            warnings,
        })
    }
}

impl ChangelistReader<'_> {
    /// Owes all that a changelist affects, in scope or not, and notes how risky it is.
    fn read(&mut self, step: &Step) {
        let analysis = &step.analysis;
        let graph = &analysis.graph;
        let position = self.scheduler.add_changelist(&analysis.change.paths);
        let ledger = &mut self.scheduler.ledger;
        let mut risk: f64 = 0.0;
        let mut note_risk = |node: NodeId, affected: &AffectedTarget, role: Role| {
            if role == Role::Test
                && affected.score > risk
                && self.scope.admits(graph, node)
                && self.filter.admits(graph, node)
            {
                risk = affected.score;
            }
        };

        // Nearly all are plain tests and rules, which are owed as they are under any filter.
        let mut others = Vec::new();
        for node in analysis.affected() {
            let role = match graph.kind(node) {
                NodeKind::Test => Role::Test,
                NodeKind::Rule => Role::Build,
                _ => {
                    others.push(node);
                    continue;
                }
            };
            if let Some(affected) = analysis.unlabelled_target(node) {
                let index = self
                    .indexes
                    .get(graph, node, || ledger.index_of(graph.label(node)));
                ledger.owe_by_index(index, &affected, role, position);
                note_risk(node, &affected, role);
            }
        }

        // The first pass finds all but the manual targets that only a pattern names. The other passes add those.
        let everything = Filter::everything();
        let narrow = [self.scope, self.filter].into_iter();
        let passes = std::iter::once(&everything).chain(narrow.filter(|it| !it.admits_all()));
        let mut manual_owed = RoaringBitmap::new();
        for (pass, filter) in passes.enumerate() {
            analysis.for_each_target_of(others.iter().copied(), filter, |node, affected, role| {
                let is_new = match graph.kind(node) {
                    NodeKind::Suite | NodeKind::Wildcard => pass == 0,
                    _ => manual_owed.insert(node.0),
                };
                if !is_new {
                    return;
                }
                let label = Label::new(&affected.label);
                let index = if label == graph.label(node) {
                    self.indexes.get(graph, node, || ledger.index_of(label))
                } else {
                    // A wildcard stands in for the node, which it may not do at the next changelist.
                    ledger.index_of(label)
                };
                ledger.owe_by_index(index, &affected, role, position);
                note_risk(node, &affected, role);
            });
        }
        self.scheduler.note_risk(&step.commit.id.to_string(), risk);
    }
}
