//! Checks the ruleset models against what real Bazel said of each fixture in `testdata/models/`.
//!
//! A fixture's files become package `//pkg` with `.in` dropped, and `root/` goes at the workspace's root. Each of these
//! records starts with a line that names the releases:
//!
//! - `expected.txt` has a path, a test and their distance on each line.
//! - `wider.txt` has the pairs that tapsel adds or puts nearer on purpose. Its first line says why.
//! - `tests.txt` lists every test.
//! - `wildcard.txt` has each `rule`, `test` and `suite` that is not manual, which is what `//pkg:all` stands for.
//! - `manual.txt` has the same once the calls on its `tag` lines have been given `tags = ["manual"]`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use crate::repo::{Repo, testdata};

pub const NPM: &str = r#"npm = use_extension("@aspect_rules_js//npm:extensions.bzl", "npm")
npm.npm_translate_lock(name = "npm", pnpm_lock = "//:pnpm-lock.yaml")
use_repo(npm, "npm")
"#;

/// The files of a fixture that hold Bazel's answers, and are no part of the workspace.
const RECORDS: [&str; 5] = [
    "expected.txt",
    "manual.txt",
    "tests.txt",
    "wider.txt",
    "wildcard.txt",
];

/// The fixtures with a helper that no certain name builds. In any other, a wildcard would run tests for nothing.
const WITH_STANDALONE_HELPERS: [&str; 8] = [
    "aspect_bazel_lib",
    "bazel_lib",
    "bazeldnf",
    "gazelle",
    "pybind11_bazel",
    "rules_fuzzing",
    "rules_jvm_external",
    "rules_testing",
];

/// Manual tests that Bazel runs all the same, since a suite that is not manual lists them.
const MANUAL_IN_A_SUITE: [&str; 1] = ["//pkg:test_listed_though_manual"];

#[test]
fn models_agree_with_bazel() {
    check_fixtures(check_tests);
}

#[test]
fn models_build_what_bazel_has_and_nothing_manual() {
    check_fixtures(check_builds);
}

/// Runs a check, which returns the faults that it finds, on every fixture.
fn check_fixtures(check: fn(&Path) -> Vec<String>) {
    let entries = fs::read_dir(testdata("models")).unwrap();
    let fixtures: Vec<PathBuf> = entries
        .map(|entry| entry.unwrap().path())
        .sorted()
        .collect();
    assert!(!fixtures.is_empty());
    let faults: Vec<String> = fixtures
        .par_iter()
        .filter(|path| path.is_dir())
        .flat_map(|fixture| check(fixture))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Compares the tests that each file reaches with Bazel's.
fn check_tests(fixture: &Path) -> Vec<String> {
    let repo = repo_of(fixture);
    let name = name_of(fixture);
    let mut faults = Vec::new();
    for (path, wanted) in expected_distances(fixture) {
        let got = repo.affected(&format!("--files {}", shlex::try_quote(&path).unwrap()));
        if got != wanted {
            faults.push(format!(
                "{name}: {path} reaches {got:?}, and in Bazel {wanted:?}"
            ));
        }
    }
    if let Some(wanted) = recorded(&fixture.join("tests.txt")) {
        let got = repo.labels("--files pkg/BUILD");
        if got != wanted {
            faults.push(format!(
                "{name}: the tests are {got:?}, and in Bazel {wanted:?}"
            ));
        }
    }
    faults
}

/// Compares all that tapsel would give Bazel for `//pkg` with what Bazel has, with and without `manual` on the calls.
fn check_builds(fixture: &Path) -> Vec<String> {
    let mut faults = Vec::new();
    for record in ["wildcard.txt", "manual.txt"] {
        let Some(lines) = recorded(&fixture.join(record)) else {
            continue;
        };
        let repo = repo_of(fixture);
        let mut build_file = fs::read_to_string(fixture.join("BUILD.in")).unwrap();
        let mut in_bazel = BTreeSet::new();
        let mut required = Vec::new();
        for line in &lines {
            let (kind, name) = line.split_once(' ').unwrap();
            if kind == "tag" {
                build_file = tag_as_manual(&build_file, name);
                continue;
            }
            let label = format!("//pkg:{name}");
            let is_written = build_file.contains(&format!("name = \"{name}\""));
            // Only some releases of pybind11_bazel declare the caller's name, so its model leaves that out.
            let is_certain = is_written && !fixture.ends_with("pybind11_bazel");
            if kind == "test" || kind == "rule" && is_certain {
                required.push(label.clone());
            }
            in_bazel.insert(label);
        }
        repo.write("pkg/BUILD", build_file);

        let name = name_of(fixture);
        let mut selected = listed(&repo, "--files pkg/BUILD");
        selected.retain(|label| label.starts_with("//pkg:"));
        let has_wildcard = selected.iter().any(|label| label == "//pkg:all");
        if has_wildcard && !WITH_STANDALONE_HELPERS.contains(&name) {
            faults.push(format!("{name}, {record}: the wildcard is selected"));
        }
        for label in &selected {
            if label != "//pkg:all"
                && !in_bazel.contains(label)
                && !MANUAL_IN_A_SUITE.contains(&label.as_str())
            {
                faults.push(format!(
                    "{name}, {record}: {label} is absent or manual in Bazel"
                ));
            }
        }
        for label in required {
            if !has_wildcard && !selected.contains(&label) {
                faults.push(format!("{name}, {record}: {label} is not selected"));
            }
        }
    }
    faults
}

/// Adds the tag to the calls that have this `name`.
fn tag_as_manual(build_file: &str, name: &str) -> String {
    let mut text = build_file.to_owned();
    for before in ['(', ' '] {
        let argument = format!("{before}name = \"{name}\"");
        text = text.replace(&argument, &format!("{argument}, tags = [\"manual\"]"));
    }
    text
}

fn name_of(fixture: &Path) -> &str {
    fixture.file_name().unwrap().to_str().unwrap()
}

/// For each path, the tests that it should reach and their distances.
fn expected_distances(fixture: &Path) -> BTreeMap<String, BTreeMap<String, u64>> {
    let mut lines = recorded(&fixture.join("expected.txt")).unwrap();
    lines.extend(recorded(&fixture.join("wider.txt")).unwrap_or_default());
    let mut expected = BTreeMap::<String, BTreeMap<String, u64>>::new();
    for line in lines {
        let (path, test, distance) = line.split(' ').collect_tuple().unwrap();
        let distance = distance.parse().unwrap();
        let tests = expected.entry(path.into()).or_default();
        let in_bazel = tests.insert(test.into(), distance);
        assert!(
            in_bazel.is_none_or(|in_bazel| distance < in_bazel),
            "`{line}` is no wider than Bazel's answer"
        );
    }
    expected
}

/// A repository with the fixture committed, and an empty file at each other path that its records name.
fn repo_of(fixture: &Path) -> Repo {
    let repo = Repo::from("");
    for path in expected_distances(fixture).keys() {
        repo.write(path, "");
    }
    copy(fixture, "pkg/", &repo);
    let has_npm = fixture.join("root/pnpm-lock.yaml").exists();
    repo.write("MODULE.bazel", if has_npm { NPM } else { "" });
    repo.sh("commit");
    repo
}

/// The lines of a record after its first. Nothing if the fixture has no such record.
fn recorded(path: &Path) -> Option<Vec<String>> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.lines().skip(1).map(String::from).collect())
}

/// Copies a directory of a fixture into the repository, under the prefix `to`.
fn copy(from: &Path, to: &str, repo: &Repo) {
    for entry in fs::read_dir(from).unwrap() {
        let path = entry.unwrap().path();
        match name_of(&path) {
            name if RECORDS.contains(&name) => {}
            "root" => copy(&path, "", repo),
            name if path.is_dir() => copy(&path, &format!("{to}{name}/"), repo),
            name => {
                let name = name.strip_suffix(".in").unwrap_or(name);
                repo.write(&format!("{to}{name}"), fs::read(&path).unwrap());
            }
        }
    }
}

/// rules_js tags its links and stores manual, and names the stores after each package's version.
#[test]
fn an_edit_to_a_linked_npm_package_builds_no_link_or_store() {
    let repo = repo_of(&testdata("models/npm"));
    let mut builds = listed(&repo, "--files libs/base/base.js");
    builds.retain(|label| !label.starts_with("//pkg:uses_"));
    assert_eq!(builds, ["//libs/base:pkg", "//pkg:linked"]);
}

/// A user's model with each sort of helper, and a package `//m` that calls it.
fn repo_with_helpers() -> Repo {
    let repo = Repo::from("");
    repo.write("MODULE.bazel", "");
    repo.write("tapsel.toml", "models.acme = 'acme.bzl'");
    repo.write(
        "acme.bzl",
        r#"
_step = target("step", outs = ["out"], toolchains = [])
_test = target("step_test", test = True, toolchains = [])

def bundle(name, srcs = [], docs = [], notes = [], tags = []):
    _step(name = name + "_compile", srcs = srcs, out = name + ".o")
    _step(name = name, srcs = [name + ".o"])
    _step(name = name + "_docs", srcs = docs)
    _step(name = name + "_publish", srcs = [name] + notes, tags = ["manual"])

def untagged(name, srcs, tags):
    _step(name = name + "_compile", srcs = srcs, tags = [])
    _step(name = name, srcs = [name + "_compile"])

def checked(name, srcs, tags = []):
    _step(name = name + "_input", srcs = srcs)
    _test(name = name + "_test", data = [name + "_input"])

def delegate(name, declare):
    declare(name = name + "_inner")
    _step(name = name, srcs = [name + "_inner"])
"#,
    );
    repo.write(
        "m/defs.bzl",
        r#"
load("@acme//:defs.bzl", "bundle")

def callback(name):
    native.filegroup(name = name, srcs = ["callback.txt"])

def wrapper(name):
    bundle(name = name + "_own", srcs = ["wrapped.txt"])
"#,
    );
    repo.write(
        "m/BUILD",
        r#"
load("@acme//:defs.bzl", "bundle", "checked", "delegate", "untagged")
load(":defs.bzl", "callback", "wrapper")

bundle(name = "app", srcs = ["app.txt"], docs = ["app.md"], notes = ["notes.md"], tags = ["web"])
bundle("by_position", ["position.txt"])
bundle(name = "by_hand", srcs = ["hand.txt"], docs = ["hand.md"], tags = ["manual"])
untagged(name = "half", srcs = ["half.txt"], tags = ["manual"])
checked(name = "check", srcs = ["check.txt"], tags = ["manual"])
delegate(name = "outer", declare = callback)
wrapper(name = "wrapped")
"#,
    );
    repo.sh("cd m; touch {app,position,hand,half,check,callback,wrapped}.txt {app,notes,hand}.md");
    repo.sh("commit");
    repo
}

/// What `affected --builds` lists, sorted.
fn listed(repo: &Repo, arguments: &str) -> Vec<String> {
    let outcome = repo.run(&format!("affected --builds {arguments}"));
    let labels = outcome.success().lines().map(String::from);
    labels.sorted().collect()
}

#[test]
fn helpers_are_built_through_a_certain_name_or_the_wildcard() {
    let repo = repo_with_helpers();
    let cases: [(&str, &[&str]); 10] = [
        ("app.txt", &["//m:app"]),
        ("app.md", &["//m:all"]),
        ("notes.md", &[]),
        ("position.txt", &["//m:by_position"]),
        ("hand.txt", &[]),
        ("hand.md", &[]),
        ("half.txt", &["//m:all"]),
        ("check.txt", &["//m:check_test"]),
        ("callback.txt", &["//m:outer"]),
        ("wrapped.txt", &["//m:wrapped_own"]),
    ];
    for (file, wanted) in cases {
        assert_eq!(
            listed(&repo, &format!("--files m/{file}")),
            wanted,
            "{file}"
        );
    }
}

#[test]
fn a_helper_has_the_tags_of_the_call() {
    let repo = repo_with_helpers();
    assert_eq!(listed(&repo, "--tags web --files m/app.md"), ["//m:all"]);
    assert!(listed(&repo, "--tags=-web --files m/app.md").is_empty());
}

#[test]
fn a_helper_that_the_user_names_goes_to_bazel_by_name() {
    let repo = repo_with_helpers();
    let by_pattern = listed(&repo, "--files m/notes.md -- //m:app_publish");
    assert_eq!(by_pattern, ["//m:app_publish"]);

    repo.write("tapsel.toml", "models.acme = 'acme.bzl'\n[[triggers]]\npaths = ['deploy.cfg']\ntargets = ['//m:app_publish']");
    repo.sh("commit; touch deploy.cfg");
    assert_eq!(listed(&repo, "HEAD"), ["//m:app_publish"]);
}

#[test]
fn rules_that_bazel_tags_manual_are_built_only_with_tags_of_their_own() {
    let repo = Repo::from("touch MODULE.bazel; commit");
    repo.write(
        "p/BUILD",
        "platform(name = 'plain')\nplatform(name = 'tagged', tags = ['a'])",
    );
    assert_eq!(listed(&repo, "HEAD"), ["//p:tagged"]);
}

#[test]
fn a_target_named_all_does_not_stand_for_helpers() {
    let repo = repo_with_helpers();
    repo.sh("echo 'filegroup(name = \"all\")' >>m/BUILD; commit");
    assert_eq!(listed(&repo, "--files m/app.md"), ["//m:all-targets"]);
}

/// Cuts a milestone, and returns the targets that it only builds.
fn builds_of_next_cut(repo: &Repo) -> Vec<String> {
    let cut = repo.run("milestone cut --format json").json();
    serde_json::from_value(cut["builds"].clone()).unwrap()
}

#[test]
fn milestones_owe_the_wildcard_for_a_helper() {
    let repo = repo_with_helpers();
    repo.run("milestone start HEAD").success();
    repo.sh("echo edit >m/app.md; commit");
    assert_eq!(builds_of_next_cut(&repo), ["//m:all"]);
}

#[test]
fn a_name_in_the_ledger_that_is_now_a_helper_gives_way_to_the_wildcard() {
    let repo = repo_with_helpers();
    repo.sh(
        "mv m/BUILD m/later; echo 'filegroup(name = \"app_docs\", srcs = [\"app.md\"])' >m/BUILD",
    );
    repo.sh("commit");
    repo.run("milestone start HEAD").success();
    repo.sh("echo edit >m/app.md; commit; mv m/later m/BUILD; commit");
    assert_eq!(
        builds_of_next_cut(&repo),
        [
            "//m:all",
            "//m:app",
            "//m:by_position",
            "//m:outer",
            "//m:wrapped_own"
        ]
    );
}

/// With `no_emit`, rules_ts 3.8 declares no `NAME_types`. With the tag, rules_jvm_external declares no `NAME-docs`.
#[test]
fn helpers_that_options_remove_are_not_named() {
    let repo = Repo::from("touch MODULE.bazel");
    repo.write(
        "m/BUILD",
        r#"
load("@aspect_rules_ts//ts:defs.bzl", "ts_project")
load("@rules_jvm_external//:defs.bzl", "java_export")
ts_project(name = "web", srcs = ["web.ts"], no_emit = True, declaration = True, transpiler = "tsc")
java_export(name = "jar", srcs = ["Jar.java"], maven_coordinates = "a:b:1", tags = ["no-javadocs"])
"#,
    );
    repo.sh("commit; touch m/web.ts m/Jar.java");
    assert_eq!(
        listed(&repo, "HEAD"),
        ["//m:all", "//m:jar", "//m:web", "//m:web_typecheck_test"]
    );
}
