//! A commit is green only if every test in the ledger's scope has passed, whole, on its inputs.
//!
//! Each test here tries one way around that: a filter, other flags, another branch or a wrong clock.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fake_events::{Report, events, run_bazel};
use crate::milestone_steps::{cut, is_green, labels, skew_last_cut, started, status};
use crate::repo::{HTTP, Repo, SERVER, STRINGS};

const NONE: [&str; 0] = [];

fn pass(repo: &Repo, tests: &[&str]) {
    let results: Vec<String> = tests.iter().map(|test| format!("{test} PASSED")).collect();
    repo.record("HEAD", &results);
}

#[test]
fn a_filtered_cut_only_defers() {
    let repo = started("", "edit base/strings.h; commit");
    cut(&repo, "");
    repo.record("HEAD", &[format!("{HTTP} FAILED")]);
    repo.sh("commit");
    let filtered =
        repo.run("milestone cut --format json --only //base/... --max-wait-milestones 0");
    assert!(
        filtered.stderr.contains("defer 3 of the owed targets"),
        "{filtered}"
    );
    assert_eq!(labels(&filtered.json()["tests"]), [STRINGS]);
    assert_eq!(labels(&filtered.json()["deferred"]), [SERVER]);
    pass(&repo, &[STRINGS]);
    assert!(!is_green(&repo));

    repo.sh("commit");
    assert_eq!(labels(&cut(&repo, "")["tests"]), [SERVER]);
    pass(&repo, &[SERVER]);
    assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
    assert!(!is_green(&repo));
}

#[test]
fn a_mistyped_filter_is_refused() {
    let repo = started("", "edit base/strings.h; commit");
    for command in ["cut", "due", "start HEAD"] {
        for filter in ["--only //nett/...", "--tags smoek"] {
            let outcome = repo.run(&format!("milestone {command} {filter}"));
            assert_eq!(outcome.status, Some(1), "{outcome}");
        }
    }
}

#[test]
fn a_scope_lasts_and_owes_what_it_left_out_once_it_widens() {
    let repo = started("", "edit base/strings.h; commit");
    cut(&repo, "");
    repo.record("HEAD", &[format!("{HTTP} FAILED")]);
    repo.sh("commit");
    repo.run("-C base milestone start HEAD --only ...")
        .success();
    // A baseline with no options keeps the scope.
    repo.sh("edit app/smoke.sh; commit");
    repo.run("milestone start HEAD").success();
    assert_eq!(labels(&cut(&repo, "")["tests"]), [STRINGS]);
    repo.record(
        "HEAD",
        &[format!("{STRINGS} PASSED"), format!("{SERVER} FAILED")],
    );
    assert!(is_green(&repo));
    let scope =
        json!({"only": ["//base/..."], "tags": [], "left_out": [SERVER, "//app:smoke", HTTP]});
    assert_eq!(status(&repo)["scope"], scope);
    let text = repo.run("milestone status").stdout;
    assert!(
        text.contains("Scope: --only //base/..., which has left out 3 tests"),
        "{text}"
    );

    repo.run("milestone start HEAD --unscoped").success();
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//app:smoke", HTTP]);
    assert_eq!(labels(&status(&repo)["red"]), [SERVER]);
}

#[test]
fn a_test_that_a_suite_brings_into_the_scope_is_owed() {
    let repo =
        Repo::with("put BUILD 'test_suite(name = \"ci\", tests = [\"//net:http_test\"])'; commit");
    repo.run("milestone start HEAD --all --only //:ci")
        .success();
    assert_eq!(labels(&cut(&repo, "")["tests"]), [HTTP]);
    pass(&repo, &[HTTP]);
    repo.sh("swap BUILD '[' '[\"//app:smoke\", '; commit");
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//app:smoke"]);
}

#[test]
fn a_manual_test_that_a_trigger_names_stays_owed() {
    let soak =
        "add app/BUILD 'sh_test(name = \"soak\", srcs = [\"soak.sh\"], tags = [\"manual\"])'";
    let trigger = "put tapsel.toml '[[triggers]]\npaths = [\"docs\"]\ntargets = [\"//app:soak\"]'";
    let repo = started(
        &format!("{soak}; {trigger}; commit"),
        "edit docs/guide.md; commit",
    );
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//app:soak"]);
}

#[test]
fn a_failure_from_before_the_baseline_is_red() {
    let repo = Repo::with("");
    pass(&repo, &[STRINGS, SERVER, "//app:smoke"]);
    repo.record("HEAD", &[format!("{HTTP} FAILED")]);
    repo.run("milestone start HEAD --all").success();
    cut(&repo, "");
    assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
}

#[test]
fn a_partial_run_settles_nothing_and_ends_no_failure() {
    for option in [
        "--test_filter=hunter2",
        "--test_arg=hunter2",
        "--test_env=GTEST_FILTER=hunter2",
    ] {
        let repo = started("", "edit base/strings_test.cc; commit");
        run_bazel(
            &repo,
            "test HEAD~1",
            &[option],
            &[(STRINGS, Report::Passed)],
        );
        assert_eq!(labels(&cut(&repo, "")["tests"]), [STRINGS]);
        let stderr = run_bazel(
            &repo,
            "milestone run",
            &[option],
            &[(STRINGS, Report::Passed)],
        );
        assert!(stderr.contains("so they stay owed"), "{stderr}");

        repo.record("HEAD", &[format!("{STRINGS} FAILED")]);
        repo.write(
            "../late",
            events(&[option], Timestamp::now(), &[(STRINGS, Report::Passed)]),
        );
        repo.run("results import ../late --commit HEAD").success();
        assert_eq!(labels(&status(&repo)["red"]), [STRINGS]);
        assert!(
            !repo
                .run("results flakes --format json")
                .stdout
                .contains(STRINGS)
        );
        assert_eq!(repo.sh("grep -rl hunter2 .git || true"), "");
    }
}

#[test]
fn a_run_is_whole_with_only_the_arguments_that_the_settings_list() {
    let settings = "put tapsel.toml 'whole_test_args = [\"--color\"]'; commit";
    let repo = started(settings, "edit base/strings_test.cc; commit");
    cut(&repo, "");
    let targets = [(STRINGS, Report::Passed)];
    let options = ["--test_arg=--color=yes", "--test_arg=--list"];
    run_bazel(&repo, "milestone run", &options, &targets);
    assert!(!is_green(&repo));
    run_bazel(&repo, "milestone run", &options[..1], &targets);
    assert!(is_green(&repo));
}

#[test]
fn a_run_is_still_partial_after_export_and_import() {
    let repo = started("", "edit base/strings_test.cc; commit");
    run_bazel(
        &repo,
        "test HEAD~1",
        &["--test_filter=a"],
        &[(STRINGS, Report::Passed)],
    );
    let exported = repo.run("results export").stdout;
    repo.sh("rm -r .git/tapsel-store");
    repo.run("milestone start HEAD~1").success();
    repo.run_with_input("results import -", exported.as_bytes())
        .success();
    assert_eq!(
        repo.stored(&["target", "status"]),
        [format!("{STRINGS} PASSED")]
    );
    assert_eq!(labels(&cut(&repo, "")["tests"]), [STRINGS]);
}

#[test]
fn a_wildcard_is_settled_only_by_a_run_of_all_its_tests() {
    let unsure =
        "put u/BUILD 'load(\"@acme//:defs.bzl\", \"checks\")\nchecks(name = \"u\")'; commit";
    let repo = started("", unsure);
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//u:all"]);
    let targets = [("//u:u_lint", Report::Passed)];
    for option in [
        "--test_filter=a",
        "--test_tag_filters=-slow",
        "--test_size_filters=small",
    ] {
        run_bazel(&repo, "milestone run", &[option], &targets);
        assert!(!is_green(&repo), "{option}");
    }
    run_bazel(
        &repo,
        "milestone run",
        &["--test_tag_filters=-manual"],
        &targets,
    );
    assert!(is_green(&repo));
}

/// A ledger with this scope that owes the wildcard of an unsure package. Bazel's arguments go to `../arguments`.
fn owing_a_wildcard(scope: &str) -> Repo {
    let repo = Repo::with("").with_fake_bazel(
        "[ $1 = test ] || exit 2; echo \"$@\" >../arguments; cp ../events $events",
    );
    repo.write(
        "u/BUILD",
        "load('@acme//:defs.bzl', 'checks')\nchecks(name = 'u')",
    );
    repo.sh("commit");
    repo.run(&format!("milestone start HEAD {scope}")).success();
    repo.sh("edit u/input.txt; commit");
    repo
}

#[test]
fn the_scope_holds_inside_a_wildcard() {
    let repo = owing_a_wildcard("--only -//u:u_prod --tags=-gpu");
    let listed = repo.run("milestone cut --format labels");
    assert_eq!(listed.success(), "//u:all\n-//u:u_prod\n");
    let options = ["--test_tag_filters=-gpu", "--build_tag_filters=-gpu"];
    run_bazel(
        &repo,
        "milestone run",
        &options,
        &[("//u:u_lint", Report::Passed)],
    );
    assert_eq!(
        repo.take_calls().last().unwrap(),
        &["//u:all", "-//u:u_prod"]
    );
    assert!(repo.sh("cat ../arguments").contains(&options.join(" ")));
    assert!(is_green(&repo));

    repo.run("milestone start HEAD --unscoped").success();
    assert_eq!(labels(&cut(&repo, "")["tests"]), ["//u:all"]);
}

#[test]
fn a_cuts_filter_holds_inside_a_wildcard_and_leaves_it_owed() {
    let repo = owing_a_wildcard("");
    let targets = [("//u:u_lint", Report::Passed)];
    cut(&repo, "--only -//u:u_prod");
    let stderr = run_bazel(&repo, "milestone run", &[], &targets);
    assert_eq!(repo.take_calls(), [["//u:all", "-//u:u_prod"]]);
    assert!(stderr.contains("stay owed"), "{stderr}");
    assert!(!is_green(&repo));

    cut(&repo, "");
    run_bazel(&repo, "milestone run", &[], &targets);
    assert_eq!(repo.take_calls(), [["//u:all"]]);
    assert!(is_green(&repo));
}

#[test]
fn a_failure_to_build_ends_only_under_its_own_flags() {
    for (label, success) in [(HTTP, Report::Passed), ("//net:http", Report::Built)] {
        let repo = started("", "edit net/http.cc; commit");
        cut(&repo, "");
        pass(&repo, &[SERVER]);
        if label != HTTP {
            pass(&repo, &[HTTP]);
        }
        run_bazel(
            &repo,
            "milestone run",
            &[],
            &[(label, Report::FailsAnalysis)],
        );
        run_bazel(
            &repo,
            "milestone run",
            &["--define=os=mac"],
            &[(label, success)],
        );
        assert!(!is_green(&repo), "{label}");
        repo.sh("commit");
        cut(&repo, "");
        assert!(!is_green(&repo), "{label}, one milestone later");
        repo.sh("git checkout -q HEAD~1");
        run_bazel(&repo, "milestone run", &[], &[(label, success)]);
        repo.sh("git checkout -q main");
        assert!(is_green(&repo), "{label}: {}", status(&repo));
    }
}

#[test]
fn a_test_of_a_local_module_settles_however_bazel_spells_it() {
    for (repo_name, reported) in [
        ("mod", "@@mod+//:t"),
        ("mod", "@@mod~//:t"),
        ("alias", "@@mod+//:t"),
    ] {
        let module = format!(
            "put mod/MODULE.bazel 'module(name = \"mod\")'; files mod/t.sh; put .bazelignore mod
            put mod/BUILD 'sh_test(name = \"t\", srcs = [\"t.sh\"])'
            add MODULE.bazel 'bazel_dep(name = \"mod\", repo_name = \"{repo_name}\")'
            add MODULE.bazel 'local_path_override(module_name = \"mod\", path = \"mod\")'
            add app/BUILD 'test_suite(name = \"modules\", tests = [\"@{repo_name}//:t\"])'; commit"
        );
        let repo = started(&module, "edit mod/t.sh; commit");
        assert_eq!(
            labels(&cut(&repo, "")["tests"]),
            [format!("@{repo_name}//:t")]
        );
        run_bazel(&repo, "milestone run", &[], &[(reported, Report::Passed)]);
        assert!(is_green(&repo), "{reported}");

        repo.sh("edit mod/t.sh; commit");
        repo.record("HEAD", &[format!("{reported} FAILED")]);
        assert_eq!(labels(&cut(&repo, "")["tests"]), NONE);
        assert_eq!(labels(&status(&repo)["red"]), [format!("@{repo_name}//:t")]);
    }
}

#[test]
fn a_cut_on_a_named_side_branch_is_refused() {
    let repo = started("", "git checkout -qb topic; edit net/http.cc; commit");
    for revision in ["", "topic"] {
        let refused = repo.run(&format!("milestone cut {revision}"));
        assert!(
            refused.stderr.contains("the milestones follow main"),
            "{refused}"
        );
    }
    assert_eq!(labels(&cut(&repo, "--dry-run")["tests"]), [SERVER, HTTP]);
    // A ledger can follow any branch that its baseline names.
    repo.run("milestone start topic").success();
    repo.sh("edit base/strings_test.cc; commit");
    assert_eq!(labels(&cut(&repo, "")["tests"]), [SERVER, STRINGS, HTTP]);
}

#[test]
fn a_cut_at_a_commit_that_the_branch_never_gets_is_undone() {
    for forgets_side_commit in [false, true] {
        let repo = started("", "edit net/http_test.cc; commit");
        cut(&repo, "");
        repo.record("HEAD", &[format!("{HTTP} FAILED")]);
        // The side commit mends the test.
        repo.sh("git checkout -q --detach; edit net/http_test.cc; commit");
        cut(&repo, "");
        pass(&repo, &[HTTP]);
        repo.sh("git checkout -q main; edit base/strings_test.cc; commit");
        assert_eq!(status(&repo)["green"], Value::Null);
        let mut expected = vec![STRINGS];
        if forgets_side_commit {
            repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
            expected = vec![SERVER, "//app:smoke", STRINGS, HTTP];
        }
        assert_eq!(repo.run("milestone due --every 0s").success(), "true\n");
        assert_eq!(labels(&cut(&repo, "")["tests"]), expected);
        pass(&repo, &[SERVER, "//app:smoke", STRINGS]);
        assert_eq!(labels(&status(&repo)["red"]), [HTTP]);
        assert!(!is_green(&repo));
    }
}

#[test]
fn the_newest_commit_says_whether_a_test_fails_whatever_the_clocks_say() {
    for (older, newer, is_failing) in [("PASSED", "FAILED", true), ("FAILED", "PASSED", false)] {
        let repo = Repo::with("");
        let record = |commit: &str, hour: u32, label: &str, status: &str, seconds: u32| {
            let row = format!("{commit},2024-01-02T{hour:02}:00:00Z,{label},{status},{seconds}");
            let csv = format!("commit,time,target,status,duration\n{row}\n");
            repo.run_with_input("results import -", csv.as_bytes())
                .success();
        };
        record("build", 1, HTTP, "PASSED", 100);
        record("build", 1, SERVER, "PASSED", 1);
        for (hour, status) in [(9, older), (5, newer)] {
            repo.sh("edit net/http.cc; commit");
            record(&repo.id("HEAD"), hour, HTTP, status, 100);
        }
        repo.sh("edit net/http.cc");
        // A failing test runs whatever the budget.
        let selected = repo.labels("HEAD --budget 10s");
        assert_eq!(
            selected.contains(&HTTP.to_owned()),
            is_failing,
            "{selected:?}"
        );
    }
}

#[test]
fn a_cut_by_a_fast_clock_holds_off_nothing() {
    let repo = started("", "edit base/strings.h; commit");
    cut(&repo, "--max-distance 3");
    let reasons = || {
        let answer = repo.run("milestone due --format json").json();
        let reasons = answer["reasons"].as_array().unwrap().iter();
        reasons
            .map(|reason| reason["kind"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(reasons(), NONE);
    // The commit's own date, which is long ago, stands in for that of the cut.
    skew_last_cut(&repo, SignedDuration::from_hours(24 * 365));
    assert_eq!(reasons(), ["time", "overdue"]);
}

#[test]
fn the_fingerprint_of_edits_is_the_one_that_stores_hold() {
    let repo = started(
        "edit base/strings.h; commit",
        "edit net/http.cc; rm app/fixtures/a.json; chmod +x base/strings.h",
    );
    run_bazel(&repo, "test HEAD", &[], &[(HTTP, Report::Passed)]);
    assert_eq!(repo.stored(&["edits"]), ["e26a7864e445d2e23"]);
}
