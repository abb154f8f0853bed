//! `tapsel overlap`, and the lists that hosted merge queues take from `tapsel affected`.

use insta::assert_snapshot;
use serde_json::json;

use crate::recipes::{scripts, step};
use crate::repo::Repo;

const BRANCH: &str =
    "branch() { git checkout -qb $1 main; eval \"$2\"; commit; git checkout -q main; }";

/// The common workspace after some steps, with the branches `a` and `b` that make these edits.
fn with_branches(setup: &str, a: &str, b: &str) -> Repo {
    let [a, b] = [a, b].map(|steps| shlex::try_quote(steps).unwrap());
    Repo::with(&format!(
        "{BRANCH}\n{setup}\ncommit; branch a {a}; branch b {b}"
    ))
}

/// The verdict and its reason, which are the same in either order.
fn overlap(repo: &Repo) -> String {
    let [forwards, backwards] = ["a b", "b a"].map(|pair| {
        let outcome = repo.run(&format!("overlap main {pair}"));
        format!("{}: {}", outcome.success().trim(), outcome.stderr.trim())
    });
    assert_eq!(forwards, backwards);
    forwards
}

const APART: &str = "false: no target is affected by both";

#[test]
fn branches_overlap_in_a_common_target() {
    let repo = with_branches("", "edit app/server.cc", "edit net/http.cc");
    assert_eq!(
        overlap(&repo),
        "true: both affect 2 targets, such as //app:server"
    );
    let targets = ["//app:server", "//app:server_test"];
    let expected = json!({"version": 1, "overlap": true, "conflicts": [], "targets": targets});
    assert_eq!(repo.run("overlap main a b --format json").json(), expected);
    assert_eq!(repo.run("overlap main a a").success(), "true\n");
    assert_eq!(
        overlap(&with_branches("", "edit app/smoke.sh", "edit net/http.cc")),
        APART
    );
}

#[test]
fn an_edge_that_one_branch_adds_is_seen() {
    let setup = r#"put data/BUILD 'exports_files(["table.txt"])'; files data/table.txt"#;
    let uses = r#"swap net/BUILD '":http"' '":http", "//data:table.txt"'"#;
    let repo = with_branches(setup, uses, "edit data/table.txt");
    assert_eq!(repo.run("affected main...b --builds").success(), "");
    assert_eq!(overlap(&repo), "true: both affect //net:http_test");
}

#[test]
fn what_only_the_merge_has_is_seen() {
    let globs =
        r#"add base/BUILD 'filegroup(name = "notes", srcs = glob(["*.md"], allow_empty = True))'"#;
    let repo = with_branches("", globs, "files base/new.md");
    assert_eq!(overlap(&repo), "true: both affect //base:notes");

    let loads = r#"put new/BUILD 'load("//base:names.bzl", "OLD"); filegroup(name = OLD)'"#;
    let repo = with_branches(
        "put base/names.bzl 'OLD = \"x\"'",
        loads,
        "swap base/names.bzl OLD NEW",
    );
    assert_eq!(overlap(&repo), "true: both affect //new:all");
}

#[test]
fn a_file_that_both_edit_is_merged_and_nothing_is_written() {
    let repo = with_branches(
        r#"for n in 1 2 3 4 5; do add app/BUILD "filegroup(name = 'g$n')"; done"#,
        "swap app/BUILD g1 first; chmod +x app/BUILD",
        "swap app/BUILD g5 last",
    );
    let state = || repo.sh("git count-objects -v; git status --porcelain; git for-each-ref");
    let before = state();
    assert_eq!(overlap(&repo), APART);
    assert_eq!(state(), before);
}

#[test]
fn a_conflict_is_an_overlap() {
    for (a, b, path) in [
        (
            "put docs/guide.md one",
            "put docs/guide.md two",
            "docs/guide.md",
        ),
        ("git rm -qr docs", "edit docs/guide.md", "docs/guide.md"),
        ("put new one", "put new two", "new"),
        ("files new", "files new/file", "new"),
    ] {
        let reason = format!("true: the merge has a conflict in {path}");
        assert_eq!(overlap(&with_branches("", a, b)), reason);
    }
}

#[test]
fn branches_are_first_merged_into_a_base_that_has_moved_on() {
    let repo = with_branches("", "edit app/smoke.sh", "edit net/http.cc");
    repo.sh("edit base/strings.h; commit");
    assert_eq!(overlap(&repo), APART);
    repo.sh(r#"swap app/BUILD 'data = ' 'data = [":server"] + '; commit"#);
    assert_eq!(overlap(&repo), "true: both affect //app:smoke");
    repo.sh("add net/http.cc other; commit");
    assert_eq!(
        overlap(&repo),
        "true: the merge has a conflict in net/http.cc"
    );
}

#[test]
fn the_settings_of_either_branch_count() {
    let trigger = r#"printf '[[triggers]]\npaths = ["docs"]\ntargets = ["//app:smoke"]\n' >tapsel.toml; edit app/smoke.sh"#;
    let repo = with_branches("", trigger, "edit docs/guide.md");
    assert_eq!(overlap(&repo), "true: both affect //app:smoke");

    let model = r#"put tapsel.toml 'models = {mystery = "m.bzl"}'; put m.bzl 'A = 1'"#;
    let repo = with_branches(model, "put m.bzl 'A = 2'", "edit docs/guide.md");
    assert!(overlap(&repo).starts_with("true: a branch edits a model"));
}

#[test]
fn a_bad_revision_gives_neither_answer() {
    let repo = with_branches("", "", "");
    for branches in ["a ''", "a nowhere"] {
        let outcome = repo.run(&format!("overlap main {branches}"));
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(1), ""),
            "{outcome}"
        );
    }
}

#[test]
fn lists_for_hosted_queues() {
    let repo = Repo::with("edit net/http.cc");
    let list = |options: &str| {
        let outcome = repo.run(&format!(
            "affected HEAD --everything ALL --format {options}"
        ));
        outcome.success().to_owned()
    };
    assert_eq!(list("packages"), "//app\n//net\n");
    // A deferred test is affected all the same.
    let tests = "[\"//app:server_test\",\"//net:http_test\"]\n";
    assert_eq!(list("json-list --max-distance 2"), tests);
    assert!(repo.run("affected HEAD --format json").json()["everything"].is_null());

    repo.sh("add .bazelrc 'build --define=a=b'");
    assert_eq!(
        ["labels", "packages", "json-list"].map(list),
        ["ALL\n", "ALL\n", "\"ALL\"\n"]
    );
    assert_eq!(
        repo.run("affected HEAD --format json").json()["everything"],
        true
    );
    assert_snapshot!(repo.show("affected HEAD --everything ALL --format json"), @r"
    exit 2
    --- stderr
    error: --everything stands in place of a plain list
    hint: add --format labels, packages or json-list
    ");
}

#[test]
fn the_recipe_tests_an_entry_with_those_ahead_of_it() {
    let repo = Repo::with(
        "git clone -q . ../clone; cd ../clone; edit app/smoke.sh; commit; edit app/server.cc; commit",
    );
    let repo = repo.with_fake_bazel("");
    let [script] = scripts(".github/workflows/merge-queue.yml")
        .try_into()
        .unwrap();
    step(&repo, "BASE_REF=refs/heads/main", &script);
    let mut ran = repo.take_calls().concat();
    ran.sort();
    assert_eq!(ran, ["//app:server", "//app:server_test", "//app:smoke"]);
}
