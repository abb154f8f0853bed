//! What the history keeps for one test: its duration, and its failures as decayed sums.
//!
//! A decayed sum is multiplied by a constant factor at each run of the test, before that run's
//! value is added. It weighs recent runs most, and needs no list of runs.

use crate::risk::build::{Observation, ObservedStatus, Recency};
use crate::risk::statistics::decay;

/// The half-life of each decayed failure rate, in runs of the test.
pub const HALF_LIVES: [f32; 4] = [1.5, 6.0, 25.0, 150.0];
/// The decay factor for each half-life: `0.5 ^ (1 / half_life)`.
const DECAYS: [f32; 4] = [0.629_960_5, 0.890_898_7, 0.972_654_9, 0.995_389_7];
/// The index of the longest half-life, which the sums that have only one half-life use.
pub const LONGEST_HALF_LIFE: usize = 3;
const SLOW_DECAY: f32 = DECAYS[LONGEST_HALF_LIFE];
/// The decay factor of a test's actual and expected share of the failures.
const SHARE_DECAY: f32 = 0.97;
/// The weight of the newest duration in the moving average.
const DURATION_SMOOTHING: f32 = 0.3;
/// A test that fails this often in a row is broken, however flaky it is.
const MIN_BROKEN_STREAK: u32 = 3;
/// How many failures one flake casts doubt on.
const FAILURES_PER_FLAKE: f32 = 3.0;

/// The record of one test.
///
/// It is small, since every plan loads all records. Most tests never fail, so the statistics of
/// failures are boxed, and unknown values have sentinels in place of an `Option`.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TestStats {
    /// The latest time at which it ran.
    pub last_time: i64,
    /// The number of the last build in which it ran.
    pub last_build: u32,
    /// The shortened commit of its newest result, or zero if that is not known.
    pub newest_commit: u64,
    /// A hash of the code and the options of its last run, or zero if they are not known.
    last_inputs: u32,
    pub runs: u32,
    /// The moving average of its duration, or a negative number if it has none.
    seconds: f32,
    /// What [`FailureStats::failure_share`] would be if failures fell evenly on all tests.
    pub expected_failure_share: f32,
    failures: Option<Box<FailureStats>>,
}

/// The failures and flakes of a test that has had any. The floats are decayed sums, but for
/// `burst`.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FailureStats {
    /// One bit for each of the last 128 runs, set if it failed. The lowest bit is the last run.
    pub recent: u128,
    pub last_failure_time: i64,
    pub runs_since_failure: u32,
    /// How many times in a row it has failed. It is zero while the test is passing.
    pub streak: u32,
    /// Its failures at each of the [`HALF_LIVES`]. One among N in a build counts `1 / sqrt(N)`.
    pub weighted_failures: [f32; 4],
    /// Its failures, less those that a rerun contradicted.
    pub failures: f32,
    /// Its changes from passing to failing. One among N in a build counts `1 / sqrt(N)`.
    pub breakages: f32,
    /// Its changes from failing to passing.
    pub fixes: f32,
    pub flakes: f32,
    /// How many tests failed in the build of its last failure. It is zero if it has only flaked.
    pub burst: f32,
    /// Its share of the failures of each build that it ran in.
    pub failure_share: f32,
}

/// What the tests of one build have in common.
pub struct BuildSummary {
    /// The build's number in the history, from 1.
    pub number: u32,
    pub time: i64,
    pub code_hash: Option<u64>,
    /// The shortened commit, or zero.
    pub commit: u64,
    /// How many tests ran.
    pub tests: f32,
    /// How many of them failed.
    pub failures: f32,
    /// How many of those were neither failing before nor mostly flaky.
    pub breakages: f32,
}

impl TestStats {
    /// The record of a test that has not run.
    pub(super) fn new() -> Self {
        Self {
            seconds: -1.0,
            last_time: i64::MIN,
            ..Self::default()
        }
    }

    /// Its expected duration, if any of its runs had one.
    pub fn seconds(&self) -> Option<f32> {
        if self.seconds >= 0.0 {
            Some(self.seconds)
        } else {
            None
        }
    }

    /// The statistics of its failures and flakes, if it has had any.
    pub fn failures(&self) -> Option<&FailureStats> {
        self.failures.as_deref()
    }

    /// Whether its newest result is a failure.
    pub fn is_failing(&self) -> bool {
        self.failures().is_some_and(|failures| failures.streak > 0)
    }

    /// The decayed sum of its runs, at the half-life with this index. Rates are divided by it.
    pub fn decayed_runs(&self, half_life: usize) -> f32 {
        // This is the geometric series 1 + d + d^2 + ..., with one term for each run.
        let factor = DECAYS[half_life];
        (1.0 - factor.powi(self.runs.min(10_000) as i32)) / (1.0 - factor)
    }

    /// How far its failures can be believed: 1 with no flakes, and towards 0 with many.
    pub fn reliability(&self) -> f32 {
        match self.failures() {
            Some(stats) if stats.streak < MIN_BROKEN_STREAK => {
                let believed = stats.failures + 1.0;
                believed / (believed + FAILURES_PER_FLAKE * stats.flakes)
            }
            _ => 1.0,
        }
    }

    /// Notes a cached pass. It counts as no run, but shows that the test is no longer failing.
    pub(super) fn add_cached_pass(&mut self, test: &Observation, time: i64, commit: u64) {
        if !self.is_newest(test, time) {
            return;
        }
        self.newest_commit = commit;
        if let Some(failures) = &mut self.failures {
            failures.streak = 0;
        }
    }

    /// Whether a result says how the test stands now. A late one, or of an older commit, does not.
    fn is_newest(&self, test: &Observation, time: i64) -> bool {
        match test.recency {
            Recency::Newer => true,
            Recency::Older => false,
            Recency::ByTime => time >= self.last_time,
        }
    }

    /// Counts a run of the test.
    pub(super) fn add_run(&mut self, test: &Observation, build: &BuildSummary) {
        let inputs = match build.code_hash {
            Some(code) => (code ^ test.configuration) as u32,
            None => 0,
        };
        let is_rerun = inputs != 0 && inputs == self.last_inputs;
        let is_newest = self.is_newest(test, build.time);
        if is_newest {
            self.newest_commit = build.commit;
        }
        if test.status != ObservedStatus::Passed {
            self.failures.get_or_insert_default();
        }
        if let Some(failures) = &mut self.failures {
            failures.add_run(test, build, is_rerun);
            if is_newest && test.has_failed() {
                failures.streak = failures.streak.saturating_add(1);
            } else if is_newest {
                failures.streak = 0;
            }
        }
        if let Some(seconds) = test.seconds {
            self.seconds = match self.seconds() {
                Some(average) => average + DURATION_SMOOTHING * (seconds - average),
                None => seconds,
            };
        }
        let even_share = f32::from(build.failures > 0.0) / build.tests;
        self.expected_failure_share = decay(self.expected_failure_share, SHARE_DECAY) + even_share;
        self.runs = self.runs.saturating_add(1);
        self.last_time = self.last_time.max(build.time);
        self.last_build = build.number;
        self.last_inputs = inputs;
    }
}

impl FailureStats {
    /// Counts a run in everything but the streak.
    ///
    /// `is_rerun` says whether the run before had the same code and options. To come out
    /// differently from such a run is a flake.
    fn add_run(&mut self, test: &Observation, build: &BuildSummary, is_rerun: bool) {
        let has_failed = test.has_failed();
        let was_failing = self.streak > 0;
        let last_run_failed = self.recent & 1 == 1;
        let contradicts_last_run = is_rerun && has_failed != last_run_failed;
        let failure = f32::from(has_failed);

        let weighted_failure = failure / build.failures.max(1.0).sqrt();
        for (sum, factor) in self.weighted_failures.iter_mut().zip(DECAYS) {
            *sum = decay(*sum, factor) + weighted_failure;
        }
        let is_flake = contradicts_last_run || test.status == ObservedStatus::Flaky;
        self.flakes = decay(self.flakes, SLOW_DECAY) + f32::from(is_flake);
        if !contradicts_last_run {
            self.failures = decay(self.failures, SLOW_DECAY) + failure;
        } else if last_run_failed {
            // That failure has turned out to be a flake, so it is taken back.
            self.failures = (self.failures - 1.0).max(0.0);
        }
        let breakage = f32::from(has_failed && !was_failing) / build.breakages.max(1.0).sqrt();
        self.breakages = decay(self.breakages, SLOW_DECAY) + breakage;
        self.fixes = decay(self.fixes, SLOW_DECAY) + f32::from(was_failing && !has_failed);
        let share = failure / build.failures.max(1.0);
        self.failure_share = decay(self.failure_share, SHARE_DECAY) + share;

        self.recent = self.recent << 1 | u128::from(has_failed);
        if has_failed {
            self.runs_since_failure = 0;
            self.last_failure_time = build.time;
            self.burst = build.failures;
        } else {
            self.runs_since_failure = self.runs_since_failure.saturating_add(1);
        }
    }
}
