//! Adds up cases, suites or shards.
//!
//! The same type stands for each level, from one case to a whole test, so one addition serves them all.

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::results::outcome::{Outcome, Status};

/// What some cases, suites or shards come to when they are taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// The most severe of their statuses.
    pub status: Status,
    /// The sum of the durations that are known.
    pub seconds: Option<f64>,
    /// The most attempts that any of them took. Zero if that is not known.
    pub attempt: u32,
    /// When the first of them started.
    pub time: Option<Timestamp>,
    /// The sum of the hashes of the XML files that they came from.
    pub digest: u64,
}

impl Summary {
    /// Takes on `status` if it is more severe than the present one.
    pub fn raise(&mut self, status: Status) {
        if severity(status) > severity(self.status) {
            self.status = status;
        }
    }

    pub fn add(&mut self, other: &Summary) {
        self.raise(other.status);
        self.seconds = match (self.seconds, other.seconds) {
            (Some(own), Some(more)) => Some(own + more),
            (own, more) => own.or(more),
        };
        self.time = match (self.time, other.time) {
            (Some(own), Some(theirs)) => Some(own.min(theirs)),
            (own, theirs) => own.or(theirs),
        };
        self.attempt = self.attempt.max(other.attempt);
        self.digest = self.digest.wrapping_add(other.digest);
    }

    /// Makes up an invocation id, which JUnit lacks. The store recognises a second import of a report by this id.
    pub fn invocation_id(&self, target: &str) -> String {
        let hash = xxh3_128_with_seed(target.as_bytes(), self.digest);
        format!("junit-{hash:032x}")
    }

    /// Returns the summary as the outcome of `target`, to the microsecond as the store keeps it.
    pub fn outcome(&self, target: &str) -> Outcome {
        let microsecond = self.time.unwrap_or_default().as_microsecond();
        // Sums leave noise in the last digits.
        let seconds = self.seconds.map(|seconds| (seconds * 1e6).round() / 1e6);
        Outcome {
            target: target.into(),
            time: Timestamp::from_microsecond(microsecond).unwrap_or_default(),
            status: self.status,
            seconds: seconds.filter(|seconds| seconds.is_finite()),
            attempt: self.attempt,
            ..Outcome::default()
        }
    }
}

/// Ranks statuses so that a failure outweighs a missing answer, and a missing answer outweighs a pass.
fn severity(status: Status) -> u8 {
    match status {
        Status::Unknown => 0,
        Status::Skipped => 1,
        Status::Passed => 2,
        Status::Flaky => 3,
        Status::ToolHalted => 4,
        Status::RemoteFailure => 5,
        Status::Incomplete => 6,
        Status::Timeout => 7,
        Status::Failed => 8,
        Status::FailedToBuild => 9,
    }
}
