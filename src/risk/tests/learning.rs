//! How results become builds, and what a learner keeps of them.

use super::fixtures::{build, change_at, learnt, made_up, profile};
use crate::results::{Outcome, Run, Status};
use crate::risk::history::{ChangeStats, FailureStats, TestStats};
use crate::risk::models::{Example, LinearModel};
use crate::risk::{BuildAssembler, Learner, Observation, ObservedStatus, TrainingSample};

#[test]
fn a_cached_pass_is_no_run_but_ends_a_failure() {
    let mut learner = learnt([&build(0, &[], [("//a:t", 5.0, true)])]);
    let mut cached = build(1, &[], [("//a:t", 0.0, false), ("//b:t", 0.0, false)]);
    for test in &mut cached.tests {
        test.status = ObservedStatus::CachedPass;
    }
    learner.learn(&cached);
    let history = &learner.history;
    assert_eq!(history.builds, 1);
    assert_eq!(history.test_count(), 1);
    assert_eq!(history.seconds("//a:t"), Some(5.0));
    assert!(!history.is_failing("//a:t"));
}

#[test]
fn a_late_pass_does_not_end_a_newer_failure() {
    let learner = learnt(&[
        build(5, &[], [("//a:t", 1.0, true)]),
        build(2, &[], [("//a:t", 1.0, false)]),
    ]);
    assert!(learner.history.is_failing("//a:t"));
}

#[test]
fn retries_waves_and_configurations_make_one_build() {
    let rows = [
        ("c1", "wave1", "opt", "retried", Status::Failed),
        ("c1", "wave1", "opt", "by-options", Status::Passed),
        ("c1", "wave2", "opt", "retried", Status::Passed),
        ("c1", "wave2", "asan", "by-options", Status::Timeout),
        ("c1", "wave2", "asan", "lost", Status::RemoteFailure),
        ("c2", "wave1", "opt", "retried", Status::FailedToBuild),
    ];
    let mut assembler = BuildAssembler::default();
    let mut builds = Vec::new();
    for (commit, invocation, configuration, label, status) in rows {
        let run = Run {
            commit: commit.into(),
            invocation: invocation.into(),
            configuration: configuration.into(),
            ..Run::default()
        };
        let outcome = Outcome {
            status,
            ..Outcome::default()
        };
        builds.push(assembler.push(&run, 0, Observation::new(label.into(), &run, &outcome)));
    }
    builds.push(assembler.finish());
    let statuses: Vec<Vec<ObservedStatus>> = builds
        .iter()
        .flatten()
        .map(|build| build.tests.iter().map(|test| test.status).collect())
        .collect();
    use ObservedStatus::{Failed, Flaky, Unknown};
    assert_eq!(statuses, [vec![Flaky, Failed, Unknown], vec![Failed]]);
}

#[test]
fn a_restored_learner_goes_on_as_the_first_would() {
    let builds = made_up(3, 40);
    let bytes = rkyv::to_bytes::<rkyv::rancor::Error>(&learnt(&builds[..25])).unwrap();
    let mut restored = rkyv::from_bytes::<Learner, rkyv::rancor::Error>(&bytes).unwrap();
    for build in &builds[25..] {
        restored.learn(build);
    }
    let whole = learnt(&builds);
    assert_eq!(restored.order_model, whole.order_model);
    assert_eq!(restored.recall_model, whole.recall_model);
    assert_ne!(whole.order_model, LinearModel::default());
    let change = change_at(41, &["p0/unit0.cc"]);
    assert_eq!(
        profile(&restored, &change, "//p0:unit0_test"),
        profile(&whole, &change, "//p0:unit0_test")
    );
}

/// Stores keep a learner from one release to the next.
#[test]
fn a_new_layout_has_a_new_format() {
    fn size<T: rkyv::Archive>() -> usize {
        size_of::<T::Archived>()
    }
    let sizes = [
        size::<Learner>(),
        size::<TrainingSample>(),
        size::<Example>(),
        size::<TestStats>(),
        size::<FailureStats>(),
        size::<ChangeStats>(),
    ];
    assert_eq!((Learner::FORMAT, sizes), (5, [408, 192, 240, 48, 80, 36]));
}

#[test]
fn a_large_build_is_sampled_with_weights_that_add_up() {
    let tests = (0..3000).map(|number| (format!("//a:t{number}"), 1.0, number % 3 == 0));
    let learner = learnt([&build(0, &[], tests)]);
    let sample = &learner.samples[0];
    assert!(sample.examples.len() <= 112);
    let failures: f32 = sample.failures().map(|example| example.weight).sum();
    let all: f32 = sample.examples.iter().map(|example| example.weight).sum();
    assert_eq!([failures.round(), all.round()], [1000.0, 3000.0]);
}
