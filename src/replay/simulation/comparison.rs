//! Chooses the settings that a simulation compares.
//!
//! Running every test and running the affected ones are always there, as baselines, and so are the
//! user's own flags. The rest come from `--compare`, or else from the defaults in this file.

use super::request::SimulationRequest;
use super::setting::{Cadence, Setting};
use crate::plan::{Limits, Policy};
use crate::replay::advice::recall_limits;
use crate::replay::history::GroundTruth;

/// The index of the setting that runs every test at each commit.
pub const EVERYTHING: usize = 0;
/// The index of the setting that runs the affected tests at each commit.
pub const AFFECTED: usize = 1;

/// The policies that are compared by default, when there are results.
const POLICIES: [Policy; 4] = [
    Policy::HistoryFree,
    Policy::Random { seed: 0 },
    Policy::Shortest,
    Policy::LastFailure { window: 20 },
];
/// The distance cutoffs at each commit with no results, where each costs only a count.
const COMMIT_CUTOFFS: [u32; 18] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 25, 30, 40, 50,
];
/// The cutoffs in milestones with no results. They are fewer because each keeps a ledger.
const MILESTONE_CUTOFFS: [u32; 5] = [2, 4, 6, 8, 10];
/// With results, the cutoffs are those that keep these shares of the affected tests.
const CUTOFF_QUANTILES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
/// With results, the two cutoffs that Memon et al. (2017) tried at Google are compared too.
const GOOGLE_CUTOFFS: [u32; 2] = [6, 10];
/// The budgets, as shares of the time that a changelist's affected tests take on average.
const BUDGET_SHARES: [f64; 2] = [0.25, 1.0];

/// Lists the settings to compare, each once. [`EVERYTHING`] and [`AFFECTED`] come first.
pub fn settings_to_compare(
    request: &SimulationRequest,
    truth: Option<&GroundTruth>,
    changelists: u32,
) -> Vec<Setting> {
    let mut cadences = request.cadences.clone();
    if cadences.is_empty() {
        cadences.push(Cadence::Commit);
    }
    let mut settings = vec![
        Setting::everything(Cadence::Commit),
        Setting::affected(Cadence::Commit),
    ];
    for cadence in cadences {
        let compared = if !request.compared.is_empty() {
            request.compared.clone()
        } else if let Some(truth) = truth {
            defaults_with_results(truth, changelists, request.limits.recall)
        } else if cadence == Cadence::Commit {
            distance_limits(&COMMIT_CUTOFFS)
        } else {
            distance_limits(&MILESTONE_CUTOFFS)
        };
        add_if_new(&mut settings, Setting::everything(cadence));
        add_if_new(&mut settings, Setting::affected(cadence));
        for limits in compared {
            add_if_new(&mut settings, Setting::new(limits, cadence));
        }
        add_if_new(&mut settings, Setting::new(request.limits, cadence));
    }
    if request.cadences.is_empty() && request.compared.is_empty() {
        add_if_new(&mut settings, Setting::affected(Cadence::Due));
    }
    settings
}

/// Appends a setting, unless the list already has it.
fn add_if_new(settings: &mut Vec<Setting>, setting: Setting) {
    if !settings.iter().any(|other| other.is_same_as(&setting)) {
        settings.push(setting);
    }
}

/// Makes the limits of `--max-distance` for each cutoff.
fn distance_limits(cutoffs: &[u32]) -> Vec<Limits> {
    cutoffs
        .iter()
        .map(|cutoff| Limits {
            max_distance: Some(*cutoff),
            ..Limits::default()
        })
        .collect()
}

/// Lists the default cutoffs, budgets, recalls and policies for a history that has results.
fn defaults_with_results(
    truth: &GroundTruth,
    changelists: u32,
    recall: Option<f64>,
) -> Vec<Limits> {
    let mut cutoffs = GOOGLE_CUTOFFS.to_vec();
    for share in CUTOFF_QUANTILES {
        if let Some(distance) = truth.index.distances.quantile(share) {
            cutoffs.push(distance);
        }
    }
    cutoffs.sort_unstable();
    let mut defaults = distance_limits(&cutoffs);

    if truth.results.has_durations() {
        let mut affected_seconds = 0.0;
        for test in truth.index.tests() {
            let runs = truth.index.times_affected(test) as f64;
            affected_seconds += runs * truth.results.expected_seconds(test);
        }
        for share in BUDGET_SHARES {
            let seconds = round_budget(share * affected_seconds / f64::from(changelists));
            defaults.push(Limits {
                budget: Some(seconds),
                ..Limits::default()
            });
        }
    }
    defaults.extend(recall_limits(recall));
    for policy in POLICIES {
        defaults.push(Limits {
            policy,
            ..Limits::default()
        });
    }
    defaults
}

/// Rounds to one significant digit of hours, minutes or seconds, as a person would write a budget.
fn round_budget(seconds: f64) -> f64 {
    let unit = match seconds {
        3600.0.. => 3600.0,
        60.0.. => 60.0,
        _ => 1.0,
    };
    let exponent = (seconds / unit).max(1.0).log10().floor();
    let step = unit * 10_f64.powf(exponent);
    (seconds / step).round().max(1.0) * step
}
