//! Flaky tests: retries, the quarantine, and what `results` says about them.

use insta::assert_snapshot;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fake_events::Report::{Failed, FailsAnalysis, Passed, Unfinished};
use crate::fake_events::{Report, run_with_reports};
use crate::milestone_steps::{cut, is_green, labels, started, status};
use crate::repo::{HTTP, Repo, SERVER};

const QUARANTINE: &str = "put tapsel.toml 'quarantine = [\"//net:http_test\"]'; commit";

/// Imports a result of one test for each status, at commits of their own. The last is this many days old.
fn import(repo: &Repo, label: &str, statuses: &[&str], days_ago: i64) {
    let last = Timestamp::now() - SignedDuration::from_hours(24 * days_ago + 1);
    let mut text = "commit,time,target,status,duration\n".to_owned();
    for (status, age) in statuses.iter().rev().zip(0..) {
        let time = last - SignedDuration::from_mins(age);
        text += &format!("c{days_ago}-{age},{time},{label},{status},1\n");
    }
    repo.run_with_input("results import -", text.as_bytes())
        .success();
}

/// The exit code and the summary of `tapsel test`, while Bazel exits with `exit`.
fn test(repo: &Repo, arguments: &str, targets: &[(&str, Report)], exit: i32) -> (i32, Value) {
    let command = format!("test {arguments} --summary ../summary");
    let outcome = run_with_reports(repo, &command, &[], targets, exit);
    let summary = serde_json::from_str(&repo.sh("cat ../summary")).unwrap();
    (outcome.status.unwrap(), summary)
}

#[test]
fn a_quarantined_test_runs_and_is_recorded_but_fails_no_run() {
    let repo = started(QUARANTINE, "edit net/http.cc");
    let (exit, summary) = test(&repo, "HEAD", &[(HTTP, Failed), (SERVER, Passed)], 3);
    assert_eq!(exit, 0);
    assert_eq!(
        [&summary["quarantined"], &summary["failed"]],
        [&json!([HTTP]), &json!([])]
    );
    assert!(
        repo.stored(&["target", "status"])
            .contains(&format!("{HTTP} FAILED"))
    );

    for (http, server, bazel_exit) in [
        (Failed, Failed, 3),
        (Failed, Unfinished, 3),
        (FailsAnalysis, Passed, 1),
        (Failed, Passed, 36),
        // The events do not explain the code.
        (Passed, Passed, 3),
    ] {
        let (exit, _) = test(&repo, "HEAD", &[(HTTP, http), (SERVER, server)], bazel_exit);
        assert_eq!(exit, bazel_exit);
    }
}

#[test]
fn a_change_cannot_quarantine_the_test_that_it_breaks() {
    let repo = started("", &format!("edit net/http.cc; {QUARANTINE}"));
    let exit = |arguments: &str| test(&repo, arguments, &[(HTTP, Failed), (SERVER, Passed)], 3).0;
    let planned = repo.run("test HEAD~1 --write-plan ../plan");
    assert!(
        planned
            .stderr
            .contains("//net:http_test is not in quarantine yet"),
        "{planned}"
    );
    for arguments in [
        "HEAD~1",
        "HEAD~1..HEAD",
        "--plan ../plan",
        "--files tapsel.toml net/http.cc",
        "no-such-branch --all-on-error",
    ] {
        assert_eq!(exit(arguments), 3, "{arguments}");
    }

    // It holds from the next change on, also for one that narrows the entry's pattern.
    repo.sh("swap tapsel.toml :http_test /...; commit; edit net/http.cc; swap tapsel.toml /... :all; commit");
    repo.run("test HEAD~1 --write-plan ../plan").success();
    assert_eq!([exit("HEAD~1"), exit("--plan ../plan")], [0, 0]);
}

#[test]
fn a_milestone_is_green_but_for_the_quarantine_of_the_one_before() {
    let repo = started("", &format!("edit net/http.cc; {QUARANTINE}"));
    let run = |http: Report, exit: i32| {
        cut(&repo, "");
        run_with_reports(
            &repo,
            "milestone run",
            &[],
            &[(HTTP, http), (SERVER, Passed)],
            exit,
        )
        .status
    };
    assert_eq!(run(Failed, 3), Some(3));
    assert!(!is_green(&repo));

    repo.sh("edit net/http.cc; commit");
    assert_eq!(run(Failed, 3), Some(0));
    assert!(is_green(&repo));
    assert_eq!(labels(&status(&repo)["quarantined"]), [HTTP]);
    assert_eq!(status(&repo)["red"], json!([]));

    // Its failure is not forgotten, and counts as soon as it is released.
    repo.sh("put tapsel.toml ''; commit");
    cut(&repo, "");
    assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
    assert!(!is_green(&repo));
}

#[test]
fn a_quarantined_test_must_build_for_a_milestone_to_be_green() {
    let repo = started(QUARANTINE, "edit net/http.cc; commit");
    cut(&repo, "");
    repo.record("HEAD", &[format!("{SERVER} PASSED")]);
    assert!(!is_green(&repo), "it has not run");
    repo.record("HEAD", &[format!("{HTTP} FAILED_TO_BUILD")]);
    assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
    assert!(!is_green(&repo));
}

#[test]
fn only_tests_that_flaked_lately_are_retried() {
    let unsure = "put p/BUILD 'load(\"@acme//:defs.bzl\", \"checks\")\nchecks()'; edit net/http.cc";
    let repo = Repo::with(unsure).with_fake_bazel("printf '%s\\n' \"$@\" | grep flaky; true");
    import(&repo, HTTP, &["FLAKY", "PASSED"], 1);
    import(&repo, "//p:inside", &["FLAKY"], 1);
    import(&repo, "//base:strings_test", &["FLAKY"], 1);
    import(&repo, SERVER, &["FAILED", "PASSED"], 1);
    import(&repo, SERVER, &["FLAKY"], 31);
    assert_eq!(repo.run("test HEAD").success(), "");
    assert_eq!(
        repo.run("test HEAD --retry-flaky 3").success(),
        "--flaky_test_attempts=^//net:http_test$@3\n--flaky_test_attempts=^//p:inside$@3\n"
    );
}

#[test]
fn the_summary_marks_the_failure_of_a_known_flake() {
    let repo = started("", "edit net/http.cc");
    import(&repo, HTTP, &["FLAKY", "FLAKY"], 1);
    let targets = [(HTTP, Failed), (SERVER, Failed)];
    let outcome = run_with_reports(&repo, "test HEAD", &[], &targets, 3);
    assert_eq!(outcome.status, Some(3));
    assert_snapshot!(outcome.stderr, @"
    1 file changed: selected 2 of 4 tests and 2 other targets
    wave 1 of 1: 2 tests and 2 other targets
    FAILED           //app:server_test
    FAILED           //net:http_test  (known flake: 2 times in 30 days)
    2 failed, 0 flaky, 0 passed, 0 cached, 0 deferred
    ");
}

#[test]
fn flakes_are_proposed_for_quarantine_and_steady_tests_for_release() {
    let entries =
        r#"quarantine = ["//q:mended", "//q:new", "//q:failing", "//all/...", "//some/..."]"#;
    let repo = Repo::with(&format!("put tapsel.toml '{entries}'"));
    let passes = ["PASSED"; 60];
    let flakes = ["FLAKY"; 3];
    import(&repo, "//p:often", &[&flakes, &passes[3..]].concat(), 0);
    import(&repo, "//p:long_ago", &[&flakes, &passes[2..]].concat(), 0);
    import(&repo, "no.Label", &flakes, 0);
    import(&repo, "//q:mended", &[&flakes[..], &passes].concat(), 0);
    import(&repo, "//q:new", &passes[1..], 0);
    import(
        &repo,
        "//q:failing",
        &[&["FAILED"], &passes[1..]].concat(),
        0,
    );
    import(&repo, "//all:a", &passes, 0);
    import(&repo, "//some:a", &passes, 0);
    import(&repo, "//some:b", &flakes, 0);
    let answer = repo.run("results flakes --format json").json();
    assert_eq!(answer["quarantine"], json!(["//p:often"]));
    assert_eq!(answer["release"], json!(["//q:mended", "//all/..."]));
    let text = repo.run("results flakes").stdout;
    assert_snapshot!(text.split_once("\n\n").unwrap().1, @r#"
    Add to `quarantine` in tapsel.toml; each flaked on at least 3 of the last 60 sets of inputs:
      "//p:often",

    Remove from `quarantine`; each passed on all of the last 60 sets of inputs:
      "//q:mended",
      "//all/...",
    "#);
}

#[test]
fn history_lists_the_results_of_one_test() {
    let repo = Repo::with("");
    let rows = "commit,time,target,status,duration,attempt,cached,dirty,configuration
c1,2024-01-01T10:00:00Z,//net:http_test,PASSED,2,1,,,
c2,2024-01-02T10:00:00Z,//net:http_test,FLAKY,3.5,2,,,lane:macos:k8
c2,2024-01-02T11:00:00Z,//net:other_test,FAILED,1,,,,
c3,2024-01-03T10:00:00Z,//net:http_test,PASSED,,,true,true,
";
    repo.run_with_input("results import -", rows.as_bytes())
        .success();
    assert_snapshot!(repo.show("-C net results history :http_test"), @"
    exit 0
    --- stdout
    TIME              COMMIT  STATUS   TOOK  LANE   NOTES
    2024-01-03 10:00  c3      PASSED                cached, dirty
    2024-01-02 10:00  c2      FLAKY   3.5 s  macos  attempt 2
    2024-01-01 10:00  c1      PASSED  2.0 s
    --- stderr
    3 results: 2 PASSED, 1 FLAKY; flaked on 1 of 2 sets of inputs
    ");
    let newest = repo
        .run("results history //net:http_test --limit 2 --format json")
        .json();
    assert_eq!(newest["results"].as_array().unwrap().len(), 2);
    assert_eq!(newest["results"][1]["lane"], "macos");
    assert!(
        repo.run("results history //net:http")
            .stderr
            .contains("no result of //net:http")
    );
}
