//! Each failure names its cause and the next step, and leaves a line that Bazel rejects where labels were wanted.

use insta::assert_snapshot;

use crate::repo::Repo;

#[test]
fn no_repository() {
    assert_snapshot!(Repo::from("rm -rf .git").show("affected HEAD"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: $HOME/repo is not in a git repository
    hint: run tapsel inside a clone of a Bazel repository, or name one with -C
    ");
}

#[test]
fn no_such_folder() {
    assert_snapshot!(Repo::from("").show("-C nowhere graph"), @"
    exit 1
    --- stderr
    error: cannot enter nowhere: No such file or directory (os error 2)
    ");
}

#[test]
fn no_commit() {
    let repo = Repo::from("workspace");
    assert_snapshot!(repo.show("affected"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: this repository has no commits yet
    hint: commit once, or name the changed files with --files
    ");
    assert_eq!(repo.labels("--files net/http_test.cc"), ["//net:http_test"]);
}

#[test]
fn no_workspace() {
    assert_snapshot!(Repo::from("files README; commit").show("affected HEAD"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: no Bazel workspace at the repository's root: there is no MODULE.bazel, REPO.bazel or WORKSPACE file
    hint: run tapsel inside a Bazel workspace, or name its directory with --workspace
    ");
    assert_snapshot!(Repo::from("files a/MODULE.bazel b/WORKSPACE; commit").show("graph"), @"
    exit 1
    --- stderr
    error: no Bazel workspace at the repository's root: there is no MODULE.bazel, REPO.bazel or WORKSPACE file
    hint: choose one with --workspace: a, b
    ");
}

#[test]
fn unknown_revision() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("affected nowhere"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: unknown revision `nowhere`
    hint: check the spelling with `git branch --all`, or run `git fetch`
    ");
    assert_snapshot!(repo.show("affected HEAD~5..HEAD --format json"), @"
    exit 1
    --- stderr
    error: unknown revision `HEAD~5`
    hint: the history of HEAD does not reach back that far
    ");
    assert_snapshot!(repo.show("affected net/http.cc --format table"), @"
    exit 1
    --- stderr
    error: unknown revision `net/http.cc`
    hint: put --files before a file's path
    ");
}

#[test]
fn nothing_to_compare_with() {
    assert_snapshot!(Repo::with("").show("affected"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: nothing has changed since HEAD
    hint: name what to compare with: `tapsel affected HEAD~1` covers the last commit
    ");
}

#[test]
fn unrelated_histories() {
    assert_snapshot!(Repo::with("git checkout -q --orphan other; commit").show("affected main"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: main and HEAD have no commit in common
    hint: compare their files directly with main..HEAD
    ");
}

#[test]
fn broken_build_file() {
    assert_snapshot!(Repo::with("add net/BUILD 'cc_test(name = \"a\" srcs = [])'").show("affected HEAD"), @r#"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: net/BUILD: expected `,` or `)`, found `srcs`
     --> net/BUILD:3:20
      |
    3 | cc_test(name = "a" srcs = [])
      |                    ^^^^
    hint: fix the file: Bazel cannot load it either
    "#);
}

#[test]
fn broken_file_behind_two_loads() {
    let repo = Repo::with(
        r#"put r/BUILD 'load(":a.bzl", "A")'; put r/a.bzl 'load(":b.bzl", "B"); A = B'; put r/b.bzl 'B = 1'; commit
        add r/b.bzl 'def f(:'"#,
    );
    assert_snapshot!(repo.show("affected HEAD"), @r#"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: r/b.bzl: expected a name, found `:`
     --> r/b.bzl:2:7
      |
    2 | def f(:
      |       ^
      |
      = from r/a.bzl:1: load(":b.bzl", "B"); A = B
      = from r/BUILD:1: load(":a.bzl", "A")
    hint: fix the file: Bazel cannot load it either
    "#);
}

#[test]
fn missing_load() {
    assert_snapshot!(Repo::with(r#"put r/BUILD 'load(":gone.bzl", "A")'"#).show("affected HEAD"), @r#"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: r/BUILD: cannot load //r:gone.bzl: there is no file r/gone.bzl
     --> r/BUILD:1:1
      |
    1 | load(":gone.bzl", "A")
      | ^^^^^^^^^^^^^^^^^^^^^^
    hint: fix the file: Bazel cannot load it either
    "#);
}

#[test]
fn merge_conflict_in_a_build_file() {
    assert_snapshot!(Repo::with("add net/BUILD '<<<<<<< HEAD'").show("affected HEAD --format json"), @"
    exit 1
    --- stderr
    error: net/BUILD: expected an expression, found `<<`
     --> net/BUILD:3:1
      |
    3 | <<<<<<< HEAD
      | ^^
    hint: fix the file: Bazel cannot load it either
    ");
}

#[test]
fn bad_settings() {
    let show = |text: &str| {
        Repo::with(&format!("put tapsel.toml '{text}'")).show("affected HEAD --format json")
    };
    assert_snapshot!(show("always_run = []"), @"
    exit 1
    --- stderr
    error: tapsel.toml is invalid
    TOML parse error at line 1, column 1
      |
    1 | always_run = []
      | ^^^^^^^^^^
    unknown field `always_run`, expected one of `always_run_tags`, `triggers`, `configs`, `whole_test_args`, `ignore`, `quarantine`, `models`, `max_distance`, `budget`, `recall`, `policy`, `cache_megabytes`, `milestone`
    hint: did you mean `always_run_tags`?
    ");
    assert_snapshot!(show("max_distance = \"far\""), @r#"
    exit 1
    --- stderr
    error: tapsel.toml is invalid
    TOML parse error at line 1, column 16
      |
    1 | max_distance = "far"
      |                ^^^^^
    invalid type: string "far", expected u32
    "#);
    assert_snapshot!(show("triggers = [{ paths = [\"a**\"], targets = [\"//a\"] }]"), @"
    exit 1
    --- stderr
    error: tapsel.toml is invalid
    `a**` is not a path pattern
    hint: write paths from the workspace's root with `/`, like docs/** or config/*.yaml
    ");
    assert_snapshot!(show("triggers = [{ paths = [\"a\"], targets = [\"//a:b:c\"] }]"), @"
    exit 1
    --- stderr
    error: tapsel.toml is invalid
    `//a:b:c` is not a target pattern
    ");
    assert_snapshot!(show("triggers = [{ paths = [], targets = [\"//a\"] }]"), @"
    exit 1
    --- stderr
    error: tapsel.toml is invalid
    a trigger needs at least one path and one target
    ");
    assert_snapshot!(show("models.acme = \"acme.bzl\""), @"
    exit 1
    --- stderr
    error: tapsel.toml names the model acme.bzl, which is not in the repository
    hint: write its path from the workspace's root
    ");
}

#[test]
fn a_misspelt_setting_gets_a_suggestion() {
    let hint = |text: &str| {
        let stderr = Repo::with(&format!("put tapsel.toml '{text}'"))
            .run("affected HEAD")
            .stderr;
        stderr
            .split_once("hint: did you mean ")
            .map(|(_, key)| key.to_owned())
    };
    assert_eq!(hint("Max-Distance = 1").unwrap(), "`max_distance`?\n");
    assert_eq!(hint("milestone.evry = 1").unwrap(), "`every`?\n");
    assert_eq!(hint("triggers = [{ path = [] }]").unwrap(), "`paths`?\n");
    assert_eq!(hint("quux = 1"), None);
}

#[test]
fn a_cutoff_that_defers_everything_is_refused_in_the_settings_too() {
    let outcome =
        Repo::with("put tapsel.toml 'max_distance = 0'; edit net/http.cc").run("affected HEAD");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("max_distance"),
        "{outcome}"
    );
}

#[test]
fn a_pattern_that_matches_nothing() {
    assert_snapshot!(Repo::with("edit net/http.cc").show("affected HEAD //nett/..."), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: no target matches //nett/...
    hint: did you mean //net/...?
    ");
}

#[test]
fn a_file_outside_the_repository() {
    assert_snapshot!(Repo::with("").show("affected --files ../other.cc"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: $HOME/repo/../other.cc is outside the repository
    hint: --files takes paths inside it; put `--` before target patterns
    ");
}

#[test]
fn bad_usage() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("affected --max-distance 0"), @"
    exit 2
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: invalid value '0' for '--max-distance <N>': it must be at least 1, since 0 would defer every test

    For more information, try '--help'.
    ");
    assert_snapshot!(repo.show("affected --fromat json"), @"
    exit 2
    --- stderr
    error: unexpected argument '--fromat' found

      tip: a similar argument exists: '--format'

    Usage: tapsel affected --format <FORMAT> [REVS] [PATTERN]...

    For more information, try '--help'.
    ");
    assert_snapshot!(repo.show("affected HEAD --files net/http.cc"), @"
    exit 2
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: `HEAD` and --files both say what changed
    hint: give only one
    ");
    assert_snapshot!(repo.show("affected HEAD //a:b:c"), @"
    exit 2
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: `//a:b:c` is not a target pattern
    hint: write it like //pkg/..., //pkg:all or //pkg:name
    ");
}

#[test]
fn messages_hold_no_control_characters_from_the_files() {
    let outcome = Repo::with(r#"printf 'x = "\033[2J" )' >>net/BUILD"#).run("affected HEAD");
    assert!(
        outcome.status == Some(1) && !outcome.stderr.contains('\x1b'),
        "{outcome}"
    );
}

#[test]
fn an_error_in_a_macro_is_shown_and_left_to_bazel() {
    let repo = Repo::with(
        r#"put net/defs.bzl 'def checked(name):
    fail("no such mode")'
        add net/BUILD 'load(":defs.bzl", "checked")
checked("x")'"#,
    );
    let outcome = repo.run("affected HEAD");
    assert!(
        outcome.status == Some(0) && outcome.stdout.contains("//net:all"),
        "{outcome}"
    );
    for part in [
        "net/defs.bzl:2",
        "no such mode",
        "from net/BUILD:4",
        "//net is selected whole",
    ] {
        assert!(outcome.stderr.contains(part), "{part} is not in {outcome}");
    }
}

#[test]
fn a_misspelt_label_pattern_or_variable_gets_a_suggestion() {
    let mut repo = Repo::with("edit net/http.cc");
    for (arguments, meant) in [
        ("affected HEAD //nte/...", "//net/..."),
        ("test HEAD //ap:all", "//app/..."),
        ("affected HEAD //net:htpp_test", "//net:http_test"),
        ("culprit //ap:server_test", "//app:server_test"),
    ] {
        assert!(
            repo.run(arguments)
                .stderr
                .ends_with(&format!("hint: did you mean {meant}?\n")),
            "{arguments}"
        );
    }
    let variables = [
        ("TAPSEL_STROE", "x"),
        ("TAPSEL_REVISION", "x"),
        ("TAPSEL_MAX_DISTANCE", ""),
        ("TAPSEL_FORMAT", " "),
    ];
    repo.variables
        .extend(variables.map(|(name, value)| (name, value.into())));
    let run = repo.run("-q affected HEAD");
    assert_eq!(run.success().lines().count(), 2);
    assert_eq!(
        run.stderr,
        "warning: TAPSEL_STROE has no effect; did you mean TAPSEL_STORE?\n"
    );
}
