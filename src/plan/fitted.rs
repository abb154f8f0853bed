//! A policy together with the model that it needs, fitted on recorded results.
//!
//! This is where each named policy turns what was known of a test before it ran into one number,
//! its merit. The default policy's models live in the learner, which keeps them up to date by
//! itself.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::policy::Policy;
use crate::risk::{
    Calibration, DECAY, Feature, Learner, Pair, SafeChanges, Svm, TestProfile, Timeout,
    TrainingSample, Trees,
};

/// The share of the samples, the newest, that a model does not see when a recall is to be
/// calibrated on them.
const HELD_OUT_SHARE: f64 = 0.3;
/// An SVM's margin is clamped to this before it is exponentiated, so that merits stay finite and
/// above zero.
const MAX_MARGIN: f64 = 60.0;
/// Under `last-execution`, the merit of a test that has never run. It is above that of any test
/// that has.
const NEVER_RUN_MERIT: f64 = 100.0;
/// Under `last-execution`, the builds since a test ran are divided by this, so that they only break
/// ties in days.
const TIE_BREAKER_SCALE: f64 = 1e6;

/// A policy, with whatever it has fitted.
pub struct FittedPolicy {
    pub policy: Policy,
    pub fit: Fit,
    /// How the model did on the samples that were held out, if any were.
    pub held_out: Option<Calibration>,
}

/// What a policy has fitted.
pub enum Fit {
    /// The policy is a fixed rule.
    NotNeeded,
    /// There is too little to fit, or what was found did not hold later on.
    Failed,
    Svm(Svm),
    Trees(Box<Trees>),
    SafeChanges(Box<SafeChanges>),
    Pairs(Vec<Pair>),
    /// The seconds past which a test nearly always fails, by its label.
    Timeouts(HashMap<String, f64>),
}

/// What all the tests of one change have in common.
pub struct ChangeContext {
    /// When the change was made, in seconds since 1970.
    pub time: i64,
    /// The values of the change's own features.
    pub features: Vec<f64>,
}

impl Fit {
    /// Fits what the policy needs. The models that rate single tests see only `samples`.
    fn new(policy: Policy, learner: &Learner, samples: &[&TrainingSample]) -> Self {
        match policy {
            Policy::Svm | Policy::SvmClassifier => match Svm::fit(samples) {
                Some(svm) => Self::Svm(svm),
                None => Self::Failed,
            },
            Policy::Trees(settings) => match Trees::for_tests(samples, settings.cost.into()) {
                Some(trees) => Self::Trees(Box::new(trees)),
                None => Self::Failed,
            },
            Policy::SafeChanges => match SafeChanges::find(learner) {
                Some(model) => Self::SafeChanges(Box::new(model)),
                None => Self::Failed,
            },
            Policy::Pairs => {
                let pairs = Pair::find(learner);
                if pairs.is_empty() {
                    return Self::Failed;
                }
                Self::Pairs(pairs)
            }
            Policy::Timeouts => {
                let timeouts = Timeout::find(learner);
                if timeouts.is_empty() {
                    return Self::Failed;
                }
                let by_label = timeouts
                    .into_iter()
                    .map(|timeout| (timeout.label, timeout.seconds));
                Self::Timeouts(by_label.collect())
            }
            _ => Self::NotNeeded,
        }
    }
}

impl FittedPolicy {
    /// Fits a policy on all that the learner has.
    pub fn new(policy: Policy, learner: &Learner) -> Self {
        Self {
            policy,
            fit: Fit::new(policy, learner, &learner.samples_with_examples()),
            held_out: None,
        }
    }

    /// Fits a policy for use with a recall. Its model does not see the newest samples, and is
    /// measured on them. `has_relevance` says whether the tests to be planned have a relevance.
    pub fn with_held_out(policy: Policy, learner: &Learner, has_relevance: bool) -> Self {
        let samples = learner.samples_with_examples();
        let held_out_count = (samples.len() as f64 * HELD_OUT_SHARE) as usize;
        let (newest, older) = samples.split_at(held_out_count);
        let mut fitted = Self {
            policy,
            fit: Fit::new(policy, learner, older),
            held_out: None,
        };
        if matches!(fitted.fit, Fit::Svm(_) | Fit::Trees(_)) {
            fitted.held_out = Some(fitted.calibration(learner, newest, has_relevance));
        }
        fitted
    }

    /// Whether the default policy's models order the tests, so that [`FittedPolicy::merit`] is not
    /// used.
    ///
    /// That is also so for a policy that could not be fitted, and for those that only leave tests
    /// out or set timeouts.
    pub fn uses_default_order(&self) -> bool {
        self.policy == Policy::Default
            || !matches!(self.fit, Fit::NotNeeded | Fit::Svm(_) | Fit::Trees(_))
    }

    /// Collects the merits that the failures of these samples had. The model must not have been
    /// fitted on them.
    pub fn calibration(
        &self,
        learner: &Learner,
        samples: &[&TrainingSample],
        has_relevance: bool,
    ) -> Calibration {
        if self.uses_default_order() {
            return Calibration::of_default(samples, &learner.recall_model, has_relevance);
        }
        Calibration::new(samples, has_relevance, |sample, common| {
            let change = ChangeContext {
                time: sample.time,
                features: sample.change.values(),
            };
            move |failure| self.merit(&common.restrict(failure.profile), &change)
        })
    }

    /// Rates a test. The merit is above zero, and higher for a test that is to run sooner.
    pub fn merit(&self, test: &TestProfile, change: &ChangeContext) -> f64 {
        match &self.fit {
            Fit::Svm(svm) if self.policy == Policy::SvmClassifier => {
                two_levels(svm.margin(test) > 0.0)
            }
            Fit::Svm(svm) => svm.margin(test).clamp(-MAX_MARGIN, MAX_MARGIN).exp(),
            Fit::Trees(trees) => trees.risk(&Trees::values(test, &change.features)),
            _ => merit_by_rule(self.policy, test, change),
        }
    }
}

/// The merit of a test under a policy that needs no model.
fn merit_by_rule(policy: Policy, test: &TestProfile, change: &ChangeContext) -> f64 {
    let feature = |feature: Feature| f64::from(test.features[feature]);
    let is_new = feature(Feature::New) > 0.0;
    match policy {
        Policy::Original => 1.0 / (1.0 + f64::from(test.place)),
        Policy::Random { seed } => {
            // A hash gives each change its own order, and every job of that change the same one.
            let seed = change.time as u64 ^ u64::from(seed) << 32;
            let hash = xxh3_64_with_seed(&test.key.to_le_bytes(), seed);
            (hash as f64 + 1.0) / u64::MAX as f64
        }
        Policy::Shortest => 1.0 / f64::from(test.seconds),
        Policy::Longest => f64::from(test.seconds),
        Policy::LastFailure { window } => 1.0 + f64::from(test.failures_in(window)),
        Policy::LastExecution if is_new => NEVER_RUN_MERIT,
        Policy::LastExecution => {
            1.0 + feature(Feature::IdleDays) + feature(Feature::IdleBuilds) / TIE_BREAKER_SCALE
        }
        Policy::TwoLevel { window, idle } => {
            let is_idle = test.idle_seconds > idle as i64;
            two_levels(is_new || is_idle || test.failures_in(window) > 0)
        }
        Policy::PathSimilarity => 1.0 + feature(Feature::ClosestPath),
        Policy::NameSimilarity => 1.0 + feature(Feature::ClosestName),
        // `distance`. A recall under `history-free` goes by this too, since a training sample keeps
        // no features that were computed without results.
        _ => DECAY.powf(-feature(Feature::Nearness)),
    }
}

/// The merit under a policy that only sorts tests into those that go first and the rest.
pub fn two_levels(goes_first: bool) -> f64 {
    if goes_first { 2.0 } else { 1.0 }
}
