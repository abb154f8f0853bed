//! `tapsel sync` with a script in place of Bazel: where facts are kept, and what a failure leaves.
//! `tests/bazel/sync.rs` checks the facts themselves.

use std::io::Read;

use itertools::Itertools;
use serde_json::json;

use crate::recipes::{scripts, step};
use crate::repo::{Repo, testdata};
use crate::store::{Database, on_both};

on_both!(
    a_sync_is_kept_until_another_succeeds,
    a_store_of_format_1_is_read_as_it_is_and_upgraded_by_a_sync,
);

const WORKSPACE: &str = r#"
put MODULE.bazel 'bazel_dep(name = "acme")
archive_override(module_name = "acme", urls = ["https://me:hunter2@example.com/acme.zip"])'
put u/BUILD 'load("@acme//:defs.bzl", "suite")
suite(name = "u")'
files u/one.spec u/README
commit"#;

/// Answers `query` from `../answer`, and has `..` as its output base.
const BAZEL: &str = r#"#!/bin/sh
echo $1 >>../calls
case $1 in
  query) cat ../answer; . ../after ;;
  info) cd ..; pwd ;;
  mod) echo '{"acme": "acme+"}' ;;
esac
"#;

fn repo() -> Repo {
    let mut repo = Repo::from(WORKSPACE);
    let location = repo.folder.join("u/BUILD");
    let build_file = json!({"name": "//u:BUILD", "location": location, "subinclude": ["@acme//:defs.bzl"], "packageContainsErrors": false});
    let test = json!({"name": "//u:u_one", "location": location, "ruleClass": "check_test", "ruleInput": ["//u:one.spec"]});
    let lines = [
        json!({"type": "SOURCE_FILE", "sourceFile": build_file}),
        json!({"type": "SOURCE_FILE", "sourceFile": {"name": "//u:one.spec"}}),
        json!({"type": "RULE", "rule": test}),
    ];
    repo.write("../answer", lines.map(|line| format!("{line}\n")).concat());
    repo.write(
        "../external/@acme+.marker",
        "1f\nENV:TOKEN hunter2\nFILE:/home/me/.netrc 2e\n",
    );
    repo.write("../bazel", BAZEL);
    repo.sh("chmod +x ../bazel; touch ../calls ../after");
    repo.variables.push(("TAPSEL_BAZEL", "../bazel".into()));
    repo
}

fn selected(repo: &Repo, flags: &str) -> String {
    let run = repo.run(&format!("affected --files u/one.spec {flags}"));
    run.success().trim().to_owned()
}

fn a_sync_is_kept_until_another_succeeds(database: Database) {
    let repo = database.attach(repo());
    assert_eq!(selected(&repo, ""), "//u:all");
    repo.run("sync").success();
    assert_eq!(selected(&repo, ""), "//u:u_one");
    assert_eq!(selected(&repo, "--no-cache"), "//u:u_one");

    repo.take_calls();
    assert!(repo.run("sync").stderr.contains("up to date"));
    assert!(repo.take_calls().is_empty());

    let synced = repo.id("HEAD");
    repo.sh("put v/BUILD ''; commit");
    for failure in ["exit 1", "kill -9 $PPID", "echo edited >>u/README"] {
        repo.write("../after", failure);
        assert_ne!(repo.run("sync").status, Some(0), "{failure}");
        assert_eq!(
            repo.run("affected --files u/one.spec --format json").json()["sync"],
            json!({"commit": synced, "scope": "all", "packages": 2, "exact": 1, "left_out": 0})
        );
    }

    assert!(
        repo.run("doctor")
            .success()
            .contains("is exact for 1 of 2 packages")
    );

    repo.run("sync --forget").success();
    assert_eq!(selected(&repo, ""), "//u:all");
}

fn a_store_of_format_1_is_read_as_it_is_and_upgraded_by_a_sync(database: Database) {
    let repo = database.attach(repo());
    let store = &repo.variables.last().unwrap().1;
    match database {
        Database::Sqlite => {
            std::fs::write(store, std::fs::read(testdata("stores/1.sqlite")).unwrap()).unwrap();
        }
        Database::Postgres => {
            repo.record("HEAD", &["//u:u_one FAILED", "//u:u_two PASSED"]);
            let undo = "DROP TABLE tapsel_facts, tapsel_culprits;
                ALTER TABLE tapsel_results DROP COLUMN relevance;
                UPDATE tapsel_store SET version = 1";
            database.execute(store, undo);
        }
    }
    let results = repo.stored(&["target", "status"]);
    assert_eq!(results.len(), 2);
    assert_eq!(selected(&repo, ""), "//u:all");
    // This fails if reading has made the table.
    database.execute(
        store,
        "CREATE TABLE tapsel_facts (id TEXT); DROP TABLE tapsel_facts",
    );

    repo.run("sync").success();
    assert_eq!(selected(&repo, ""), "//u:u_one");
    assert_eq!(repo.stored(&["target", "status"]), results);
}

#[test]
fn a_file_holds_the_facts_and_nothing_of_the_machine() {
    let repo = repo();
    repo.run("sync --facts ../facts.gz").success();
    assert_eq!(selected(&repo, "--facts ../facts.gz"), "//u:u_one");
    assert_eq!(selected(&repo, ""), "//u:all");

    let bytes = std::fs::read(repo.folder.join("../facts.gz")).unwrap();
    let mut text = String::new();
    let mut decoder = flate2::read::GzDecoder::new(&bytes[..]);
    decoder.read_to_string(&mut text).unwrap();
    assert!(text.contains("u_one"), "{text}");
    for private in [
        "hunter2",
        "example.com",
        "netrc",
        repo.folder.to_str().unwrap(),
    ] {
        assert!(!text.contains(private), "{text}");
    }

    repo.write("../facts.gz", &bytes[..bytes.len() / 2]);
    for file in ["../facts.gz", "../none.gz"] {
        let run = repo.run(&format!("affected --files u/one.spec --facts {file}"));
        assert_eq!(run.success(), "//u:all\n");
        assert!(run.stderr.contains("`tapsel sync`: cannot read"), "{run}");
    }
}

#[test]
fn a_file_that_a_repository_rule_read_is_followed() {
    let repo = repo();
    repo.sh("files config/flavours.txt; commit");
    repo.write(
        "../external/@acme+.marker",
        "1f\nFILE:@@//config/flavours.txt 2e\n",
    );
    repo.run("sync").success();
    assert_eq!(
        repo.run("affected --files config/flavours.txt").success(),
        "//u:u_one\n"
    );
    repo.sh("edit config/flavours.txt; commit");
    assert_eq!(selected(&repo, ""), "//u:all");
}

#[test]
fn milestones_use_facts_and_keep_what_is_owed_across_a_sync() {
    let repo = repo();
    repo.run("milestone start HEAD").success();
    repo.sh("edit u/one.spec; commit");
    assert_eq!(repo.run("milestone cut").success(), "//u:all\n");
    repo.run("sync").success();
    repo.sh("edit u/README; commit");
    assert_eq!(repo.run("milestone cut").success(), "//u:u_one\n");

    repo.record("HEAD", &["//u:u_one PASSED"]);
    repo.sh("edit u/README; commit");
    assert_eq!(repo.run("milestone cut").success(), "");
}

#[test]
fn the_recipes_sync() {
    for recipe in [".github/workflows/sync.yml", ".buildkite/sync.yml"] {
        let repo = repo();
        let [script] = scripts(recipe).try_into().unwrap();
        step(&repo, "", &script);
        assert_eq!(selected(&repo, ""), "//u:u_one", "{recipe}");
    }
}

/// Makes Bazel answer with these rules, each with its inputs. Those in the tree are `go_test`s.
fn answer_with(repo: &Repo, rules: &[(&str, &[&str])]) {
    let mut answer = String::new();
    for (label, inputs) in rules {
        let mut rule = json!({"name": label, "ruleClass": "go_library", "ruleInput": inputs});
        if let Some((package, _)) = label.split_once(':')
            && label.starts_with("//")
        {
            rule["ruleClass"] = "go_test".into();
            let build_file =
                json!({"name": format!("{package}:BUILD"), "packageContainsErrors": false});
            answer += &format!(
                "{}\n",
                json!({"type": "SOURCE_FILE", "sourceFile": build_file})
            );
        }
        answer += &format!("{}\n", json!({"type": "RULE", "rule": rule}));
    }
    repo.write("../answer", answer);
}

/// The tests that a commit of these steps selects.
fn after(repo: &Repo, steps: &str) -> String {
    repo.sh(&format!("{steps}; commit"));
    let run = repo.run("affected HEAD~1");
    run.success().lines().sorted().join(" ")
}

#[test]
fn a_bump_in_go_mod_reaches_what_is_built_from_the_module() {
    let repo = repo();
    repo.sh(r#"rm -r u; put BUILD ''; put go.sum 'x.io/log v1.0.0 h1:a'
put go.mod 'go 1.24
require x.io/web v1.0.0
require x.io/log v1.0.0
require x.io/cli v1.0.0'
put MODULE.bazel 'bazel_dep(name = "rules_go")
bazel_dep(name = "gazelle")
bazel_dep(name = "acme")
go_deps = use_extension("@gazelle//:extensions.bzl", "go_deps")
go_deps.from_file(go_mod = "//:go.mod")
use_repo(go_deps, "io_x_web", "io_x_cli")'
go() { put $1/BUILD "load('@rules_go//go:def.bzl', 'go_test')
go_test(name = 't', deps = ['$2'])"; }
go web @io_x_web//:a; go cli @io_x_cli//:a; go module @acme//:a; go plain @acme//:b; commit"#);
    let mapping = r#""io_x_web": "gazelle++go_deps+io_x_web", "io_x_cli": "gazelle++go_deps+io_x_cli", "acme""#;
    repo.write("../bazel", BAZEL.replace(r#""acme""#, mapping));
    let log = "@@gazelle++go_deps+io_x_log//:a";
    answer_with(
        &repo,
        &[
            ("//web:t", &["@io_x_web//:a"]),
            ("//cli:t", &["@io_x_cli//:a"]),
            ("//module:t", &["@acme//:a"]),
            ("//plain:t", &["@acme//:b"]),
            ("@io_x_web//:a", &[log]),
            ("@io_x_cli//:a", &[]),
            ("@acme//:a", &[log]),
            ("@acme//:b", &[]),
            (log, &[]),
        ],
    );
    let all = "//cli:t //module:t //plain:t //web:t";
    assert_eq!(after(&repo, "swap go.mod 'cli v1.0.0' 'cli v1.1.0'"), all);

    repo.run("sync").success();
    let bump_log = "swap go.mod 'log v1.0.0' 'log v1.1.0'; put go.sum 'x.io/log v1.1.0 h1:b'";
    assert_eq!(after(&repo, bump_log), "//module:t //web:t");
    // The newer `log` may need `cli`.
    assert_eq!(
        after(&repo, "swap go.mod 'cli v1.1.0' 'cli v1.2.0'"),
        "//cli:t //module:t //web:t"
    );

    repo.run("sync").success();
    assert_eq!(
        after(&repo, "swap go.mod 'cli v1.2.0' 'cli v1.3.0'"),
        "//cli:t"
    );
    assert_eq!(
        after(&repo, "add go.mod 'replace x.io/log => y.io/log v1.0.0'"),
        all
    );
}

#[test]
fn a_bump_in_bare_requirements_reaches_what_needs_the_package() {
    let repo = repo();
    repo.sh(
        r#"rm -r u; put BUILD ''; printf '%s==1\n' web log cli >pins.txt
put MODULE.bazel 'bazel_dep(name = "rules_python")
pip = use_extension("@rules_python//python/extensions:pip.bzl", "pip")
pip.parse(hub_name = "pypi", requirements_lock = "//:pins.txt")
use_repo(pip, "pypi")'
for name in web cli; do put $name/BUILD "load('@rules_python//python:defs.bzl', 'py_test')
py_test(name = 't', deps = ['@pypi//$name'])"; done; commit"#,
    );
    repo.write(
        "../bazel",
        BAZEL.replace(r#""acme": "acme+""#, r#""pypi": "rules_python++pip+pypi""#),
    );
    let [web, log, cli] =
        ["web", "log", "cli"].map(|name| format!("@@rules_python++pip+pypi_311_{name}//:pkg"));
    answer_with(
        &repo,
        &[
            ("//web:t", &["@pypi//web:web"]),
            ("//cli:t", &["@pypi//cli:cli"]),
            ("@pypi//web:web", &[&web]),
            ("@pypi//log:log", &[&log]),
            ("@pypi//cli:cli", &[&cli]),
            (&web, &["@pypi//log:log"]),
            (&log, &[]),
            (&cli, &[]),
        ],
    );
    assert_eq!(
        after(&repo, "swap pins.txt log==1 log==2"),
        "//cli:t //web:t"
    );
    repo.run("sync").success();
    assert_eq!(after(&repo, "swap pins.txt log==2 log==3"), "//web:t");
    assert_eq!(after(&repo, "add pins.txt new==1"), "//cli:t //web:t");
}
