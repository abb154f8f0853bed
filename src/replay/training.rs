//! Fits the default policy on a store's results, and judges it on the later ones.

use super::Trial;
use crate::error::Result;
use crate::plan::{Limits, Policy};
use crate::project::ModelStore;
use crate::risk::{BreakageCount, FeatureGroup, Learner, Pair, SafeChanges, Timeout};

/// The share of the results, the newest, on which policies are judged, and a bound on the time that this takes.
const VALIDATION: f64 = 0.3;
const MAX_VALIDATED: u64 = 1_000_000;
const RECALLS: [f64; 4] = [0.8, 0.9, 0.95, 0.99];
const RIVALS: [Policy; 3] = [
    Policy::HistoryFree,
    Policy::Shortest,
    Policy::LastFailure { window: 20 },
];

pub struct Training {
    pub learner: Learner,
    /// The default policy and then its rivals, with nothing left out.
    pub orders: Vec<Trial>,
    /// The default policy at each recall.
    pub recalls: Vec<Trial>,
    pub importance: Vec<(FeatureGroup, f64)>,
    /// The changes that were called safe when they were checked.
    pub safe_changes: Option<BreakageCount>,
    pub pairs: Vec<Pair>,
    pub timeouts: Vec<Timeout>,
}

impl Training {
    pub fn run(memory: &ModelStore, tick: &(dyn Fn() + Sync)) -> Result<Self> {
        let orders = [Policy::Default]
            .into_iter()
            .chain(RIVALS)
            .map(|policy| Limits {
                policy,
                ..Limits::default()
            });
        let recalls = RECALLS.map(|recall| Limits {
            recall: Some(recall),
            ..Limits::default()
        });
        let mut trials: Vec<Trial> = orders.chain(recalls).map(Trial::new).collect();
        let learner = memory.retrain(tick, |results| {
            let (warmup, trials) = (
                results - MAX_VALIDATED.min((results as f64 * VALIDATION) as u64),
                &mut trials,
            );
            Box::new(move |learner, build| {
                if learner.history.results >= warmup && build.is_representative() {
                    Trial::try_all(trials, learner, build);
                }
            })
        })?;
        let recalls = trials.split_off(trials.len() - RECALLS.len());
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
