//! What cases, suites or shards come to when they are taken together.

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::error::Result;
use crate::results::{Outcome, Run, Sink, Status};

/// From the mildest to the gravest.
const GRAVITY: [Status; 10] = [
    Status::Unknown,
    Status::Skipped,
    Status::Passed,
    Status::Flaky,
    Status::ToolHalted,
    Status::RemoteFailure,
    Status::Incomplete,
    Status::Timeout,
    Status::Failed,
    Status::FailedToBuild,
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    pub status: Status,
    pub seconds: Option<f64>,
    pub attempt: u32,
    pub time: Option<Timestamp>,
    /// Of the XML behind it.
    pub digest: u64,
}

impl Verdict {
    pub fn raise(&mut self, status: Status) {
        let gravity = |status: Status| GRAVITY.iter().position(|other| *other == status);
        if gravity(status) > gravity(self.status) {
            self.status = status;
        }
    }

    pub fn add(&mut self, other: &Verdict) {
        self.raise(other.status);
        self.seconds = self
            .seconds
            .into_iter()
            .chain(other.seconds)
            .reduce(|a, b| a + b);
        self.attempt = self.attempt.max(other.attempt);
        self.time = self.time.into_iter().chain(other.time).min();
        self.digest = self.digest.wrapping_add(other.digest);
    }

    pub fn send(&self, target: &str, template: &Run, sink: &mut Sink) -> Result<()> {
        let invocation = format!(
            "junit-{:032x}",
            xxh3_128_with_seed(target.as_bytes(), self.digest)
        );
        let time = self
            .time
            .and_then(|time| Timestamp::from_microsecond(time.as_microsecond()).ok());
        let outcome = Outcome {
            target: target.into(),
            time: time.unwrap_or_default(),
            status: self.status,
            // Sums leave noise in the last digits.
            seconds: self
                .seconds
                .map(|seconds| (seconds * 1e6).round() / 1e6)
                .filter(|seconds| seconds.is_finite()),
            attempt: self.attempt,
            ..Outcome::default()
        };
        sink(
            &Run {
                invocation,
                ..template.clone()
            },
            &outcome,
        )
    }
}
