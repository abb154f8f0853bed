//! Features on worked examples.

use super::fixtures::{build, change_at, learnt, made_up, profile};
use crate::risk::{Feature, ObservedStatus};

#[test]
fn a_tests_own_record() {
    let mut builds = Vec::new();
    for (number, fails) in [false, true, false, true, true].into_iter().enumerate() {
        builds.push(build(
            number,
            &[],
            [("//a:t", 2.0, fails), ("//b:t", 8.0, false)],
        ));
    }
    let learner = learnt(&builds);
    let a_day_later = change_at(4 + 24, &[]);

    let failing = profile(&learner, &a_day_later, "//a:t");
    let failures = [1, 2, 3, 4, 128].map(|runs| failing.failures_in(runs));
    assert_eq!(failures, [1, 2, 2, 3, 3]);
    assert_eq!(failing.features[Feature::Streak], 3_f32.ln());
    assert_eq!(failing.features[Feature::IdleDays], 2_f32.ln());
    assert_eq!(failing.seconds, 2.0);
    assert!(failing.must_run);

    let clean = profile(&learner, &a_day_later, "//b:t");
    for feature in [Feature::Rate0, Feature::RunsRecency, Feature::New] {
        assert_eq!(clean.features[feature], 0.0, "{feature:?}");
    }
    assert_eq!(clean.seconds, 8.0);
    assert!(!clean.must_run);

    let new = profile(&learner, &a_day_later, "//c:t");
    assert_eq!(new.features[Feature::New], 1.0);
    assert_eq!(new.seconds, 4.0);
    assert!(new.must_run && !new.has_duration);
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
    let mut change = change_at(55 * 24, &["a/b/x.cc", "a/b/x.h"]);
    change.author = "person10".into();
    let features = learnt(&builds).extractor(&change).change;
    assert_eq!(features.churn, [[0, 0, 1, 2], [1, 1, 2, 3], [2, 2, 3, 4]]);
    let longest_window = features.breakage_rates.map(|rates| rates[3]);
    assert_eq!(longest_window, [1.0 / 4.0, 2.0 / 5.0, 2.0 / 6.0]);
    assert_eq!(features.files, 2);
    assert_eq!(features.authors, 2);
    assert_eq!(features.types[..3], [1, 1, 0]);
    assert_eq!(features.author_changes, 2);
    assert_eq!(features.author_breakage_rate, 1.0 / 4.0);
}

#[test]
fn similarity_of_labels_paths_and_class_names() {
    let labels = [
        "//net:http_test",
        "//net:dns_test",
        "//app:cart_test",
        "com.acme.net.HTTPServerSuite",
    ];
    let learner = learnt([&build(0, &[], labels.map(|label| (label, 1.0, false)))]);
    let cases = [
        (labels[0], "net/http.cc", 1.0, 1.0, false),
        (labels[0], "net/http_test.cc", 1.0, 1.0, true),
        (labels[0], "net/http_server.cc", 0.5, 0.0, false),
        (labels[3], "src/net/HttpServers.java", 1.0, 1.0, false),
    ];
    for (label, path, closest_name, same_subject, must_run) in cases {
        let test = profile(&learner, &change_at(1, &[path]), label);
        assert_eq!(test.features[Feature::ClosestName], closest_name, "{path}");
        assert_eq!(test.features[Feature::SameSubject], same_subject, "{path}");
        assert_eq!(test.must_run, must_run, "{path}");
    }
    let change = change_at(1, &["net/http.cc"]);
    let [http, dns, cart, _] =
        labels.map(|label| profile(&learner, &change, label).features[Feature::Path]);
    assert!(http > 0.999, "{http}");
    assert!(dns > 0.0 && dns < 0.5, "{dns}");
    assert_eq!(cart, 0.0);
}

#[test]
fn failures_are_tied_to_the_files_that_changed() {
    let tests = |fails: bool| [("//a:t", 1.0, fails), ("//b:t", 1.0, false)];
    let learner = learnt(&[
        build(0, &["db/x.sql"], tests(true)),
        build(1, &["ui/y.js"], tests(false)),
    ]);
    let cases = [
        ("db/x.sql", true, true),
        ("db/z.sql", false, true),
        ("ui/y.js", false, false),
    ];
    for (path, with_file, with_directory) in cases {
        let features = profile(&learner, &change_at(2, &[path]), "//a:t").features;
        assert_eq!(features[Feature::WithFiles] > 0.0, with_file, "{path}");
        assert_eq!(
            features[Feature::WithDirectories] > 0.0,
            with_directory,
            "{path}"
        );
    }
}

/// What is kept for training must be what a live run would have computed, whatever happened in that
/// build and later.
#[test]
fn no_feature_sees_the_future() {
    let builds = made_up(1, 30);
    let other_builds = made_up(2, 30);
    for cut in [0, 1, 7, 29] {
        let mut altered = builds[cut].clone();
        altered.tests = other_builds[cut].tests.clone();
        for test in altered.tests.iter_mut().step_by(3) {
            test.status = ObservedStatus::Failed;
            test.seconds = Some(99.0);
        }
        let before = learnt(&builds[..cut]);
        let after = learnt(
            builds[..cut]
                .iter()
                .chain([&altered])
                .chain(&other_builds[cut + 1..]),
        );

        let sample = &after.samples[builds.len() - 1 - cut];
        assert_eq!(sample.change, before.extractor(&altered.change).change);
        assert_eq!(sample.examples.len(), 20);
        for example in &sample.examples {
            let place = example.profile.place;
            let mut live = profile(
                &before,
                &altered.change,
                &altered.tests[place as usize].label,
            );
            live.place = place;
            assert_eq!(example.profile, live);
            assert_eq!(example.odds, before.recall_model.odds(&live.features));
        }
    }
}
