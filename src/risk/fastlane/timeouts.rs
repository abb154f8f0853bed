//! Finds, for each test, a run time past which it nearly always fails.

use super::split::Split;
use crate::risk::history::{PastRun, RunLog};
use crate::risk::learner::Learner;

/// The share of the runs past a limit that must have failed.
const MIN_PRECISION: f64 = 0.95;
/// The runs past the limit, and also the passes, that the training period must have. The validation
/// period needs one of each.
const MIN_TRAINING_RUNS: usize = 5;
/// A limit is this many times the duration of a run that passed, since run times vary.
const HEADROOM: f32 = 1.2;
/// A limit may cut off the slowest one in this many passes, however often the test fails.
const PASSES_PER_CUT: usize = 20;

/// A time limit for a test. The fields are those of `tapsel train --format json`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Timeout {
    pub label: String,
    pub seconds: f64,
    /// How many runs took longer, in training and validation together.
    pub longer_runs: usize,
    /// How many of those failed.
    pub failures: usize,
}

/// The runs that took longer than a limit.
#[derive(Default)]
struct LongRuns {
    count: usize,
    failures: usize,
}

impl Timeout {
    /// Finds the tests that have a limit, sorted by label.
    pub fn find(learner: &Learner) -> Vec<Timeout> {
        let mut timeouts: Vec<Timeout> = learner.run_logs.iter().filter_map(Self::of).collect();
        timeouts.sort_by(|a, b| a.label.cmp(&b.label));
        timeouts
    }

    /// Returns the lowest limit that holds in training, if it also holds in validation.
    fn of(log: &RunLog) -> Option<Timeout> {
        let mut runs: Vec<PastRun> = log.runs.iter().copied().collect();
        runs.retain(|run| run.seconds > 0.0);
        let split = Split::new(&runs);
        let limit = candidate_limits(split.training)
            .into_iter()
            .find(|limit| holds(split.training, *limit, MIN_TRAINING_RUNS))?;
        if !holds(split.validation, limit, 1) {
            return None;
        }
        let longer = long_runs(&runs, limit);
        Some(Timeout {
            label: log.label.clone(),
            // Rounding again removes the error of the conversion from `f32`.
            seconds: (f64::from(limit) * 10.0).round() / 10.0,
            longer_runs: longer.count,
            failures: longer.failures,
        })
    }
}

/// Lists a limit above each of the slowest passes, in tenths of a second and the lowest first.
fn candidate_limits(runs: &[PastRun]) -> Vec<f32> {
    let passes = runs.iter().filter(|run| !run.has_failed);
    let mut durations: Vec<f32> = passes.map(|run| run.seconds).collect();
    durations.sort_by(|a, b| b.total_cmp(a));
    durations.truncate(1 + durations.len() / PASSES_PER_CUT);
    let lowest_first = durations.into_iter().rev();
    lowest_first
        .map(|seconds| (seconds * HEADROOM * 10.0).ceil() / 10.0)
        .collect()
}

/// Whether nearly all runs past a limit failed, with `min_runs` such runs and as many passes.
fn holds(runs: &[PastRun], limit: f32, min_runs: usize) -> bool {
    let longer = long_runs(runs, limit);
    let passes = runs.iter().filter(|run| !run.has_failed).count();
    longer.count.min(passes) >= min_runs
        && longer.failures as f64 >= MIN_PRECISION * longer.count as f64
}

/// Counts the runs that took longer than a limit.
fn long_runs(runs: &[PastRun], limit: f32) -> LongRuns {
    let mut longer = LongRuns::default();
    for run in runs.iter().filter(|run| run.seconds > limit) {
        longer.count += 1;
        longer.failures += usize::from(run.has_failed);
    }
    longer
}
