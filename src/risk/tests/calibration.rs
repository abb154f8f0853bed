//! What a recall may be promised on.

use super::fixtures::{HOUR, build, learnt};
use crate::risk::{Build, Calibration, CalibrationError, Observation, ObservedStatus};

const DAY: i64 = 24 * HOUR;

/// Builds of ten tests, `minutes` apart. In each but the first, the tests that `fails` picks fail.
fn history(count: usize, minutes: i64, fails: impl Fn(usize, usize) -> bool) -> Vec<Build> {
    let mut builds = Vec::new();
    for number in 0..count {
        let tests = (0..10).map(|test| {
            (
                format!("//p:t{test}"),
                1.0,
                number > 0 && fails(number, test),
            )
        });
        let mut build = build(number, &[], tests);
        build.change.time = number as i64 * minutes * 60;
        builds.push(build);
    }
    builds
}

/// Each test fails once in ten builds, and so each failure is new.
fn in_turn(build: usize, test: usize) -> bool {
    build % 10 == test
}

/// The threshold for a change that comes `days` after the last build.
fn threshold(builds: &[Build], recall: f64, days: i64) -> Result<f64, CalibrationError> {
    let learner = learnt(builds);
    let samples = learner.samples_with_examples();
    let calibration = Calibration::of_default(&samples, &learner.recall_model, false);
    calibration.threshold(recall, learner.history.time + days * DAY)
}

#[test]
fn repeats_of_a_known_failure_are_no_evidence() {
    let always_failing = history(60, 60, |_, test| test == 0);
    assert_eq!(
        threshold(&always_failing, 0.9, 0),
        Err(CalibrationError::TooFewFailures(1))
    );
}

#[test]
fn a_higher_recall_needs_more_builds() {
    let builds = history(15, 24 * 60, in_turn);
    assert!(threshold(&builds, 0.9, 0).is_ok());
    assert_eq!(
        threshold(&builds, 0.95, 0),
        Err(CalibrationError::WideMargin(14))
    );
}

#[test]
fn the_failures_of_one_day_are_no_basis() {
    assert_eq!(
        threshold(&history(60, 10, in_turn), 0.9, 0),
        Err(CalibrationError::OneBurst)
    );
    assert!(threshold(&history(60, 60, in_turn), 0.9, 0).is_ok());
}

#[test]
fn old_failures_are_no_basis() {
    let builds = history(60, 60, in_turn);
    assert!(threshold(&builds, 0.9, 179).is_ok());
    assert_eq!(
        threshold(&builds, 0.9, 181),
        Err(CalibrationError::Outdated)
    );
}

#[test]
fn a_plan_without_relevance_is_not_held_to_a_threshold_that_has_it() {
    let mut builds = history(60, 60, in_turn);
    for test in builds.iter_mut().flat_map(|build| &mut build.tests) {
        test.relevance = Some(if test.has_failed() { 500 } else { 0 });
    }
    let learner = learnt(&builds);
    let samples = learner.samples_with_examples();
    let [with, without] = [true, false].map(|has_relevance| {
        let calibration = Calibration::of_default(&samples, &learner.recall_model, has_relevance);
        calibration.threshold(0.9, learner.history.time).unwrap()
    });
    assert!(with > 3.0 * without, "{with} against {without}");
}

#[test]
fn cached_tests_have_their_share_of_a_builds_risk() {
    let all_ran = history(60, 60, in_turn);
    let mut half_cached = all_ran.clone();
    for build in &mut half_cached {
        build.tests.extend((0..10).map(|test| Observation {
            label: format!("//cached:t{test}").into(),
            status: ObservedStatus::CachedPass,
            ..Observation::default()
        }));
    }
    let [whole, half] = [all_ran, half_cached].map(|builds| threshold(&builds, 0.9, 0).unwrap());
    assert!((whole / half - 2.0).abs() < 1e-6, "{whole} against {half}");
}
