//! What `tapsel affected` prints.

use insta::assert_snapshot;

use crate::repo::Repo;

const UNSURE: &str = r#"put acme/BUILD 'load("@acme//:defs.bzl", "suite"); suite(name = "s", uses = ["//net:http"])'"#;

#[test]
fn a_pipe_gets_labels() {
    assert_snapshot!(Repo::with("edit base/strings.h").show("affected HEAD"), @"
    exit 0
    --- stdout
    //base:strings_test
    //net:http_test
    //app:server_test
    --- stderr
    1 file changed: selected 3 of 4 tests
    ");
}

#[test]
fn table() {
    let repo = Repo::with(&format!(
        "{UNSURE}; commit; edit base/strings.h app/smoke.sh"
    ));
    assert_snapshot!(repo.show("affected HEAD --format table --max-distance 3"), @"
    exit 0
    --- stdout
    TEST                 DISTANCE  SCORE  CAUSE
    //app:smoke                 1   1.00  app/smoke.sh
    //base:strings_test         2   0.25  base/strings.h
    //net:http_test             3  0.002  base/strings.h
    //acme:all                  3  0.001  base/strings.h (unsure)
    //acme is unsure: acme/BUILD:1 calls suite from @acme//:defs.bzl, which has no model
    --- stderr
    2 files changed: selected 3 of 4 tests, plus every test in 1 unsure package, deferred 1
    ");
}

#[test]
fn json() {
    let repo = Repo::with(&format!("{UNSURE}; commit; edit net/http.cc"));
    let base = repo.sh("git rev-parse HEAD");
    assert_snapshot!(repo.show("affected HEAD --format json --max-distance 2").replace(base.trim(), "<base>"), @r#"
    exit 0
    --- stdout
    {
      "version": 1,
      "base": "<base>",
      "head": null,
      "tests": [
        {
          "label": "//net:http_test",
          "distance": 2,
          "score": 1.0,
          "reason": "source",
          "cause": "net/http.cc"
        },
        {
          "label": "//acme:all",
          "distance": 2,
          "score": 0.0123,
          "reason": "unsure",
          "cause": "net/http.cc"
        }
      ],
      "deferred": [
        {
          "label": "//app:server_test",
          "distance": 3,
          "score": 0.011,
          "reason": "source",
          "cause": "net/http.cc"
        }
      ],
      "unsure": [
        {
          "package": "//acme",
          "why": "acme/BUILD:1 calls suite from @acme//:defs.bzl, which has no model"
        }
      ]
    }
    --- stderr
    1 file changed: selected 1 of 4 tests, plus every test in 1 unsure package, deferred 1
    "#);
}

#[test]
fn json_names_both_commits_of_a_range() {
    let repo = Repo::with("edit net/http.cc; commit");
    let answer = repo.run("affected HEAD~1..HEAD --format json").json();
    let commits = repo.sh("git rev-parse HEAD~1 HEAD");
    assert_eq!(
        commits.lines().collect::<Vec<_>>(),
        [&answer["base"], &answer["head"]]
    );
}

#[test]
fn an_empty_selection_is_a_success() {
    let repo = Repo::with("edit docs/guide.md");
    assert_snapshot!(repo.show("affected HEAD"), @"
    exit 0
    --- stderr
    1 file changed: selected 0 of 4 tests
    ");
    assert_snapshot!(repo.show("affected HEAD --quiet"), @"exit 0");
}

#[test]
fn a_global_change_says_why() {
    assert_snapshot!(Repo::with("put .bazelversion 8.0.0").show("affected HEAD --format table"), @"
    exit 0
    --- stdout
    TEST                 DISTANCE  SCORE  CAUSE
    //app:server_test           1   1.00  .bazelversion (global)
    //base:strings_test         1   1.00  .bazelversion (global)
    //net:http_test             1   1.00  .bazelversion (global)
    //app:smoke                 1   1.00  .bazelversion (global)
    --- stderr
    1 file changed: selected 4 of 4 tests
    every test is affected, since .bazelversion chooses Bazel's release, which can alter every test
    ");
}

#[test]
fn patterns_narrow_the_scope() {
    let repo = Repo::with("edit base/strings.h app/smoke.sh");
    assert_eq!(
        repo.labels("HEAD //net:all //base:strings_test"),
        ["//base:strings_test", "//net:http_test"]
    );
    assert_eq!(
        repo.labels("HEAD -- //app/... -//app:smoke"),
        ["//app:server_test"]
    );
    assert_eq!(
        repo.labels("HEAD -- -//app/... -//net:*"),
        ["//base:strings_test"]
    );
    assert_eq!(
        repo.labels("HEAD -- //app/... -//app:all //app:smoke"),
        ["//app:smoke"]
    );
    assert_eq!(repo.labels("-C net HEAD :all"), ["//net:http_test"]);
    assert_eq!(repo.labels("//net/..."), ["//net:http_test"]);
}

#[test]
fn a_suite_as_a_pattern_stands_for_its_tests() {
    let repo = Repo::with(
        r#"add app/BUILD 'test_suite(name = "s", tests = ["//net:http_test"])'; commit; edit net/http.cc"#,
    );
    assert_eq!(repo.labels("HEAD //app:s"), ["//net:http_test"]);
}

#[test]
fn a_suite_counts_under_a_wildcard_and_after_a_minus() {
    let repo = Repo::with(
        r#"put s/BUILD 'test_suite(name = "s", tests = ["//net:http_test"])
test_suite(name = "slow", tests = ["//net:slow"], tags = ["manual"])'
add net/BUILD 'cc_test(name = "slow", deps = [":http"], tags = ["manual"])'; commit; edit net/http.cc"#,
    );
    assert_eq!(repo.labels("HEAD //s/..."), ["//net:http_test"]);
    assert_eq!(repo.labels("HEAD //s:slow"), ["//net:slow"]);
    assert_eq!(repo.labels("HEAD -- //... -//s:s"), ["//app:server_test"]);
}

#[test]
fn a_test_of_an_unsure_package_as_a_pattern_is_not_lost() {
    let repo = Repo::with(&format!("{UNSURE}; commit; edit net/http.cc"));
    let selected = repo.labels("HEAD //acme:s_test");
    assert!(
        selected == ["//acme:all"] || selected == ["//acme:s_test"],
        "{selected:?}"
    );
    assert_eq!(
        repo.labels("HEAD -- //acme/... -//acme:s_test"),
        ["//acme:all"]
    );
}

#[test]
fn tags_filter_tests() {
    let repo = Repo::with(
        r#"put t/BUILD '[sh_test(name = n, tags = n.split("_")) for n in ["a", "b", "a_b", "c"]]'"#,
    );
    assert_eq!(
        repo.labels("HEAD --tags a,c"),
        ["//t:a", "//t:a_b", "//t:c"]
    );
    assert_eq!(repo.labels("HEAD --tags -b"), ["//t:a", "//t:c"]);
    assert_eq!(repo.labels("HEAD --test_tag_filters=a,-b"), ["//t:a"]);
}

#[test]
fn tags_that_cannot_be_known_filter_nothing() {
    let repo = Repo::with(&format!(
        r#"{UNSURE}; put t/BUILD 'load("@acme//:defs.bzl", "X"); sh_test(name = "t", tags = ["a"] if X else [])'"#
    ));
    assert_eq!(repo.labels("HEAD --tags a"), ["//acme:all", "//t:t"]);
    assert_eq!(repo.labels("HEAD --tags -a"), ["//acme:all", "//t:t"]);
}

#[test]
fn builds_are_listed_on_request() {
    let repo = Repo::with(
        r#"add net/BUILD 'cc_binary(name = "curl", deps = ["http"])'; commit; edit net/http.cc"#,
    );
    assert_snapshot!(repo.show("affected HEAD --builds"), @"
    exit 0
    --- stdout
    //net:http_test
    //app:server_test
    //net:http
    //app:server
    //net:curl
    --- stderr
    1 file changed: selected 2 of 4 tests and 3 other targets
    ");
    assert_snapshot!(repo.show("affected HEAD --builds --format table"), @"
    exit 0
    --- stdout
    TEST               DISTANCE  SCORE  CAUSE
    //net:http_test           2   1.00  net/http.cc
    //app:server_test         3   0.01  net/http.cc
    TARGET             DISTANCE  SCORE  CAUSE
    //net:http                1   0.27  net/http.cc
    //app:server              2   0.21  net/http.cc
    //net:curl                2   0.21  net/http.cc
    --- stderr
    1 file changed: selected 2 of 4 tests and 3 other targets
    ");
}

#[test]
fn named_files_are_relative_to_the_current_folder() {
    assert_snapshot!(Repo::with("").show("-C net affected --files http_test.cc ../docs/guide.md"), @"
    exit 0
    --- stdout
    //net:http_test
    --- stderr
    warning: docs/guide.md reaches no target; check its spelling if it should
    2 files changed: selected 1 of 4 tests
    ");
}

#[test]
fn a_named_folder_stands_for_its_files() {
    assert_eq!(
        Repo::with("").labels("--files app/fixtures/"),
        ["//app:smoke"]
    );
}

#[test]
fn files_on_standard_input_are_as_git_prints_them() {
    let repo = Repo::with("files app/fixtures/é; commit");
    let lists: [&[u8]; 4] = [
        b"net/http_test.cc\n\"app/fixtures/\\303\\251\"\n",
        "net/http_test.cc\0app/fixtures/é\0".as_bytes(),
        "\u{feff}net\\http_test.cc\r\n\r\napp/fixtures/é".as_bytes(),
        "./net//http_test.cc \napp/fixtures/é\n".as_bytes(),
    ];
    for list in lists {
        let outcome = repo.run_with_input("-C base affected -q --files -", list);
        assert_eq!(
            outcome.to_string(),
            "exit 0\n--- stdout\n//net:http_test\n//app:smoke\n"
        );
    }
}

#[test]
fn flags_win_over_variables_and_variables_over_settings() {
    let repo = Repo::with("put tapsel.toml 'max_distance = 2'; commit; edit base/strings.h");
    let count = |flags: &str| {
        let mut command = repo.tapsel(&format!("affected HEAD {flags}"));
        repo.finish(command.env("TAPSEL_MAX_DISTANCE", "3"))
            .success()
            .lines()
            .count()
    };
    assert_eq!(
        (
            repo.labels("HEAD").len(),
            count(""),
            count("--max-distance 4")
        ),
        (1, 2, 3)
    );
}

#[test]
fn a_label_with_a_hash_is_not_cut_short_in_a_pattern_file() {
    assert_snapshot!(Repo::with(r#"put t/BUILD 'sh_test(name = "c#")'"#).show("affected HEAD"), @"
    exit 0
    --- stdout
    //t:*
    --- stderr
    1 file changed: selected 1 of 5 tests
    ");
}

#[test]
fn a_reader_that_stops_early_is_no_failure() {
    let repo = Repo::with("edit base/strings.h");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        repo.finish(repo.tapsel("affected HEAD -q").stdout(writer))
            .to_string(),
        "exit 0\n"
    );
}

#[test]
fn bazel_diffs_distances_start_at_the_changed_target() {
    let repo = Repo::with("edit base/strings.h");
    let answer = repo
        .run("affected HEAD --builds --format bazel-diff")
        .json();
    let row = |it: &serde_json::Value| {
        format!(
            "{} {} {}",
            it["label"].as_str().unwrap(),
            it["targetDistance"],
            it["packageDistance"]
        )
    };
    assert_eq!(
        answer
            .as_array()
            .unwrap()
            .iter()
            .map(row)
            .collect::<Vec<_>>(),
        [
            "//base:strings_test 1 0",
            "//net:http_test 2 1",
            "//app:server_test 3 2",
            "//base:strings 0 0",
            "//net:http 1 1",
            "//app:server 2 2",
        ]
    );
}

#[test]
fn the_settings_in_the_docs_are_valid() {
    let page = std::fs::read_to_string(crate::repo::testdata("../docs/settings.md")).unwrap();
    let repo = Repo::with("put tools/models/acme.bzl ''");
    repo.write(
        "tapsel.toml",
        page.split("```toml")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap(),
    );
    assert_eq!(repo.labels("--files net/http_test.cc"), ["//net:http_test"]);
}

#[test]
fn a_trigger_fires_for_a_folder_that_may_hold_its_paths() {
    let repo = Repo::with("files deploy/x/a.yaml");
    repo.write(
        "tapsel.toml",
        "[[triggers]]\npaths = ['deploy/**/*.yaml']\ntargets = ['//app:smoke']",
    );
    assert_eq!(
        (repo.labels("--files deploy"), repo.labels("--files docs")),
        (vec!["//app:smoke".into()], vec![])
    );
}
