//! Gathers what a plan needs besides the affected targets: the learner, the change as it sees it,
//! and the limits.
//!
//! A store that cannot be read is never an error here. The plan then goes without recorded results,
//! and so without the limits that need them.

use super::analysis::Analysis;
use super::open::Project;
use super::pool::in_pool;
use super::targets::AffectedTargets;
use crate::error::{Error, Result};
use crate::plan::{Limits, Plan, Planner};
use crate::risk::{Changeset, Learner, RelevanceWeights};

/// All that a plan needs besides the affected targets.
pub struct PlanInputs {
    pub learner: Learner,
    pub change: Changeset,
    pub limits: Limits,
    /// The weights that the relevance of the tests was summed with.
    pub(super) weights: RelevanceWeights,
    /// Why the store could not be read. Then the learner is empty, and only the distance limits
    /// anything.
    pub warning: Option<String>,
}

impl Project {
    /// Does what [`Project::analyze`] does, and meanwhile reads from the store what a plan needs.
    pub fn analyze_for_plan(
        &self,
        limits: Limits,
        on_package: &(dyn Fn() + Sync),
    ) -> Result<(Analysis, PlanInputs)> {
        let loading = self.model_store().load();
        let analysis = self.analyze(on_package)?;
        let learner = tracing::info_span!("wait for the history").in_scope(|| loading.wait());
        let inputs = PlanInputs::new(self, learner, analysis.change.paths.clone(), limits);
        if inputs.learner.knows_graph() {
            tracing::info_span!("count the files that reach each test")
                .in_scope(|| analysis.count_files());
        }
        Ok((analysis, inputs))
    }
}

impl PlanInputs {
    /// Gathers the inputs for these changed paths at the project's head. `loaded` is what its model
    /// store gave.
    pub fn new(
        project: &Project,
        loaded: Result<Learner>,
        paths: Vec<String>,
        mut limits: Limits,
    ) -> Self {
        let mut warning = None;
        let learner = match loaded {
            Ok(learner) => learner,
            Err(error) => {
                warning = Some(unread_store_warning(&error, &limits));
                limits = limits.without_history();
                Learner::default()
            }
        };
        let head = &project.head;
        // With no commit in the change, the head's author need have nothing to do with it.
        let has_commits = project.base_id().is_some_and(|base| base != head.id);
        let mut author = String::new();
        if has_commits && !learner.is_empty() {
            let identity_of = project.repository.identities(&head.tree);
            author = identity_of(&project.repository.author(head.id));
        }
        // No clock is read, so that the same store and commit give the same plan.
        let time = head.time.max(learner.history.time);
        Self {
            learner,
            change: Changeset {
                time,
                author,
                paths,
            },
            limits,
            weights: project.weights,
            warning,
        }
    }

    /// Orders the targets, and defers those that the limits leave out.
    pub fn plan<'p>(&self, targets: AffectedTargets<'p>) -> Result<Plan<'p>> {
        let AffectedTargets { tests, builds } = targets;
        let _span = tracing::info_span!("order the tests", tests = tests.len()).entered();
        in_pool(|| Ok(Planner::new(self.limits).plan(&self.learner, &self.change, tests, builds)))
    }
}

/// Tells the user what follows from a store that cannot be read.
fn unread_store_warning(error: &Error, limits: &Limits) -> String {
    let mut warning = String::from("recorded results play no part");
    if limits.depend_on_history() {
        warning += ", and no budget, recall or policy skips a test";
    }
    warning += &format!(": {error}\n{}", error.hint);
    warning.trim_end().to_owned()
}
