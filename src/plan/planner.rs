//! The one way from affected targets and recorded results to a plan.
//!
//! Live runs, milestones and replay all come through here. The tests are rated, sorted and then cut
//! by the limits. Targets that are no tests have no results, so they go by their path
//! score, and only the distance defers them.

use super::deferral::DeferralRules;
use super::fitted::FittedPolicy;
use super::limits::Limits;
use super::ordered::Plan;
use super::rating::{Rater, Rating, in_run_order};
use super::target::AffectedTarget;
use crate::risk::{self, Calibration, Changeset, Learner};

/// A policy is fitted again when the number of builds has grown by more than one part in this many.
const REFIT_AT_ONE_IN: u32 = 10;
/// It is also fitted again after more than this many builds.
const MAX_BUILDS_BETWEEN_FITS: u32 = 1000;

/// Makes plans under fixed limits.
///
/// It keeps what it has fitted from one plan to the next, so it must always be given the same
/// learner, which may learn in between. Replay plans thousands of changes that way.
pub struct Planner {
    limits: Limits,
    fitted: Option<FittedPolicy>,
    /// How many builds the learner had seen when the policy was fitted.
    builds_at_fit: u32,
    /// What a recall is calibrated on, unless the policy has held-out calibration of its own.
    calibration: Option<Calibration>,
    /// How many failed builds the learner had seen when the calibration was collected.
    failed_builds_at_calibration: u32,
    /// Whether the tests that the policy was fitted and calibrated for have a relevance.
    has_relevance: bool,
}

impl Planner {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            fitted: None,
            builds_at_fit: 0,
            calibration: None,
            failed_builds_at_calibration: 0,
            has_relevance: false,
        }
    }

    /// Plans one change. The targets come with their path scores, and `tests` in their
    /// original order.
    pub fn plan<'p>(
        &mut self,
        learner: &Learner,
        change: &Changeset,
        tests: Vec<AffectedTarget<'p>>,
        builds: Vec<AffectedTarget<'p>>,
    ) -> Plan<'p> {
        let mut plan = self.plan_tests(learner, change, tests);
        let build_plan = plan_by_path_score(&self.limits, builds);
        plan.builds = build_plan.tests;
        plan.deferred.extend(build_plan.deferred);
        plan
    }

    fn plan_tests<'p>(
        &mut self,
        learner: &Learner,
        change: &Changeset,
        mut tests: Vec<AffectedTarget<'p>>,
    ) -> Plan<'p> {
        if let Some(test) = tests.first()
            && test.relevance.is_some() != self.has_relevance
        {
            self.has_relevance = test.relevance.is_some();
            self.fitted = None;
        }
        self.refresh(learner);
        let limits = &self.limits;
        let fitted = self.fitted.as_ref().expect("it was just refreshed");
        let calibration = fitted.held_out.as_ref().or(self.calibration.as_ref());
        let rater = Rater::new(learner, fitted, calibration, change);
        let ratings = rater.rate_all(&mut tests);
        let mut ratings = in_run_order(ratings, &tests);
        let mut notes = Vec::new();
        let mut rules = DeferralRules {
            ratings: &mut ratings,
            targets: &tests,
            notes: &mut notes,
        };
        rules.apply_all(limits, &rater);

        if let Some(first) = ratings.first() {
            for rating in &ratings {
                tests[rating.index].score = risk::rounded(rating.priority / first.priority);
            }
        }
        let is_cut_short = ratings
            .iter()
            .any(|rating| rating.is_deferred && !limits.is_too_far(&tests[rating.index]));
        Plan {
            notes,
            is_cut_short,
            ..arrange(tests, &ratings)
        }
    }

    /// Fits the policy and collects the calibration for a recall, unless those at hand are recent
    /// enough.
    fn refresh(&mut self, learner: &Learner) {
        let builds = learner.history.builds;
        let tolerated = (self.builds_at_fit / REFIT_AT_ONE_IN).min(MAX_BUILDS_BETWEEN_FITS);
        if self.fitted.is_none() || builds.abs_diff(self.builds_at_fit) > tolerated {
            self.fitted = Some(match self.limits.recall {
                Some(_) => {
                    FittedPolicy::with_held_out(self.limits.policy, learner, self.has_relevance)
                }
                None => FittedPolicy::new(self.limits.policy, learner),
            });
            self.builds_at_fit = builds;
            self.calibration = None;
        }

        let is_evidence_current = self.calibration.is_some()
            && self.failed_builds_at_calibration == learner.failed_builds;
        if self.limits.recall.is_some()
            && !is_evidence_current
            && let Some(fitted) = &self.fitted
            && fitted.held_out.is_none()
        {
            let samples = learner.samples_with_examples();
            self.calibration = Some(fitted.calibration(learner, &samples, self.has_relevance));
            self.failed_builds_at_calibration = learner.failed_builds;
        }
    }
}

/// Orders targets by their path score, and defers those that are too far. The others go in
/// [`Plan::tests`].
fn plan_by_path_score<'p>(limits: &Limits, targets: Vec<AffectedTarget<'p>>) -> Plan<'p> {
    let ratings = targets
        .iter()
        .enumerate()
        .map(|(index, target)| Rating::by_path_score(index, target))
        .collect();
    let mut ratings = in_run_order(ratings, &targets);
    let mut rules = DeferralRules {
        ratings: &mut ratings,
        targets: &targets,
        notes: &mut Vec::new(),
    };
    rules.apply_distance(limits);
    arrange(targets, &ratings)
}

/// Moves the targets into a plan's tests and deferred targets, in the order of their ratings.
fn arrange<'p>(targets: Vec<AffectedTarget<'p>>, ratings: &[Rating]) -> Plan<'p> {
    let deferred_count = ratings.iter().filter(|rating| rating.is_deferred).count();
    let mut plan = Plan {
        tests: Vec::with_capacity(ratings.len() - deferred_count),
        deferred: Vec::with_capacity(deferred_count),
        ..Plan::default()
    };
    let mut targets: Vec<_> = targets.into_iter().map(Some).collect();
    for rating in ratings {
        let mut target = targets[rating.index]
            .take()
            .expect("each target has one rating");
        target.place = rating.index;
        if rating.is_deferred {
            plan.deferred.push(target);
        } else {
            plan.tests.push(target);
        }
    }
    plan
}
