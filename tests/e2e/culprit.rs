//! `tapsel culprit` from the record alone. `tests/bazel` has `--run`.

use insta::assert_snapshot;
use serde_json::{Value, json};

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
