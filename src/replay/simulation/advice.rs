//! The cheapest setting that met a recall on the later part of the history.

use itertools::Itertools;
use serde::Serialize;

use super::{Request, Score};
use crate::plan::milestone::Position;
use crate::replay::Estimate;
use crate::replay::past::Truth;
use crate::results::TransitionKind;
use crate::risk::MIN_CALIBRATION_BUILDS;

/// As many breaking changelists as a recall of 0.99 needs. No higher one asks for more.
const MAX_NEEDED: f64 = 100.0;

#[derive(Serialize)]
pub struct Advice {
    pub recall_target: f64,
    /// The size of the later part, and how many of its changelists broke a test.
    pub changelists: u32,
    pub breaking_changelists: usize,
    /// So many that the target allows one of them to be missed.
    pub needed: usize,
    pub simulated: bool,
    /// Absent if the evidence is too little.
    pub choice: Option<Choice>,
}

#[derive(Serialize)]
pub struct Choice {
    pub name: String,
    pub cut: String,
    pub recall: Estimate,
    pub saved_against_affected: f64,
    /// Empty if no flag did better than running all that is affected.
    pub toml: Vec<String>,
}

impl Advice {
    pub(super) fn new(
        request: &Request,
        truth: Option<&Truth>,
        scores: &[Score],
        warmup: Position,
        end: Position,
    ) -> Self {
        let (target, events) = (
            request.target(),
            truth.map_or(&[][..], |truth| &truth.events),
        );
        let later = events
            .iter()
            .filter(|event| event.kind == TransitionKind::Breakage && event.from > warmup);
        let breaking_changelists = later.map(|event| event.from).unique().count();
        let needed =
            ((1.0 / (1.0 - target)).min(MAX_NEEDED).round() as usize).max(MIN_CALIBRATION_BUILDS);
        let choices = scores
            .iter()
            .filter(|score| score.setting.limits.is_some())
            .filter_map(|score| {
                let later = &score.findings.as_ref()?.later;
                Some(Choice {
                    name: score.name.clone(),
                    cut: score.cut.clone(),
                    recall: later.recall.filter(|recall| recall.value >= target)?,
                    saved_against_affected: later.saved_against_affected?,
                    toml: score.setting.toml(request.due),
                })
            });
        // Of settings that cost the same but for rounding, the first is the plainest.
        let best =
            choices.min_by_key(|choice| -(choice.saved_against_affected * 1e6).round() as i64);
        Self {
            recall_target: target,
            changelists: end - warmup,
            breaking_changelists,
            needed,
            simulated: request.faults.is_some(),
            choice: best.filter(|_| breaking_changelists >= needed),
        }
    }
}
