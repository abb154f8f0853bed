//! `tapsel test` with a script in place of Bazel. `tests/bazel` has the real one.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::repo::Repo;

/// An edit reaches 40 tests, of which those named `near` are nearer.
fn repo(bazel: &str) -> Repo {
    let rules = "cc_library(name = 'lib', srcs = ['a.h'])
[cc_test(name = 'near%d' % n, srcs = ['a.h']) for n in range(8)]
[cc_test(name = 'far%d' % n, deps = ['lib']) for n in range(32)]";
    Repo::with(&format!(
        "put p/BUILD \"{rules}\"; files p/a.h; commit; edit p/a.h; commit"
    ))
    .with_fake_bazel(bazel)
}

#[test]
fn the_likeliest_failures_go_first_and_other_targets_last() {
    let repo = repo("echo \"$@\" | sed 's,=/[^ ]*,=FILE,g'");
    let run = repo.run("test HEAD~1 -- --config=ci");
    let call = "test --skip_incompatible_explicit_targets --config=ci --target_pattern_file=FILE --build_event_binary_file=FILE\n";
    assert_eq!(run.success(), call.repeat(2));
    let [first, last] = &repo.take_calls()[..] else {
        panic!()
    };
    assert_eq!(*first, (0..8).map(|n| format!("//p:near{n}")).collect_vec());
    assert_eq!((last.len(), &*last[32]), (33, "//p:lib"));
}

#[test]
fn the_gravest_exit_code_is_returned() {
    for (first, second, options, expected, calls) in [
        (4, 0, "", 0, 2),
        (3, 4, "", 3, 2),
        (3, 1, "", 1, 2),
        (1, 36, "", 36, 2),
        (3, 1, "--fail-fast", 3, 1),
        (4, 3, "--fail-fast", 3, 2),
        (8, 0, "", 8, 1),
        (2, 0, "", 2, 1),
    ] {
        let repo = repo(&format!(
            "[ $(wc -l <../calls) = 1 ] && exit {first}; exit {second}"
        ));
        assert_eq!(
            (
                repo.run(&format!("test HEAD~1 {options}")).status,
                repo.take_calls().len()
            ),
            (Some(expected), calls)
        );
    }
    assert_eq!(repo("kill -KILL $$").run("test HEAD~1").status, Some(137));
}

#[test]
fn a_dry_run_starts_nothing() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel("");
    assert_snapshot!(repo.show("test HEAD --dry-run"), @"
    exit 0
    --- stdout
    # wave 1 of 1: 2 tests and 2 other targets
    //net:http_test
    //app:server_test
    //net:http
    //app:server
    --- stderr
    1 file changed: selected 2 of 4 tests and 2 other targets
    ");
    assert!(repo.take_calls().is_empty());
}

#[test]
fn a_file_of_events_is_not_overwritten_by_a_second_wave() {
    let repo = repo("");
    repo.run("test HEAD~1 -- --build_event_json_file=../events")
        .success();
    assert_eq!(repo.take_calls().len(), 1);
}

#[test]
fn shards_cover_everything_once() {
    let repo = repo("");
    let run = |arguments: &str| {
        repo.run(arguments)
            .success()
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(String::from)
            .collect_vec()
    };
    let all = run("test HEAD~1 -n").into_iter().sorted().collect_vec();
    repo.run("test HEAD~1 --write-plan plan.json").success();
    for source in ["HEAD~1", "--plan plan.json"] {
        let shards = (1..=4)
            .map(|number| run(&format!("test {source} --shard {number}/4 -n")))
            .collect_vec();
        assert_eq!(shards.concat().into_iter().sorted().collect_vec(), all);
        assert!(source == "HEAD~1" || shards.iter().all(|shard| (10..=11).contains(&shard.len())));
    }
    assert!(
        repo.run("test HEAD~1 --shard 0/4")
            .stderr
            .contains("shards count from 1")
    );
}

#[test]
fn tests_for_another_commit_are_refused() {
    let repo = repo("");
    repo.run("test HEAD~1 --write-plan ../plan.json").success();
    repo.sh("commit");
    for arguments in ["test --plan ../plan.json", "test HEAD~2..HEAD~1"] {
        let run = repo.run(arguments);
        assert!(
            run.status == Some(1)
                && run
                    .stderr
                    .contains(&format!("git checkout {}", repo.id("HEAD~1"))),
            "{run}"
        );
    }
    assert!(repo.take_calls().is_empty());
}

#[test]
fn a_missing_bazel_is_named() {
    let run = Repo::with("edit net/http.cc").run("test HEAD --bazel ./none");
    assert!(
        run.status == Some(1) && run.stderr.contains("install Bazel"),
        "{run}"
    );
}

#[test]
fn bazel_does_not_get_the_address_of_the_store() {
    let mut repo = repo("env");
    repo.variables.extend([
        ("TAPSEL_STORE", "postgres://u:hunter2@%2Fnowhere/d".into()),
        ("PGPASSWORD", "hunter2".into()),
    ]);
    assert!(!repo.run("test HEAD~1").success().contains("hunter2"));
}

/// Bazel's events for one test that fails: `started`, and then a summary that is the last message.
fn failing_bazel() -> String {
    bazel_with_status(4)
}

/// `status` is Bazel's number for it.
fn bazel_with_status(status: u8) -> String {
    bazel_with_event(
        &[b"\x0a\x09\x3a\x07\x0a\x05//p:t\x4a\x02\x28", &[status][..]].concat(),
        3,
    )
}

fn bazel_with_event(event: &[u8], exit: u8) -> String {
    let events: [&[u8]; 2] = [
        b"\x0a\x02\x1a\x00\x2a\x03\x0a\x01u",
        &[event, b"\xa0\x01\x01"].concat(),
    ];
    let bytes = events
        .iter()
        .flat_map(|event| [&[event.len() as u8], *event].concat());
    format!(
        "printf '{}' >$events; exit {exit}",
        bytes.map(|byte| format!("\\{byte:03o}")).join("")
    )
}

/// Bazel's events for `//p:l`, which is no test.
fn bazel_that_builds(is_sound: bool) -> String {
    let event = [
        b"\x0a\x09\x2a\x07\x0a\x05//p:l\x42\x02\x08",
        &[u8::from(is_sound)][..],
    ]
    .concat();
    bazel_with_event(&event, u8::from(!is_sound))
}

#[test]
fn a_store_that_fails_changes_nothing_and_loses_nothing() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    for store in [
        "p/BUILD",
        "p/BUILD/below",
        &format!("postgres://u:hunter2@{closed}/d"),
        "mysql://u:hunter2@h/d",
    ] {
        let repo = repo(&failing_bazel());
        let run = repo.run(&format!("test HEAD~1 --store {store}"));
        assert!(
            run.status == Some(3)
                && !run.stderr.contains("hunter2")
                && repo.take_calls().len() == 2,
            "{run}"
        );
        let command = run
            .stderr
            .split('`')
            .find_map(|text| text.strip_prefix("tapsel results import"))
            .unwrap();
        repo.run(&format!("results import {command}")).success();
        assert_eq!(repo.stored(&["target", "status"]), ["//p:t FAILED"]);
        assert_eq!(repo.labels(&format!("HEAD~1 --store {store}")).len(), 40);
    }
}

#[test]
fn only_what_targets_read_makes_a_run_dirty() {
    for (before, during, dirty) in [
        ("files out.log MODULE.bazel.lock", "touch more.log", "false"),
        ("edit p/a.h", "", "true"),
        ("edit docs/guide.md", "", "true"),
        ("files app/fixtures/new.json", "", "true"),
        ("", "echo >>p/a.h", "true"),
    ] {
        let repo = repo(&format!("{during}\n{}", failing_bazel()));
        repo.sh(before);
        repo.run("test HEAD~1 --waves 1");
        assert_eq!(repo.stored(&["dirty"]), [dirty], "{before} {during}");
    }
}

#[test]
fn a_wildcard_stays_owed_while_a_test_in_it_has_no_verdict() {
    for (status, owed) in [(4, 0), (6, 1)] {
        let repo = Repo::with("").with_fake_bazel(&bazel_with_status(status));
        repo.run("milestone start HEAD").success();
        repo.sh("put p/BUILD 'load(\"@unknown//:defs.bzl\", \"checks\"); checks()'; commit");
        assert_eq!(repo.run("milestone cut").success(), "//p:all\n");
        assert_eq!(repo.run("milestone run").status, Some(3));
        assert_eq!(
            repo.run("milestone status --format json").json()["owed"]
                .as_array()
                .unwrap()
                .len(),
            owed
        );
    }
}

#[test]
fn a_build_stays_broken_though_an_earlier_milestone_builds_it_later() {
    let bazel = format!(
        "if grep -q edited p/l.cc; then {}; else {}; fi",
        bazel_that_builds(false),
        bazel_that_builds(true)
    );
    let repo = Repo::with("").with_fake_bazel(&bazel);
    repo.run("milestone start HEAD").success();
    for step in [
        "put p/BUILD 'cc_library(name = \"l\", srcs = [\"l.cc\"])'; files p/l.cc",
        "edit p/l.cc",
    ] {
        repo.sh(&format!("{step}; commit"));
        repo.run("milestone cut").success();
    }
    assert_eq!(repo.run("milestone run 2").status, Some(1));
    repo.sh("git checkout -q HEAD~1");
    repo.run("milestone run 1").success();
    assert_eq!(
        repo.run("milestone status --format json").json()["failed_builds"],
        serde_json::json!(["//p:l"])
    );
}

#[test]
fn an_old_build_makes_a_cut_due_only_where_runners_could_settle_it() {
    let repo = Repo::with("").with_fake_bazel(&bazel_that_builds(false));
    repo.run("milestone start HEAD").success();
    repo.sh("put p/BUILD 'cc_library(name = \"l\")'; commit");
    let is_due = || repo.run("milestone due --every 0s").success() == "true\n";
    assert!(is_due());
    repo.run("milestone cut").success();
    assert!(!is_due());
    repo.run("milestone run");
    assert!(is_due());
}

#[test]
fn a_run_that_stopped_early_is_no_evidence_for_a_recall() {
    for (options, evidence) in [("", "in 1"), ("--fail-fast", "in 0")] {
        let repo = repo(&bazel_with_status(1));
        repo.run("test HEAD~1");
        repo.sh("edit p/a.h; commit");
        let repo = repo.with_fake_bazel(&failing_bazel());
        assert_eq!(repo.run(&format!("test HEAD~1 {options}")).status, Some(3));
        let doubt = repo.run("affected HEAD~1 --recall 0.9").stderr;
        assert!(
            doubt.contains(&format!("has them {evidence}")),
            "{options}: {doubt}"
        );
    }
}

/// An edit reaches the unsure package `//u`, and `//net:http_test`, which a suite in `//u` lists.
fn repo_with_wildcard(bazel: &str) -> Repo {
    let rules = r#"load("@acme//:defs.bzl", "checks")
checks(uses = ["//net:http"])
test_suite(name = "suite", tests = ["//net:http_test"])"#;
    Repo::with(&format!(
        "put u/BUILD '{rules}'; commit; edit net/http.cc; commit"
    ))
    .with_fake_bazel(bazel)
}

/// The lines that exclude a label.
fn exclusions(patterns: &str) -> Vec<&str> {
    let words = patterns.split_whitespace();
    words.filter(|word| word.starts_with("-//")).collect()
}

#[test]
fn exclusions_hold_inside_a_wildcard() {
    let repo = repo_with_wildcard("cat $patterns");
    let scope = "-- -//u:slow -//net/... -//app/...";
    repo.run(&format!("test HEAD~1 --write-plan ../plan.json {scope}"))
        .success();
    for command in [
        format!("test HEAD~1 {scope}"),
        format!("test HEAD~1 --dry-run {scope}"),
        format!("affected HEAD~1 {scope}"),
        "test --plan ../plan.json".into(),
        "test --plan ../plan.json --shard 1/2".into(),
    ] {
        let run = repo.run(&command);
        assert!(run.success().contains("//u:all\n-"), "{command}: {run}");
        assert_eq!(
            exclusions(run.success()),
            ["-//u:slow", "-//net:http_test"],
            "{command}"
        );
    }
}

#[test]
fn a_later_pattern_brings_back_what_an_excluded_suite_holds() {
    let repo = repo_with_wildcard("");
    let run = repo.run("test HEAD~1 -n -- -//u:suite //net/...");
    assert!(run.success().contains("-//u:suite\n//net:http_test\n"));
    let run = repo.run("test HEAD~1 -n -- -//u:slow //u:all");
    assert!(exclusions(run.success()).is_empty(), "{run}");
}

#[test]
fn tags_are_merged_with_bazels_own_filter() {
    let repo = repo_with_wildcard("[ $1 = test ] || exit 2; echo \"$@\"");
    repo.write("../.bazelrc", "test:ci --test_tag_filters=-gpu");
    repo.run("test HEAD~1 --tags=-slow --write-plan ../plan.json")
        .success();
    for (command, expected) in [
        ("test HEAD~1 --tags=-slow", "-slow"),
        ("test --plan ../plan.json -- --config=ci", "-slow,-gpu"),
        (
            "test --plan ../plan.json -- --test_tag_filters unit",
            "unit,-slow",
        ),
    ] {
        let run = repo.run(command);
        let flags = format!("--test_tag_filters={expected} --build_tag_filters=-slow ");
        assert!(run.success().contains(&flags), "{run}");
    }
    for command in ["test HEAD~1 -n", "affected HEAD~1"] {
        let run = repo.run(&format!("{command} --tags=-slow"));
        assert!(run.to_string().contains("--test_tag_filters=-slow"));
    }
    let run = repo.run("test HEAD~1 --tags=unit -- --test_tag_filters=linux");
    assert!(
        run.status == Some(1) && run.stderr.contains("want different tags"),
        "{run}"
    );
}

#[test]
fn flags_that_leave_out_every_selected_test_draw_a_warning() {
    let warning = "leave out every selected test: --test_tag_filters=smoek";
    let built_only = bazel_that_builds(true);
    for repo in [repo(&built_only), repo_with_wildcard(&built_only)] {
        let run = repo.run("test HEAD~1 -- --test_tag_filters=smoek");
        assert!(run.stderr.contains(warning), "{run}");
    }
    let run = repo_with_wildcard(&built_only).run("test HEAD~1 -- //u:all -//net/...");
    assert!(!run.stderr.contains("leave out"), "{run}");
}

#[test]
fn a_target_pattern_in_an_rc_file_takes_the_place_of_the_pattern_file() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel("echo \"$@\"");
    repo.write("../.bazelrc", "try-import %workspace%/../more.rc");
    repo.write("../more.rc", "build:ci -- -//app/...");
    let run = repo.run("test HEAD");
    assert!(run.success().contains("--target_pattern_file"));
    let run = repo.run("test HEAD -- --config=ci");
    assert!(!run.success().contains("--target_pattern_file"));
    let patterns = " -- //net:http_test //app:server_test //net:http //app:server -//app/...\n";
    assert!(run.success().ends_with(patterns), "{run}");
}

#[test]
fn a_list_too_long_for_a_command_line_goes_in_an_rc_file() {
    let rules = "[cc_test(name = \"t\" * 100 + str(n)) for n in range(1000)]";
    let repo = Repo::with(&format!("put p/BUILD '{rules}'"))
        .with_fake_bazel("echo \"$@\"; cat ${1#--bazelrc=}");
    repo.write("../.bazelrc", "test //smoke:all");
    let run = repo.run("test HEAD");
    let (arguments, rc_file) = run.success().split_once('\n').unwrap();
    assert!(arguments.contains(" --config=tapsel_patterns "));
    assert!(rc_file.starts_with("build:tapsel_patterns -- "));
    assert_eq!(rc_file.matches("\"//p:t").count(), 1000);
}

#[test]
fn an_event_file_in_an_rc_file_is_written_once() {
    for form in ["json", "text", "binary"] {
        let repo = repo(&failing_bazel());
        let line = format!("common --build_event_{form}_file ../events");
        repo.write("../.bazelrc", line);
        assert_eq!(repo.run("test HEAD~1").status, Some(3));
        assert_eq!(repo.take_calls().len(), 1);
        assert_eq!(repo.folder.join("../events").exists(), form == "binary");
        assert_eq!(repo.stored(&["target", "status"]), ["//p:t FAILED"]);
    }
}
