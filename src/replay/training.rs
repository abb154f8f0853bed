//! The work of `tapsel train`.
//!
//! It fits the default policy on all the results in the store. On the way it validates that policy
//! on the newest builds, against a few simple rules and at several recalls.

use super::trial::{Trial, evaluate_build};
use crate::error::Result;
use crate::plan::{Limits, Policy};
use crate::project::ModelStore;
use crate::risk::{BreakageCount, FeatureGroup, Learner, Pair, SafeChanges, Timeout};

/// The share of the results, the newest, on which policies are validated.
const VALIDATION_SHARE: f64 = 0.3;
/// The most results to validate on, which bounds the time that validation takes.
const MAX_VALIDATED_RESULTS: u64 = 1_000_000;
/// The recalls at which the default policy is validated.
const RECALLS: [f64; 4] = [0.8, 0.9, 0.95, 0.99];
/// The default policy, and the baselines that its order is compared with.
const POLICIES: [Policy; 4] = [
    Policy::Default,
    Policy::HistoryFree,
    Policy::Shortest,
    Policy::LastFailure { window: 20 },
];

/// What was learnt from the store, and how well it did in validation.
pub struct Training {
    pub learner: Learner,
    /// The trials of the default policy and then of its baselines, with no test deferred.
    pub orders: Vec<Trial>,
    /// The trials of the default policy at each recall.
    pub recalls: Vec<Trial>,
    /// How much each group of features moves a test's predicted risk.
    pub importance: Vec<(FeatureGroup, f64)>,
    /// How the changes that the policy `safe-changes` called safe came out in its validation.
    pub safe_changes: Option<BreakageCount>,
    /// What the policy `pairs` found.
    pub pairs: Vec<Pair>,
    /// What the policy `timeouts` found.
    pub timeouts: Vec<Timeout>,
}

impl Training {
    /// Learns from every stored result again. `tick` is called to show progress.
    pub fn run(models: &ModelStore, tick: &(dyn Fn() + Sync)) -> Result<Self> {
        let mut trials = Vec::new();
        for policy in POLICIES {
            trials.push(Trial::new(Limits {
                policy,
                ..Limits::default()
            }));
        }
        for recall in RECALLS {
            trials.push(Trial::new(Limits {
                recall: Some(recall),
                ..Limits::default()
            }));
        }

        let learner = models.retrain(tick, |total_results| {
            let validated = (total_results as f64 * VALIDATION_SHARE) as u64;
            let warmup_results = total_results - validated.min(MAX_VALIDATED_RESULTS);
            let trials = &mut trials;
            // The store calls this for each build, just before the learner sees it.
            Box::new(move |learner, build| {
                if learner.history.results >= warmup_results && build.is_representative() {
                    evaluate_build(trials, learner, build);
                }
            })
        })?;

        let recalls = trials.split_off(POLICIES.len());
        Ok(Self {
            orders: trials,
            recalls,
            importance: learner.importance(),
            safe_changes: SafeChanges::find(&learner).map(|found| found.validated),
            pairs: Pair::find(&learner),
            timeouts: Timeout::find(&learner),
            learner,
        })
    }
}
