//! Holds the records in `models/native` against the release of Bazel that they describe.

use std::fs;

use crate::workspace::{PROJECT, Workspace, is_bazel_9};

fn record(name: &str) -> String {
    fs::read_to_string(format!("{PROJECT}/models/native/{name}.txt")).unwrap()
}

#[test]
#[ignore = "needs Bazel"]
fn native_has_the_recorded_members() {
    let macro_source = "def members():
    for name in dir(native):
        native.filegroup(name = name)";
    let workspace = Workspace::with(&[
        ("p/defs.bzl", macro_source),
        ("p/BUILD", "load(':defs.bzl', 'members')\nmembers()"),
    ]);
    let run = workspace.bazel(&["query", "//p:all"]).exits(0);
    let labels = run.sorted_lines();
    let members: Vec<&str> = labels
        .iter()
        .map(|label| label.trim_start_matches("//p:"))
        .collect();
    let release = if is_bazel_9() { "9.0" } else { "7.7" };
    let recorded = record(&format!("members-{release}"));
    assert_eq!(members, Vec::from_iter(recorded.lines()));
}

#[test]
#[ignore = "needs Bazel"]
fn built_in_rules_show_only_recorded_attributes() {
    let macro_source = "def attributes():
    for kind in ['cc_binary', 'cc_library', 'cc_test', 'java_library', 'py_test', 'sh_test']:
        if hasattr(native, 'sh_test'):
            getattr(native, kind)(name = kind, srcs = ['a'])
    native.genrule(name = 'genrule', outs = ['out'])
    native.test_suite(name = 'suite')
    names = {key: True for rule in native.existing_rules().values() for key in rule}
    for name in names:
        native.filegroup(name = 'has/' + name)";
    let workspace = Workspace::with(&[
        ("p/defs.bzl", macro_source),
        ("p/BUILD", "load(':defs.bzl', 'attributes')\nattributes()"),
    ]);
    let run = workspace
        .bazel(&["query", "filter(has/, //p:all)"])
        .exits(0);
    let recorded = record("attributes");
    assert!(run.stdout.contains("has/tags"));
    for label in run.sorted_lines() {
        let name = label.trim_start_matches("//p:has/");
        let is_recorded = recorded.lines().any(|line| line == name);
        assert!(is_recorded || name == "kind", "{name} is not recorded");
    }
}
