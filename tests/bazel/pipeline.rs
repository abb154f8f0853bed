//! Lanes, the quarantine, retries, startup options and other commands.

use serde_json::json;

use crate::running::{FLAGS, stored, test, workspace};
use crate::workspace::write;

/// A test that runs only under `--define=os=mac`, and fails there once `a.txt` says so.
const MACOS_ONLY: &str = r#"
load("//rules:scripts.bzl", "script_test")
constraint_setting(name = "setting")
constraint_value(name = "never", constraint_setting = ":setting")
config_setting(name = "mac", define_values = {"os": "mac"})
script_test(name = "anywhere", srcs = ["a.txt"])
script_test(
    name = "only_mac",
    srcs = ["a.txt"],
    run = "! grep -q '^#.*[b]roken$' $0",
    target_compatible_with = select({":mac": [], "//conditions:default": [":never"]}),
)
"#;

#[test]
#[ignore = "needs Bazel"]
fn green_waits_for_every_lane_and_a_broken_macos_test_holds_it_back() {
    let workspace = workspace("");
    let lanes = "[milestone]\nlanes = ['linux', 'macos']";
    workspace.write(&[
        ("tapsel.toml", lanes),
        ("p/BUILD", MACOS_ONLY),
        ("p/a.txt", ""),
    ]);
    workspace.commit();
    workspace.tapsel(&["milestone", "start", "HEAD"]).exits(0);
    let run = |lane: &str, os: &str| {
        let start = ["milestone", "run", "--lane", lane, "--", os];
        workspace.tapsel(&[&start[..], &FLAGS].concat())
    };
    let status = || {
        workspace
            .tapsel(&["milestone", "status", "--format", "json"])
            .json()
    };
    let is_green = || status()["green"] == workspace.git(&["rev-parse", "HEAD"]).trim();
    for (text, exit) in [("fine\n", 0), ("broken\n", 3)] {
        workspace.write(&[("p/a.txt", text)]);
        workspace.commit();
        workspace.tapsel(&["milestone", "cut"]).exits(0);
        run("linux", "--define=os=linux").exits(0);
        assert!(!is_green());
        run("macos", "--define=os=mac").exits(exit);
        assert_eq!(is_green(), exit == 0);
    }
    assert_eq!(status()["red"][0]["lanes"], json!(["macos"]));
}

#[test]
#[ignore = "needs Bazel"]
fn a_quarantined_test_runs_but_does_not_fail_the_run() {
    let workspace = workspace("");
    workspace.write(&[("tapsel.toml", "quarantine = ['//p:bad']")]);
    workspace.commit();
    workspace.commit();
    let run = |other: &str| {
        let rules = format!(
            "load('//rules:scripts.bzl', 'script_test')
script_test(name = 'bad', run = 'exit 1')
script_test(name = 'other', run = 'sleep 1; {other}')"
        );
        workspace.write(&[("p/BUILD", &rules)]);
        // The first failure would stop the other test.
        test(&workspace, &[], &["--notest_keep_going"])
    };
    let (outcome, summary) = run("exit 0");
    outcome.exits(0);
    assert_eq!(
        [&summary["quarantined"], &summary["passed"]],
        [&json!(["//p:bad"]), &json!(["//p:other"])]
    );
    run("exit 1").0.exits(3);
}

#[test]
#[ignore = "needs Bazel"]
fn only_known_flakes_are_retried() {
    let workspace = workspace(
        "[script_test(name = name, run = 'test -e OUTSIDE/{0} || ! touch OUTSIDE/{0}'.format(len(name)))
    for name in ['known', 'known_too', 'c++,a@b']]",
    );
    let mut rows = "commit,time,target,status,duration\n".to_owned();
    let now = jiff::Timestamp::now();
    for label in ["//p:known", "//p:c++,a@b"] {
        rows += &format!("old,{now},\"{label}\",FLAKY,1\n");
    }
    let file = workspace.outside.path().join("flakes.csv");
    write(&file, &rows);
    workspace
        .tapsel(&["results", "import", file.to_str().unwrap()])
        .exits(0);
    let (_, summary) = test(&workspace, &["--retry-flaky", "2"], &[]);
    assert_eq!(summary["flaky"], json!(["//p:c++,a@b", "//p:known"]));
    assert_eq!(summary["failed"], json!(["//p:known_too"]));

    // The flags for this many flakes are too long for a command line.
    for number in 0..2000 {
        rows += &format!("old,{now},//q:gone_{number},FLAKY,1\n");
    }
    write(&file, &format!("{rows}old,{now},//q:x_test,FLAKY,1\n"));
    workspace
        .tapsel(&["results", "import", file.to_str().unwrap()])
        .exits(0);
    let marker = workspace.outside.path().join("tried");
    let rules = format!(
        "load('@foreign//:names.bzl', 'NAMES')
load('//rules:scripts.bzl', 'script_test')
[script_test(name = name, run = 'test -e {0} || ! touch {0}') for name in NAMES]",
        marker.display()
    );
    workspace.write(&[
        ("../foreign/names.bzl", "NAMES = ['x_test']"),
        ("q/BUILD", &rules),
    ]);
    workspace.commit();
    let (_, summary) = test(&workspace, &["--retry-flaky", "2"], &[]);
    assert_eq!(summary["flaky"], json!(["//q:x_test"]));
    assert!(
        workspace
            .take_calls()
            .concat()
            .contains("--config=tapsel_flags")
    );
}

#[test]
#[ignore = "needs Bazel"]
fn startup_options_and_commands_reach_bazel() {
    let workspace = workspace("script_test(name = 'needs_flag', run = 'test -n \"$FROM_RC\"')");
    let (built, summary) = test(&workspace, &["--command", "build"], &[]);
    built.exits(0);
    assert_eq!(summary["passed"], json!([]));
    assert!(stored(&workspace, &[], &["target"]).is_empty());

    test(&workspace, &[], &[]).0.exits(3);
    let rc_file = workspace.outside.path().join("extra.bazelrc");
    write(&rc_file, "test --test_env=FROM_RC=1");
    let option = format!("--startup-option=--bazelrc={}", rc_file.display());
    test(&workspace, &[&option], &[]).0.exits(0);

    let arguments = ["test", "gone", "--all-on-error", "--", FLAGS[0], FLAGS[1]];
    let everything = workspace.tapsel(&arguments).exits(3);
    assert!(
        everything.stderr.contains("1 failed"),
        "{}",
        everything.stderr
    );
}
