//! Tries policies on recorded builds. Each build is planned first and learnt from after.

use rayon::prelude::*;

use super::{Figures, Measures, Try};
use crate::affected::Reason;
use crate::error::Result;
use crate::plan::{AffectedTarget, Limits, Note, Plan, Planner};
use crate::risk::{self, Build, Learner, Observation};

/// Takes the plan that the first trial made for each build.
pub type Decisions<'d> = dyn FnMut(&Build, &Plan) -> Result<()> + Send + 'd;

/// One set of selection flags, and how it has done so far.
pub struct Trial {
    pub limits: Limits,
    planner: Planner,
    pub builds: Vec<Measures>,
    /// In how many builds there was too little evidence for a recall, and nothing was left out for it.
    pub unpromised: usize,
    /// In how many the default stood in for the policy.
    pub unfitted: usize,
}

pub struct Replay {
    pub builds: usize,
    /// How many builds were only learnt from.
    pub warmup: usize,
    pub trials: Vec<Trial>,
}

/// `warmup` is the share of the builds, at the start, that is not judged.
pub fn replay(
    builds: &[Build],
    warmup: f64,
    limits: &[Limits],
    decisions: &mut Decisions,
) -> Result<Replay> {
    let warmup = (warmup * builds.len() as f64) as usize;
    let (mut learner, mut trials) = (
        Learner::default(),
        limits.iter().copied().map(Trial::new).collect::<Vec<_>>(),
    );
    for (number, build) in builds.iter().enumerate() {
        if number >= warmup {
            Trial::try_all(&mut trials, &learner, build)
                .map_or(Ok(()), |plan| decisions(build, &plan))?;
        }
        learner.learn(build);
    }
    Ok(Replay {
        builds: builds.len(),
        warmup,
        trials,
    })
}

impl Trial {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            planner: Planner::new(limits),
            builds: Vec::new(),
            unpromised: 0,
            unfitted: 0,
        }
    }

    /// `learner` must not have learnt the build yet. Returns the first trial's plan.
    pub fn try_all<'b>(
        trials: &mut [Trial],
        learner: &Learner,
        build: &'b Build,
    ) -> Option<Plan<'b>> {
        let picks: Vec<AffectedTarget> = build.tests.iter().map(pick).collect();
        let typical = learner.history.typical_seconds().unwrap_or(1.0);
        let observe = |test: &Observation| {
            let seconds = test
                .seconds
                .map(f64::from)
                .or_else(|| learner.history.seconds(&test.label));
            let (has_failed, was_failing) =
                (test.has_failed(), learner.history.is_failing(&test.label));
            Try {
                seconds: seconds.unwrap_or(typical.into()),
                has_failed,
                was_failing,
                ..Try::default()
            }
        };
        let observed: Vec<Option<Try>> = build
            .tests
            .iter()
            .map(|it| it.has_run().then(|| observe(it)))
            .collect();
        let plans = trials.par_iter_mut().map(|trial| {
            let plan = trial
                .planner
                .plan(learner, &build.change, picks.clone(), Vec::new());
            trial.measure(&plan, &observed);
            plan
        });
        plans.reduce_with(|first, _| first)
    }

    pub fn figures(&self) -> Figures {
        Figures::of(&self.builds)
    }

    /// A test that was cached or did not end has no cost and no outcome, and so is not measured.
    fn measure(&mut self, plan: &Plan, observed: &[Option<Try>]) {
        let picks = plan
            .tests
            .iter()
            .map(|pick| (pick, true))
            .chain(plan.deferred.iter().map(|pick| (pick, false)));
        let tries = picks.filter_map(|(pick, is_selected)| {
            Some(Try {
                is_selected,
                timeout: pick.timeout,
                ..observed[pick.place]?
            })
        });
        self.builds.push(Measures::of(&tries.collect::<Vec<_>>()));
        let is_unpromised = |note: &Note| matches!(note, Note::NoPromise(_) | Note::NoHistory);
        self.unpromised +=
            usize::from(self.limits.recall.is_some() && plan.notes.iter().any(is_unpromised));
        self.unfitted += usize::from(
            plan.notes
                .iter()
                .any(|note| matches!(note, Note::NothingFitted(_))),
        );
    }
}

/// Results do not say why a test was affected, so none counts as changed by its distance.
fn pick(test: &Observation) -> AffectedTarget<'_> {
    let distance = test.distance.unwrap_or(0);
    let score = risk::rounded(risk::DECAY.powf(f64::from(distance.max(1) - 1)));
    AffectedTarget {
        reached_by: test.reached_by,
        ..AffectedTarget::new(test.label.as_str(), distance, score, Reason::Global, "")
    }
}
