//! What is remembered of one test.

use super::build::Recency;
use super::{Observation, ObservedStatus};

/// In runs of the test, for each decayed failure rate.
pub const HALF_LIVES: [f32; 4] = [1.5, 6.0, 25.0, 150.0];
/// What a run leaves of each decayed sum: a half, to the power of one over the half-life.
const KEPT: [f32; 4] = [0.629_960_5, 0.890_898_7, 0.972_654_9, 0.995_389_7];
/// The half-life of the sums that have only one.
pub const LONGEST: usize = 3;
const SLOWLY: f32 = KEPT[LONGEST];
const BLAME_KEPT: f32 = 0.97;
/// The weight of the newest duration.
const DURATION_STEP: f32 = 0.3;
/// A test that fails this often in a row is broken, however flaky it is.
const SURE_STREAK: u32 = 3;

/// It is small, since most tests never fail and all records are loaded for each plan.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TestRecord {
    pub last_time: i64,
    pub last_build: u32,
    /// The abbreviated commit of the result that says how it is now. Zero if that is not known.
    pub newest_commit: u64,
    /// A hash of the code and the options of the last run. Zero if they are not known.
    last_inputs: u32,
    pub runs: u32,
    /// Negative if not known.
    seconds: f32,
    /// The part that an average test would have in the failures of the builds that it ran in.
    pub fair_blame: f32,
    trouble: Option<Box<Trouble>>,
}

/// A test's failures and flakes. The fractions are decayed sums.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Trouble {
    /// Bit N is set if the run N before the last failed.
    pub recent: u128,
    pub failure_time: i64,
    pub runs_since_failure: u32,
    /// How many times in a row it has failed. Zero if it is passing.
    pub streak: u32,
    /// For each half-life. A failure counts for less the more tests failed with it.
    pub failure_sums: [f32; 4],
    pub failures: f32,
    pub breakages: f32,
    pub fixes: f32,
    pub flakes: f32,
    /// How many tests failed with it the last time, itself among them. Zero if it has only been flaky.
    pub burst: f32,
    /// Its part in the failures of the builds that it ran in.
    pub blame: f32,
}

/// What the tests of one build share.
pub struct Occasion {
    pub number: u32,
    pub time: i64,
    pub code: Option<u64>,
    /// The abbreviated commit, or zero.
    pub commit: u64,
    pub tests: f32,
    pub failures: f32,
    /// The failures of tests that were not failing before.
    pub breakages: f32,
}

impl TestRecord {
    pub fn new() -> Self {
        Self {
            seconds: -1.0,
            last_time: i64::MIN,
            ..Self::default()
        }
    }

    pub fn seconds(&self) -> Option<f32> {
        Some(self.seconds).filter(|seconds| *seconds >= 0.0)
    }

    pub fn trouble(&self) -> Option<&Trouble> {
        self.trouble.as_deref()
    }

    pub fn is_failing(&self) -> bool {
        self.trouble().is_some_and(|trouble| trouble.streak > 0)
    }

    /// The number of runs, decayed by one of the half-lives.
    pub fn decayed_runs(&self, half_life: usize) -> f32 {
        (1.0 - KEPT[half_life].powi(self.runs.min(10_000) as i32)) / (1.0 - KEPT[half_life])
    }

    /// From 1 towards 0, as flakes come to explain its failures.
    pub fn reliability(&self) -> f32 {
        let unsure = self
            .trouble()
            .filter(|trouble| trouble.streak < SURE_STREAK);
        unsure.map_or(1.0, |it| {
            (it.failures + 1.0) / (it.failures + 1.0 + 3.0 * it.flakes)
        })
    }

    /// A cached pass has_run nothing, but shows that the test is no longer failing.
    pub fn clear(&mut self, test: &Observation, time: i64, commit: u64) {
        if !self.is_superseded_by(test, time) {
            return;
        }
        self.newest_commit = commit;
        if let Some(trouble) = &mut self.trouble {
            trouble.streak = 0;
        }
    }

    /// Whether a result says how the test is now. One that comes late, or is of an older commit, does not.
    fn is_superseded_by(&self, test: &Observation, time: i64) -> bool {
        match test.recency {
            Recency::Newer => true,
            Recency::Older => false,
            Recency::ByTime => time >= self.last_time,
        }
    }

    pub fn add(&mut self, test: &Observation, build: &Occasion) {
        let inputs = build
            .code
            .map_or(0, |code| (code ^ test.configuration) as u32);
        if test.status != ObservedStatus::Passed {
            self.trouble.get_or_insert_default();
        }
        let is_newest = self.is_superseded_by(test, build.time);
        if is_newest {
            self.newest_commit = build.commit;
        }
        if let Some(trouble) = &mut self.trouble {
            trouble.add(test, build, inputs != 0 && inputs == self.last_inputs);
            if is_newest {
                trouble.streak = if test.has_failed() {
                    trouble.streak.saturating_add(1)
                } else {
                    0
                };
            }
        }
        if let Some(seconds) = test.seconds {
            self.seconds = self.seconds().map_or(seconds, |before| {
                before + DURATION_STEP * (seconds - before)
            });
        }
        self.fair_blame =
            decayed(self.fair_blame, BLAME_KEPT) + f32::from(build.failures > 0.0) / build.tests;
        (self.runs, self.last_time) = (self.runs.saturating_add(1), self.last_time.max(build.time));
        (self.last_build, self.last_inputs) = (build.number, inputs);
    }
}

impl Trouble {
    /// `is_repeat` says whether the run before had the same code and options, so that to differ from it is a flake.
    fn add(&mut self, test: &Observation, build: &Occasion, is_repeat: bool) {
        let (fails, was_failing) = (test.has_failed(), self.streak > 0);
        let contradicts = is_repeat && fails != (self.recent & 1 == 1);
        let failure = f32::from(fails) / build.failures.max(1.0).sqrt();
        self.failure_sums
            .iter_mut()
            .zip(KEPT)
            .for_each(|(sum, kept)| *sum = decayed(*sum, kept) + failure);
        self.flakes = decayed(self.flakes, SLOWLY)
            + f32::from(contradicts || test.status == ObservedStatus::Flaky);
        self.failures = match contradicts {
            true => (self.failures - f32::from(!fails)).max(0.0),
            false => decayed(self.failures, SLOWLY) + f32::from(fails),
        };
        let breakage = f32::from(fails && !was_failing) / build.breakages.max(1.0).sqrt();
        self.breakages = decayed(self.breakages, SLOWLY) + breakage;
        self.fixes = decayed(self.fixes, SLOWLY) + f32::from(was_failing && !fails);
        self.blame = decayed(self.blame, BLAME_KEPT) + f32::from(fails) / build.failures.max(1.0);
        self.recent = self.recent << 1 | u128::from(fails);
        self.runs_since_failure = if fails {
            0
        } else {
            self.runs_since_failure.saturating_add(1)
        };
        if fails {
            (self.failure_time, self.burst) = (build.time, build.failures);
        }
    }
}

/// Ends at zero, since arithmetic on the tiniest floats is slow.
pub fn decayed(sum: f32, kept: f32) -> f32 {
    if sum < 1e-6 { 0.0 } else { sum * kept }
}
