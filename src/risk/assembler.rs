//! Groups a stream of recorded results into builds.

use super::build::{Build, Observation, ObservedStatus};
use super::changeset::Changeset;
use crate::results::Run;

/// Collects results that come run after run, and hands out each build when it is complete.
#[derive(Default)]
pub struct BuildAssembler {
    /// The build that is being collected.
    current: Option<Build>,
    /// The run of the last result.
    last_run: Run,
}

impl BuildAssembler {
    /// Adds a result. If it starts another build, returns the one before.
    ///
    /// A build's change has only its time, which is that of its earliest result.
    pub fn push(&mut self, run: &Run, time: i64, test: Observation) -> Option<Build> {
        let mut finished = None;
        if self.last_run != *run {
            self.last_run = run.clone();
            finished = self.current.take_if(|build| !build.includes(run));
        }
        let current = self.current.get_or_insert_with(|| Build {
            run: run.clone(),
            change: Changeset {
                time,
                ..Changeset::default()
            },
            ..Build::default()
        });
        current.change.time = current.change.time.min(time);
        current.tests.push(test);
        finished.map(with_one_observation_per_test)
    }

    /// Returns the last build, if there was any result.
    pub fn finish(self) -> Option<Build> {
        self.current.map(with_one_observation_per_test)
    }
}

/// An observation, and its position among the results of its build.
struct Numbered {
    position: usize,
    test: Observation,
}

/// Merges the observations of each test, and keeps the tests in their recorded order.
fn with_one_observation_per_test(mut build: Build) -> Build {
    // Labels that strictly ascend hold no repeat, which is the common case.
    if build.tests.is_sorted_by(|a, b| a.label < b.label) {
        return build;
    }
    let mut numbered = Vec::with_capacity(build.tests.len());
    for (position, test) in build.tests.drain(..).enumerate() {
        numbered.push(Numbered { position, test });
    }
    numbered.sort_by(|a, b| {
        let by_label = a.test.label.cmp(&b.test.label);
        by_label.then(a.test.configuration.cmp(&b.test.configuration))
    });
    // Retries come first, since only results under the same options can show a flake.
    numbered.dedup_by(|next, kept| merge_retry(&mut kept.test, &next.test));
    numbered.dedup_by(|next, kept| merge_configuration(&mut kept.test, &next.test));
    numbered.sort_by_key(|entry| entry.position);
    build.tests = numbered.into_iter().map(|entry| entry.test).collect();
    build
}

/// Merges `other` into `kept` if it is the same test under the same options, and says whether so.
///
/// A test that both passed and failed is flaky.
fn merge_retry(kept: &mut Observation, other: &Observation) -> bool {
    if other.label != kept.label || other.configuration != kept.configuration {
        return false;
    }
    let disagree = other.has_run() && kept.has_run() && other.has_failed() != kept.has_failed();
    merge(kept, other);
    if disagree {
        kept.status = ObservedStatus::Flaky;
    }
    true
}

/// Merges `other` into `kept` if it is the same test under any options, and says whether so.
fn merge_configuration(kept: &mut Observation, other: &Observation) -> bool {
    if other.label != kept.label {
        return false;
    }
    merge(kept, other);
    true
}

/// Gives `kept` the longer duration and the greater status of two observations of one test.
fn merge(kept: &mut Observation, other: &Observation) {
    kept.seconds = match (kept.seconds, other.seconds) {
        (Some(first), Some(second)) => Some(first.max(second)),
        (first, second) => first.or(second),
    };
    kept.distance = kept.distance.or(other.distance);
    kept.reached_by = kept.reached_by.or(other.reached_by);
    kept.relevance = kept.relevance.or(other.relevance);
    if other.status > kept.status {
        kept.status = other.status;
        kept.configuration = other.configuration;
    }
}
