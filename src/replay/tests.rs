//! Metrics on worked examples.

use super::*;
use crate::plan::{Limits, Policy};
use crate::risk::tests::made_up;
use crate::risk::{Build, ObservedStatus};

fn tries(tests: &[(f64, &str)]) -> Measures {
    let one = |(seconds, marks): &(f64, &str)| Try {
        seconds: *seconds,
        has_failed: marks.contains("fails"),
        was_failing: marks.contains("again"),
        is_selected: !marks.contains("deferred"),
        timeout: marks.contains("limit").then_some(2.0),
    };
    Measures::of(&tests.iter().map(one).collect::<Vec<_>>())
}

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N]) {
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 5e-4),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn one_build() {
    let Measures {
        all,
        new,
        selected,
        seconds,
        spent,
        ..
    } = tries(&[
        (1.0, ""),
        (2.0, "fails again"),
        (3.0, ""),
        (4.0, "fails deferred"),
        (10.0, "deferred"),
    ]);
    assert_eq!((selected, seconds, spent), (3, 20.0, 6.0));
    // APFD is 1 - (2 + 4) / (5 * 2) + 1 / (2 * 5). The middles of the failing tests are at 2 and 8 of 20 seconds.
    assert_near([all.apfd, all.apfdc, all.first_seconds], [0.5, 0.75, 3.0]);
    assert_near([new.apfd, new.apfdc, new.first_seconds], [0.3, 0.6, 10.0]);
    assert_eq!(
        [all, new].map(|it| (it.failures, it.caught, it.first_rank)),
        [(2, 1, 2), (1, 0, 4)]
    );
}

#[test]
fn with_equal_durations_both_areas_agree_and_a_reversed_order_mirrors_them() {
    let mut tests = [(0.0, "fails"), (0.0, ""), (0.0, "fails"), (0.0, "")];
    let forward = tries(&tests).all;
    tests.reverse();
    assert_near(
        [forward.apfd, forward.apfdc, tries(&tests).all.apfdc],
        [0.625, 0.625, 0.375],
    );
}

#[test]
fn a_timeout_saves_time_and_can_raise_a_false_alarm() {
    let measures = tries(&[(9.0, "fails limit"), (5.0, "limit"), (1.0, "limit")]);
    assert_eq!(
        (measures.spent, measures.false_alarms, measures.all.failures),
        (5.0, 1, 1)
    );
}

#[test]
fn many_builds() {
    let Figures {
        time_saved,
        all_failures: all,
        new_failures: new,
        ..
    } = Figures::of(&[
        tries(&[
            (1.0, "fails again"),
            (1.0, "fails again"),
            (2.0, "fails deferred"),
        ]),
        tries(&[(1.0, ""), (3.0, "fails deferred")]),
        tries(&[(1.0, ""), (1.0, "deferred")]),
    ]);
    let value = |estimate: Option<Estimate>| estimate.unwrap().value;
    assert_near(
        [
            time_saved,
            all.test_recall,
            all.change_recall,
            all.precision,
        ]
        .map(value),
        [0.6, 0.5, 0.5, 0.5],
    );
    assert_near(
        [
            all.seconds_to_first_failure,
            all.rank_of_first_failure,
            all.apfd,
        ]
        .map(value),
        [2.5, 1.5, 0.375],
    );
    assert_near(
        [
            new.test_recall,
            new.change_recall,
            new.rank_of_first_failure,
        ]
        .map(value),
        [0.0, 0.0, 2.5],
    );
    assert_eq!((all.failures, all.failed_builds, new.failures), (4, 2, 2));
}

#[test]
fn nothing_is_stated_without_failures() {
    let quality = Figures::of(&[tries(&[(1.0, "")])]).all_failures;
    assert_eq!(
        [
            quality.apfd,
            quality.apfdc,
            quality.test_recall,
            quality.change_recall
        ],
        [None; 4]
    );
}

#[test]
fn intervals() {
    // The mean is 5, and its standard error is the root of 20 / 3 / 4.
    let mean = Estimate::ratio([2.0, 4.0, 6.0, 8.0].map(|it| (it, 1.0)).into_iter()).unwrap();
    assert_near(mean.interval.unwrap(), [2.4697, 7.5303]);
    assert_eq!(
        Estimate::ratio([(2.0, 1.0)].into_iter()).unwrap().interval,
        None
    );
    // Wilson's interval for 3 of 3.
    assert_near(
        Estimate::rate([(1, 1); 3].into_iter())
            .unwrap()
            .interval
            .unwrap(),
        [0.4385, 1.0],
    );
    // A hundred failures in four builds say much less than in a hundred.
    let low = |builds: Vec<(u32, u32)>| {
        Estimate::rate(builds.into_iter())
            .unwrap()
            .interval
            .unwrap()[0]
    };
    let singles = (0..100).map(|it| (u32::from(it < 75), 1)).collect();
    assert_near(
        [
            low(vec![(25, 25), (25, 25), (25, 25), (0, 25)]),
            low(singles),
        ],
        [0.26, 0.657],
    );
}

fn decisions(builds: &[Build], policy: Policy) -> Vec<String> {
    let (limits, mut plans) = (
        Limits {
            policy,
            recall: Some(0.6),
            ..Limits::default()
        },
        Vec::new(),
    );
    replay(builds, 0.9, &[limits], &mut |_, plan| {
        plans.push(format!("{plan:?}"));
        Ok(())
    })
    .unwrap();
    plans
}

#[test]
fn no_decision_depends_on_its_own_build_or_a_later_one() {
    let builds = made_up(8, 50);
    let mut altered = builds.clone();
    for test in altered[47..]
        .iter_mut()
        .flat_map(|build| &mut build.tests)
        .step_by(3)
    {
        (test.status, test.seconds) = (ObservedStatus::Failed, Some(50.0));
    }
    for (name, policy) in Policy::ALL {
        let (first, second) = (decisions(&builds, policy), decisions(&altered, policy));
        assert_eq!(first[..3], second[..3], "{name}");
        assert_ne!(first[3], second[3], "{name}");
    }
}

#[test]
fn the_default_beats_the_simple_rules_and_keeps_its_recall() {
    let names = [
        "default",
        "random",
        "shortest",
        "last-failure",
        "name-similarity",
    ];
    let limits = names.map(|name| Limits {
        policy: name.parse().unwrap(),
        recall: Some(0.8),
        ..Limits::default()
    });
    let trials = replay(&made_up(9, 300), 0.3, &limits, &mut |_, _| Ok(()))
        .unwrap()
        .trials;
    let figures: Vec<Figures> = trials.iter().map(Trial::figures).collect();
    let area = |it: &Figures| it.all_failures.apfdc.unwrap().value;
    assert!(
        figures[1..]
            .iter()
            .all(|other| area(other) < area(&figures[0])),
        "{:?}",
        figures.iter().map(area).collect::<Vec<_>>()
    );
    assert!(
        figures
            .iter()
            .all(|it| it.all_failures.test_recall.unwrap().value >= 0.8)
    );
    assert!(figures[0].time_saved.unwrap().value > 0.4);
}
