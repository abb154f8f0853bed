//! The order that each policy gives, and how policies are written.

use super::*;
use crate::risk::ObservedStatus;

/// `old` failed twice long ago, `recent` once lately, `idle` has not run for days, and `new` never
/// has.
fn small_history() -> (Learner, Build) {
    let build_at = |index: usize| {
        let tests = [
            ("//z:old", 3.0, index < 2),
            ("//net:http_test", 9.0, false),
            ("//y:recent", 2.0, index == 98),
            ("//x:idle", 1.0, false),
        ];
        build(
            index,
            &[],
            tests.into_iter().take(if index < 3 { 4 } else { 3 }),
        )
    };
    let mut next = build(100, &["net/http.cc"], [("//net:new", 0.0, false)]);
    next.tests.splice(..0, build_at(0).tests);
    (learnt(&(0..100).map(build_at).collect::<Vec<_>>()), next)
}

#[test]
fn each_rule_gives_its_order() {
    let (learner, next) = small_history();
    for (name, expected) in [
        ("original", "old http_test recent idle new"),
        ("shortest", "idle recent new old http_test"),
        ("longest", "http_test old new recent idle"),
        ("last-failure", "recent http_test idle old new"),
        ("last-failure:window=100", "old recent http_test idle new"),
        ("last-execution", "new idle http_test recent old"),
        ("two-level", "new idle recent http_test old"),
        (
            "two-level:window=1,idle=30d",
            "new http_test idle recent old",
        ),
        ("path-similarity", "http_test new idle recent old"),
        ("name-similarity", "http_test new idle recent old"),
    ] {
        let plan = plan(&learner, policy(name), &next);
        let names: Vec<&str> = plan
            .tests
            .iter()
            .filter_map(|target| target.label.rsplit(':').next())
            .collect();
        assert_eq!(names.join(" "), expected, "{name}");
    }
    let random = |name: &str| labels(&plan(&learner, policy(name), &next).tests);
    assert_eq!(random("random"), random("random"));
    assert_ne!(random("random"), random("random:seed=1"));
}

#[test]
fn distance_ignores_the_files_and_history_free_ignores_the_results() {
    let (learner, next) = small_history();
    let order = |name: &str, learner: &Learner| {
        let targets = [
            ("//z:old", 2, 0.1),
            ("//y:recent", 4, 0.2),
            ("//x:idle", 3, 0.3),
        ];
        let targets = targets.map(|(label, distance, score)| {
            AffectedTarget::new(label, distance, score, Reason::Source, "")
        });
        let plan =
            Planner::new(policy(name)).plan(learner, &next.change, targets.into(), Vec::new());
        (labels(&plan.tests), plan.tests[0].score)
    };
    assert_eq!(order("distance", &learner).0, "//z:old //x:idle //y:recent");
    assert_eq!(
        order("history-free", &learner),
        ("//x:idle //y:recent //z:old".into(), 1.0)
    );
    assert_eq!(
        order("default", &Learner::default()),
        order("history-free", &learner)
    );
    assert_eq!(
        order("default", &learner),
        ("//y:recent //x:idle //z:old".into(), 1.0)
    );
}

#[test]
fn names_and_settings_are_read_back() {
    for text in Policy::ALL
        .map(|(name, _)| name)
        .into_iter()
        .chain(["trees:cost=20,short=90s,top=0.1,by=package"])
    {
        assert_eq!(text.parse::<Policy>().unwrap().to_string(), text);
    }
    for text in [
        "",
        "fast",
        "svm:cost=1",
        "last-failure:window=0",
        "last-failure:window=129",
        "trees:top=2",
        "trees:by",
    ] {
        assert!(text.parse::<Policy>().is_err(), "{text}");
    }
}

#[test]
fn the_default_goes_by_chance_for_each_second() {
    let build_at = |index: usize| {
        build(
            index,
            &[],
            [
                ("slow", 500.0, index.is_multiple_of(9)),
                ("quick", 1.0, index % 9 == 4),
                ("sound", 1.0, false),
            ],
        )
    };
    let learner = learnt(&(0..62).map(build_at).collect::<Vec<_>>());
    assert!(labels(&plan(&learner, Limits::default(), &build_at(62)).tests).starts_with("quick"));
    assert_eq!(
        plan(&learner, Limits::default(), &build_at(62)).tests[0].seconds,
        Some(1.0)
    );
}

#[test]
fn the_default_learns_what_holds_here_against_its_first_weights() {
    // The test that is named like the changed file never fails.
    let build_at = |index: usize| {
        let tests = (0..6).map(move |test| {
            (
                format!("unit{test}_test"),
                1.0,
                index.is_multiple_of(2) && test == (index / 2) % 6,
            )
        });
        build(
            index,
            &[&format!("unit{}.cc", (index / 2 + 1 + index / 12 % 5) % 6)],
            tests,
        )
    };
    let builds: Vec<Build> = (0..201).map(build_at).collect();
    let odds = |learner: &Learner| {
        let extractor = learner.extractor(&builds[200].change);
        let names = targets(&builds[200])
            .iter()
            .map(|target| extractor.profile(target.candidate(0)).features)
            .collect::<Vec<_>>();
        let alike = names
            .iter()
            .find(|features| features[crate::risk::Feature::SameSubject] > 0.0)
            .unwrap();
        learner
            .order_model
            .contributions(alike)
            .into_iter()
            .filter(|(group, _)| *group >= crate::risk::FeatureGroup::Path)
            .map(|(_, term)| term)
            .sum::<f64>()
    };
    assert!(odds(&learnt(&builds[..1])) > 3.0);
    assert!(odds(&learnt(&builds[..200])) < 0.5);
}

#[test]
fn flaky_tests_do_not_crowd_the_front() {
    // Each flaky test fails more often than the weak one, and more lately, but mostly passes when
    // it is tried again.
    let build_at = |index: usize| {
        let flaky = (0..5).map(|test| {
            (
                format!("flaky{test}"),
                1.0,
                (index + test).is_multiple_of(10),
            )
        });
        let mut build = build(
            index,
            &[],
            flaky.chain([("weak".into(), 1.0, index.is_multiple_of(15))]),
        );
        for test in (0..5).filter(|test| (index + test) % 2 == 1) {
            build.tests[test].status = ObservedStatus::Flaky;
        }
        build
    };
    let learner = learnt(&(0..115).map(build_at).collect::<Vec<_>>());
    assert_eq!(
        plan(&learner, Limits::default(), &build_at(115)).tests[0].label,
        "weak"
    );
    assert_ne!(
        plan(&learner, policy("last-failure"), &build_at(115)).tests[0].label,
        "weak"
    );
}

#[test]
fn the_fitted_policies_find_the_test_of_the_changed_library() {
    let learner = learnt(&made_up(4, 120));
    let next = Build {
        tests: made_up(4, 1).remove(0).tests,
        ..build::<&str>(120, &["p1/unit13.cc"], [])
    };
    for name in ["svm", "svm-classifier", "trees:cost=10,top=0.2"] {
        let plan = plan(&learner, policy(name), &next);
        assert!(
            labels(&plan.tests[..4.min(plan.tests.len())]).contains("unit13_"),
            "{name}: {plan:?}"
        );
        assert_eq!(plan.deferred.len() >= 10, name != "svm", "{name}: {plan:?}");
    }
}

#[test]
fn trees_keep_the_top_share_the_short_tests_and_whole_packages() {
    let mut builds = made_up(5, 61);
    for test in &mut builds[59].tests {
        test.status = ObservedStatus::Passed;
    }
    let learner = learnt(&builds[..60]);
    let kept =
        |settings: &str| plan(&learner, policy(&format!("trees:{settings}")), &builds[60]).tests;
    assert_eq!(kept("threshold=1,top=0.25").len(), 5);
    assert_eq!(kept("threshold=0,top=0").len(), 20);
    assert_eq!(kept("threshold=1,top=0,short=2.5s").len(), 8);
    let package = kept("threshold=1,top=0.25,by=package");
    assert!(
        package.len() == 5
            && package
                .iter()
                .all(|target| target.label[..4] == package[0].label[..4])
    );
    assert!(kept("top=0,cost=1").len() < kept("top=0,cost=100").len());
}

#[test]
fn a_policy_with_nothing_to_fit_leaves_nothing_out() {
    let builds: Vec<Build> = (0..5)
        .map(|index| build(index, &["a.cc"], [("a", 9.0, false), ("b", 5.0, false)]))
        .collect();
    for name in [
        "svm",
        "svm-classifier",
        "trees",
        "safe-changes",
        "pairs",
        "timeouts",
    ] {
        let plan = plan(&learnt(&builds), policy(name), &builds[0]);
        assert_eq!(
            (plan.tests.len(), plan.notes),
            (2, vec![Note::NothingFitted(policy(name).policy)])
        );
    }
}

/// Whatever the history, each test is in the plan once, with a sound score, and none is lost
/// without a flag.
#[test]
fn odd_histories_give_whole_plans() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let tests = [1, 2, 7][seed as usize % 3];
        let chance = [0.0, 0.3, 0.9, 1.0][seed as usize % 4];
        let mut build_at = |index: usize| {
            let mut build = build(
                index,
                &["a/t1.cc"],
                (0..tests).map(|test| (format!("t{test}"), 0.0, random.f64() < chance)),
            );
            build.change.time = random.i64(-9_999_999_999..9_999_999_999);
            for test in &mut build.tests {
                test.seconds = [None, Some(0.0), Some(1e9)][random.usize(..3)];
            }
            build
        };
        let learner = learnt(&(0..14).map(&mut build_at).collect::<Vec<_>>());
        let next = build_at(14);
        for ((name, policy), recall) in Policy::ALL.into_iter().zip(
            [None, Some(0.6), None, None, None]
                .into_iter()
                .cycle()
                .skip(seed as usize),
        ) {
            let limits = Limits {
                policy,
                recall,
                ..Limits::default()
            };
            let Plan {
                tests: chosen,
                deferred,
                ..
            } = plan(&learner, limits, &next);
            assert_eq!(chosen.len() + deferred.len(), tests, "{name}, seed {seed}");
            assert!(
                deferred.is_empty() || limits.depend_on_history(),
                "{name}, seed {seed}"
            );
            assert!(
                chosen
                    .iter()
                    .all(|target| target.score > 0.0 && target.score <= 1.0),
                "{name}, seed {seed}"
            );
            assert!(
                chosen.is_sorted_by(|a, b| a.score >= b.score),
                "{name}, seed {seed}"
            );
        }
    }
}
