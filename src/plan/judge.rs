//! What each policy makes of a test: one number, from what was known before the test ran.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Policy;
use crate::risk::{
    Calibration, DECAY, Feature, Learner, Pair, SafeChanges, Svm, TestProfile, Timeout,
    TrainingSample, Trees,
};

/// The share of the lessons, the newest, that a model does not see when it is to be calibrated on them.
const HELD_OUT: f64 = 0.3;

/// A policy, with whatever it has to fit.
pub struct FittedPolicy {
    pub policy: Policy,
    pub fit: Fit,
    /// How the model did on the lessons that were held out.
    pub held_out: Option<Calibration>,
}

pub enum Fit {
    Needless,
    /// There is too little to fit, or what was found did not hold later on.
    Failed,
    Svm(Svm),
    Trees(Box<Trees>),
    SafeChanges(Box<SafeChanges>),
    Pairs(Vec<Pair>),
    /// By label.
    Timeouts(HashMap<String, f64>),
}

/// What the tests of one change share.
pub struct Setting {
    pub time: i64,
    /// The change's own signals.
    pub change: Vec<f64>,
}

impl FittedPolicy {
    pub fn new(policy: Policy, learner: &Learner, needs_evidence: bool) -> Self {
        let lessons = learner.samples_with_examples();
        let (later, earlier) = lessons
            .split_at(usize::from(needs_evidence) * (lessons.len() as f64 * HELD_OUT) as usize);
        let fit = match policy {
            Policy::Svm | Policy::SvmClassifier => Svm::fit(earlier).map(Fit::Svm),
            Policy::Trees(asml) => Trees::for_tests(earlier, asml.cost.into())
                .map(Box::new)
                .map(Fit::Trees),
            Policy::SafeChanges => SafeChanges::find(learner)
                .map(Box::new)
                .map(Fit::SafeChanges),
            Policy::Pairs => Some(Pair::find(learner))
                .filter(|pairs| !pairs.is_empty())
                .map(Fit::Pairs),
            Policy::Timeouts => {
                let limits: HashMap<_, _> = Timeout::find(learner)
                    .into_iter()
                    .map(|it| (it.label, it.seconds))
                    .collect();
                (!limits.is_empty()).then_some(Fit::Timeouts(limits))
            }
            _ => Some(Fit::Needless),
        };
        let mut judge = Self {
            policy,
            fit: fit.unwrap_or(Fit::Failed),
            held_out: None,
        };
        if needs_evidence && matches!(judge.fit, Fit::Svm(_) | Fit::Trees(_)) {
            judge.held_out = Some(judge.evidence(later));
        }
        judge
    }

    /// Whether the default policy's models stand in for [`FittedPolicy::merit`].
    pub fn defers_to_default(&self) -> bool {
        self.policy == Policy::Default
            || !matches!(self.fit, Fit::Needless | Fit::Svm(_) | Fit::Trees(_))
    }

    /// The merits that the failures of these lessons had. No model may have been fitted on them beforehand.
    pub fn evidence(&self, lessons: &[&TrainingSample]) -> Calibration {
        if self.defers_to_default() {
            return Calibration::of_default(lessons);
        }
        Calibration::new(lessons, |lesson, failure| {
            self.merit(
                &failure.profile,
                &Setting {
                    time: lesson.time,
                    change: lesson.change.values(),
                },
            )
        })
    }

    /// Above zero, and higher for a test that is to run sooner.
    pub fn merit(&self, test: &TestProfile, setting: &Setting) -> f64 {
        let signal = |signal: Feature| f64::from(test.features[signal]);
        let is_new = signal(Feature::New) > 0.0;
        match (self.policy, &self.fit) {
            (Policy::SvmClassifier, Fit::Svm(svm)) => 1.0 + f64::from(svm.margin(test) > 0.0),
            (_, Fit::Svm(svm)) => svm.margin(test).clamp(-60.0, 60.0).exp(),
            (_, Fit::Trees(trees)) => trees.risk(&Trees::values(test, &setting.change)),
            (Policy::Original, _) => 1.0 / (1.0 + f64::from(test.place)),
            (Policy::Random { seed }, _) => {
                let hash = xxh3_64_with_seed(
                    &test.key.to_le_bytes(),
                    setting.time as u64 ^ u64::from(seed) << 32,
                );
                (hash as f64 + 1.0) / u64::MAX as f64
            }
            (Policy::Shortest, _) => 1.0 / f64::from(test.seconds),
            (Policy::Longest, _) => f64::from(test.seconds),
            (Policy::LastFailure { window }, _) => 1.0 + f64::from(test.failures_in(window)),
            (Policy::LastExecution, _) if is_new => 100.0,
            (Policy::LastExecution, _) => {
                1.0 + signal(Feature::IdleDays) + signal(Feature::IdleBuilds) / 1e6
            }
            (Policy::TwoLevel { window, idle }, _) => {
                let is_idle = test.idle_seconds > idle as i64;
                1.0 + f64::from(is_new || is_idle || test.failures_in(window) > 0)
            }
            (Policy::PathSimilarity, _) => 1.0 + signal(Feature::ClosestPath),
            (Policy::NameSimilarity, _) => 1.0 + signal(Feature::ClosestName),
            // By distance. That is also all that recorded results keep of the history-free score.
            _ => DECAY.powf(-signal(Feature::Nearness)),
        }
    }
}
