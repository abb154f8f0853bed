//! For each test, a run time past which it nearly always fails.

use itertools::Itertools;

use super::periods;
use super::traces::{PastRun, Trace};
use crate::risk::Learner;

/// The share of the runs past a limit that must have failed.
const PRECISION: f64 = 0.95;
/// Of runs past the limit and of passes, in the earlier period. The later one needs one of each.
const MIN_RUNS: usize = 5;
/// A limit stands this far above a run that passed, since run times vary.
const HEADROOM: f32 = 1.2;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Timeout {
    pub label: String,
    pub seconds: f64,
    /// In both periods: the runs that took longer, and those of them that failed.
    pub longer_runs: usize,
    pub failures: usize,
}

impl Timeout {
    /// Sorted by label.
    pub fn find(learner: &Learner) -> Vec<Timeout> {
        learner
            .traces
            .tests
            .values()
            .filter_map(limit)
            .sorted_by(|a, b| a.label.cmp(&b.label))
            .collect()
    }
}

fn limit(trace: &Trace) -> Option<Timeout> {
    let runs = trace
        .runs
        .iter()
        .copied()
        .filter(|run| run.seconds > 0.0)
        .collect_vec();
    let beyond = |runs: &[PastRun], limit: f32| {
        let longer = runs.iter().filter(|run| run.seconds > limit);
        (
            longer.clone().count(),
            longer.filter(|run| run.has_failed).count(),
        )
    };
    let holds = |runs: &[PastRun], limit: f32, fewest: usize| {
        let ((longer, failures), passes) = (
            beyond(runs, limit),
            runs.iter().filter(|run| !run.has_failed).count(),
        );
        longer.min(passes) >= fewest && failures as f64 >= PRECISION * longer as f64
    };
    let (earlier, later) = periods(&runs);
    let passes = earlier
        .iter()
        .filter(|run| !run.has_failed)
        .map(|run| run.seconds)
        .sorted_by(|a, b| b.total_cmp(a));
    // Only the slowest twentieth of the passes may be cut off, however often the test fails.
    let limits = passes
        .clone()
        .take(1 + passes.len() / 20)
        .map(|seconds| (seconds * HEADROOM * 10.0).ceil() / 10.0);
    let limit = limits
        .rev()
        .find(|limit| holds(earlier, *limit, MIN_RUNS))
        .filter(|it| holds(later, *it, 1))?;
    let (longer_runs, failures) = beyond(&runs, limit);
    let seconds = (f64::from(limit) * 10.0).round() / 10.0;
    Some(Timeout {
        label: trace.label.clone(),
        seconds,
        longer_runs,
        failures,
    })
}
