//! A test as it goes into feature extraction, and as it comes out.

use super::vector::FeatureVector;

/// An affected test, with what the graph says about it.
#[derive(Clone, Copy)]
pub struct Candidate<'c> {
    pub label: &'c str,
    /// Its distance from the change, if that is known.
    pub distance: Option<u32>,
    /// How many changed files reach it, if they were counted.
    pub reached_by: Option<u32>,
    /// Its relevance to the change in hundredths, if that was measured.
    pub relevance: Option<u32>,
    /// Its position in the order in which the tests were given, from 0.
    pub place: u32,
}

/// All that a policy may know of a test before it runs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub struct TestProfile {
    pub features: FeatureVector,
    /// A hash of its label.
    pub key: u64,
    /// A hash of its package.
    pub package: u64,
    /// One bit for each of its last 128 runs, set if it failed. The lowest bit is the last run.
    pub(super) recent_failures: u128,
    /// How often it has run.
    pub runs: u32,
    /// The time since it last ran.
    pub idle_seconds: i64,
    /// See [`Candidate::place`].
    pub place: u32,
    /// Its expected duration, or else the typical test's. It is never zero.
    pub seconds: f32,
    /// Whether `seconds` is its own.
    pub has_duration: bool,
    /// How far its failures can be believed: 1 with no flakes, and towards 0 with many.
    pub reliability: f32,
    /// Whether it is new, failing, or has the name of a changed file, so that no model may skip it.
    pub must_run: bool,
    /// Whether its newest result is a failure, so that another would be no new failure.
    pub is_failing: bool,
}

impl TestProfile {
    /// How many of its last `runs` runs failed. `runs` is from 1 to 128.
    pub fn failures_in(&self, runs: u32) -> u32 {
        count_lowest_bits(self.recent_failures, runs)
    }
}

/// Counts the bits that are set among the lowest `count`, which is from 1 to 128.
pub(super) fn count_lowest_bits(bits: u128, count: u32) -> u32 {
    (bits << (u128::BITS - count)).count_ones()
}
