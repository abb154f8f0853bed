//! Keeps the last runs of the tests that fail, one by one.
//!
//! FastLane's pairs and timeouts are found in single runs, which decayed sums do not keep.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::keys::test_key;
use crate::risk::build::Build;

/// Past this number, the quarter of the tests that fail least loses its logs.
const MAX_TESTS: usize = 600;
/// A log keeps this many runs.
const MAX_RUNS: usize = 500;
/// A log's failure rate is taken over this many builds more than it spans, so that one recent
/// failure does not outrank a long record.
const SMOOTHING_BUILDS: u32 = 100;

/// The logs of the tests that have failed lately.
///
/// A test's log starts at its first failure, and is dropped when no failure is left in it.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct RunLogs {
    by_test: HashMap<u64, RunLog>,
}

/// The last runs of one test.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct RunLog {
    pub label: String,
    /// The runs, the oldest first.
    pub runs: VecDeque<PastRun>,
    /// How many of the runs failed.
    pub failures: usize,
}

/// One run of a test.
#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct PastRun {
    /// The number of its build.
    pub build: u32,
    /// How long it ran, or zero if that is not known.
    pub seconds: f32,
    pub has_failed: bool,
}

impl RunLogs {
    /// The logs, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &RunLog> {
        self.by_test.values()
    }

    /// Adds the runs of the build with this number.
    pub fn add(&mut self, build: &Build, number: u32) {
        for test in build.tests.iter().filter(|test| test.has_run()) {
            let key = test_key(&test.label);
            if test.has_failed() {
                self.by_test.entry(key).or_insert_with(|| RunLog {
                    label: test.label.to_string(),
                    ..RunLog::default()
                });
            }
            let Some(log) = self.by_test.get_mut(&key) else {
                continue;
            };
            log.push(PastRun {
                build: number,
                seconds: test.seconds.unwrap_or(0.0),
                has_failed: test.has_failed(),
            });
            if log.failures == 0 {
                self.by_test.remove(&key);
            }
        }
        if self.by_test.len() > MAX_TESTS {
            self.keep_most_failing(number);
        }
    }

    /// Drops the logs with the lowest failure rates, as of the build with this number.
    fn keep_most_failing(&mut self, number: u32) {
        let mut keys: Vec<u64> = self.by_test.keys().copied().collect();
        keys.sort_by(|a, b| {
            let rate_of_a = self.by_test[a].failures_per_build(number);
            let rate_of_b = self.by_test[b].failures_per_build(number);
            rate_of_b.total_cmp(&rate_of_a).then(a.cmp(b))
        });
        for key in &keys[MAX_TESTS / 4 * 3..] {
            self.by_test.remove(key);
        }
    }
}

impl RunLog {
    /// Appends a run, and drops the oldest if the log is full.
    fn push(&mut self, run: PastRun) {
        if self.runs.len() == MAX_RUNS
            && let Some(dropped) = self.runs.pop_front()
        {
            self.failures -= usize::from(dropped.has_failed);
        }
        self.runs.push_back(run);
        self.failures += usize::from(run.has_failed);
    }

    /// Its failures for each build from its first run to the build with this number.
    fn failures_per_build(&self, number: u32) -> f64 {
        self.failures as f64 / f64::from(number - self.runs[0].build + SMOOTHING_BUILDS)
    }
}
