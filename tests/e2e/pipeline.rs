//! What a CI job needs around `tapsel test`: startup options, other commands, Markdown and a fallback.

use insta::assert_snapshot;
use serde_json::json;

use crate::fake_events::Report::{Built, Failed, Incompatible, Passed};
use crate::fake_events::run_bazel;
use crate::milestone_steps::{cut, is_green, started};
use crate::repo::{HTTP, Repo, SERVER};

/// A fake Bazel that prints its arguments.
const ECHO: &str = "echo \"$@\" | sed 's,=/[^ ]*,=FILE,g'";
const ALL_TESTS: usize = 4;

#[test]
fn startup_options_stand_before_the_command() {
    let repo = Repo::with("edit app/smoke.sh").with_fake_bazel(ECHO);
    let run = repo
        .run("test HEAD --startup-option --batch --startup-option=--nohome_rc --command coverage");
    assert!(
        run.success()
            .starts_with("--batch --nohome_rc coverage --skip"),
        "{run}"
    );
    for option in ["build", "--bazelrc"] {
        let refused = repo.run(&format!("test HEAD --startup-option={option}"));
        assert!(refused.stderr.contains("one whole option"), "{refused}");
    }
}

#[test]
fn selection_sees_the_rc_files_that_a_startup_option_names() {
    let repo = Repo::with(
        "add .bazelrc 'test:asan --test_env=A=1'; put ci/flags.txt 'test --test_env=B=1'
        put tools/BUILD 'sh_binary(name = \"wrap\", srcs = [\"wrap.sh\"])'; files tools/wrap.sh; commit",
    );
    for (rc_file, edit) in [
        ("build --config=asan", "swap .bazelrc A=1 A=2"),
        ("test --run_under=//tools:wrap", "edit tools/wrap.sh"),
        (
            "import %workspace%/ci/flags.txt",
            "swap ci/flags.txt B=1 B=2",
        ),
        ("try-import %workspace%/ci/flags.txt", "rm ci/flags.txt"),
    ] {
        repo.write("../extra", rc_file);
        repo.sh(&format!("git checkout -q .; {edit}"));
        assert!(repo.labels("HEAD --configs none").is_empty(), "{rc_file}");
        let arguments = "HEAD --configs none --startup-option=--bazelrc=../extra";
        assert_eq!(repo.labels(arguments).len(), ALL_TESTS, "{rc_file}");
        let waves = repo.run(&format!("test -n {arguments}"));
        assert!(waves.success().contains(SERVER), "{rc_file}");
    }
}

#[test]
fn coverage_and_builds_take_one_wave() {
    let many = "put p/BUILD '[sh_test(name = \"t%d\" % n) for n in range(40)]'";
    let repo = Repo::with(many).with_fake_bazel("");
    for (command, calls) in [("test", 2), ("coverage", 1), ("build", 1)] {
        repo.run(&format!("test HEAD --command {command}"))
            .success();
        let waves = repo.take_calls();
        assert_eq!(
            (waves.len(), waves.concat().len()),
            (calls, 40),
            "{command}"
        );
    }
}

#[test]
fn a_build_records_and_settles_nothing() {
    let repo = started("", "edit net/http.cc; commit");
    cut(&repo, "");
    let reports = [(HTTP, Built), (SERVER, Incompatible)];
    let said = run_bazel(&repo, "test HEAD~1 --command build", &[], &reports);
    assert!(
        said.ends_with("4 targets to build, 0 failed, 0 deferred, and no test was run\n"),
        "{said}"
    );
    assert!(repo.stored(&["target"]).is_empty());
    assert_eq!(repo.run("milestone run --command build").status, Some(2));
    assert!(!is_green(&repo));

    let reports = [(HTTP, Passed), (SERVER, Passed)];
    run_bazel(&repo, "milestone run --command coverage", &[], &reports);
    assert!(is_green(&repo));
}

#[test]
fn markdown_is_added_to_its_file() {
    let repo = started(
        "",
        "edit net/http.cc docs/guide.md; files 'docs/<b>|@all.md'; put ../page before",
    );
    let command = "test HEAD --max-distance 2 --markdown ../page";
    run_bazel(&repo, command, &[], &[(HTTP, Failed)]);
    assert_snapshot!(repo.sh("cat ../page"), @r"
    before

    ### 3 files changed: selected 1 of 4 tests and 2 other targets, deferred 1

    <details><summary>Selected, in run order (1)</summary>

    | Target | Distance | Nearest change |
    |---|---|---|
    | `//net:http_test` | 2 | `net/http.cc` |

    </details>

    <details><summary>Other targets (2)</summary>

    | Target | Distance | Nearest change |
    |---|---|---|
    | `//net:http` | 1 | `net/http.cc` |
    | `//app:server` | 2 | `net/http.cc` |

    </details>

    <details><summary>Deferred (1)</summary>

    | Target | Distance | Nearest change |
    |---|---|---|
    | `//app:server_test` | 3 | `net/http.cc` |

    </details>

    <details><summary>Changed files that reach no target (2)</summary>

    | File |
    |---|
    | `docs/<b>\|@all.md` |
    | `docs/guide.md` |

    </details>


    ### Failed

    1 failed, 0 flaky, 0 passed, 0 cached, 1 deferred

    | Target | Status | Note |
    |---|---|---|
    | `//net:http_test` | FAILED |  |
    ");
    let selection = repo.run("affected HEAD --max-distance 2 --builds --format markdown");
    assert!(selection.success().contains("Deferred (1)"));
    assert!(repo.sh("cat ../page").contains(selection.success()));
}

#[test]
fn files_that_reach_no_target_are_reported() {
    let repo = Repo::with("edit net/http.cc docs/guide.md");
    let answer = repo.run("affected HEAD --format json --warn-unused");
    assert_eq!(answer.json()["unused_files"], json!(["docs/guide.md"]));
    assert!(
        answer
            .stderr
            .contains("warning: docs/guide.md reaches no target"),
        "{answer}"
    );
}

#[test]
fn everything_runs_on_request_when_selection_fails() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel(ECHO);
    assert_eq!(repo.run("test gone").status, Some(1));
    for (arguments, patterns) in [
        ("gone", "//...:all"),
        // The other shards may have left any test to this one.
        ("gone --shard 1/2", "//...:all"),
        ("gone --shard 2/2", "//...:all"),
        (
            "gone -- //net/... //app:smoke -//net:http_test",
            "//net/...:all //app:smoke -//net:http_test",
        ),
        ("gone -- -//net/...", "//...:all -//net/...:all"),
    ] {
        let run = repo.run(&format!("test --all-on-error {arguments}"));
        assert!(
            run.stderr
                .contains("everything runs, since selection failed"),
            "{run}"
        );
        assert_eq!(repo.take_calls().concat().join(" "), patterns);
    }
    repo.run("test gone --all-on-error --write-plan ../plan")
        .success();
    for shard in ["1/2", "2/2"] {
        repo.run(&format!("test --plan ../plan --shard {shard}"))
            .success();
    }
    assert_eq!(repo.take_calls(), [["//...:all"]]);

    repo.run("test HEAD --all-on-error").success();
    assert!(repo.take_calls().concat().contains(&HTTP.into()));
}

#[test]
fn a_mistake_in_the_command_or_the_settings_is_not_covered_up() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel("");
    for arguments in ["gone --tags smoek", "HEAD --tags smoek", "gone //nett/..."] {
        let run = repo.run(&format!("test --all-on-error {arguments}"));
        assert_eq!(run.status, Some(1), "{run}");
    }
    repo.sh("put tapsel.toml 'quarantine = [\"-//net:http_test\"]'");
    let run = repo.run("test HEAD --all-on-error");
    assert!(run.stderr.contains("takes tests away"), "{run}");
    assert!(repo.take_calls().is_empty());
}
