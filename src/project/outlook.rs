//! A change as what was learnt sees it: its plan, and why a test stands where it does.

use super::{Analysis, Filter, Project, Request, in_pool};
use crate::error::Result;
use crate::plan::{AffectedTarget, Limits, Plan, Planner, Policy};
use crate::risk::{Changeset, FeatureGroup, Learner, TestProfile};

/// All that a plan needs besides the affected targets.
pub struct PlanInputs {
    pub learner: Learner,
    pub change: Changeset,
    pub limits: Limits,
    /// Why the store could not be read. Then the learner is empty, and only the distance limits anything.
    pub warning: Option<String>,
}

/// Where a test stands in a plan that recorded results ordered.
pub struct Standing {
    /// From 1, with the deferred tests last.
    pub rank: usize,
    pub tests: usize,
    pub score: f64,
    pub is_deferred: bool,
    pub profile: TestProfile,
    /// Under the default policy.
    pub parts: Option<Parts>,
}

/// What a test's priority is multiplied by, against the geometric mean of the plan's tests.
pub struct Parts {
    pub themes: Vec<(FeatureGroup, f64)>,
    pub file: f64,
    pub speed: f64,
}

impl Project {
    /// The analysis, and what recorded results make of the change. They are read meanwhile.
    pub fn look_ahead(
        &self,
        limits: Limits,
        on_package: &(dyn Fn() + Sync),
    ) -> Result<(Analysis, PlanInputs)> {
        let recalled = self.memory().recall();
        let analysis = self.analyze(on_package)?;
        let outlook = PlanInputs::new(self, recalled.wait(), analysis.change.paths.clone(), limits);
        if outlook.learner.knows_graph() {
            analysis.count_files();
        }
        Ok((analysis, outlook))
    }

    /// For a plan that is handed out. `will_run` says whether its tests are to run without those that it defers, so that
    /// their results cannot vouch for a recall. Returns warnings.
    pub fn announce(&self, plan: &Plan, will_run: bool) -> Vec<String> {
        let is_cut_short =
            plan.is_cut_short && will_run && matches!(self.request, Request::Revisions(_));
        let unnoted = is_cut_short
            .then(|| self.memory().note_cut_short(&self.head.id.to_string()))
            .flatten();
        plan.notes
            .iter()
            .map(ToString::to_string)
            .chain(unnoted)
            .collect()
    }
}

impl PlanInputs {
    /// For these changed paths at the project's head. `recalled` is what its memory gave.
    pub fn new(
        project: &Project,
        recalled: Result<Learner>,
        paths: Vec<String>,
        limits: Limits,
    ) -> Self {
        let (learner, limits, warning) = match recalled {
            Ok(learner) => (learner, limits, None),
            Err(problem) => {
                let skipping = if limits.depend_on_history() {
                    ", and no budget, recall or policy skips a test"
                } else {
                    ""
                };
                let warning = format!(
                    "recorded results play no part{skipping}: {problem}\n{}",
                    problem.hint
                );
                (
                    Learner::default(),
                    limits.without_history(),
                    Some(warning.trim_end().to_owned()),
                )
            }
        };
        let Project {
            repository,
            head,
            base,
            ..
        } = project;
        let is_committed =
            !learner.is_empty() && base.as_ref().is_some_and(|base| base.id != head.id);
        let author =
            is_committed.then(|| repository.identities(&head.tree)(&repository.author(head.id)));
        // No clock is read, so that the same store and commit give the same plan.
        let change = Changeset {
            time: head.time.max(learner.history.time),
            author: author.unwrap_or_default(),
            paths,
        };
        Self {
            learner,
            change,
            limits,
            warning,
        }
    }

    pub fn plan<'p>(
        &self,
        (tests, builds): (Vec<AffectedTarget<'p>>, Vec<AffectedTarget<'p>>),
    ) -> Result<Plan<'p>> {
        in_pool(|| Ok(Planner::new(self.limits).plan(&self.learner, &self.change, tests, builds)))
    }

    /// Returns nothing if no results are recorded, or if the label is not among the affected tests.
    pub fn standing(&self, analysis: &Analysis, label: &str) -> Result<Option<Standing>> {
        let (tests, _) = analysis.sorted_picks(&Filter::default());
        let Some(place) = tests
            .iter()
            .position(|pick| pick.label == label)
            .filter(|_| !self.learner.is_empty())
        else {
            return Ok(None);
        };
        let scene = self.learner.extractor(&self.change);
        let profiles: Vec<TestProfile> = tests
            .iter()
            .enumerate()
            .map(|(at, it)| scene.profile(it.candidate(at)))
            .collect();
        let against_mean = |value: &dyn Fn(usize) -> f64| {
            value(place)
                / ((0..tests.len()).map(|other| value(other).ln()).sum::<f64>()
                    / tests.len() as f64)
                    .exp()
        };
        let parts = (self.limits.policy == Policy::Default).then(|| Parts {
            themes: self.learner.factors(&profiles[place], &profiles),
            file: against_mean(&|test| tests[test].file_weight()),
            speed: against_mean(&|test| 1.0 / f64::from(profiles[test].seconds)),
        });
        let plan = self.plan((tests, Vec::new()))?;
        let found = plan
            .tests
            .iter()
            .chain(&plan.deferred)
            .zip(1..)
            .find(|(pick, _)| pick.label == label);
        Ok(found.map(|(pick, rank)| {
            let (is_deferred, profile) = (rank > plan.tests.len(), profiles[place]);
            Standing {
                rank,
                tests: profiles.len(),
                score: pick.score,
                is_deferred,
                profile,
                parts,
            }
        }))
    }
}
