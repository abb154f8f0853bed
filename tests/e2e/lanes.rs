//! Milestones that are owed in several lanes.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::fake_events::Report::{Built, Failed, FailsAnalysis, Incompatible, Passed};
use crate::fake_events::{Report, run_bazel};
use crate::milestone_steps::{cut, is_green, labels, started, status};
use crate::repo::{HTTP, Repo, SERVER};

const LANES: &str = "put tapsel.toml '[milestone]\nlanes = [\"linux\", \"macos\"]'; commit";

/// Two lanes, and a cut that owes `HTTP` and `SERVER`.
fn repo() -> Repo {
    let repo = started(LANES, "edit net/http.cc; commit");
    cut(&repo, "");
    repo
}

/// Both lanes have the same options, so only their names tell them apart.
fn run(repo: &Repo, lane: &str, http: Report, server: Report) {
    let command = format!("milestone run --lane {lane}");
    run_bazel(repo, &command, &[], &[(HTTP, http), (SERVER, server)]);
}

#[test]
fn green_waits_for_every_lane() {
    let repo = repo();
    run(&repo, "linux", Passed, Passed);
    // Results of no lane settle nothing.
    repo.record(
        "HEAD",
        &[format!("{HTTP} PASSED"), format!("{SERVER} PASSED")],
    );
    assert!(!is_green(&repo));
    assert_eq!(status(&repo)["owed"][0]["lanes"], json!(["macos"]));
    let changelist = || repo.run("milestone status HEAD").stderr;
    assert!(changelist().contains("2 affected, 0 passed"));

    run(&repo, "macos", Passed, Passed);
    assert!(is_green(&repo));
    assert_eq!(status(&repo)["owed_builds"], json!([]));
    assert!(changelist().contains("0 affected, 2 passed"));
}

#[test]
fn a_test_that_one_lane_skips_is_judged_by_the_other() {
    let repo = repo();
    run(&repo, "linux", Incompatible, Passed);
    assert_eq!(status(&repo)["owed"][0]["lanes"], json!(["macos"]));
    run(&repo, "macos", Failed, Passed);
    let red = &status(&repo)["red"][0];
    assert_eq!(
        [&red["label"], &red["lanes"]],
        [&json!(HTTP), &json!(["macos"])]
    );

    // However often the other lane skips or passes it, the failure stands.
    for report in [Incompatible, Passed, Passed] {
        repo.sh("edit net/http.cc; commit");
        cut(&repo, "");
        run(&repo, "linux", report, Passed);
        assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
        assert!(status(&repo)["green"].is_null());
    }
    run(&repo, "macos", Passed, Passed);
    assert!(is_green(&repo));
}

#[test]
fn lanes_that_disagree_are_no_flake() {
    let repo = repo();
    run(&repo, "macos", Failed, Passed);
    run(&repo, "linux", Passed, Passed);
    assert!(!is_green(&repo));
    assert_eq!(repo.run("results flakes").success(), "");
    assert!(
        repo.run("milestone status HEAD")
            .stderr
            .contains("1 failed")
    );
}

#[test]
fn a_target_must_build_in_every_lane() {
    let repo = repo();
    let with_library = |report| [(HTTP, Passed), (SERVER, Passed), ("//net:http", report)];
    run_bazel(
        &repo,
        "milestone run --lane macos",
        &[],
        &with_library(FailsAnalysis),
    );
    run_bazel(
        &repo,
        "milestone run --lane linux",
        &[],
        &with_library(Built),
    );
    assert_eq!(status(&repo)["failed_builds"], json!(["//net:http"]));
    assert!(!is_green(&repo));
}

#[test]
fn a_wildcard_is_owed_until_every_lane_has_seen_it_through() {
    let unsure = "put p/BUILD 'load(\"@acme//:defs.bzl\", \"checks\")\nchecks()'; commit";
    let repo = started(LANES, unsure);
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//p:all"]);
    for (lane, is_last) in [("linux", false), ("macos", true)] {
        run_bazel(
            &repo,
            &format!("milestone run --lane {lane}"),
            &[],
            &[("//p:t", Passed)],
        );
        assert_eq!(is_green(&repo), is_last);
    }
}

#[test]
fn a_new_lane_owes_everything_and_ends_an_older_failure_only_with_the_others() {
    let repo = started("", "edit net/http.cc; commit");
    cut(&repo, "");
    repo.record(
        "HEAD",
        &[format!("{HTTP} FAILED"), format!("{SERVER} PASSED")],
    );
    repo.sh(LANES);
    let plan = cut(&repo, "");
    let tests = labels(&plan["tests"]);
    assert_eq!(tests.len(), 4);

    let rows = tests
        .iter()
        .map(|test| format!("{},2024-02-01T00:00:00Z,{test},PASSED,1\n", repo.id("HEAD")));
    let rows = format!(
        "commit,time,target,status,duration\n{}",
        String::from_iter(rows)
    );
    for (lane, is_last) in [("linux", false), ("macos", true)] {
        let import = format!("results import - --lane {lane}");
        repo.run_with_input(&import, rows.as_bytes()).success();
        assert_eq!(labels(&status(&repo)["red"]).is_empty(), is_last);
        assert_eq!(is_green(&repo), is_last);
    }
    repo.record("HEAD", &[format!("{SERVER} FAILED")]);
    assert!(!is_green(&repo), "a failure outside the lanes counts");
}

#[test]
fn a_change_cannot_drop_the_lane_that_it_breaks() {
    let repo = started(
        LANES,
        "swap tapsel.toml ', \"macos\"' ''; edit net/http.cc; commit",
    );
    assert_eq!(cut(&repo, "")["lanes"], json!(["linux", "macos"]));
    run(&repo, "linux", Passed, Passed);
    assert!(!is_green(&repo));
    repo.sh("commit");
    assert_eq!(cut(&repo, "")["lanes"], json!(["linux"]));
    assert!(is_green(&repo));
}

#[test]
fn a_run_must_name_one_of_the_lanes() {
    let repo = repo();
    assert_snapshot!(["", "--lane windows", "--lane 'a b'"].map(|lane| repo.show(&format!("milestone run {lane}"))).concat(), @"
    exit 1
    --- stderr
    error: milestone 1 is owed in each of the lanes linux, macos
    hint: say which this is, with --lane or TAPSEL_LANE
    exit 1
    --- stderr
    error: milestone 1 has no lane windows
    hint: its lanes are linux, macos
    exit 2
    --- stderr
    error: invalid value 'a b' for '--lane <NAME>': `a b` is not a lane's name: write up to 64 letters, digits, `-`, `_` and `.`, like linux or macos-arm64

    For more information, try '--help'.
    ");
    assert!(repo.take_calls().is_empty());
}

#[test]
fn pipelines_have_jobs_for_each_lane_within_their_limits() {
    let many = "put p/BUILD '[sh_test(name = \"t%d\" % n) for n in range(600)]'; commit";
    let repo = started(LANES, many);
    let output = |format: &str| -> Value {
        repo.run(&format!("milestone cut --shards 600 --format {format}"))
            .json()
    };
    let matrix = output("github");
    let jobs = matrix["include"].as_array().unwrap();
    assert_eq!(jobs.len(), 256);
    assert_eq!(
        [&jobs[255]["lane"], &jobs[255]["shard"]],
        ["macos", "128/128"]
    );

    let pipeline = output("buildkite -- --config={lane}");
    let steps = pipeline["steps"].as_array().unwrap();
    assert_eq!(steps.len(), 500);
    assert_eq!(steps[499]["agents"]["queue"], "macos");
    let command = steps[499]["command"].as_str().unwrap();
    assert!(
        command.ends_with("--shard 250/250 --lane macos -- '--config=macos'"),
        "{command}"
    );
}

#[test]
fn a_culprit_is_sought_by_the_results_of_the_lane_that_fails() {
    let repo = started(LANES, "");
    let run_both = |linux_flag: &str, macos: Option<(&str, Report)>| {
        repo.sh("edit net/http.cc; commit");
        cut(&repo, "");
        run_bazel(
            &repo,
            "milestone run --lane linux",
            &[linux_flag],
            &[(HTTP, Passed)],
        );
        if let Some((flag, report)) = macos {
            run_bazel(
                &repo,
                "milestone run --lane macos",
                &[flag],
                &[(HTTP, report)],
            );
        }
        repo.id("HEAD")
    };
    let last_pass = run_both("--a", Some(("--a", Passed)));
    run_both("--a", None);
    run_both("--a", Some(("--b", Failed)));
    // These flags replace the old ones on Linux, while macOS falls behind.
    run_both("--c", None);
    run_both("--c", None);
    let answer = repo.run("culprit --all --format json").json();
    let test = &answer["tests"][0];
    assert_eq!(
        [&test["last_pass"], &test["verdict"]],
        [&last_pass, "not sure"]
    );
}
