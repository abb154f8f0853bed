//! What `tapsel doctor` finds, and whether its cures do what it says.

use insta::assert_snapshot;
use serde_json::Value as Json;

use crate::repo::Repo;

/// Registers a C++ toolchain that is built from `//net:http`.
const TOOLCHAIN: &str = r#"put sdk/BUILD 'filegroup(name = "sysroot", srcs = ["//net:http"])
toolchain(name = "cross", toolchain = ":sysroot", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")'
add MODULE.bazel 'register_toolchains("//sdk:cross")'; commit; git tag start"#;

/// Adds a package that calls two macros with no model, and a test that uses one of their targets.
const MACROS: &str = r#"put u/BUILD 'load("@acme//:defs.bzl", "bundle", "spec_test")
bundle(name = "site", srcs = ["site.txt"])
spec_test(name = "spec", srcs = ["spec.txt"])'
files u/site.txt u/spec.txt u/notes.md
add app/BUILD 'sh_test(name = "site_test", srcs = ["smoke.sh"], data = ["//u:site"])'
commit; git tag start"#;

fn diagnose(repo: &Repo, arguments: &str) -> Json {
    repo.run(&format!("doctor --format json {arguments}"))
        .json()
}

fn share(value: &Json) -> f64 {
    value.as_f64().unwrap()
}

/// The cure of this kind for the largest cause.
fn cure<'d>(diagnosis: &'d Json, kind: &str) -> &'d Json {
    let cures = diagnosis["causes"][0]["cures"].as_array().unwrap();
    let found = cures.iter().find(|cure| cure["kind"] == kind);
    found.unwrap_or_else(|| panic!("no cure is {kind} in {diagnosis:#}"))
}

fn assert_saved(before: &Json, cure: &Json, after: &Json) {
    let saved = share(&before["selected"]) - share(&after["selected"]);
    assert!(saved > 0.0, "{after:#}");
    assert!((saved - share(&cure["saves"])).abs() < 1e-9, "{cure:#}");
}

#[test]
fn a_toolchain_is_found_with_an_example_and_a_cure() {
    let repo = Repo::with(&format!(
        "{TOOLCHAIN}; edit net/http.cc; commit 'Retry requests'; edit app/smoke.sh; commit"
    ));
    let commit = &repo.id("HEAD~1")[..10];
    assert_snapshot!(repo.show("doctor start").replace(commit, "COMMIT"), @r#"
    exit 0
    --- stdout
    A commit selects 50% of the 4 tests here, on average over 2 commits.

    That is made up of:

        38%     Dependencies that your BUILD files declare
        12%  1. Changes to what a toolchain is built from: //sdk:cross

    Start with `ignore`, under 1: it takes the average from 50% to 38%.

    1. Changes to what a toolchain is built from: //sdk:cross

       This adds tests to 1 of the 2 commits. In this one it adds 1 of the 4 tests:

       COMMIT Retry requests
         0  net/http.cc          changed
         1  //net:http           cc_library (net/BUILD:1)
         2  //sdk:sysroot        filegroup (sdk/BUILD:1)
         3  //sdk:cross          toolchain (sdk/BUILD:2)
              //sdk:cross is part of a C++ toolchain, which C++ rules may use (MODULE.bazel:2)
         4  //base:strings_test  cc_test (base/BUILD:2)
       tapsel why //base:strings_test COMMIT~1..COMMIT

       Last resort: if no test can break along this path, put this at the top of tapsel.toml.
       That takes the average from 50% to 38%.

           ignore = ["//sdk:cross"]
    "#);
}

#[test]
fn the_text_of_ignore_saves_what_was_measured() {
    let repo = Repo::with(&format!("{TOOLCHAIN}; edit net/http.cc; commit"));
    let before = diagnose(&repo, "start");
    let ignore = cure(&before, "ignore");
    repo.write("tapsel.toml", ignore["text"].as_str().unwrap());
    let after = diagnose(&repo, "start");
    assert_saved(&before, ignore, &after);
    assert_eq!(after["ignored"], ignore["saves"]);
    assert_eq!(after["declared"], before["declared"]);
    let text = repo.run("doctor start").stdout;
    assert!(text.contains("`ignore` in tapsel.toml left out"), "{text}");
}

#[test]
fn ignore_is_not_offered_where_it_would_cut_a_declared_dependency() {
    let repo = Repo::with(
        "add .bazelrc 'build --run_under=//net:http'; commit; git tag start
        edit net/http.cc; commit",
    );
    let diagnosis = diagnose(&repo, "start");
    let cause = &diagnosis["causes"][0];
    assert_eq!(cause["kind"], "flag_input");
    assert_eq!(cause["names"][0]["name"], "//net:http");
    assert_eq!(cause["cures"], serde_json::json!([]));
}

#[test]
fn the_skeleton_of_a_model_can_be_pasted() {
    let repo = Repo::with(&format!("{MACROS}; edit u/spec.txt; commit"));
    let before = diagnose(&repo, "start");
    assert_eq!(before["causes"][0]["kind"], "unknown_macro");
    let model = cure(&before, "model");
    assert_eq!(model["exact"], false);
    assert_eq!(cure(&before, "sync")["text"], "tapsel sync");
    let (settings, skeleton) = model["text"].as_str().unwrap().split_once("\n\n").unwrap();
    repo.write("tapsel.toml", settings);
    repo.sh("mkdir -p tools/models");
    repo.write("tools/models/acme.bzl", skeleton);
    assert_eq!(repo.labels("--files u/spec.txt"), ["//u:spec"]);
    assert_eq!(diagnose(&repo, "start")["causes"], serde_json::json!([]));
}

#[test]
fn the_shares_add_up_to_what_affected_selects() {
    let repo = Repo::with(&format!(
        "{TOOLCHAIN}; edit net/http.cc; commit; put .bazelversion 8.0.0; commit
        edit docs/guide.md; commit"
    ));
    let commits = ["HEAD^!", "HEAD~1^!", "HEAD~2^!"];
    let selected: usize = commits.iter().map(|commit| repo.labels(commit).len()).sum();
    let diagnosis = diagnose(&repo, "start..HEAD");
    let causes = diagnosis["causes"].as_array().unwrap();
    let kinds: Vec<&Json> = causes.iter().map(|cause| &cause["kind"]).collect();
    assert_eq!(kinds, ["flags", "toolchain"]);
    let widened: f64 = causes.iter().map(|cause| share(&cause["share"])).sum();
    for total in [
        share(&diagnosis["selected"]),
        share(&diagnosis["declared"]) + widened,
    ] {
        assert!(
            (total - selected as f64 / 12.0).abs() < 1e-9,
            "{diagnosis:#}"
        );
    }
}

#[test]
fn a_repository_with_nothing_to_cure_is_told_so() {
    let repo = Repo::with("edit net/http.cc; commit; edit app/smoke.sh; commit");
    assert_snapshot!(repo.show("doctor"), @"
    exit 0
    --- stdout
    A commit selects 38% of the 4 tests here, on average over 2 commits.
    The dependencies in your BUILD files explain all of that, so there is nothing to cure.
    ");
}

#[test]
fn with_one_commit_the_edits_are_imagined() {
    assert_snapshot!(Repo::with("").show("doctor"), @"
    exit 0
    --- stdout
    An edit to one file selects 38% of the 4 tests here, on average over 10 edits.
    The dependencies in your BUILD files explain all of that, so there is nothing to cure.

    This clone has no commit with a parent, so the edits are imagined, one source file at a time.
    ");
}

#[test]
fn a_shallow_clone_gets_a_diagnosis_and_a_way_to_a_better_one() {
    let repo = Repo::with(&format!(
        r#"{TOOLCHAIN}; git clone -q --depth 1 "file://$PWD" ../shallow"#
    ));
    let run = repo.run("-C ../shallow doctor");
    let text = run.success();
    assert!(text.contains(r#"ignore = ["//sdk:cross"]"#), "{text}");
    assert!(text.contains("git fetch --deepen=100"), "{text}");
}

#[test]
fn a_range_with_no_commit_or_a_workspace_with_no_test_is_explained() {
    let empty_range = Repo::with("").run("doctor HEAD..HEAD");
    assert!(
        empty_range.stderr.contains("span no commit"),
        "{empty_range}"
    );
    let no_test = Repo::with("git rm -qr app net base; commit").run("doctor");
    assert!(no_test.success().contains("found no test"), "{no_test}");
}

#[test]
fn affected_points_to_doctor_only_if_most_tests_are_guesses() {
    let repo = Repo::with(
        r#"put t/BUILD 'sh_binary(name = "wrap", srcs = ["wrap.sh"])'; files t/wrap.sh
        add .bazelrc 'test --run_under=//t:wrap'; commit"#,
    );
    assert_snapshot!(repo.run("affected --files t/wrap.sh").stderr, @"
    1 file changed: selected 4 of 4 tests
    every test is affected, since t/wrap.sh is an input of //t:wrap, which --run_under names (.bazelrc:2)
    4 of these are selected only to be safe; `tapsel doctor` shows how to select fewer
    ");
    for file in ["base/strings.h", ".bazelversion"] {
        let run = repo.run(&format!("affected --files {file}"));
        assert!(!run.stderr.contains("doctor"), "{run}");
    }
}

#[test]
fn a_config_is_named_and_configs_saves_what_was_measured() {
    let repo = Repo::with(
        "add .bazelrc 'test:board --run_under=//net:http'; commit; git tag start
        edit net/http.cc; commit; add .bazelrc 'build:asan --strip=never'; commit",
    );
    let before = diagnose(&repo, "start");
    let cause = &before["causes"][0];
    assert_eq!(cause["kind"], "config");
    assert_eq!(cause["names"][0]["name"], "--config=asan");
    assert_eq!(cause["names"][1]["name"], "--config=board");
    let configs = cure(&before, "configs");
    repo.write("tapsel.toml", configs["text"].as_str().unwrap());
    assert_saved(&before, configs, &diagnose(&repo, "start"));
}

#[test]
fn a_platform_saves_what_was_measured() {
    let repo = Repo::with(
        r#"put t/BUILD 'sh_binary(name = "wrap", srcs = ["wrap.sh"])'
        files t/wrap.sh; add .bazelrc 'test --run_under=//t:wrap'
        swap app/BUILD 'sh_test(' 'sh_test(target_compatible_with = ["@platforms//os:qnx"], '
        commit; git tag start; edit t/wrap.sh; commit"#,
    );
    let before = diagnose(&repo, "start");
    let platform = cure(&before, "platform");
    let after = diagnose(
        &repo,
        &format!("start {}", platform["text"].as_str().unwrap()),
    );
    assert_saved(&before, platform, &after);
}
