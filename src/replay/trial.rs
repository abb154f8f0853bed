//! Evaluates policies on recorded builds, with no repository.
//!
//! The builds go in time order, and each is planned before it is learnt from, so that no plan knows
//! its own results. Unlike in a simulation, all policies share one learner, which sees every
//! result.

use rayon::prelude::*;

use super::advice::{Advice, AdviceEvidence, Recommendation, can_be_recommended};
use super::decisions::PlanSink;
use super::metrics::{BuildMetrics, PlannedTest, Summary};
use super::simulation::{Cadence, limits_name, limits_toml};
use crate::affected::Reason;
use crate::error::Result;
use crate::plan::{AffectedTarget, Limits, Note, Plan, Planner};
use crate::risk::{self, Build, Learner, Observation};

/// One set of selection flags, and how it has done on the builds so far.
pub struct Trial {
    pub limits: Limits,
    planner: Planner,
    pub builds: Vec<BuildMetrics>,
    /// How many builds had too little evidence to promise the recall, and deferred nothing for it.
    pub builds_without_promise: usize,
    /// How many builds used the default policy, because this one had found nothing to go by.
    pub builds_without_fit: usize,
}

/// The trials of several sets of selection flags on the same builds.
pub struct Evaluation {
    pub total_builds: usize,
    /// How many builds, at the start, were only learnt from.
    pub warmup_builds: usize,
    pub trials: Vec<Trial>,
}

impl Evaluation {
    /// Runs a trial for each of `limits`, on the builds that follow the first `warmup_share`.
    ///
    /// `on_plan` receives the plans of the first trial.
    pub fn run(
        builds: &[Build],
        warmup_share: f64,
        limits: &[Limits],
        on_plan: &mut PlanSink,
    ) -> Result<Self> {
        let warmup_builds = (warmup_share * builds.len() as f64) as usize;
        let mut learner = Learner::default();
        let mut trials: Vec<Trial> = limits.iter().copied().map(Trial::new).collect();
        for (index, build) in builds.iter().enumerate() {
            if index >= warmup_builds
                && let Some(plan) = evaluate_build(&mut trials, &learner, build)
            {
                on_plan(build, &plan)?;
            }
            learner.learn(build);
        }
        Ok(Self {
            total_builds: builds.len(),
            warmup_builds,
            trials,
        })
    }

    /// Names the best trials for catching new failures. `recall` is that of `--recall`.
    pub fn advice(&self, recall: Option<f64>) -> Advice {
        let candidates: Vec<_> = self.trials.iter().filter_map(Trial::as_candidate).collect();
        // Every trial has the same failures.
        let builds = self.trials.iter().take(1).flat_map(|trial| &trial.builds);
        let evidence = AdviceEvidence {
            changelists: (self.total_builds - self.warmup_builds) as u32,
            breaking_changelists: builds
                .filter(|build| build.new_failures.failures > 0)
                .count(),
            simulated: false,
        };
        Advice::new(&candidates, evidence, recall)
    }
}

impl Trial {
    /// Starts a trial that has seen no build.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            planner: Planner::new(limits),
            builds: Vec::new(),
            builds_without_promise: 0,
            builds_without_fit: 0,
        }
    }

    /// Combines the metrics of all the builds so far.
    pub fn summary(&self) -> Summary {
        Summary::new(&self.builds)
    }

    /// Describes the trial for the advice, if there was a new failure to catch.
    fn as_candidate(&self) -> Option<Recommendation> {
        if !can_be_recommended(&self.limits) {
            return None;
        }
        let summary = self.summary();
        Some(Recommendation {
            name: limits_name(&self.limits),
            cut: Cadence::Commit.to_string(),
            recall: summary.new_failures.test_recall?,
            saved_against_affected: summary.time_saved?.value,
            toml: limits_toml(&self.limits),
        })
    }

    /// Adds a plan's metrics to the trial. `outcomes` has an entry for each test that the planner
    /// was given, which is `None` if the test's result was cached or unfinished.
    fn record_plan(&mut self, plan: &Plan, outcomes: &[Option<PlannedTest>]) {
        let mut tests = Vec::with_capacity(outcomes.len());
        for (targets, is_selected) in [(&plan.tests, true), (&plan.deferred, false)] {
            for target in targets {
                if let Some(outcome) = outcomes[target.place] {
                    tests.push(PlannedTest {
                        is_selected,
                        timeout: target.timeout,
                        ..outcome
                    });
                }
            }
        }
        self.builds.push(BuildMetrics::new(&tests));

        let mut notes = plan.notes.iter();
        let lacks_promise = notes.any(|note| matches!(note, Note::NoPromise(_) | Note::NoHistory));
        if self.limits.recall.is_some() && lacks_promise {
            self.builds_without_promise += 1;
        }
        if plan
            .notes
            .iter()
            .any(|note| matches!(note, Note::NothingFitted(_)))
        {
            self.builds_without_fit += 1;
        }
    }
}

/// Plans and scores one build in every trial, and returns the first trial's plan.
///
/// `learner` must not have learnt from the build yet.
pub(super) fn evaluate_build<'a>(
    trials: &mut [Trial],
    learner: &Learner,
    build: &'a Build,
) -> Option<Plan<'a>> {
    let typical_seconds = f64::from(learner.history.typical_seconds().unwrap_or(1.0));
    let mut targets = Vec::with_capacity(build.tests.len());
    let mut outcomes = Vec::with_capacity(build.tests.len());
    for test in &build.tests {
        targets.push(as_affected_target(test));
        outcomes.push(known_outcome(test, learner, typical_seconds));
    }
    let plans = trials.par_iter_mut().map(|trial| {
        let plan = trial
            .planner
            .plan(learner, &build.change, targets.clone(), Vec::new());
        trial.record_plan(&plan, &outcomes);
        plan
    });
    plans.reduce_with(|first, _later| first)
}

/// Returns how a test came out and what it cost, or `None` if it was cached or did not end.
fn known_outcome(
    test: &Observation,
    learner: &Learner,
    typical_seconds: f64,
) -> Option<PlannedTest> {
    if !test.has_run() {
        return None;
    }
    let seconds = match test.seconds {
        Some(seconds) => f64::from(seconds),
        None => learner
            .history
            .seconds(&test.label)
            .unwrap_or(typical_seconds),
    };
    Some(PlannedTest {
        seconds,
        has_failed: test.has_failed(),
        was_failing: learner.history.is_failing(&test.label),
        ..PlannedTest::default()
    })
}

/// Turns a recorded result into a planner's input, with a score from its distance alone.
///
/// Results do not say why a test was affected. `Reason::Global` keeps a planner from taking a test
/// at distance 1 for one that was itself edited.
fn as_affected_target(test: &Observation) -> AffectedTarget<'_> {
    let distance = test.distance.unwrap_or(0);
    let score = risk::rounded(risk::DECAY.powf(f64::from(distance.saturating_sub(1))));
    AffectedTarget {
        reached_by: test.reached_by,
        relevance: test.relevance,
        ..AffectedTarget::new(test.label.as_str(), distance, score, Reason::Global, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Policy;
    use crate::risk::ObservedStatus;
    use crate::risk::tests::made_up;

    /// Returns the plans for the last tenth of the builds, as text.
    fn last_plans(builds: &[Build], policy: Policy) -> Vec<String> {
        let limits = Limits {
            policy,
            recall: Some(0.6),
            ..Limits::default()
        };
        let mut plans = Vec::new();
        Evaluation::run(builds, 0.9, &[limits], &mut |_, plan| {
            plans.push(format!("{plan:?}"));
            Ok(())
        })
        .unwrap();
        plans
    }

    #[test]
    fn no_decision_depends_on_its_own_build_or_a_later_one() {
        let builds = made_up(8, 50);
        let mut altered = builds.clone();
        let last_tests = altered[47..].iter_mut().flat_map(|build| &mut build.tests);
        for test in last_tests.step_by(3) {
            test.status = ObservedStatus::Failed;
            test.seconds = Some(50.0);
        }
        for (name, policy) in Policy::ALL {
            let plans = last_plans(&builds, policy);
            let altered_plans = last_plans(&altered, policy);
            assert_eq!(plans[..3], altered_plans[..3], "{name}");
            assert_ne!(plans[3], altered_plans[3], "{name}");
        }
    }

    #[test]
    fn the_default_beats_the_simple_rules_and_keeps_its_recall() {
        let names = [
            "default",
            "random",
            "shortest",
            "last-failure",
            "name-similarity",
        ];
        let limits = names.map(|name| Limits {
            policy: name.parse().unwrap(),
            recall: Some(0.8),
            ..Limits::default()
        });
        let evaluation =
            Evaluation::run(&made_up(9, 300), 0.3, &limits, &mut |_, _| Ok(())).unwrap();
        let default = evaluation.trials[0].summary();
        assert!(default.time_saved.unwrap().value > 0.4);
        let default_apfdc = default.all_failures.apfdc.unwrap().value;
        for (name, trial) in names.into_iter().zip(&evaluation.trials) {
            let failures = trial.summary().all_failures;
            assert!(failures.test_recall.unwrap().value >= 0.8, "{name}");
            if name != "default" {
                assert!(failures.apfdc.unwrap().value < default_apfdc, "{name}");
            }
        }
    }
}
