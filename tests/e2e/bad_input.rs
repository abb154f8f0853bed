//! Each failure names its cause and the next step, and leaves a line that Bazel rejects where labels were wanted.

use insta::assert_snapshot;

use crate::repo::Repo;

#[test]
fn no_repository() {
    assert_snapshot!(Repo::from("rm -rf .git").show("affected HEAD"), @"");
}

#[test]
fn no_such_folder() {
    assert_snapshot!(Repo::from("").show("-C nowhere graph"), @"");
}

#[test]
fn no_commit() {
    let repo = Repo::from("workspace");
    assert_snapshot!(repo.show("affected"), @"");
    assert_eq!(repo.labels("--files net/http_test.cc"), ["//net:http_test"]);
}

#[test]
fn no_workspace() {
    assert_snapshot!(Repo::from("files README; commit").show("affected HEAD"), @"");
    assert_snapshot!(Repo::from("files a/MODULE.bazel b/WORKSPACE; commit").show("graph"), @"");
}

#[test]
fn unknown_revision() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("affected mian"), @"");
    assert_snapshot!(repo.show("affected HEAD~5..HEAD --format json"), @"");
    assert_snapshot!(repo.show("affected net/http.cc --format table"), @"");
}

#[test]
fn nothing_to_compare_with() {
    assert_snapshot!(Repo::with("").show("affected"), @"");
}

#[test]
fn unrelated_histories() {
    assert_snapshot!(Repo::with("git checkout -q --orphan other; commit").show("affected main"), @"");
}

#[test]
fn broken_build_file() {
    assert_snapshot!(Repo::with("add net/BUILD 'cc_test(name = \"a\" srcs = [])'").show("affected HEAD"), @"");
}

#[test]
fn broken_file_behind_two_loads() {
    let repo = Repo::with(
        r#"put r/BUILD 'load(":a.bzl", "A")'; put r/a.bzl 'load(":b.bzl", "B"); A = B'; put r/b.bzl 'B = 1'; commit
        add r/b.bzl 'def f(:'"#,
    );
    assert_snapshot!(repo.show("affected HEAD"), @"");
}

#[test]
fn missing_load() {
    assert_snapshot!(Repo::with(r#"put r/BUILD 'load(":gone.bzl", "A")'"#).show("affected HEAD"), @"");
}

#[test]
fn merge_conflict_in_a_build_file() {
    assert_snapshot!(Repo::with("add net/BUILD '<<<<<<< HEAD'").show("affected HEAD --format json"), @"");
}

#[test]
fn bad_settings() {
    let show = |text: &str| Repo::with(&format!("put tapsel.toml '{text}'")).show("affected HEAD --format json");
    assert_snapshot!(show("always_run = []"), @"");
    assert_snapshot!(show("max_distance = \"far\""), @"");
    assert_snapshot!(show("triggers = [{ paths = [\"a**\"], targets = [\"//a\"] }]"), @"");
    assert_snapshot!(show("triggers = [{ paths = [\"a\"], targets = [\"//a:b:c\"] }]"), @"");
    assert_snapshot!(show("triggers = [{ paths = [], targets = [\"//a\"] }]"), @"");
    assert_snapshot!(show("models.acme = \"acme.bzl\""), @"");
}

#[test]
fn a_cutoff_that_defers_everything_is_refused_in_the_settings_too() {
    let outcome = Repo::with("put tapsel.toml 'max_distance = 0'; edit net/http.cc").run("affected HEAD");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("max_distance"), "{outcome}");
}

#[test]
fn a_pattern_that_matches_nothing() {
    assert_snapshot!(Repo::with("edit net/http.cc").show("affected HEAD //nett/..."), @"");
}

#[test]
fn a_file_outside_the_repository() {
    assert_snapshot!(Repo::with("").show("affected --files ../other.cc"), @"");
}

#[test]
fn bad_usage() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("affected --max-distance 0"), @"");
    assert_snapshot!(repo.show("affected --fromat json"), @"");
    assert_snapshot!(repo.show("affected HEAD --files net/http.cc"), @"");
    assert_snapshot!(repo.show("affected HEAD //a:b:c"), @"");
}

#[test]
fn messages_hold_no_control_characters_from_the_files() {
    let outcome = Repo::with(r#"printf 'x = "\033[2J" )' >>net/BUILD"#).run("affected HEAD");
    assert!(outcome.status == Some(1) && !outcome.stderr.contains('\x1b'), "{outcome}");
}
