//! Plans a commit or a milestone as one setting would, and keeps what that cost.

use std::sync::OnceLock;

use jiff::Timestamp;

use super::lab::SimulatedWorkers;
use super::roster::ExpandedTests;
use super::{Head, Setting};
use crate::affected::Reason;
use crate::error::Result;
use crate::plan::milestone::Position;
use crate::plan::{AffectedTarget, Plan, Planner};
use crate::replay::Decisions;
use crate::results::Run;
use crate::risk::{Build, Changeset, Learner};

/// One occasion to run tests.
pub struct Round<'r> {
    pub head: &'r Head,
    /// The position of the round before.
    pub since: Position,
    pub time: Timestamp,
    pub change: &'r Changeset,
    /// The affected tests.
    pub picks: &'r [AffectedTarget<'r>],
    /// Of the picks, once a lab has asked for it.
    pub roster: OnceLock<ExpandedTests>,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub position: Position,
    pub runs: usize,
    /// Of the runs, those whose outcome was never recorded.
    pub unknown: usize,
    pub seconds: f64,
}

pub struct Runner<'r> {
    pub setting: Setting,
    planner: Planner,
    /// It has seen the results of this setting's own runs, and no others.
    learner: Learner,
    /// Absent if there are no results.
    pub lab: Option<SimulatedWorkers<'r>>,
    pub costs: Vec<Cost>,
    pub decisions: Option<&'r mut Decisions<'r>>,
}

impl<'r> Runner<'r> {
    pub fn new(setting: Setting, lab: Option<SimulatedWorkers<'r>>) -> Self {
        let (planner, mut learner) = (
            Planner::new(setting.limits.unwrap_or_default()),
            Learner::default(),
        );
        lab.iter().for_each(|lab| learner.learn(&lab.baseline()));
        Self {
            setting,
            planner,
            learner,
            lab,
            costs: Vec::new(),
            decisions: None,
        }
    }

    pub fn makes_plans(&self) -> bool {
        self.lab.is_some() || self.decisions.is_some()
    }

    pub fn expected_seconds(&self, label: &str) -> Option<f64> {
        self.learner.history.seconds(label)
    }

    /// `defer` is given each affected test that does not run.
    pub fn run(&mut self, round: &Round, mut defer: impl FnMut(&AffectedTarget)) -> Result<()> {
        let Round { head, picks, .. } = *round;
        let Some(limits) = self.setting.limits else {
            self.run_everything(round);
            return Ok(());
        };
        let mut cost = Cost {
            position: head.position,
            runs: picks.len(),
            ..Cost::default()
        };
        if !self.makes_plans() {
            // With no results only the distance defers a test, and the order has no bearing on the cost.
            cost.runs -= picks
                .iter()
                .filter(|pick| limits.is_too_far(pick))
                .map(defer)
                .count();
            self.costs.push(cost);
            return Ok(());
        }
        // A live plan reads no clock.
        let change = Changeset {
            time: head.time.max(self.learner.history.time),
            ..round.change.clone()
        };
        let plan = self
            .planner
            .plan(&self.learner, &change, picks.to_vec(), Vec::new());
        plan.deferred.iter().for_each(&mut defer);
        let run = Run {
            commit: head.commit.clone(),
            ..Run::default()
        };
        let mut build = Build {
            run,
            change: round.change.clone(),
            tests: Vec::new(),
            is_cut_short: plan.is_cut_short,
        };
        self.decisions
            .as_mut()
            .map_or(Ok(()), |decisions| decisions(&build, &plan))?;
        cost.runs = plan.tests.len();
        if let Some(lab) = &mut self.lab {
            let roster = || {
                ExpandedTests::new(
                    lab.truth,
                    picks.iter().map(|pick| &*pick.label),
                    head.position,
                )
            };
            cost = lab.run(
                round,
                &plan,
                round.roster.get_or_init(roster),
                Some(&mut build.tests),
            );
            self.learner.learn(&build);
        }
        self.costs.push(cost);
        Ok(())
    }

    /// As `bazel test //...` with no cache.
    fn run_everything(&mut self, round: &Round) {
        let Head {
            position,
            graph,
            tests,
            ..
        } = round.head;
        let labels = || tests.iter().map(|test| graph.label(*test));
        let picks = labels().zip(0..).map(|(label, place)| AffectedTarget {
            place,
            ..AffectedTarget::new(label, 1, 0.0, Reason::Global, "")
        });
        let tried = self.lab.as_mut().map(|lab| {
            let plan = Plan {
                tests: picks.collect(),
                ..Plan::default()
            };
            lab.run(
                round,
                &plan,
                &ExpandedTests::new(lab.truth, labels(), *position),
                None,
            )
        });
        self.costs.push(tried.unwrap_or(Cost {
            position: *position,
            runs: tests.len(),
            ..Cost::default()
        }));
    }
}
