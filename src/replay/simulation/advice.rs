//! Recommends the cheapest setting that reached the recall target after the warm-up.
//!
//! It recommends nothing unless enough changelists broke a test for that recall to be measured.

use foldhash::HashSet;
use serde::Serialize;

use super::request::SimulationRequest;
use super::score::SettingScore;
use super::setting::SettingKind;
use crate::plan::milestone::Position;
use crate::replay::history::GroundTruth;
use crate::replay::metrics::Estimate;
use crate::results::TransitionKind;
use crate::risk::MIN_CALIBRATION_BUILDS;

/// The most breaking changelists that any target needs. It is as many as a recall of 0.99 does.
const MAX_NEEDED: f64 = 100.0;

/// A recommendation, and the evidence that there was for one.
#[derive(Serialize)]
pub struct Advice {
    pub recall_target: f64,
    /// How many changelists came after the warm-up.
    pub changelists: u32,
    /// How many of those broke a test.
    pub breaking_changelists: usize,
    /// How many breaking changelists it takes for the target to allow one miss.
    pub needed: usize,
    /// Whether the results are invented.
    pub simulated: bool,
    /// The best setting, or `None` if the evidence is too little or none reached the target.
    #[serde(rename = "choice")]
    pub recommendation: Option<Recommendation>,
}

/// A setting that reached the target, and how it did after the warm-up.
#[derive(Serialize)]
pub struct Recommendation {
    pub name: String,
    pub cut: String,
    pub recall: Estimate,
    pub saved_against_affected: f64,
    /// Its lines for `tapsel.toml`. There are none for running all that is affected at each commit.
    pub toml: Vec<String>,
}

impl Advice {
    /// Chooses among `scores`, by the changelists from after `warmup_end` to `last_position`.
    pub(super) fn new(
        request: &SimulationRequest,
        truth: Option<&GroundTruth>,
        scores: &[SettingScore],
        warmup_end: Position,
        last_position: Position,
    ) -> Self {
        let recall_target = request.recall_target();
        let breaking_changelists = truth.map_or(0, |truth| count_breaking(truth, warmup_end));
        let allows_one_miss = (1.0 / (1.0 - recall_target)).min(MAX_NEEDED).round() as usize;
        let needed = allows_one_miss.max(MIN_CALIBRATION_BUILDS);

        let mut recommendation = None;
        if breaking_changelists >= needed {
            // Savings are rounded to a millionth, so that of settings which differ only by
            // floating-point error the first wins. The plainest settings come first.
            recommendation = scores
                .iter()
                .filter_map(|score| Recommendation::if_on_target(score, request))
                .min_by_key(|candidate| -(candidate.saved_against_affected * 1e6).round() as i64);
        }
        Self {
            recall_target,
            changelists: last_position - warmup_end,
            breaking_changelists,
            needed,
            simulated: request.fault_model.is_some(),
            recommendation,
        }
    }
}

impl Recommendation {
    /// Describes a setting, if it selects tests and reached the recall target after the warm-up.
    fn if_on_target(score: &SettingScore, request: &SimulationRequest) -> Option<Self> {
        let after_warmup = &score.findings.as_ref()?.after_warmup;
        let recall = after_warmup.recall?;
        if score.kind == SettingKind::Everything || recall.value < request.recall_target() {
            return None;
        }
        Some(Self {
            name: score.name.clone(),
            cut: score.cut.clone(),
            recall,
            saved_against_affected: after_warmup.saved_against_affected?,
            toml: score.setting.toml_lines(request.configured_pace),
        })
    }
}

/// Counts the changelists after a position at which some test broke.
fn count_breaking(truth: &GroundTruth, after: Position) -> usize {
    let mut positions = HashSet::default();
    for transition in &truth.transitions {
        if transition.kind == TransitionKind::Breakage && transition.start > after {
            positions.insert(transition.start);
        }
    }
    positions.len()
}
