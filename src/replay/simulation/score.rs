//! How one setting did.

use itertools::Itertools;
use serde::Serialize;

use super::lab::SimulatedWorkers;
use super::runner::{Cost, Runner};
use super::watch::{Fate, Sighting};
use super::{Family, Setting};
use crate::plan::milestone::Position;
use crate::replay::past::Event;
use crate::replay::{Estimate, Figures, Measures};
use crate::results::TransitionKind;

#[derive(Serialize)]
pub struct Score {
    #[serde(skip)]
    pub setting: Setting,
    pub name: String,
    pub cut: String,
    pub family: Family,
    pub max_distance: Option<u32>,
    /// Whether its times and findings come from invented results.
    pub simulated: bool,
    /// The commits or milestones at which it ran a test.
    pub rounds: usize,
    pub test_runs: usize,
    pub test_seconds: Option<f64>,
    /// In test time if there are durations, or else in runs. Both are against testing at each commit.
    pub saved_against_affected: Option<f64>,
    pub saved_against_everything: Option<f64>,
    /// Absent if there are no results.
    pub findings: Option<Findings>,
}

#[derive(Serialize)]
pub struct Findings {
    pub runs_with_unknown_outcome: usize,
    pub breakages: Fates,
    pub fixes: Fates,
    /// The share of the breakages that it is known to have caught.
    pub recall: Option<Estimate>,
    /// Over the breakages that it found, late ones too.
    pub median_seconds_to_detection: Option<f64>,
    pub mean_suspects: Option<f64>,
    pub later: Later,
    pub order: Figures,
    /// The seconds to each detection, sorted.
    #[serde(skip)]
    pub delays: Vec<f64>,
    #[serde(skip)]
    pub rounds: Vec<Measures>,
}

#[derive(Serialize)]
pub struct Fates {
    pub caught: usize,
    pub late: usize,
    pub missed: usize,
    pub unknown: usize,
}

/// On the changelists after the warm-up.
#[derive(Serialize)]
pub struct Later {
    pub recall: Option<Estimate>,
    pub saved_against_affected: Option<f64>,
}

/// What all settings are held against.
pub struct Yardstick<'y> {
    pub everything: &'y [Cost],
    pub affected: &'y [Cost],
    /// The last position of the warm-up.
    pub warmup: Position,
    pub has_durations: bool,
    pub is_simulated: bool,
}

impl Yardstick<'_> {
    pub fn score(
        &self,
        Runner {
            setting,
            costs,
            lab,
            ..
        }: &Runner,
    ) -> Score {
        Score {
            setting: *setting,
            name: setting.name(),
            cut: setting.cadence.to_string(),
            family: setting.family(),
            max_distance: setting.limits.and_then(|limits| limits.max_distance),
            simulated: self.is_simulated,
            rounds: costs.iter().filter(|cost| cost.runs > 0).count(),
            test_runs: costs.iter().map(|cost| cost.runs).sum(),
            test_seconds: self
                .has_durations
                .then(|| costs.iter().map(|cost| cost.seconds).sum()),
            saved_against_affected: self.saved(costs, self.affected, 0),
            saved_against_everything: self.saved(costs, self.everything, 0),
            findings: lab.as_ref().map(|lab| self.findings(lab, costs)),
        }
    }

    fn saved(&self, own: &[Cost], other: &[Cost], after: Position) -> Option<f64> {
        let size = |cost: &Cost| {
            if self.has_durations {
                cost.seconds
            } else {
                cost.runs as f64
            }
        };
        let [own, other] = [own, other].map(|costs| {
            costs
                .iter()
                .filter(|it| it.position > after)
                .map(size)
                .sum::<f64>()
        });
        (other > 0.0).then(|| 1.0 - own / other)
    }

    fn findings(&self, lab: &SimulatedWorkers, costs: &[Cost]) -> Findings {
        let breakages = lab.watch.of_kind(TransitionKind::Breakage);
        let known = breakages
            .clone()
            .filter(|(_, sighting)| sighting.fate() != Fate::Unknown);
        let found = known
            .filter_map(|(_, sighting)| sighting.found)
            .collect_vec();
        let delays = found
            .iter()
            .map(|found| found.seconds)
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let suspects: usize = found.iter().map(|found| found.suspects).sum();
        Findings {
            runs_with_unknown_outcome: costs.iter().map(|cost| cost.unknown).sum(),
            breakages: Fates::of(breakages.clone()),
            fixes: Fates::of(lab.watch.of_kind(TransitionKind::Fix)),
            recall: recall(breakages.clone()),
            median_seconds_to_detection: delays.get(delays.len() / 2).copied(),
            mean_suspects: (!found.is_empty()).then(|| suspects as f64 / found.len() as f64),
            later: Later {
                recall: recall(breakages.filter(|(event, _)| event.from > self.warmup)),
                saved_against_affected: self.saved(costs, self.affected, self.warmup),
            },
            order: Figures::of(&lab.measures),
            delays,
            rounds: lab.measures.clone(),
        }
    }
}

impl Fates {
    pub fn total(&self) -> usize {
        self.caught + self.late + self.missed + self.unknown
    }

    fn of<'s>(all: impl Iterator<Item = (&'s Event, &'s Sighting)> + Clone) -> Self {
        let count = |fate: Fate| {
            all.clone()
                .filter(|(_, sighting)| sighting.fate() == fate)
                .count()
        };
        let [caught, late, missed, unknown] =
            [Fate::Caught, Fate::Late, Fate::Missed, Fate::Unknown].map(count);
        Self {
            caught,
            late,
            missed,
            unknown,
        }
    }
}

/// The tests that one changelist breaks are caught or missed together, so it is the unit of sampling.
fn recall<'s>(breakages: impl Iterator<Item = (&'s Event, &'s Sighting)>) -> Option<Estimate> {
    let fates = breakages
        .map(|(event, sighting)| (event.from, sighting.fate() == Fate::Caught))
        .sorted()
        .collect_vec();
    let counts = |all: &[(Position, bool)]| {
        (
            all.iter().filter(|it| it.1).count() as u32,
            all.len() as u32,
        )
    };
    Estimate::rate(fates.chunk_by(|a, b| a.0 == b.0).map(counts))
}
