//! Sums up what one setting cost and found. The field names are those of the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::detection::{DetectionStatus, TrackedTransition};
use super::round::RoundCost;
use super::runner::SettingRunner;
use super::setting::{Setting, SettingKind};
use super::workers::SimulatedWorkers;
use crate::plan::milestone::{Pace, Position};
use crate::replay::advice::{Recommendation, can_be_recommended};
use crate::replay::metrics::{BuildMetrics, Estimate, Proportion, Summary, median};
use crate::results::TransitionKind;

/// How one setting did over some changelists.
#[derive(Serialize)]
pub struct SettingScore {
    #[serde(skip)]
    pub setting: Setting,
    pub name: String,
    /// The cadence, as `--cut` takes it.
    pub cut: String,
    #[serde(rename = "family")]
    pub kind: SettingKind,
    pub max_distance: Option<u32>,
    /// Whether its times and findings come from invented results.
    pub simulated: bool,
    /// How many rounds ran a test.
    pub rounds: usize,
    pub test_runs: usize,
    pub test_seconds: Option<f64>,
    /// The share saved against running the affected tests at each commit. It is of test time if
    /// there are durations, and otherwise of runs.
    pub saved_against_affected: Option<f64>,
    /// The share saved against running every test at each commit.
    pub saved_against_everything: Option<f64>,
    /// What it found, or `None` if there are no results.
    pub findings: Option<Findings>,
}

/// Which breakages and fixes a setting found, and how soon.
#[derive(Serialize)]
pub struct Findings {
    pub runs_with_unknown_outcome: usize,
    pub breakages: DetectionCounts,
    pub fixes: DetectionCounts,
    /// The share of the breakages that it is known to have caught.
    pub recall: Option<Estimate>,
    /// The median delay of the breakages that were caught or late.
    pub median_seconds_to_detection: Option<f64>,
    /// The mean number of changelists to choose a culprit among, for the same breakages.
    pub mean_suspects: Option<f64>,
    #[serde(rename = "later")]
    pub after_warmup: ScoreAfterWarmup,
    /// How well the tests were ordered within rounds.
    pub order: Summary,
    /// The seconds to the detection of each caught or late breakage, sorted.
    #[serde(skip)]
    pub delays: Vec<f64>,
    #[serde(skip)]
    pub round_metrics: Vec<BuildMetrics>,
}

/// How many transitions have each [`DetectionStatus`].
#[derive(Default, Serialize)]
pub struct DetectionCounts {
    pub caught: usize,
    pub late: usize,
    pub missed: usize,
    pub unknown: usize,
}

/// The recall and the saving on the changelists after the warm-up.
#[derive(Serialize)]
pub struct ScoreAfterWarmup {
    pub recall: Option<Estimate>,
    pub saved_against_affected: Option<f64>,
}

/// Scores settings against the two baselines.
#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    /// The costs of running every test at each commit.
    pub everything: &'a [RoundCost],
    /// The costs of running the affected tests at each commit.
    pub affected: &'a [RoundCost],
    /// The last position that the scores leave out. With 0 they cover the whole range.
    pub after: Position,
    /// The last position of the warm-up.
    pub warmup_end: Position,
    pub has_durations: bool,
    /// Whether the results are invented.
    pub is_simulated: bool,
}

impl Scorer<'_> {
    /// Scores a setting that has run all its rounds.
    pub fn score(&self, runner: &SettingRunner) -> SettingScore {
        let setting = runner.setting;
        let skipped = runner
            .costs
            .partition_point(|cost| cost.position <= self.after);
        let costs = &runner.costs[skipped..];
        let seconds = costs.iter().map(|cost| cost.seconds).sum();
        SettingScore {
            setting,
            name: setting.name(),
            cut: setting.cadence.to_string(),
            kind: setting.kind(),
            max_distance: setting.max_distance(),
            simulated: self.is_simulated,
            rounds: costs.iter().filter(|cost| cost.runs > 0).count(),
            test_runs: costs.iter().map(|cost| cost.runs).sum(),
            test_seconds: if self.has_durations {
                Some(seconds)
            } else {
                None
            },
            saved_against_affected: self.share_saved(costs, self.affected, self.after),
            saved_against_everything: self.share_saved(costs, self.everything, self.after),
            findings: runner
                .workers
                .as_ref()
                .map(|workers| self.findings(workers, costs)),
        }
    }

    /// Returns the share of the baseline's cost that was saved in the rounds after a position.
    fn share_saved(
        &self,
        costs: &[RoundCost],
        baseline: &[RoundCost],
        after: Position,
    ) -> Option<f64> {
        let baseline_total = self.total_cost(baseline, after);
        if baseline_total > 0.0 {
            Some(1.0 - self.total_cost(costs, after) / baseline_total)
        } else {
            None
        }
    }

    /// Adds up the rounds after a position, in seconds if there are durations, or else in runs.
    fn total_cost(&self, costs: &[RoundCost], after: Position) -> f64 {
        let mut total = 0.0;
        for cost in costs {
            if cost.position > after {
                total += if self.has_durations {
                    cost.seconds
                } else {
                    cost.runs as f64
                };
            }
        }
        total
    }

    /// Sums up what a setting's workers detected. `costs` are those of its last rounds.
    fn findings(&self, workers: &SimulatedWorkers, costs: &[RoundCost]) -> Findings {
        let transitions = |kind: TransitionKind| {
            let mut transitions = workers.detections.of_kind(kind);
            transitions.retain(|tracked| tracked.transition.start > self.after);
            transitions
        };
        let breakages = transitions(TransitionKind::Breakage);
        let round_metrics = &workers.round_metrics[workers.round_metrics.len() - costs.len()..];
        let mut delays = Vec::new();
        let mut suspects = 0;
        for breakage in &breakages {
            // With an unknown status, an earlier run may have shown it, so the delay is not known.
            if let Some(detection) = breakage.detection
                && breakage.status() != DetectionStatus::Unknown
            {
                delays.push(detection.delay_seconds);
                suspects += detection.suspects;
            }
        }
        delays.sort_by(f64::total_cmp);
        let mean_suspects = match delays.len() {
            0 => None,
            detected => Some(suspects as f64 / detected as f64),
        };

        Findings {
            runs_with_unknown_outcome: costs.iter().map(|cost| cost.unknown_outcomes).sum(),
            breakages: DetectionCounts::new(&breakages),
            fixes: DetectionCounts::new(&transitions(TransitionKind::Fix)),
            recall: recall(&breakages, self.after),
            median_seconds_to_detection: median(&delays),
            mean_suspects,
            after_warmup: ScoreAfterWarmup {
                recall: recall(&breakages, self.warmup_end),
                saved_against_affected: self.share_saved(costs, self.affected, self.warmup_end),
            },
            order: Summary::new(round_metrics),
            delays,
            round_metrics: round_metrics.to_vec(),
        }
    }
}

impl SettingScore {
    /// Describes the setting for the advice, if it selects tests and there was a breakage to catch.
    pub(super) fn as_candidate(&self, configured_pace: Pace) -> Option<Recommendation> {
        if !can_be_recommended(&self.setting.limits?) {
            return None;
        }
        Some(Recommendation {
            name: self.name.clone(),
            cut: self.cut.clone(),
            recall: self.findings.as_ref()?.recall?,
            saved_against_affected: self.saved_against_affected?,
            toml: self.setting.toml_lines(configured_pace),
        })
    }
}

impl DetectionCounts {
    /// Counts transitions by their status.
    fn new(transitions: &[&TrackedTransition]) -> Self {
        let mut counts = Self::default();
        for transition in transitions {
            match transition.status() {
                DetectionStatus::Caught => counts.caught += 1,
                DetectionStatus::Late => counts.late += 1,
                DetectionStatus::Missed => counts.missed += 1,
                DetectionStatus::Unknown => counts.unknown += 1,
            }
        }
        counts
    }

    /// Returns how many transitions there were.
    pub fn total(&self) -> usize {
        self.caught + self.late + self.missed + self.unknown
    }
}

/// Estimates the share of the breakages after a position that were caught.
///
/// The tests that one changelist breaks are caught or missed together, so they make one sample.
fn recall(breakages: &[&TrackedTransition], after: Position) -> Option<Estimate> {
    let mut by_changelist: BTreeMap<Position, Proportion> = BTreeMap::new();
    for breakage in breakages {
        let position = breakage.transition.start;
        if position <= after {
            continue;
        }
        let sample = by_changelist
            .entry(position)
            .or_insert(Proportion::new(0, 0));
        sample.whole += 1.0;
        if breakage.status() == DetectionStatus::Caught {
            sample.part += 1.0;
        }
    }
    let samples: Vec<Proportion> = by_changelist.into_values().collect();
    Estimate::rate(&samples)
}
