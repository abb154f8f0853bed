//! Importing build events, and working out which commit results are of.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::repo::Repo;

/// After the commits and the files of a `Repo`.
const START: &str = "2090-01-02T12:00:00Z";

fn stream(events: &[Value]) -> String {
    let started = json!({"id": {"started": {}}, "started": {"uuid": "u1", "startTime": START}});
    let secret = json!({"id": {"unstructuredCommandLine": {}}, "unstructuredCommandLine": {"args": ["TOKEN=hunter2"]}});
    let last = json!({"id": {"buildFinished": {}}, "finished": {}, "lastMessage": true});
    [&[started, secret], events, &[last]]
        .concat()
        .iter()
        .map(|event| format!("{event}\n"))
        .collect()
}

fn attempt(label: &str, [run, shard, attempt]: [u32; 3], result: Value) -> Value {
    json!({"id": {"testResult": {"label": label, "run": run, "shard": shard, "attempt": attempt}}, "testResult": result})
}

fn summary(label: &str, status: &str) -> Value {
    json!({"id": {"testSummary": {"label": label}}, "testSummary": {"overallStatus": status}})
}

fn metadata(metadata: Value) -> Value {
    json!({"id": {"buildMetadata": {}}, "buildMetadata": {"metadata": metadata}})
}

fn one_pass(more: &[Value]) -> String {
    stream(
        &[
            &[
                attempt("//a:t", [1, 1, 1], json!({"status": "PASSED"})),
                summary("//a:t", "PASSED"),
            ],
            more,
        ]
        .concat(),
    )
}

#[test]
fn attempts_shards_and_runs_are_taken_together() {
    let took =
        |status: &str, millis: &str| json!({"status": status, "testAttemptDurationMillis": millis});
    let remote = json!({"status": "PASSED", "executionInfo": {"cachedRemotely": true}});
    let events = [
        attempt("@@//a:sharded", [1, 1, 1], took("FAILED", "9000")),
        attempt("@@//a:sharded", [1, 1, 2], took("PASSED", "1000")),
        attempt("@@//a:sharded", [1, 2, 1], took("PASSED", "500")),
        summary("@@//a:sharded", "FLAKY"),
        attempt("//a:twice", [1, 1, 1], took("PASSED", "1")),
        attempt("//a:twice", [2, 1, 1], took("FAILED", "2")),
        summary("//a:twice", "FAILED"),
        attempt("//a:remote", [1, 1, 1], remote.clone()),
        summary("//a:remote", "PASSED"),
        attempt("//a:half_cached", [1, 1, 1], remote),
        attempt("//a:half_cached", [1, 2, 1], took("PASSED", "3")),
        summary("//a:half_cached", "PASSED"),
        attempt("//a:repeated", [1, 1, 1], took("FAILED", "4")),
        summary("//a:repeated", "FAILED"),
        attempt(
            "//a:repeated",
            [1, 1, 1],
            json!({"status": "FAILED_TO_BUILD"}),
        ),
        attempt("//a:stopped", [1, 1, 1], took("FAILED", "5")),
        json!({"id": {"testSummary": {"label": "//a:stopped"}}, "aborted": {"reason": "USER_INTERRUPTED"}}),
        json!({"id": {"targetConfigured": {"label": "//net:http_test"}}, "aborted": {"reason": "ANALYSIS_FAILURE"}}),
        json!({"id": {"targetConfigured": {"label": "//net:http"}}, "aborted": {"reason": "ANALYSIS_FAILURE"}}),
    ];
    let repo = Repo::with("");
    repo.write("events", stream(&events));
    repo.run("results import events").success();
    assert_snapshot!(repo.stored(&["target", "status", "duration", "attempt", "cached", "dirty"]).join("\n"), @"
    //a:half_cached PASSED 0.003 1 false false
    //a:remote PASSED 0 1 true false
    //a:repeated FAILED 0.004 1 false false
    //a:sharded FLAKY 1.5 2 false false
    //a:stopped INCOMPLETE 0.005 1 false false
    //a:twice PASSED 0.001 1 false false
    //a:twice FAILED 0.002 2 false false
    //net:http_test FAILED_TO_BUILD   false false
    ");
    assert_eq!(repo.sh("grep -rl hunter2 .git || true"), "");
}

#[test]
fn a_summary_with_no_verdict_keeps_a_failure_and_a_flaky_one_forgives_it() {
    let result = |label: &str, place: [u32; 3], status: &str| {
        attempt(label, place, json!({"status": status}))
    };
    let no_status =
        |label: &str| json!({"id": {"testSummary": {"label": label}}, "testSummary": {}});
    let events = [
        // As with --notest_keep_going.
        result("//a:failed_shard", [1, 2, 1], "FAILED"),
        no_status("//a:failed_shard"),
        result("//a:failed_run", [1, 1, 1], "PASSED"),
        result("//a:failed_run", [2, 1, 1], "TIMEOUT"),
        no_status("//a:failed_run"),
        result("//a:cancelled_shard", [1, 1, 1], "FAILED"),
        result("//a:cancelled_shard", [1, 2, 1], "INCOMPLETE"),
        summary("//a:cancelled_shard", "INCOMPLETE"),
        result("//a:passed_shard", [1, 1, 1], "PASSED"),
        no_status("//a:passed_shard"),
        // As with --runs_per_test_detects_flakes.
        result("//a:flaky", [1, 1, 1], "FAILED"),
        result("//a:flaky", [2, 1, 1], "PASSED"),
        summary("//a:flaky", "FLAKY"),
    ];
    let repo = Repo::with("");
    repo.write("events", stream(&events));
    repo.run("results import events").success();
    assert_snapshot!(repo.stored(&["target", "status"]).join("\n"), @"
    //a:cancelled_shard FAILED
    //a:failed_run NO_STATUS
    //a:failed_run TIMEOUT
    //a:failed_shard FAILED
    //a:flaky FLAKY
    //a:flaky PASSED
    //a:passed_shard NO_STATUS
    ");
}

#[test]
fn a_bad_stream_is_placed_and_changes_nothing() {
    let (repo, whole) = (Repo::with(""), one_pass(&[]));
    repo.write("good.json", whole.replace("u1", "u2"));
    let files: [(&str, Vec<u8>); 7] = [
        ("half.json", whole[..whole.len() - 9].into()),
        (
            "short.json",
            whole[..whole.trim_end().rfind('\n').unwrap() + 1].into(),
        ),
        (
            "wrong.json",
            whole
                .replace("{\"id\":{\"uns", "\"hunter2\"\n{\"id\":{\"uns")
                .into(),
        ),
        ("other.json", "{\"tests\": []}\n".into()),
        ("empty.json", vec![]),
        (
            "half.bin",
            b"\x06\x0a\x02\x1a\x00\x2a\x00\x09\x0a\x02".into(),
        ),
        (
            "huge.bin",
            b"\x06\x0a\x02\x1a\x00\x2a\x00\xff\xff\xff\xff\x7f".into(),
        ),
    ];
    let errors = files.map(|(name, bytes)| {
        repo.write(name, bytes);
        repo.run(&format!("results import good.json {name}"))
            .stderr
            .lines()
            .next()
            .unwrap()
            .to_owned()
    });
    assert_snapshot!(errors.join("\n"), @"
    error: half.json, line 5: the stream ends before its last event
    error: short.json, line 5: the stream ends before its last event
    error: wrong.json, line 2: this is not a build event, at column 9
    error: other.json, line 1: this is not the start of a build event stream
    error: empty.json, line 1: the stream ends before its last event
    error: half.bin, byte 7: the stream ends before its last event
    error: huge.bin, byte 7: an event is larger than 256 MiB, which is tapsel's limit
    ");
    assert_eq!(repo.stored(&["target"]), [""; 0]);
}

#[test]
fn the_user_comes_before_the_stream_and_the_stream_before_the_checkout() {
    let repo = Repo::with("commit");
    let (head, parent) = (repo.id("HEAD"), repo.id("HEAD~1"));
    let status = |key: &str, value: &str| json!({"id": {}, "workspaceStatus": {"item": [{"key": key, "value": value}]}});
    for (steps, events, options, expected) in [
        ("", vec![], "", format!("{head} false main")),
        (
            "",
            vec![],
            "--commit HEAD~1 --branch b",
            format!("{parent} false b"),
        ),
        ("", vec![], "--dirty", format!("{head} true main")),
        (
            "",
            vec![metadata(
                json!({"COMMIT_SHA": &parent[..9], "BRANCH_NAME": "x"}),
            )],
            "",
            format!("{parent} false x"),
        ),
        (
            "",
            vec![metadata(
                json!({"COMMIT_SHA": head, "GIT_TREE_STATUS": "Modified"}),
            )],
            "",
            format!("{head} true "),
        ),
        (
            "",
            vec![status("STABLE_GIT_COMMIT", &format!("{parent}-dirty"))],
            "",
            format!("{parent} true "),
        ),
        ("edit net/http.cc", vec![], "", format!("{head} true main")),
        (
            "",
            vec![metadata(json!({"COMMIT_SHA": head}))],
            "",
            format!("{head} false "),
        ),
    ] {
        repo.sh(&format!("rm -rf .git/tapsel-store\n{steps}"));
        repo.write("events.json", one_pass(&events));
        repo.run(&format!("results import events.json {options}"))
            .success();
        assert_eq!(repo.stored(&["commit", "dirty", "branch"]), [expected]);
    }
    assert!(
        repo.run("results import events.json --commit mian")
            .stderr
            .contains("unknown revision `mian`")
    );
}

#[test]
fn results_are_not_added_again_at_a_later_commit() {
    let repo = Repo::with("");
    repo.write("../events.json", one_pass(&[]));
    repo.write(
        "../test.xml",
        "<testsuite name='s' tests='1'><testcase name='c'/></testsuite>",
    );
    repo.run("results import ../events.json ../test.xml")
        .success();
    repo.sh("commit");
    assert_eq!(
        repo.run("results import ../events.json ../test.xml").stderr,
        "added 0 results, and left out 2 that the store had\n"
    );
}

#[test]
fn results_from_before_the_checkout_wait_to_be_placed() {
    let later = "GIT_COMMITTER_DATE=2091-01-01T00:00:00Z";
    for steps in [
        format!("{later} commit"),
        format!("{later} git checkout -qb other"),
        "touch -d 2091-01-01 net/http.cc".into(),
    ] {
        let repo = Repo::with(&format!("git tag tested; {steps}"));
        repo.write("../events.json", one_pass(&[]));
        assert!(
            repo.run("results import ../events.json")
                .stderr
                .contains("the checkout has changed since 1 result")
        );
        assert_eq!(repo.stored(&["dirty"]), ["true"]);
        assert!(
            repo.run("results import ../events.json --commit tested")
                .stderr
                .contains("moved 1 run")
        );
        assert_eq!(
            repo.stored(&["commit", "dirty"]),
            [repo.id("tested") + " false"]
        );
    }
}

#[test]
fn with_no_repository_the_commit_must_be_named() {
    let repo = Repo::from("rm -rf .git");
    repo.write("events.json", one_pass(&[]));
    assert_snapshot!(repo.show("results import events.json --store s"), @"
    exit 1
    --- stderr
    error: events.json does not say which commit it is of
    hint: name it with --commit, or give Bazel --build_metadata=COMMIT_SHA=...
    ");
    repo.run("results import events.json --store s --commit build-7")
        .success();
}
