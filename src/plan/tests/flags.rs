//! What the budget, the recall and the distance defer, and the notes that they leave.

use super::*;
use crate::risk::CalibrationError;

fn recall(recall: f64) -> Limits {
    Limits {
        recall: Some(recall),
        ..Limits::default()
    }
}

fn budget(seconds: f64) -> Limits {
    Limits {
        budget: Some(seconds),
        ..Limits::default()
    }
}

#[test]
fn a_budget_is_filled_in_order_around_what_does_not_fit() {
    let past = build(
        0,
        &[],
        [
            ("a", 4.0, false),
            ("b", 7.0, false),
            ("c", 5.0, false),
            ("d", 2.0, false),
        ],
    );
    let plan = plan(
        &learnt([&past]),
        Limits {
            policy: Policy::Original,
            ..budget(10.0)
        },
        &past,
    );
    assert_eq!(
        [labels(&plan.tests), labels(&plan.deferred)],
        ["a c", "b d"]
    );
}

#[test]
fn new_changed_failing_and_tagged_tests_and_wildcards_always_run() {
    let known = [
        "//a:failing",
        "//a:changed",
        "//a:tagged",
        "//a:global",
        "//a:plain",
    ];
    let learner = learnt([&build(
        0,
        &[],
        known.map(|label| (label, 10.0, label == "//a:failing")),
    )]);
    let target = |label: &'static str| match label {
        "//a:changed" => AffectedTarget::new(label, 1, 1.0, Reason::Definition, ""),
        "//a:global" => AffectedTarget::new(label, 1, 1.0, Reason::Global, ""),
        _ => AffectedTarget {
            always_runs: label == "//a:tagged",
            ..AffectedTarget::new(label, 3, 0.3, Reason::Source, "")
        },
    };
    let tests = known
        .into_iter()
        .chain(["//a:new", "//b:all"])
        .map(target)
        .collect();
    let plan = Planner::new(budget(1.0)).plan(
        &learner,
        &Default::default(),
        tests,
        vec![target("//a:library")],
    );
    assert_eq!(
        [labels(&plan.deferred), labels(&plan.builds)],
        ["//a:global //a:plain", "//a:library"]
    );
    assert_eq!(plan.notes, [Note::OverBudget(50.0)]);
}

#[test]
fn with_no_results_a_recall_skips_nothing_and_a_budget_goes_by_size() {
    let mut past = build(0, &[], [("a", 9.0, false), ("b", 9.0, false)]);
    let untrained = plan(&Learner::default(), recall(0.5), &past);
    assert_eq!(
        (untrained.tests.len(), untrained.notes),
        (2, vec![Note::NoHistory])
    );
    for test in &mut past.tests {
        test.seconds = None;
    }
    for learner in [Learner::default(), learnt([&past])] {
        // A test of medium size counts as 30 seconds.
        let plan = plan(&learner, budget(45.0), &past);
        assert_eq!((plan.tests.len(), plan.notes), (1, vec![Note::NoDurations]));
    }
}

#[test]
fn waiting_raises_a_tests_priority() {
    let past = build(0, &[], [("quick", 1.0, false), ("slow", 5.0, false)]);
    for learner in [Learner::default(), learnt([&past])] {
        let first = |waited: u32| {
            let mut targets = targets(&past);
            targets[1].waited = waited;
            Planner::new(Limits::default())
                .plan(&learner, &past.change, targets, Vec::new())
                .tests[0]
                .label
                .to_string()
        };
        assert_eq!([first(0), first(3)], ["quick", "slow"]);
    }
}

#[test]
fn with_too_few_failures_a_recall_skips_nothing() {
    let builds = made_up(6, 100);
    let notes = |past: usize, share: f64| {
        let plan = plan(&learnt(&builds[..past]), recall(share), &builds[past]);
        assert_eq!(plan.deferred.is_empty(), !plan.notes.is_empty());
        plan.notes
    };
    assert!(matches!(
        notes(10, 0.5)[..],
        [Note::NoPromise(CalibrationError::TooFewFailures(_))]
    ));
    assert!(matches!(
        notes(99, 0.99)[..],
        [Note::NoPromise(CalibrationError::WideMargin(_))]
    ));
    assert!(matches!(
        notes(99, 1.0)[..],
        [Note::NoPromise(CalibrationError::WideMargin(_))]
    ));
    assert_eq!(notes(99, 0.8), []);
}

#[test]
fn repeats_of_one_failure_or_one_burst_promise_nothing() {
    let tests = |fails: &dyn Fn(usize) -> bool| {
        (0..30)
            .map(|test| (format!("t{test}"), 1.0, fails(test)))
            .collect::<Vec<_>>()
    };
    let repeats: Vec<Build> = (0..40)
        .map(|index| build(index, &[], tests(&|test| test == 0 && index > 0)))
        .collect();
    let burst: Vec<Build> = (0..40)
        .map(|index| build(index, &[], tests(&|_| index == 20)))
        .collect();
    for builds in [repeats, burst] {
        assert_eq!(
            plan(&learnt(&builds), recall(0.5), &builds[39]).notes,
            [Note::NoPromise(CalibrationError::TooFewFailures(1))]
        );
    }
}

#[test]
fn a_tighter_flag_voids_the_promise_aloud() {
    let builds = made_up(6, 100);
    let plan = plan(
        &learnt(&builds[..99]),
        Limits {
            budget: Some(3.0),
            ..recall(0.9)
        },
        &builds[99],
    );
    assert!(
        plan.notes
            .iter()
            .any(|note| matches!(note, Note::PromiseVoid(1..))),
        "{:?}",
        plan.notes
    );
}

#[test]
fn distances_play_no_part_in_a_recall_that_was_calibrated_without_them() {
    let builds = made_up(6, 100);
    let learner = learnt(&builds[..99]);
    let next = &builds[99];
    let deferred = |distance: fn(u32) -> u32| {
        let targets = targets(next)
            .into_iter()
            .zip(0..)
            .map(|(target, index)| AffectedTarget {
                distance: distance(index),
                ..target
            })
            .collect();
        let mut deferred = Planner::new(recall(0.8))
            .plan(&learner, &next.change, targets, Vec::new())
            .deferred;
        deferred.sort_by(|a, b| a.label.cmp(&b.label));
        labels(&deferred)
    };
    assert!(!deferred(|_| 0).is_empty());
    assert_eq!(deferred(|index| 2 + index), deferred(|_| 0));
}

#[test]
fn a_change_wider_than_any_recorded_one_loses_no_greater_share_of_its_tests() {
    let builds = made_up(6, 100);
    let learner = learnt(&builds[..99]);
    let next = &builds[99];
    let deferred = |copies: usize| {
        let tests = (0..copies).flat_map(|_| targets(next)).collect();
        let plan = Planner::new(recall(0.9)).plan(&learner, &next.change, tests, Vec::new());
        plan.deferred.len()
    };
    assert!(deferred(1) > 0);
    assert_eq!(deferred(10), 10 * deferred(1));
}

/// As in real use, the learner gets only the results of the tests that ran.
#[test]
fn a_recall_is_kept_when_what_is_skipped_is_never_seen() {
    for name in ["default", "last-failure"] {
        let mut learner = Learner::default();
        let mut planner = Planner::new(Limits {
            recall: Some(0.8),
            ..policy(name)
        });
        let mut failures = 0;
        let mut caught = 0;
        let mut skipped = 0;
        for (number, build) in made_up(7, 500).iter().enumerate() {
            let plan = planner.plan(&learner, &build.change, targets(build), Vec::new());
            let mut seen = Build {
                is_cut_short: !plan.deferred.is_empty(),
                ..build.clone()
            };
            seen.tests.retain(|test| {
                plan.tests
                    .iter()
                    .any(|target| target.label == test.label.as_str())
            });
            if number >= 200 {
                let count =
                    |build: &Build| build.tests.iter().filter(|test| test.has_failed()).count();
                failures += count(build);
                caught += count(&seen);
                skipped += plan.deferred.len();
            }
            learner.learn(&seen);
        }
        assert!(
            caught * 10 >= failures * 8,
            "{name}: {caught} of {failures}"
        );
        // It must also save a quarter of the runs.
        assert!(name != "default" || skipped > 300 * 20 / 4, "{skipped}");
    }
}
