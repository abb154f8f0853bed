//! Cuts a milestone at the project's head, or finds that one has been cut there.
//!
//! CI jobs race and are retried. Two cutters that race make one milestone, and a retry gets the plan that it had the
//! first time. So a job that was red cannot go green by having nothing to run.

use foldhash::HashSet;
use jiff::Timestamp;

use super::advance::{Advanced, Terms};
use super::branch::Branch;
use super::flags::CutFlags;
use super::line::Line;
use super::line_results::LineResults;
use super::red::{RedTest, red_tests};
use super::store::MilestoneStore;
use crate::config::Config;
use crate::error::Result;
use crate::graph::Graph;
use crate::label::{Label, LabelBuf};
use crate::plan::AffectedTarget;
use crate::plan::job::Job;
use crate::plan::milestone::{Ledger, Milestone, PendingTarget, Role, TargetFilter, UnsurePackage};
use crate::project::{AffectedTargets, Filter, PlanInputs};
use crate::run::wildcard_filter;

/// What `milestone cut` is asked for.
pub struct CutRequest<'r> {
    /// The project's head as the user wrote it, which may name a branch.
    pub revision: &'r str,
    pub flags: CutFlags,
    /// What [`MilestoneStore::config_for_cut`] gave.
    pub config: &'r Config,
    /// A name that the job keeps when it is retried. Empty if it has none.
    pub key: &'r str,
    /// Whether the store is left as it is.
    pub is_dry_run: bool,
    pub now: Timestamp,
}

/// The answer to a request for a cut.
pub struct Cut {
    pub milestone: Milestone,
    /// False if an earlier job, or a faster one, cut it.
    pub is_new: bool,
    /// It reaches at least to the milestone.
    pub line: Line,
    pub warnings: Vec<String>,
}

/// A milestone that is not in the store yet.
struct PlannedCut {
    cut: Cut,
    /// Whether a budget, a recall or the policy deferred a test.
    is_cut_short: bool,
}

impl MilestoneStore<'_> {
    /// Cuts at the project's head, unless an earlier cut answers the request.
    pub fn cut(&mut self, request: &CutRequest) -> Result<Cut> {
        let mut has_lost_race = false;
        loop {
            let line = self.line()?;
            if let Some(milestone) = self.earlier_cut(request, &line, has_lost_race)? {
                return Ok(Cut {
                    milestone,
                    is_new: false,
                    line,
                    warnings: Vec::new(),
                });
            }
            let PlannedCut {
                mut cut,
                is_cut_short,
            } = self.plan_cut(request, &line)?;
            if request.is_dry_run {
                return Ok(cut);
            }
            let commits = cut.line.commits_from(line.end());
            if self
                .store
                .add_milestone(&cut.milestone, request.key, commits)?
            {
                if is_cut_short {
                    let warning = self.project.note_skipped_tests(&cut.milestone.commit);
                    cut.warnings.extend(warning);
                }
                return Ok(cut);
            }
            self.headers = self.store.milestone_headers()?;
            has_lost_race = true;
        }
    }

    /// The stored milestone that answers the request, if one does.
    fn earlier_cut(
        &self,
        request: &CutRequest,
        line: &Line,
        has_lost_race: bool,
    ) -> Result<Option<Milestone>> {
        if let Some(id) = self.store.milestone_of_job(request.key)?
            && let Some(header) = self.cuts().find(|header| header.id == id)
        {
            return self.store.milestone(header).map(Some);
        }
        let head = self.project.head.id.to_string();
        let Some(header) = self.cuts().find(|header| header.commit == head) else {
            return Ok(None);
        };
        let milestone = self.store.milestone(header)?;
        // Only the last milestone can be followed by another at the same commit.
        let could_cut_again = header.id == self.last().id && !has_lost_race;
        if could_cut_again && !self.is_retry_of(&milestone, request, line)? {
            return Ok(None);
        }
        if !request.is_dry_run && !request.key.is_empty() {
            self.store.put_job_key(request.key, header.id)?;
        }
        Ok(Some(milestone))
    }

    /// Whether a second cut at the last milestone's commit is a retry, and not a wish to catch up on what was deferred.
    fn is_retry_of(&self, last: &Milestone, request: &CutRequest, line: &Line) -> Result<bool> {
        if last.flags_hash != request.flags.hash()
            || last.platform != self.platform()
            || last.configs != self.configs()
            || last.lanes != request.config.milestone.lanes
        {
            return Ok(false);
        }
        let mut results = LineResults::new(&self.store, line)?;
        let evidence = self.evidence(&mut results, last, &last.lanes, line)?;
        let scheduler = self.resume(last, &evidence, request.flags.max_wait, request.now);
        if scheduler.overdue(request.now) > 0 {
            return Ok(false);
        }
        if !has_run(&last.job, &scheduler.ledger) {
            return Ok(true);
        }
        // With no key, nothing tells the retry of a red job from a new job.
        if !request.key.is_empty() {
            return Ok(false);
        }
        let red = red_tests(&mut results, &evidence, line)?;
        Ok(!evidence.broken.is_empty() || has_failed(last, &red))
    }

    /// Makes the milestone that would follow the last one. `line` ends at the last one.
    fn plan_cut(&self, request: &CutRequest, line: &Line) -> Result<PlannedCut> {
        let CutRequest { flags, now, .. } = request;
        let head = self.project.head.id;
        let last = self.store.milestone(self.last())?;
        let branch = Branch::new(&self.project.repository, last.branch.as_deref());
        if !request.is_dry_run {
            branch.check_cut(request.revision, head, &last.commit)?;
        }
        let changelists = self.new_changelists(&last, line)?;
        let terms = Terms {
            scope: &last.scope,
            filter: &flags.filter,
            lanes: &request.config.milestone.lanes,
            max_wait: flags.max_wait,
            owes_everything: false,
            now: *now,
        };
        let mut advanced = self.advance(&last, line, &changelists, &terms)?;
        let planned = self.plan_job(&advanced, &last.scope, flags, *now)?;
        advanced.warnings.extend(planned.warnings);
        if let Some(platform) = self.platform()
            && terms.lanes.iter().count() > 1
        {
            advanced.warnings.push(format!(
                "every lane gets only what is affected on {platform}; if their platforms differ, cut without --platform"
            ));
        }

        let milestone = Milestone {
            id: last.id + 1,
            commit: head.to_string(),
            position: advanced.scheduler.head(),
            base: Some(last.commit),
            changelists: changelists.commits.len() as u32,
            time: *now,
            revision: advanced.revision,
            branch: last.branch,
            is_provisional: !branch.holds(head),
            platform: self.platform(),
            configs: self.configs(),
            lanes: request.config.milestone.lanes.clone(),
            quarantine: request.config.quarantine.clone(),
            scope: last.scope,
            left_out: advanced.left_out,
            flags_hash: flags.hash(),
            narrows_wildcards: planned.narrows_wildcards,
            filtered: planned.filtered,
            unsure: unsure_packages(&advanced.scheduler.ledger, &advanced.graph),
            ledger: advanced.scheduler.ledger,
            job: planned.job,
            scores: planned.scores,
            red: advanced.red,
        };
        let cut = Cut {
            milestone,
            is_new: true,
            line: advanced.line,
            warnings: advanced.warnings,
        };
        Ok(PlannedCut {
            cut,
            is_cut_short: planned.is_cut_short,
        })
    }

    /// Orders the owed targets, and defers those that the flags leave for later.
    fn plan_job(
        &self,
        advanced: &Advanced,
        scope: &TargetFilter,
        flags: &CutFlags,
        now: Timestamp,
    ) -> Result<PlannedJob> {
        let _span = tracing::info_span!("plan milestone").entered();
        let scheduler = &advanced.scheduler;
        let filter = Filter::of_milestone(&flags.filter)?;
        let mut filtered = Vec::new();
        let mut admitted = |role: Role| {
            let mut targets = scheduler.targets(role, now);
            // The filter holds even for an overdue test, since the user may have good reason never to run it here.
            targets.retain(|target| {
                let label = Label::new(&target.label);
                let is_left_out = filter.leaves_out(&advanced.graph, label);
                if is_left_out {
                    filtered.push(label.to_owned());
                }
                !is_left_out
            });
            targets
        };
        let tests = admitted(Role::Test);
        let builds = admitted(Role::Build);

        let learner = self.project.model_store().load().wait();
        let inputs = PlanInputs::new(
            self.project,
            learner,
            scheduler.changed_paths(),
            flags.limits,
        );
        let plan = inputs.plan(AffectedTargets { tests, builds })?;

        let mut warnings = Vec::from_iter(inputs.warning);
        warnings.extend(plan.notes.iter().map(ToString::to_string));
        if !filtered.is_empty() {
            warnings.push(format!(
                "--only and --tags defer {} of the owed targets, and no commit is green until those tests pass\n\
                 to leave them out for good, give these options to `tapsel milestone start`",
                filtered.len()
            ));
        }
        let is_test = |label: &str| {
            let pending = scheduler.ledger.get(Label::new(label));
            pending.is_some_and(PendingTarget::is_test)
        };
        let mut job = Job::new(&plan, is_test);
        job.filter = wildcard_filter(&advanced.graph, &filter, &plan);
        // What the scope takes from a wildcard is not owed, but what the cut's filter takes is.
        let narrows_wildcards = !job.filter.is_empty();
        let scope = Filter::of_milestone(scope)?;
        job.filter
            .narrow_by(wildcard_filter(&advanced.graph, &scope, &plan));

        let deferred_tests = plan.deferred.iter().filter(|it| is_test(&it.label));
        let all_tests = plan.tests.iter().chain(deferred_tests);
        Ok(PlannedJob {
            job,
            scores: all_tests.map(|test: &AffectedTarget| test.score).collect(),
            filtered,
            narrows_wildcards,
            is_cut_short: plan.is_cut_short,
            warnings,
        })
    }
}

/// What the flags make of the owed targets. The first four fields are those of a [`Milestone`].
struct PlannedJob {
    job: Job,
    scores: Vec<f64>,
    filtered: Vec<LabelBuf>,
    narrows_wildcards: bool,
    /// Whether a budget, a recall or the policy deferred a test.
    is_cut_short: bool,
    warnings: Vec<String>,
}

/// Whether a test that the milestone planned is among the red ones, and is not forgiven.
fn has_failed(milestone: &Milestone, red: &[RedTest]) -> bool {
    let planned: HashSet<&Label> = milestone.planned().collect();
    let is_planned = |test: &Label| test.with_wildcards().any(|it| planned.contains(&*it));
    red.iter()
        .any(|test| is_planned(&test.label) && !test.is_forgiven(&milestone.quarantine))
}

/// Whether a job's work is no longer owed. An empty job never counts as having run, so its retry stays empty.
fn has_run(job: &Job, owed: &Ledger) -> bool {
    let is_settled = |label: &str| owed.get(Label::new(label)).is_none();
    // Imported results never report on a build, so builds count only in a job with no tests.
    if job.tests.is_empty() {
        return !job.builds.is_empty() && job.builds.iter().all(|label| is_settled(label));
    }
    job.tests.iter().all(|task| is_settled(&task.label))
}

/// The package of each owed wildcard, and why tapsel cannot list its targets.
fn unsure_packages(ledger: &Ledger, graph: &Graph) -> Vec<UnsurePackage> {
    let mut packages = Vec::new();
    for (label, _) in ledger.iter() {
        if label.is_wildcard()
            && let Some(note) = graph.note(label.package())
        {
            packages.push(UnsurePackage {
                package: label.package().into(),
                why: note.why,
            });
        }
    }
    packages
}
