//! `tapsel verify`

use serde_json::{Value, json};

use crate::workspace::{Workspace, write};

const APP: &str = "load('//rules:rules.bzl', 'check_test', 'library')
library(name = 'lib', srcs = glob(['*.txt']))
check_test(name = 'lib_test', deps = [':lib'])
check_test(name = 'other_test', salt = 0)
";
const SECRETIVE: &str =
    "load('@foreign//:defs.bzl', 'secretive_tests')\nsecretive_tests(name = 'x')";

/// The kind, cause and findings of each group.
fn groups(report: &Value, verdict: &str) -> Value {
    let groups = report[verdict].as_array().unwrap().iter();
    groups
        .map(|group| json!([group["kind"], group["cause"], group["findings"]]))
        .collect()
}

fn verify(workspace: &Workspace, arguments: &[&str], code: i32) -> Value {
    workspace
        .tapsel(&[&["verify", "--format=json"], arguments].concat())
        .exits(code)
        .json()
}

#[test]
#[ignore = "needs Bazel"]
fn a_hidden_dependency_is_a_miss_until_it_is_cured() {
    let workspace = Workspace::with(&[
        ("unsure/BUILD", SECRETIVE),
        ("secret/BUILD", "exports_files(['key.txt'])"),
        ("secret/key.txt", ""),
    ]);
    let finding = json!([{"label": "//unsure:x_secret", "path": ["//secret:key.txt"]}]);
    let graph = verify(&workspace, &[], 1);
    assert_eq!(
        groups(&graph, "missing"),
        json!([["edge", "unsure", finding]])
    );
    assert_eq!(
        groups(&graph, "harmless"),
        json!([["test", "unsure", [{"label": "//unsure:x_secret"}]]])
    );
    let named = ["--files", "secret/key.txt"];
    assert_eq!(
        groups(&verify(&workspace, &named, 1), "missing"),
        json!([["test", "unsure", finding]])
    );
    let text = workspace.tapsel(&["verify"]).exits(1);
    assert!(
        text.stdout
            .starts_with("missing: 1 edge\n  //unsure:x_secret -> //secret:key.txt\n  cause: ")
    );
    assert!(
        text.stdout.contains("secretive_tests") && text.stderr.starts_with("error: 1 edge missing")
    );

    workspace.write(&[(
        "tapsel.toml",
        "[[triggers]]\npaths = ['secret']\ntargets = ['//unsure:all']",
    )]);
    verify(&workspace, &[], 0);
    verify(&workspace, &named, 0);

    let model = |srcs: &str| {
        format!("def secretive_tests(name): native.sh_test(name = name + '_secret', srcs = {srcs})")
    };
    workspace.write(&[
        ("tapsel.toml", "[models]\nforeign = 'model.bzl'"),
        ("model.bzl", &model("['BUILD']")),
    ]);
    let wrong = verify(&workspace, &[], 1);
    assert_eq!(
        groups(&wrong, "missing"),
        json!([["edge", "model", finding]])
    );
    assert_eq!(
        wrong["extra"][0]["findings"][0]["path"],
        json!(["//unsure:BUILD"])
    );
    assert!(
        wrong["missing"][0]["why"]
            .as_str()
            .unwrap()
            .contains("@foreign")
    );
    workspace.write(&[("model.bzl", &model("['//secret:key.txt']"))]);
    assert_eq!(workspace.tapsel(&["verify"]).exits(0).stdout, "");
}

#[test]
#[ignore = "needs Bazel"]
fn ignored_files_and_broken_packages_are_named() {
    let workspace = Workspace::with(&[
        ("app/BUILD", APP),
        ("app/a.txt", ""),
        (".gitignore", "local*"),
    ]);
    (0..7).for_each(|index| workspace.write(&[(&format!("app/local{index}.txt"), "")]));
    workspace.write(&[(
        "local/BUILD",
        "load('//rules:rules.bzl', 'check_test')\ncheck_test(name = 't')",
    )]);
    let report = verify(&workspace, &[], 1);
    assert_eq!(
        groups(&report, "missing")[0],
        json!(["test", "ignored", [{"label": "//local:t"}]])
    );
    assert_eq!(report["missing"][1]["cause"], "ignored");
    let [short, long] =
        [&["verify"][..], &["verify", "--all"]].map(|it| workspace.tapsel(it).exits(1).stdout);
    assert!(
        short.contains("and 2 more") && !short.contains("local6") && long.contains("local6"),
        "{short}"
    );

    workspace.git(&["clean", "-dfX"]);
    workspace.write(&[(
        "broken/BUILD",
        "filegroup(name = 'x', no_such_attribute = 1)",
    )]);
    let run = workspace.tapsel(&["verify", "--format=json"]).exits(0);
    assert!(
        run.json()["complete"] == false && run.stderr.contains("no_such_attribute"),
        "{}",
        run.stderr
    );
}

#[test]
#[ignore = "needs Bazel"]
fn a_selection_is_compared_without_a_trace() {
    let workspace = Workspace::with(&[("app/BUILD", APP), ("app/a.txt", "")]);
    let commented = format!("{}\n# A comment.\n", include_str!("starlark/rules.bzl"));
    workspace.write(&[("app/b.txt", ""), ("rules/rules.bzl", &commented)]);
    workspace.commit();
    workspace.write(&[("app/BUILD", &APP.replace("salt = 0", "salt = 1"))]);
    let state = workspace.state();

    let commit = verify(&workspace, &["HEAD~1..HEAD"], 0);
    assert_eq!(
        json!([
            commit["affected"],
            commit["selected"],
            commit["tests"],
            commit["extra"]
        ]),
        json!([1, 1, 2, []])
    );
    assert_eq!(
        groups(&commit, "harmless"),
        json!([["test", "rule-text", [{"label": "//app:other_test"}]]])
    );
    assert_eq!(commit["doubtful"], 1);
    let calls = workspace.take_calls();
    assert!(
        calls.iter().all(|call| call.contains("--output_base")),
        "{calls:?}"
    );
    assert!(calls.last().unwrap().ends_with("shutdown"), "{calls:?}");

    let edited = verify(&workspace, &["HEAD"], 0);
    assert_eq!(
        json!([edited["affected"], edited["selected"], edited["extra"]]),
        json!([1, 1, []])
    );
    assert_eq!(workspace.state(), state);
}

#[test]
#[ignore = "needs Bazel"]
fn a_partial_clone_with_a_submodule_is_copied_in_full() {
    let workspace = Workspace::with(&[("app/BUILD", APP), ("app/a.txt", "old")]);
    let [library, origin] =
        ["library", "origin"].map(|name| workspace.outside.path().join(name).display().to_string());
    write(format!("{library}/BUILD").as_ref(), APP);
    write(format!("{library}/a.txt").as_ref(), "");
    for arguments in [
        &["init", "--quiet"][..],
        &["add", "."],
        &["commit", "--message=first"],
    ] {
        workspace.git(&[&["-C", &library], arguments].concat());
    }
    workspace.git(&["submodule", "add", &library, "vendored"]);
    workspace.commit();
    workspace.write(&[("app/a.txt", "new")]);
    workspace.commit();
    workspace.git(&["config", "uploadpack.allowFilter", "true"]);
    std::fs::rename(&workspace.root, &origin).unwrap();
    std::fs::create_dir(&workspace.root).unwrap();
    workspace.git(&[
        "clone",
        "--filter=blob:none",
        "--recurse-submodules",
        &format!("file://{origin}"),
        ".",
    ]);

    let state = workspace.state();
    let report = verify(&workspace, &["HEAD~1..HEAD"], 0);
    assert_eq!(
        json!([report["affected"], report["selected"], report["tests"]]),
        json!([1, 1, 4])
    );
    assert_eq!(workspace.state(), state);
}

#[test]
#[ignore = "needs Bazel"]
fn a_missing_or_failing_bazel_is_an_error() {
    let workspace = Workspace::with(&[("app/BUILD", APP), ("app/a.txt", "")]);
    let missing = workspace
        .tapsel(&["verify", "HEAD", "--bazel=no-such-bazel"])
        .exits(1);
    assert!(
        missing.stderr.contains("cannot run `no-such-bazel`")
            && missing.stderr.contains("TAPSEL_BAZEL")
    );
    workspace.write(&[(".bazelrc", "query --no_such_flag")]);
    let failing = workspace.tapsel(&["verify"]).exits(1);
    assert!(
        failing.stderr.contains("query` failed") && failing.stderr.contains("--no_such_flag"),
        "{}",
        failing.stderr
    );
}

#[test]
#[ignore = "needs Bazel"]
fn module_files_stay_as_they_are() {
    let stale = ("MODULE.bazel.lock", r#"{"lockFileVersion": 1}"#);
    let workspace = Workspace::with(&[("app/BUILD", APP), ("app/a.txt", ""), stale]);
    let state = workspace.state();
    assert_eq!(verify(&workspace, &[], 0)["complete"], true);
    assert_eq!(workspace.state(), state);
    assert!(workspace.take_calls()[0].contains("--lockfile_mode=error"));
}
