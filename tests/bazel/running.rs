//! `tapsel test`, and importing what Bazel writes.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::workspace::{Run, Workspace};

pub const FLAGS: [&str; 2] = [
    "--spawn_strategy=local",
    "--experimental_convenience_symlinks=ignore",
];
const EVERY_KIND: &str = r#"
constraint_setting(name = "setting")
constraint_value(name = "never", constraint_setting = ":setting")
script_test(name = "passes")
script_test(name = "fails", run = "exit 1")
script_test(name = "flakes", flaky = True, run = "rm OUTSIDE/tried || ! touch OUTSIDE/tried")
script_test(name = "hangs", timeout = "short", run = "sleep 100")
script_test(name = "shards", shard_count = 3, run = "touch $TEST_SHARD_STATUS_FILE; sleep 0.2")
script_test(name = "elsewhere", target_compatible_with = [":never"])
"#;
const UNBUILDABLE: &str = r#"
script_test(name = "unbuilt", build = "exit 1")
script_test(name = "unanalyzed", fails_analysis = True)
script(name = "tool", build = "exit 1")
script_test(name = "passes")
"#;

/// Its last commit adds these rules.
pub fn workspace(rules: &str) -> Workspace {
    let workspace = Workspace::with(&[("notes.md", "")]);
    let rules = rules.replace("OUTSIDE", workspace.outside.path().to_str().unwrap());
    workspace.write(&[(
        "p/BUILD",
        &format!("load('//rules:scripts.bzl', 'script', 'script_test')\n{rules}"),
    )]);
    workspace.commit();
    workspace
}

pub fn test(workspace: &Workspace, options: &[&str], flags: &[&str]) -> (Run, Value) {
    let file = workspace.outside.path().join("summary.json");
    let start = ["test", "HEAD~1", "--summary", file.to_str().unwrap()];
    let run = workspace.tapsel(
        &[
            &start,
            options,
            &["--", "--test_timeout=2,60,60,60"],
            &FLAGS,
            flags,
        ]
        .concat(),
    );
    let summary = std::fs::read(file).unwrap_or_else(|_| panic!("{}", run.stderr));
    (run, serde_json::from_slice(&summary).unwrap())
}

pub fn stored(workspace: &Workspace, options: &[&str], columns: &[&str]) -> Vec<String> {
    let export = workspace
        .tapsel(&[&["results", "export"], options].concat())
        .exits(0)
        .stdout;
    let rows =
        csv::Reader::from_reader(export.as_bytes()).into_deserialize::<BTreeMap<String, String>>();
    let mut rows: Vec<String> = rows
        .map(Result::unwrap)
        .map(|row| {
            columns
                .iter()
                .map(|name| &*row[*name])
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    rows.sort();
    rows
}

#[test]
#[ignore = "needs Bazel"]
fn each_outcome_is_reported_and_recorded() {
    let workspace = workspace(EVERY_KIND);
    let before = workspace.state();
    let (run, summary) = test(&workspace, &[], &[]);
    assert!(
        run.stdout.contains("//p:passes"),
        "Bazel's own output shows:\n{}",
        run.stdout
    );
    assert!(
        run.exits(3)
            .stderr
            .ends_with("2 failed, 1 flaky, 2 passed, 0 cached, 0 deferred, 1 incompatible\n")
    );
    assert_eq!(summary["failed"], json!(["//p:fails", "//p:hangs"]));
    assert_eq!(
        stored(
            &workspace,
            &[],
            &[
                "target", "status", "attempt", "cached", "dirty", "branch", "distance"
            ]
        ),
        [
            "//p:elsewhere SKIPPED  false false main 1",
            "//p:fails FAILED 1 false false main 1",
            "//p:flakes FLAKY 2 false false main 1",
            "//p:hangs TIMEOUT 1 false false main 1",
            "//p:passes PASSED 1 false false main 1",
            "//p:shards PASSED 1 false false main 1",
        ]
    );
    assert!(
        stored(&workspace, &["--target", "//p:shards"], &["duration"])[0]
            .parse::<f64>()
            .unwrap()
            >= 0.6
    );

    let (run, summary) = test(
        &workspace,
        &[],
        &["-//p:hangs", "-//p:fails", "-//p:flakes"],
    );
    run.exits(0);
    assert_eq!(summary["cached"], json!(["//p:passes", "//p:shards"]));
    let flakes = workspace
        .tapsel(&["results", "flakes", "--format", "json"])
        .json();
    assert_eq!(flakes["flakes"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&flakes["flakes"][0]["target"], &flakes["flakes"][0]["ran"]),
        (&json!("//p:flakes"), &json!(1))
    );
    assert_eq!(workspace.state(), before);
}

#[test]
#[ignore = "needs Bazel"]
fn a_test_that_does_not_build_fails() {
    let workspace = workspace(UNBUILDABLE);
    let (run, summary) = test(&workspace, &[], &["--keep_going"]);
    run.exits(1);
    assert_eq!(summary["failed"], json!(["//p:unanalyzed", "//p:unbuilt"]));
    assert_eq!(summary["failed_builds"], json!(["//p:tool"]));
    let expected = [
        "//p:passes PASSED",
        "//p:unanalyzed FAILED_TO_BUILD",
        "//p:unbuilt FAILED_TO_BUILD",
    ];
    assert_eq!(stored(&workspace, &[], &["target", "status"]), expected);

    // Bazel stops at the first fault, and what it never came to has not failed.
    let (run, summary) = test(
        &workspace,
        &[],
        &["-//p:unbuilt", "-//p:tool", "--nocache_test_results"],
    );
    run.exits(1);
    assert_eq!(summary["failed"], json!(["//p:unanalyzed"]));
}

#[test]
#[ignore = "needs Bazel"]
fn having_no_test_to_run_is_a_success() {
    let workspace = workspace("script(name = 'tool')");
    let (run, _) = test(&workspace, &[], &[]);
    assert!(run.exits(0).stderr.contains("wave 1 of 1: 1 other target"));
    assert_eq!(workspace.take_calls().len(), 1);

    workspace.write(&[("notes.md", "edited")]);
    workspace.commit();
    assert!(
        test(&workspace, &[], &[])
            .0
            .exits(0)
            .stderr
            .contains("nothing to run")
    );
    assert_eq!(workspace.take_calls(), [""; 0]);
}

#[test]
#[ignore = "needs Bazel"]
fn an_interrupt_reaches_bazel_and_keeps_what_had_finished() {
    let slow =
        "script_test(name = 'slow', tags = ['exclusive'], run = 'touch OUTSIDE/begun; sleep 600')";
    let workspace = workspace(&format!("script_test(name = 'quick')\n{slow}"));
    let mut command = workspace.command(
        env!("CARGO_BIN_EXE_tapsel"),
        &[&["test", "HEAD~1", "--"], &FLAGS[..]].concat(),
    );
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !workspace.outside.path().join("begun").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(
        workspace
            .command("kill", &["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    let run = Run::from(child.wait_with_output().unwrap()).exits(8);
    assert!(
        run.stderr.ends_with(
            "0 failed, 0 flaky, 1 passed, 0 cached, 0 deferred, 1 not run; interrupted\n"
        ),
        "{}",
        run.stderr
    );
    assert_eq!(
        stored(&workspace, &[], &["target", "status"]),
        ["//p:quick PASSED"]
    );
}

#[test]
#[ignore = "needs Bazel"]
fn shadow_mode_finds_what_a_cutoff_would_miss() {
    let rules = "script(name = 'lib', srcs = ['a.txt'])
script_test(name = 'near', srcs = ['a.txt'])
script_test(name = 'far', srcs = [':lib'], run = 'exit 1')";
    let workspace = workspace(rules);
    workspace.write(&[("p/a.txt", "")]);
    workspace.commit();
    let (run, summary) = test(&workspace, &["--max-distance", "1"], &[]);
    run.exits(0);
    assert_eq!(summary["deferred"], json!(["//p:far"]));
    let (run, summary) = test(&workspace, &["--max-distance", "1", "--shadow"], &[]);
    assert!(
        run.exits(3)
            .stderr
            .ends_with("(100%); missed 1 of 1 failure\n")
    );
    assert_eq!(summary["shadow"]["missed"], json!(["//p:far"]));
}

#[test]
#[ignore = "needs Bazel"]
fn each_form_of_a_run_imports_the_same() {
    let workspace = workspace(
        &[
            EVERY_KIND,
            UNBUILDABLE
                .replace("script_test(name = \"passes\")", "")
                .as_str(),
        ]
        .concat(),
    );
    let at = |name: &str| {
        workspace
            .outside
            .path()
            .join(name)
            .to_str()
            .unwrap()
            .to_owned()
    };
    let files = ["json", "binary"].map(|form| format!("--build_event_{form}_file={}", at(form)));
    let more = [
        "--test_env=TOKEN=hunter2",
        "--build_metadata=BRANCH_NAME=topic",
        "--test_timeout=2,60,60,60",
        "-k",
    ];
    workspace
        .bazel(
            &[
                &["test", "//p:all", &files[0], &files[1]],
                &FLAGS[..],
                &more,
            ]
            .concat(),
        )
        .exits(1);
    let logs = workspace.bazel(&["info", "bazel-testlogs"]).exits(0).stdout;

    let import = |store: &str, path: &str| {
        workspace
            .tapsel(&["results", "import", "--store", &at(store), path])
            .exits(0)
    };
    let export = |store: &str| {
        workspace
            .tapsel(&["results", "export", "--store", &at(store)])
            .exits(0)
            .stdout
    };
    assert!(
        import("a", &at("json"))
            .stderr
            .starts_with("added 8 results\n")
    );
    assert!(
        import("a", &at("binary"))
            .stderr
            .starts_with("added 0 results")
    );
    import("b", &at("binary"));
    assert_eq!(export("a"), export("b"));
    assert!(export("a").contains("topic"));
    assert!(!String::from_utf8_lossy(&std::fs::read(at("a")).unwrap()).contains("hunter2"));

    import("c", logs.trim());
    let statuses =
        |store: &str| stored(&workspace, &["--store", &at(store)], &["target", "status"]);
    let mut ran = statuses("a");
    ran.retain(|row| !row.ends_with("SKIPPED") && !row.ends_with("TO_BUILD"));
    assert_eq!(statuses("c"), ran);
    assert!(
        import("c", logs.trim())
            .stderr
            .starts_with("added 0 results")
    );
}

#[test]
#[ignore = "needs Bazel"]
fn what_rc_files_and_wrappers_add_is_kept() {
    let workspace = workspace("[script_test(name = 't%d' % n) for n in range(24)]");
    workspace.write(&[
        (".git/info/exclude", ".bazelrc"),
        (".bazelrc", "test -- -//p:t0"),
    ]);
    let (run, summary) = test(&workspace, &[], &[]);
    run.exits(0);
    assert_eq!(summary["not_run"], json!(["//p:t0"]));
    assert_eq!(summary["passed"].as_array().unwrap().len(), 23);

    // tapsel cannot see an rc file that only the wrapper names.
    let outside = workspace.outside.path();
    let rc_file = "test --build_event_binary_file=../binary --build_event_json_file=../json //p:t0";
    workspace.write(&[(".bazelrc", ""), ("../wrapper.rc", rc_file)]);
    let wrapper = std::fs::read_to_string(outside.join("bazel")).unwrap();
    let wrapper = wrapper.replace("\"$@\"", "--bazelrc=../wrapper.rc \"$@\"");
    workspace.write(&[("../bazel", &wrapper)]);
    test(&workspace, &[], &[]).0.exits(0);
    for file in ["binary", "json"] {
        let store = format!("--store=../{file}.db");
        let import = workspace.tapsel(&["results", "import", &store, &format!("../{file}")]);
        assert!(import.exits(0).stderr.starts_with("added 24 results"));
    }
}

#[test]
#[ignore = "needs Bazel"]
fn filters_hold_inside_a_wildcard() {
    let rules = "load('@foreign//:names.bzl', 'TAGS')
[script_test(name = name, tags = tags) for name, tags in TAGS.items()]";
    let workspace = workspace(rules);
    let tags = "TAGS = {'a': ['unit'], 'b': ['unit', 'linux'], 'c': ['linux']}";
    workspace.write(&[("../foreign/names.bzl", tags)]);
    let again = "--nocache_test_results";
    let (_, summary) = test(&workspace, &[], &[again, "-//p:b"]);
    assert_eq!(summary["passed"], json!(["//p:a", "//p:c"]));
    let flags = [again, "--test_tag_filters=linux"];
    let (_, summary) = test(&workspace, &["--tags=unit"], &flags);
    assert_eq!(summary["passed"], json!(["//p:b"]));
}

#[test]
#[ignore = "needs Bazel"]
fn repeated_runs_that_disagree_are_what_bazel_calls_them() {
    let workspace = workspace("script_test(name = 't', run = 'test $TEST_RUN_NUMBER != 2')");
    let flags = ["--runs_per_test=3", "--runs_per_test_detects_flakes"];
    let (run, summary) = test(&workspace, &[], &flags);
    run.exits(0);
    assert_eq!(summary["flaky"], json!(["//p:t"]));
    let (run, summary) = test(&workspace, &[], &flags[..1]);
    run.exits(3);
    assert_eq!(summary["failed"], json!(["//p:t"]));
}
