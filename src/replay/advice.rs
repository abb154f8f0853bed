//! Recommends the cheapest setting that caught a given share of the breakages after the warm-up.
//!
//! It recommends nothing unless enough changelists broke a test for that share to be measured. In
//! a history of recorded builds, a build stands for a changelist and a new failure for a breakage.

use serde::Serialize;

use super::metrics::Estimate;
use crate::plan::{Limits, Policy};
use crate::risk::MIN_CALIBRATION_BUILDS;

/// The recalls for which the best setting is always named.
const USUAL_RECALLS: [f64; 3] = [0.9, 0.95, 0.99];
/// The recall that the advice aims for when `--recall` is not given.
const DEFAULT_RECALL_TARGET: f64 = 0.95;
/// The most breaking changelists that any target needs. It is as many as a recall of 0.99 does.
const MAX_NEEDED: f64 = 100.0;
/// Savings that differ by less than this share differ only by floating-point error.
const MIN_SAVING: f64 = 1e-6;

/// The best settings, and the evidence that there was for them.
#[derive(Serialize)]
pub struct Advice {
    /// The best setting for the user's own target.
    #[serde(flatten)]
    pub best: BestSetting,
    #[serde(flatten)]
    pub evidence: AdviceEvidence,
    /// The best setting for each of the usual recalls and for the user's own, the lowest first.
    pub by_recall: Vec<BestSetting>,
}

/// The history that the settings were judged on.
#[derive(Serialize)]
pub struct AdviceEvidence {
    /// How many changelists came after the warm-up.
    pub changelists: u32,
    /// How many of those broke a test.
    pub breaking_changelists: usize,
    /// Whether the results are invented.
    pub simulated: bool,
}

/// The cheapest setting that reached one recall.
#[derive(Serialize)]
pub struct BestSetting {
    pub recall_target: f64,
    /// How many breaking changelists it takes for the target to allow one miss.
    pub needed: usize,
    /// The setting, or `None` if the evidence is too little or none reached the target.
    pub choice: Option<Recommendation>,
}

/// A setting, and how it did after the warm-up.
#[derive(Clone, Serialize)]
pub struct Recommendation {
    pub name: String,
    pub cut: String,
    pub recall: Estimate,
    pub saved_against_affected: f64,
    /// Its lines for `tapsel.toml`. There are none for running all that is affected at each commit.
    pub toml: Vec<String>,
}

impl Advice {
    /// Chooses among `candidates`, which have the plainest first. `recall` is that of `--recall`.
    pub fn new(
        candidates: &[Recommendation],
        evidence: AdviceEvidence,
        recall: Option<f64>,
    ) -> Self {
        let best_at = |target: f64| BestSetting::new(candidates, &evidence, target);
        Self {
            best: best_at(recall.unwrap_or(DEFAULT_RECALL_TARGET)),
            by_recall: recall_targets(recall).into_iter().map(best_at).collect(),
            evidence,
        }
    }
}

impl BestSetting {
    /// Returns the choice, unless it costs as much as skipping nothing does.
    pub fn saving_choice(&self) -> Option<&Recommendation> {
        let choice = self.choice.as_ref()?;
        (choice.saved_against_affected >= MIN_SAVING).then_some(choice)
    }

    fn new(candidates: &[Recommendation], evidence: &AdviceEvidence, recall_target: f64) -> Self {
        let allows_one_miss = (1.0 / (1.0 - recall_target)).min(MAX_NEEDED).round() as usize;
        let needed = allows_one_miss.max(MIN_CALIBRATION_BUILDS);
        let mut choice = None;
        if evidence.breaking_changelists >= needed {
            // Savings are rounded, so that of the settings that cost the same the first wins.
            choice = candidates
                .iter()
                .filter(|candidate| candidate.recall.value >= recall_target)
                .min_by_key(|candidate| {
                    -(candidate.saved_against_affected / MIN_SAVING).round() as i64
                })
                .cloned();
        }
        Self {
            recall_target,
            needed,
            choice,
        }
    }
}

/// Lists the usual recalls and the user's own, the lowest first.
fn recall_targets(own: Option<f64>) -> Vec<f64> {
    let mut targets = USUAL_RECALLS.to_vec();
    targets.extend(own);
    targets.sort_by(f64::total_cmp);
    targets.dedup();
    targets
}

/// Lists the limits of `--recall` at each target, since they are the likeliest to be the best.
pub fn recall_limits(own: Option<f64>) -> impl Iterator<Item = Limits> {
    recall_targets(own).into_iter().map(|recall| Limits {
        recall: Some(recall),
        ..Limits::default()
    })
}

/// Whether putting some limits in `tapsel.toml` gives the saving that a replay measures. A live run
/// does not enforce the timeouts that it plans.
pub fn can_be_recommended(limits: &Limits) -> bool {
    limits.policy != Policy::Timeouts
}
