//! Signals on worked examples, and the made-up histories that other modules' tests share.

use super::*;
use crate::results::{Outcome, Run, Status};

pub const HOUR: i64 = 3600;

/// Build `number`, an hour after the one before. Each test has its seconds, and whether it failed.
pub fn build<L: AsRef<str>>(
    number: usize,
    paths: &[&str],
    tests: impl IntoIterator<Item = (L, f32, bool)>,
) -> Build {
    let observe = |(label, seconds, has_failed): (L, f32, bool)| Observation {
        label: label.as_ref().into(),
        status: if has_failed {
            ObservedStatus::Failed
        } else {
            ObservedStatus::Passed
        },
        seconds: Some(seconds),
        ..Observation::default()
    };
    let paths = paths.iter().map(|path| path.to_string()).collect();
    Build {
        run: Run {
            commit: format!("c{number}"),
            ..Run::default()
        },
        change: Changeset {
            time: number as i64 * HOUR,
            author: "ann".into(),
            paths,
        },
        tests: tests.into_iter().map(observe).collect(),
        is_cut_short: false,
    }
}

pub fn learnt<'b>(builds: impl IntoIterator<Item = &'b Build>) -> Learner {
    let mut learner = Learner::default();
    builds.into_iter().for_each(|build| learner.learn(build));
    learner
}

/// Twenty tests of 1 to 5 seconds. A change touches one test's library, and every other build breaks a test: mostly
/// that one or one of three weak ones, and else any.
pub fn made_up(seed: u64, builds: usize) -> Vec<Build> {
    let mut random = fastrand::Rng::with_seed(seed);
    let one = |number: usize| {
        let touched = random.usize(..20);
        let broken = [
            touched,
            touched,
            random.usize(..3),
            random.usize(..3),
            random.usize(..20),
        ]
        .get(random.usize(..10))
        .copied();
        let tests = (0..20).map(|it| {
            (
                format!("//p{}:unit{it}_test", it % 4),
                1.0 + (it % 5) as f32,
                broken == Some(it),
            )
        });
        build(
            number,
            &[&format!("p{}/unit{touched}.cc", touched % 4)],
            tests,
        )
    };
    (0..builds).map(one).collect()
}

fn profile(learner: &Learner, change: &Changeset, label: &str) -> TestProfile {
    learner.extractor(change).profile(Candidate {
        label,
        distance: None,
        reached_by: None,
        place: 0,
    })
}

fn at(hour: i64, paths: &[&str]) -> Changeset {
    Changeset {
        time: hour * HOUR,
        ..build::<&str>(0, paths, []).change
    }
}

#[test]
fn a_tests_own_record() {
    let outcomes = [false, true, false, true, true];
    let builds: Vec<Build> = (0..5)
        .map(|it| {
            build(
                it,
                &[],
                [("//a:t", 2.0, outcomes[it]), ("//b:t", 8.0, false)],
            )
        })
        .collect();
    let (learner, change) = (learnt(&builds), at(4 + 24, &[]));
    let [failing, clean, new] =
        ["//a:t", "//b:t", "//c:t"].map(|label| profile(&learner, &change, label));
    assert_eq!(
        [1, 2, 3, 4, 128].map(|runs| failing.failures_in(runs)),
        [1, 2, 2, 3, 3]
    );
    assert_eq!(
        [Feature::Streak, Feature::IdleDays].map(|it| failing.features[it]),
        [3_f32.ln(), 2_f32.ln()]
    );
    assert_eq!(
        [failing.must_run, clean.must_run, new.must_run],
        [true, false, true]
    );
    assert_eq!(
        [failing.seconds, clean.seconds, new.seconds],
        [2.0, 8.0, 4.0]
    );
    assert_eq!(
        [Feature::Rate0, Feature::RunsRecency, Feature::New].map(|it| clean.features[it]),
        [0.0; 3]
    );
    assert_eq!((new.features[Feature::New], new.has_duration), (1.0, false));
}

#[test]
fn churn_and_breakages_by_level_and_window() {
    let changes = [
        (0, "a/b/x.cc", true),
        (30, "a/b/x.cc", false),
        (50, "a/b/y.cc", true),
        (55, "a/c/z.h", false),
    ];
    let builds = changes.map(|(day, path, fails)| {
        let mut build = build(day * 24, &[path], [("//a:t", 1.0, fails)]);
        build.change.author = format!("person{}", day % 20);
        build
    });
    let change = Changeset {
        author: "person10".into(),
        ..at(55 * 24, &["a/b/x.cc", "a/b/x.h"])
    };
    let features = learnt(&builds).extractor(&change).change;
    assert_eq!(features.churn, [[0, 0, 1, 2], [1, 1, 2, 3], [2, 2, 3, 4]]);
    assert_eq!(
        features.breakage_rates.map(|rates| rates[3]),
        [1.0 / 4.0, 2.0 / 5.0, 2.0 / 6.0]
    );
    assert_eq!(
        (features.files, features.authors, &features.types[..3]),
        (2, 2, &[1, 1, 0][..])
    );
    assert_eq!(
        (features.author_changes, features.author_breakage_rate),
        (2, 1.0 / 4.0)
    );
}

#[test]
fn likeness_of_labels_paths_and_class_names() {
    let labels = [
        "//net:http_test",
        "//net:dns_test",
        "//app:cart_test",
        "com.acme.net.HTTPServerSuite",
    ];
    let learner = learnt([&build(0, &[], labels.map(|label| (label, 1.0, false)))]);
    let likeness = |label: &str, path: &str| {
        let TestProfile {
            features, must_run, ..
        } = profile(&learner, &at(1, &[path]), label);
        (
            features[Feature::ClosestName],
            features[Feature::SameSubject],
            must_run,
        )
    };
    assert_eq!(likeness(labels[0], "net/http.cc"), (1.0, 1.0, false));
    assert_eq!(likeness(labels[0], "net/http_test.cc"), (1.0, 1.0, true));
    assert_eq!(likeness(labels[0], "net/http_server.cc"), (0.5, 0.0, false));
    assert_eq!(
        likeness(labels[3], "src/net/HttpServers.java"),
        (1.0, 1.0, false)
    );
    let paths = labels
        .map(|label| profile(&learner, &at(1, &["net/http.cc"]), label).features[Feature::Path]);
    assert!(
        paths[0] > 0.999 && paths[1] > 0.0 && paths[1] < 0.5 && paths[2] == 0.0,
        "{paths:?}"
    );
}

#[test]
fn failures_are_tied_to_the_files_that_changed() {
    let tests = |fails: bool| [("//a:t", 1.0, fails), ("//b:t", 1.0, false)];
    let learner = learnt(&[
        build(0, &["db/x.sql"], tests(true)),
        build(1, &["ui/y.js"], tests(false)),
    ]);
    let ties = |path: &str| {
        let features = profile(&learner, &at(2, &[path]), "//a:t").features;
        [Feature::WithFiles, Feature::WithFolders].map(|it| features[it] > 0.0)
    };
    assert_eq!(
        ["db/x.sql", "db/z.sql", "ui/y.js"].map(ties),
        [[true, true], [false, true], [false, false]]
    );
}

/// What is kept for training must be what a live run would have computed, whatever happened then and later.
#[test]
fn no_signal_sees_the_future() {
    let (builds, other) = (made_up(1, 30), made_up(2, 30));
    for cut in [0, 1, 7, 29] {
        let before = learnt(&builds[..cut]);
        let mut altered = Build {
            tests: other[cut].tests.clone(),
            ..builds[cut].clone()
        };
        altered
            .tests
            .iter_mut()
            .step_by(3)
            .for_each(|it| (it.status, it.seconds) = (ObservedStatus::Failed, Some(99.0)));
        let after = learnt(
            builds[..cut]
                .iter()
                .chain([&altered])
                .chain(&other[cut + 1..]),
        );
        let (lesson, scene) = (
            &after.lessons[builds.len() - 1 - cut],
            before.extractor(&altered.change),
        );
        assert_eq!((&lesson.change, lesson.examples.len()), (&scene.change, 20));
        for Example { profile, odds, .. } in &lesson.examples {
            let (label, place) = (&altered.tests[profile.place as usize].label, profile.place);
            assert_eq!(
                *profile,
                scene.profile(Candidate {
                    label,
                    distance: None,
                    reached_by: None,
                    place
                })
            );
            assert_eq!(*odds, before.recall_model.odds(&profile.features));
        }
    }
}

#[test]
fn a_cached_pass_teaches_nothing_but_ends_a_failure() {
    let mut learner = learnt([&build(0, &[], [("//a:t", 5.0, true)])]);
    let mut cached = build(1, &[], [("//a:t", 0.0, false), ("//b:t", 0.0, false)]);
    cached
        .tests
        .iter_mut()
        .for_each(|test| test.status = ObservedStatus::CachedPass);
    learner.learn(&cached);
    let history = &learner.history;
    assert_eq!(
        (
            history.builds,
            history.test_count(),
            history.seconds("//a:t")
        ),
        (1, 1, Some(5.0))
    );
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
    let (mut assembler, mut builds) = (BuildAssembler::default(), Vec::new());
    for (commit, invocation, configuration, label, status) in rows {
        let [commit, invocation, configuration] =
            [commit, invocation, configuration].map(String::from);
        let run = Run {
            commit,
            invocation,
            configuration,
            ..Run::default()
        };
        let test = Observation::new(
            label.into(),
            &run,
            &Outcome {
                status,
                ..Outcome::default()
            },
        );
        builds.extend(assembler.push(&run, 0, test));
    }
    builds.extend(assembler.finish());
    let verdicts: Vec<Vec<ObservedStatus>> = builds
        .iter()
        .map(|it| it.tests.iter().map(|it| it.status).collect())
        .collect();
    assert_eq!(
        verdicts,
        [
            vec![
                ObservedStatus::Flaky,
                ObservedStatus::Failed,
                ObservedStatus::Unknown
            ],
            vec![ObservedStatus::Failed]
        ]
    );
}

#[test]
fn a_restored_learner_goes_on_as_the_first_would() {
    let builds = made_up(3, 40);
    let bytes = rkyv::to_bytes::<rkyv::rancor::Error>(&learnt(&builds[..25])).unwrap();
    let mut restored = rkyv::from_bytes::<Learner, rkyv::rancor::Error>(&bytes).unwrap();
    builds[25..].iter().for_each(|build| restored.learn(build));
    let (whole, change) = (learnt(&builds), at(41, &["p0/unit0.cc"]));
    assert_eq!(
        (&restored.order_model, &restored.recall_model),
        (&whole.order_model, &whole.recall_model)
    );
    assert_ne!(whole.order_model, Model::default());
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
        size::<record::TestRecord>(),
        size::<record::Trouble>(),
        size::<trail::ChangeStats>(),
    ];
    assert_eq!((Learner::FORMAT, sizes), (3, [400, 192, 224, 48, 80, 36]));
}

#[test]
fn a_large_build_is_sampled_with_weights_that_add_up() {
    let learner = learnt([&build(
        0,
        &[],
        (0..3000).map(|it| (format!("//a:t{it}"), 1.0, it % 3 == 0)),
    )]);
    let examples = &learner.lessons[0].examples;
    let weight = |failed: bool| {
        examples
            .iter()
            .filter(|it| it.has_failed == failed)
            .map(|it| it.weight)
            .sum::<f32>()
    };
    assert!(examples.len() <= 112);
    assert_eq!(
        [weight(true).round(), weight(false).round()],
        [1000.0, 2000.0]
    );
}
