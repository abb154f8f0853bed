//! `tapsel culprit` from the record, and with a script for Bazel. `tests/bazel` has the real one.

use insta::assert_snapshot;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::fake_events::{Report, events};
use crate::repo::Repo;

/// Only `far` and `near` affect `//app:server_test`.
fn repo() -> Repo {
    Repo::with(
        "git tag good; edit base/strings.h; commit 'Trim strings'; git tag far; edit app/smoke.sh; commit; git tag aside
        edit app/server.cc; commit 'Serve faster'; git tag near; edit docs/guide.md; commit; git tag bad",
    )
}

fn verdict(results: &[(&str, &str)]) -> (Value, Value) {
    let repo = repo();
    results.iter().for_each(|(revision, status)| {
        repo.record(revision, &[format!("//app:server_test {status}")])
    });
    let answer = repo.run("culprit //app:server_test --format json").json();
    let tag = ["far", "near"]
        .into_iter()
        .find(|tag| answer["commit"] == repo.id(tag));
    (
        answer["verdict"].clone(),
        tag.map_or(answer["commit"].clone(), Value::from),
    )
}

#[test]
fn only_changelists_that_affect_the_test_are_suspects() {
    let repo = repo();
    repo.record("good", &["//app:server_test PASSED"]);
    repo.record("bad", &["//app:server_test FAILED"]);
    assert_snapshot!(repo.show("-C app culprit :server_test"), @"
    exit 0
    --- stdout
    not sure: several changelists affect the test; --run settles it

    2 suspects among 4 changelists in 520574564f..97b9b23ac7
    COMMIT      CHANCE  DISTANCE  FAILED  CAUSE           AUTHOR  SUBJECT
    1805a742b0     60%         2          app/server.cc   dev     Serve faster
    e58ffb2dd5     40%         4          base/strings.h  dev     Trim strings
    ");
}

#[test]
fn a_commit_is_named_only_when_that_is_the_truth() {
    let found = |tag: &str| (json!("found"), json!(tag));
    assert_eq!(
        verdict(&[("aside", "PASSED"), ("bad", "TIMEOUT")]),
        found("near")
    );
    assert_eq!(
        verdict(&[("good", "PASSED"), ("aside", "FAILED"), ("bad", "PASSED")]),
        found("far")
    );
    assert_eq!(
        verdict(&[
            ("good", "PASSED"),
            ("aside", "PASSED dirty"),
            ("bad", "FAILED")
        ]),
        (json!("not sure"), Value::Null)
    );
    assert_eq!(
        verdict(&[("good", "FLAKY"), ("aside", "PASSED"), ("bad", "FAILED")]),
        (json!("not sure"), Value::Null)
    );
    assert_eq!(
        verdict(&[("near", "PASSED"), ("bad", "FAILED")]),
        (json!("flaky"), Value::Null)
    );
    assert_eq!(
        verdict(&[("good", "PASSED"), ("bad", "FAILED"), ("bad", "PASSED")]),
        (json!("flaky"), Value::Null)
    );
}

#[test]
fn a_missing_end_is_asked_for() {
    let repo = repo();
    assert!(
        repo.run("culprit //app:server_test")
            .stderr
            .contains("no failure of //app:server_test is recorded")
    );
    assert_eq!(
        repo.run("culprit //app:server_test --good far --format json")
            .json()["verdict"],
        "not sure"
    );
    repo.record("bad", &["//app:server_test FAILED"]);
    assert!(
        repo.run("culprit //app:server_test")
            .stderr
            .contains("--good")
    );
    assert_eq!(
        repo.run("culprit //app:server_test --good far --format json")
            .json()["commit"],
        repo.id("near")
    );
    assert!(
        repo.run("culprit //app:sever_test --good far")
            .stderr
            .contains("is no test")
    );
}

/// `//base:strings_test` has one suspect, `far`. `//app:server_test` has that one and a nearer one.
fn broken_together() -> Repo {
    let repo = repo();
    repo.record(
        "good",
        &[
            "//app:server_test PASSED",
            "//base:strings_test PASSED",
            "//gone:test PASSED",
        ],
    );
    repo.record(
        "bad",
        &[
            "//app:server_test FAILED",
            "//base:strings_test FAILED",
            "//gone:test FAILED",
        ],
    );
    repo
}

#[test]
fn tests_that_broke_together_pool_their_evidence() {
    let repo = broken_together();
    repo.record("bad", &["//app:smoke FAILED", "//net:http_test PASSED"]);
    assert_snapshot!(repo.show("culprit --all"), @"
    exit 0
    --- stdout
    3 red tests; the culprit of 1 is found

    TEST                 VERDICT   COMMIT      CHANCE  AUTHOR  SUBJECT
    //app:server_test    not sure  e58ffb2dd5     93%  dev     Trim strings
    //base:strings_test  found     e58ffb2dd5    100%  dev     Trim strings
    //app:smoke          not sure                              (no pass is recorded before its failure; name one with --good)
    ");
    assert_eq!(
        self::repo().run("culprit --all").success(),
        "no test is red on the main line\n"
    );
}

#[test]
fn tests_with_the_same_suspects_are_one_piece_of_evidence() {
    let twins = "add app/BUILD '[cc_test(name = \"t%d\" % n, deps = [\":server\"]) for n in range(20)]'; commit";
    let repo = Repo::with(&format!(
        "{twins}; git tag good; edit base/strings.h; commit; edit app/server.cc; commit"
    ));
    for (revision, status) in [("good", "PASSED"), ("HEAD", "FAILED")] {
        repo.record(
            revision,
            &Vec::from_iter((0..20).map(|n| format!("//app:t{n} {status}"))),
        );
    }
    let chance = |answer: &Value| answer["suspects"][0]["chance"].as_f64().unwrap();
    let alone = chance(&repo.run("culprit //app:t0 --format json").json());
    let pooled = chance(&repo.run("culprit --all --format json").json()["tests"][0]);
    assert!((alone - pooled).abs() < 1e-9, "{alone} against {pooled}");
}

#[test]
fn a_proven_culprit_is_remembered_until_the_test_is_mended() {
    // This Bazel runs in a copy of the repository. Each test fails there once `base/strings.h` is edited.
    let mut repo = broken_together();
    let outside = repo.folder.parent().unwrap().display().to_string();
    for test in ["//app:server_test", "//base:strings_test"] {
        let name = test.rsplit(':').next().unwrap();
        for (file, report) in [("passes", Report::Passed), ("fails", Report::Failed)] {
            repo.write(
                &format!("../{name}.{file}"),
                events(&[], Timestamp::now(), &[(test, report)]),
            );
        }
    }
    repo = repo.with_fake_bazel(&format!(
        "[ -n \"$patterns\" ] || exit 0; name=$(cut -d: -f2 $patterns)
        grep -q edited base/strings.h || exec cp {outside}/$name.passes $events
        cp {outside}/$name.fails $events; exit 3"
    ));
    repo.run("milestone start good").success();
    repo.run("milestone cut").success();
    let shown = || repo.run("milestone status --format json").json()["red"][0]["culprit"].clone();
    assert_eq!(shown(), Value::Null);

    let far = repo.id("far");
    for has_run_before in [false, true] {
        let answer = repo.run("culprit --all --run --format json").json();
        let tests = answer["tests"].as_array().unwrap();
        assert_eq!(tests.len(), 2);
        for test in tests {
            assert_eq!(test["commit"], far);
            assert_eq!(test["bazel_runs"] == 0, has_run_before);
        }
    }
    assert_eq!(shown(), far);
    assert!(repo.run("milestone status").stdout.contains("CULPRIT"));
    assert!(
        repo.run("culprit //app:server_test")
            .stdout
            .contains("an earlier bisection")
    );

    for status in ["PASSED", "FAILED"] {
        repo.sh("edit app/server.cc; commit");
        repo.run("milestone cut").success();
        repo.record("HEAD", &[format!("//app:server_test {status}")]);
    }
    assert_eq!(shown(), Value::Null);
}
