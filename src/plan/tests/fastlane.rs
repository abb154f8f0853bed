//! The policies that keep the default order: `pairs`, `timeouts` and `safe-changes`.

use super::*;
use crate::risk::{Pair, SafeChanges, Timeout};

/// Two tests that fail in every other build, except that they part ways where `differs` says so.
fn twins(builds: usize, differs: impl Fn(usize) -> bool) -> Vec<Build> {
    let build_at = |index: usize| {
        build(
            index,
            &[],
            [
                ("dear", 60.0, (index.is_multiple_of(2)) != differs(index)),
                ("cheap", 1.0, index.is_multiple_of(2)),
            ],
        )
    };
    (0..builds).map(build_at).collect()
}

#[test]
fn the_cheaper_of_a_pair_stands_for_the_dearer_if_it_runs() {
    let builds = twins(80, |_| false);
    let learner = learnt(&builds);
    assert_eq!(
        Pair::find(&learner),
        [Pair {
            cheaper: "cheap".into(),
            dearer: "dear".into(),
            joint_runs: 80
        }]
    );
    assert_eq!(
        labels(&plan(&learner, policy("pairs"), &builds[0]).deferred),
        "dear"
    );
    assert_eq!(
        labels(
            &plan(
                &learner,
                policy("pairs"),
                &build(80, &[], [("dear", 1.0, false)])
            )
            .tests
        ),
        "dear"
    );
    assert!(
        plan(&learner, Limits::default(), &builds[0])
            .deferred
            .is_empty()
    );
}

#[test]
fn a_pair_needs_enough_runs_and_must_hold_in_both_periods() {
    for builds in [
        twins(60, |_| false),
        twins(80, |index| index == 11),
        twins(80, |index| index == 75),
    ] {
        assert_eq!(Pair::find(&learnt(&builds)), []);
    }
}

#[test]
fn a_timeout_is_found_where_long_runs_fail_and_go_on_failing() {
    let history = |is_slow_pass: fn(usize) -> bool| {
        let build_at = |index: usize| {
            build(
                index,
                &[],
                [(
                    "hangs",
                    if index.is_multiple_of(5) { 300.0 } else { 10.0 },
                    index.is_multiple_of(5) && !is_slow_pass(index),
                )],
            )
        };
        (0..50).map(build_at).collect::<Vec<_>>()
    };
    let builds = history(|_| false);
    let expected = Timeout {
        label: "hangs".into(),
        seconds: 12.0,
        longer_runs: 10,
        failures: 10,
    };
    assert_eq!(Timeout::find(&learnt(&builds)), [expected]);
    assert_eq!(
        plan(&learnt(&builds), policy("timeouts"), &builds[0]).tests[0].timeout,
        Some(12.0)
    );
    assert_eq!(
        plan(&learnt(&builds), Limits::default(), &builds[0]).tests[0].timeout,
        None
    );
    assert_eq!(Timeout::find(&learnt(&history(|index| index == 45))), []);
}

#[test]
fn safe_changes_skip_their_tests_only_if_the_later_period_agrees() {
    let history = |breaks: fn(usize) -> bool| {
        let build_at = |index: usize| {
            build(
                index,
                &[["core/x.h", "docs/guide.md"][index % 2]],
                [("t", 1.0, breaks(index))],
            )
        };
        (0..240).map(build_at).collect::<Vec<_>>()
    };
    let builds = history(|index| index.is_multiple_of(4));
    let learner = learnt(&builds);
    let deferred = |paths: &[&str]| {
        plan(
            &learner,
            policy("safe-changes"),
            &build(240, paths, [("t", 1.0, false)]),
        )
        .deferred
        .len()
    };
    assert_eq!(
        [
            deferred(&["docs/guide.md"]),
            deferred(&["core/x.h"]),
            deferred(&[])
        ],
        [1, 0, 0]
    );
    assert!(
        SafeChanges::find(&learnt(&history(|index| index.is_multiple_of(4)
            && index != 232
            || index == 231)))
        .is_none()
    );
}
