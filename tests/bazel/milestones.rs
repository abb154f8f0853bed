//! Milestones and culprits.

use serde_json::{Value, json};

use crate::running::FLAGS;
use crate::workspace::{Run, Workspace};

/// A script holds its sources as comments, so `far` fails once `a.txt` or `b.txt` says "broken".
const RULES: &str = r#"
load("//rules:scripts.bzl", "script", "script_test")
script(name = "low", srcs = ["a.txt"])
script(name = "high", srcs = [":low", "b.txt"])
script_test(name = "near", srcs = ["a.txt"])
script_test(name = "far", srcs = [":high"], run = "! grep -q '^#.*[b]roken$' $0")
"#;

fn with_bazel(workspace: &Workspace, arguments: &[&str]) -> Run {
    workspace.tapsel(&[arguments, &["--"], &FLAGS].concat())
}

fn json(workspace: &Workspace, arguments: &[&str]) -> Value {
    workspace
        .tapsel(&[arguments, &["--format", "json"]].concat())
        .exits(0)
        .json()
}

fn commit(workspace: &Workspace, path: &str, text: &str) -> String {
    workspace.write(&[(path, &format!("{text}\n"))]);
    workspace.commit();
    workspace.git(&["rev-parse", "HEAD"]).trim().into()
}

#[test]
#[ignore = "needs Bazel"]
fn a_deferred_breakage_is_caught_later_and_traced() {
    let workspace = Workspace::with(&[("p/BUILD", RULES), ("p/a.txt", ""), ("p/b.txt", "")]);
    workspace.tapsel(&["milestone", "start", "HEAD"]).exits(0);
    let green = commit(&workspace, "p/a.txt", "0");
    json(&workspace, &["milestone", "cut"]);
    with_bazel(&workspace, &["milestone", "run"]).exits(0);

    let edits = [
        ("b", "1"),
        ("a", "2"),
        ("c", "3"),
        ("a", "broken"),
        ("b", "5"),
        ("c", "6"),
        ("b", "7"),
    ];
    let commits = edits.map(|(file, text)| commit(&workspace, &format!("p/{file}.txt"), text));
    let cut = json(&workspace, &["milestone", "cut", "--max-distance", "1"]);
    assert_eq!(
        (&cut["deferred"][0]["label"], &cut["deferred"][0]["commit"]),
        (&json!("//p:far"), &json!(commits[6]))
    );
    ["1/2", "2/2"].iter().for_each(|shard| {
        drop(with_bazel(&workspace, &["milestone", "run", "2", "--shard", shard]).exits(0))
    });

    commit(&workspace, "p/c.txt", "8");
    assert_eq!(
        json(&workspace, &["milestone", "cut"])["tests"][0]["label"],
        "//p:far"
    );
    with_bazel(&workspace, &["milestone", "run"]).exits(3);
    let status = json(&workspace, &["milestone", "status"]);
    assert_eq!(
        [&status["owed"], &status["owed_builds"], &status["running"]],
        [&json!([]); 3]
    );
    assert_eq!(
        (&status["red"][0]["label"], &status["green"]),
        (&json!("//p:far"), &json!(green))
    );

    let before = workspace.state();
    let found = with_bazel(
        &workspace,
        &["culprit", "//p:far", "--run", "--format", "json"],
    )
    .exits(0)
    .json();
    assert_eq!(
        (
            &found["commit"],
            found["suspects"].as_array().unwrap().len()
        ),
        (&json!(commits[3]), 5)
    );
    assert_eq!(workspace.state(), before);
}

#[test]
#[ignore = "needs Bazel"]
fn a_completed_run_settles_a_wildcard_and_a_broken_build_stays_owed() {
    let workspace = Workspace::with(&[]);
    workspace.tapsel(&["milestone", "start", "HEAD"]).exits(0);
    workspace.write(&[
        (
            "unsure/BUILD",
            "load('@foreign//:defs.bzl', 'foreign_tests')\nforeign_tests(name = 'x')",
        ),
        (
            "tool/BUILD",
            "load('//rules:scripts.bzl', 'script')\nscript(name = 'tool', build = 'exit 1')",
        ),
    ]);
    commit(
        &workspace,
        "unloadable/BUILD",
        "load('@foreign//:missing.bzl', 'checks')\nchecks()",
    );
    assert_eq!(
        json(&workspace, &["milestone", "cut"])["unsure"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    with_bazel(&workspace, &["milestone", "run"]).exits(1);
    let status = json(&workspace, &["milestone", "status"]);
    let owed = |list: &str| {
        status[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["label"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        (owed("owed"), owed("owed_builds")),
        (json!(["//unloadable:all"]), json!(["//tool:tool"]))
    );
    assert_eq!(
        (&status["green"], &status["failed_builds"]),
        (&Value::Null, &json!(["//tool:tool"]))
    );
}

#[test]
#[ignore = "needs Bazel"]
fn bisecting_blames_no_commit_for_a_flake_or_an_undeclared_input() {
    let workspace = Workspace::with(&[]);
    let rules = r#"load("//rules:scripts.bzl", "script_test")
script_test(name = "steady", srcs = ["a.txt"])
script_test(name = "sneaky", srcs = ["a.txt"], data = ["BUILD"], run = "! grep -q broken $(dirname $(realpath p/BUILD))/b.txt")"#;
    workspace.write(&[("p/a.txt", ""), ("p/b.txt", "")]);
    let good = commit(&workspace, "p/BUILD", rules);
    for (file, text) in [("a", "1"), ("b", "broken"), ("a", "3")] {
        commit(&workspace, &format!("p/{file}.txt"), text);
    }
    for (label, verdict, why) in [
        ("//p:steady", "flaky", "passes"),
        ("//p:sneaky", "not sure", "does not declare"),
    ] {
        let answer = with_bazel(
            &workspace,
            &[
                "culprit", label, "--good", &good, "--run", "--format", "json",
            ],
        )
        .exits(0)
        .json();
        assert!(
            answer["verdict"] == verdict
                && answer["commit"].is_null()
                && answer["why"].to_string().contains(why),
            "{answer}"
        );
    }
}

#[test]
#[ignore = "needs Bazel"]
fn an_exclusion_in_an_rc_file_leaves_a_wildcard_owed_unless_the_scope_has_it() {
    let rules = "load('//rules:scripts.bzl', 'script_test')
load('@foreign//:names.bzl', 'NAMES')
[script_test(name = name) for name in NAMES]";
    let workspace = Workspace::with(&[(".bazelrc", "test -- -//p:b")]);
    workspace.write(&[("../foreign/names.bzl", "NAMES = ['a', 'b']")]);
    workspace.tapsel(&["milestone", "start", "HEAD"]).exits(0);
    let head = commit(&workspace, "p/BUILD", rules);
    let green_after_a_run = || {
        json(&workspace, &["milestone", "cut"]);
        with_bazel(&workspace, &["milestone", "run"]).exits(0);
        json(&workspace, &["milestone", "status"])["green"].clone()
    };
    assert_ne!(green_after_a_run(), head);
    let start = ["milestone", "start", "HEAD", "--only", "-//p:b"];
    workspace.tapsel(&start).exits(0);
    assert_eq!(green_after_a_run(), head);
}
