//! Makes builds and learners for tests.

use crate::results::Run;
use crate::risk::{Build, Candidate, Changeset, Learner, Observation, ObservedStatus, TestProfile};

pub const HOUR: i64 = 3600;

/// A change to some paths, made `hour` hours after the first.
pub fn change_at(hour: usize, paths: &[&str]) -> Changeset {
    Changeset {
        time: hour as i64 * HOUR,
        author: "ann".into(),
        paths: paths.iter().map(|path| path.to_string()).collect(),
    }
}

/// Build `number`, an hour after the one before. Each test has its seconds, and whether it failed.
pub fn build<L: AsRef<str>>(
    number: usize,
    paths: &[&str],
    tests: impl IntoIterator<Item = (L, f32, bool)>,
) -> Build {
    let mut observations = Vec::new();
    for (label, seconds, has_failed) in tests {
        let status = if has_failed {
            ObservedStatus::Failed
        } else {
            ObservedStatus::Passed
        };
        observations.push(Observation {
            label: label.as_ref().into(),
            status,
            seconds: Some(seconds),
            ..Observation::default()
        });
    }
    Build {
        run: Run {
            commit: format!("c{number}"),
            ..Run::default()
        },
        change: change_at(number, paths),
        tests: observations,
        is_cut_short: false,
    }
}

/// A learner that has learnt these builds.
pub fn learnt<'b>(builds: impl IntoIterator<Item = &'b Build>) -> Learner {
    let mut learner = Learner::default();
    for build in builds {
        learner.learn(build);
    }
    learner
}

/// A random history of twenty tests of 1 to 5 seconds.
///
/// A change touches one test's library. Every other build breaks a test: mostly that one or one of
/// three weak ones, and otherwise any.
pub fn made_up(seed: u64, count: usize) -> Vec<Build> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut builds = Vec::new();
    for number in 0..count {
        let touched = random.usize(..20);
        let suspects = [
            touched,
            touched,
            random.usize(..3),
            random.usize(..3),
            random.usize(..20),
        ];
        let broken = suspects.get(random.usize(..10)).copied();
        let tests = (0..20).map(|unit| {
            let label = format!("//p{}:unit{unit}_test", unit % 4);
            (label, 1.0 + (unit % 5) as f32, broken == Some(unit))
        });
        let path = format!("p{}/unit{touched}.cc", touched % 4);
        builds.push(build(number, &[&path], tests));
    }
    builds
}

/// The profile of a test of which the graph says nothing.
pub fn profile(learner: &Learner, change: &Changeset, label: &str) -> TestProfile {
    learner.extractor(change).profile(Candidate {
        label,
        distance: None,
        reached_by: None,
        relevance: None,
        place: 0,
    })
}
