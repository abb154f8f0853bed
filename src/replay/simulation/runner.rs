//! Plans each round as one setting would, and keeps what the rounds cost.
//!
//! With results, the plan runs on simulated workers, and the setting learns from what it ran. With
//! none, it is enough to count the tests.

use super::expanded_tests::ExpandedTests;
use super::round::{Round, RoundCost};
use super::setting::Setting;
use super::workers::SimulatedWorkers;
use crate::affected::Reason;
use crate::error::Result;
use crate::plan::{AffectedTarget, Limits, Plan, Planner};
use crate::replay::decisions::PlanSink;
use crate::results::Run;
use crate::risk::{Build, Changeset, Learner};

/// The state of one setting during a simulation.
pub struct SettingRunner<'a> {
    pub setting: Setting,
    planner: Planner,
    /// A learner that sees the results of this setting's own runs, and no others.
    learner: Learner,
    /// The workers, or `None` if there are no results to give their runs.
    pub workers: Option<SimulatedWorkers<'a>>,
    /// The cost of each round so far.
    pub costs: Vec<RoundCost>,
    /// Receives each plan, if this is the setting that `--decisions` writes.
    pub on_plan: Option<&'a mut PlanSink<'a>>,
}

impl<'a> SettingRunner<'a> {
    /// Starts a setting that knows only the results at the base.
    pub fn new(setting: Setting, workers: Option<SimulatedWorkers<'a>>) -> Self {
        let mut learner = Learner::default();
        if let Some(workers) = &workers {
            learner.learn(&workers.baseline());
        }
        Self {
            setting,
            planner: Planner::new(setting.limits.unwrap_or_default()),
            learner,
            workers,
            costs: Vec::new(),
            on_plan: None,
        }
    }

    /// Whether anything needs this setting's plans, and not only the number of tests in them.
    pub fn needs_plans(&self) -> bool {
        let has_budget = self
            .setting
            .limits
            .is_some_and(|limits| limits.budget.is_some());
        self.workers.is_some() || self.on_plan.is_some() || has_budget
    }

    /// Returns how long this setting expects a test to take, if it has run the test before.
    pub fn expected_seconds(&self, label: &str) -> Option<f64> {
        self.learner.history.seconds(label)
    }

    /// Runs one round, and calls `on_deferred` with each of its targets that does not run.
    pub fn run(&mut self, round: &Round, on_deferred: impl FnMut(&AffectedTarget)) -> Result<()> {
        let cost = match self.setting.limits {
            None => self.run_everything(round),
            Some(_) if self.needs_plans() => self.plan_and_run(round, on_deferred)?,
            Some(limits) => count_within_distance(round, &limits, on_deferred),
        };
        self.costs.push(cost);
        Ok(())
    }

    /// Plans a round. If there are results, it also runs the plan and learns from it.
    fn plan_and_run(
        &mut self,
        round: &Round,
        mut on_deferred: impl FnMut(&AffectedTarget),
    ) -> Result<RoundCost> {
        // A live plan reads no clock. Its time is that of the commit or of the newest result.
        let change = Changeset {
            time: round.commit.time.max(self.learner.history.time),
            ..round.change.clone()
        };
        let plan = self
            .planner
            .plan(&self.learner, &change, round.targets.to_vec(), Vec::new());
        for target in &plan.deferred {
            on_deferred(target);
        }

        let mut build = Build {
            run: Run {
                commit: round.commit.id.clone(),
                ..Run::default()
            },
            change: round.change.clone(),
            tests: Vec::new(),
            is_cut_short: plan.is_cut_short,
        };
        if let Some(on_plan) = &mut self.on_plan {
            on_plan(&build, &plan)?;
        }
        let Some(workers) = &mut self.workers else {
            return Ok(RoundCost::counted(round, plan.tests.len()));
        };
        let execution = workers.run(round, &plan, round.expanded_tests(workers.truth));
        let cost = execution.cost;
        build.tests = execution.into_observations(workers.truth);
        self.learner.learn(&build);
        Ok(cost)
    }

    /// Runs every test at the round's commit, as `bazel test //...` does with no cache.
    fn run_everything(&mut self, round: &Round) -> RoundCost {
        let labels = round.commit.test_labels();
        let Some(workers) = &mut self.workers else {
            return RoundCost::counted(round, labels.len());
        };
        let mut plan = Plan::default();
        for (place, label) in labels.enumerate() {
            // No planner sees these, so the distance, the score and the reason have no effect.
            let target = AffectedTarget::new(label, 1, 0.0, Reason::Global, "");
            plan.tests.push(AffectedTarget { place, ..target });
        }
        let expanded = ExpandedTests::new(workers.truth, &plan.tests, round.commit.position);
        workers.run(round, &plan, &expanded).cost
    }
}

/// Counts the tests that a round runs when there are no results, without making a plan.
///
/// With no results and no budget, only its distance can defer a test, and the order has no effect on the cost.
fn count_within_distance(
    round: &Round,
    limits: &Limits,
    mut on_deferred: impl FnMut(&AffectedTarget),
) -> RoundCost {
    let mut runs = 0;
    for target in round.targets {
        if limits.is_too_far(target) {
            on_deferred(target);
        } else {
            runs += 1;
        }
    }
    RoundCost::counted(round, runs)
}
