//! Checks the metrics on worked examples.

use super::{BuildMetrics, Estimate, PlannedTest, Proportion, Summary};

/// Scores a build whose tests are given by their seconds and a few words on what happened.
fn build(tests: &[(f64, &str)]) -> BuildMetrics {
    let mut planned = Vec::new();
    for &(seconds, words) in tests {
        planned.push(PlannedTest {
            seconds,
            has_failed: words.contains("fails"),
            was_failing: words.contains("again"),
            is_selected: !words.contains("deferred"),
            timeout: if words.contains("limit") {
                Some(2.0)
            } else {
                None
            },
        });
    }
    BuildMetrics::new(&planned)
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 5e-4, "{found} is not {expected}");
}

#[track_caller]
fn assert_value(estimate: Option<Estimate>, expected: f64) {
    assert_near(estimate.unwrap().value, expected);
}

#[test]
fn one_build() {
    let metrics = build(&[
        (1.0, ""),
        (2.0, "fails again"),
        (3.0, ""),
        (4.0, "fails deferred"),
        (10.0, "deferred"),
    ]);
    assert_eq!(metrics.selected_tests, 3);
    assert_eq!(metrics.total_seconds, 20.0);
    assert_eq!(metrics.spent_seconds, 6.0);

    // APFD is 1 - (2 + 4) / (5 * 2) + 1 / (2 * 5). The middles of the failing tests are at 2 and 8
    // of 20 seconds.
    let all = metrics.all_failures;
    assert_near(all.apfd, 0.5);
    assert_near(all.apfdc, 0.75);
    assert_near(all.seconds_to_first, 3.0);
    assert_eq!((all.failures, all.caught, all.rank_of_first), (2, 1, 2));

    let new = metrics.new_failures;
    assert_near(new.apfd, 0.3);
    assert_near(new.apfdc, 0.6);
    assert_near(new.seconds_to_first, 10.0);
    assert_eq!((new.failures, new.caught, new.rank_of_first), (1, 0, 4));
}

#[test]
fn with_equal_durations_both_areas_agree_and_a_reversed_order_mirrors_them() {
    let mut tests = [(0.0, "fails"), (0.0, ""), (0.0, "fails"), (0.0, "")];
    let forward = build(&tests).all_failures;
    assert_near(forward.apfd, 0.625);
    assert_near(forward.apfdc, 0.625);
    tests.reverse();
    assert_near(build(&tests).all_failures.apfdc, 0.375);
}

#[test]
fn a_timeout_saves_time_and_can_raise_a_false_alarm() {
    let metrics = build(&[(9.0, "fails limit"), (5.0, "limit"), (1.0, "limit")]);
    assert_eq!(metrics.spent_seconds, 5.0);
    assert_eq!(metrics.false_alarms, 1);
    assert_eq!(metrics.all_failures.failures, 1);
}

#[test]
fn many_builds() {
    let summary = Summary::new(&[
        build(&[
            (1.0, "fails again"),
            (1.0, "fails again"),
            (2.0, "fails deferred"),
        ]),
        build(&[(1.0, ""), (3.0, "fails deferred")]),
        build(&[(1.0, ""), (1.0, "deferred")]),
    ]);
    assert_value(summary.time_saved, 0.6);

    let all = summary.all_failures;
    assert_value(all.test_recall, 0.5);
    assert_value(all.change_recall, 0.5);
    assert_value(all.precision, 0.5);
    assert_value(all.seconds_to_first_failure, 2.5);
    assert_value(all.rank_of_first_failure, 1.5);
    assert_value(all.apfd, 0.375);
    assert_eq!((all.failures, all.failed_builds), (4, 2));

    let new = summary.new_failures;
    assert_value(new.test_recall, 0.0);
    assert_value(new.change_recall, 0.0);
    assert_value(new.rank_of_first_failure, 2.5);
    assert_eq!(new.failures, 2);
}

#[test]
fn nothing_is_stated_without_failures() {
    let all = Summary::new(&[build(&[(1.0, "")])]).all_failures;
    assert_eq!(
        [all.apfd, all.apfdc, all.test_recall, all.change_recall],
        [None; 4]
    );
}

#[test]
fn a_mean_has_an_interval_from_two_values_on() {
    // The mean is 5, and its standard error is the root of 20 / 3 / 4.
    let [low, high] = Estimate::mean([2.0, 4.0, 6.0, 8.0])
        .unwrap()
        .interval
        .unwrap();
    assert_near(low, 2.4697);
    assert_near(high, 7.5303);
    assert_eq!(Estimate::mean([2.0]).unwrap().interval, None);
}

fn rate_interval(samples: &[Proportion]) -> [f64; 2] {
    Estimate::rate(samples).unwrap().interval.unwrap()
}

#[test]
fn three_of_three_has_wilsons_interval() {
    let [low, high] = rate_interval(&[Proportion::new(1, 1); 3]);
    assert_near(low, 0.4385);
    assert_near(high, 1.0);
}

#[test]
fn a_hundred_failures_say_less_in_four_builds_than_in_a_hundred() {
    let four = [25, 25, 25, 0].map(|caught| Proportion::new(caught, 25));
    assert_near(rate_interval(&four)[0], 0.26);
    let hundred: Vec<_> = (0..100)
        .map(|build| Proportion::new(build < 75, 1))
        .collect();
    assert_near(rate_interval(&hundred)[0], 0.657);
}
