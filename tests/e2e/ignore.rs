//! The setting `ignore`: targets that a change does not pass through.

use insta::assert_snapshot;

use crate::repo::Repo;

const IGNORE_HTTP: &str = r#"put tapsel.toml 'ignore = ["//net:http"]'"#;
const ALL_USERS: [&str; 3] = [
    "//app:server_test",
    "//base:strings_test",
    "//net:http_test",
];

#[test]
fn a_change_stops_at_an_ignored_target_and_the_output_says_so() {
    let repo = Repo::with(&format!("{IGNORE_HTTP}; commit; edit base/strings.h"));
    assert_snapshot!(repo.show("affected HEAD"), @"
    exit 0
    --- stdout
    //base:strings_test
    --- stderr
    1 file changed: selected 1 of 4 tests
    `ignore` in tapsel.toml left out 2 tests, which the change reaches through //net:http
    ");
    let outside_patterns = repo.run("affected HEAD //base/...");
    assert!(!outside_patterns.stderr.contains("ignore"));
    let why = repo.run("why //app:server_test HEAD");
    let opening = "//app:server_test is left out, since `ignore` in tapsel.toml stops the change \
                   at //net:http\n";
    assert!(why.stdout.starts_with(opening), "{why}");
    assert!(why.stdout.contains("//app:server "), "{why}");
}

#[test]
fn another_path_still_leads_past_an_ignored_target() {
    let direct = r#"swap app/BUILD '"//net:http"' '"//net:http", "//base:strings"'"#;
    let repo = Repo::with(&format!(
        "{IGNORE_HTTP}; {direct}; commit; edit base/strings.h"
    ));
    assert_eq!(repo.labels("HEAD"), ALL_USERS[..2]);
}

#[test]
fn a_change_cannot_ignore_its_own_effects() {
    let repo = Repo::with(&format!("{IGNORE_HTTP}; edit base/strings.h"));
    assert_eq!(repo.labels("HEAD"), ALL_USERS);
    let warnings = repo.run("affected HEAD").stderr;
    assert!(warnings.contains("//net:http is not ignored"), "{warnings}");
    repo.sh("commit");
    assert_eq!(repo.labels("HEAD~1..HEAD"), ALL_USERS);
    assert_eq!(repo.labels("--files tapsel.toml").len(), 4);
}

#[test]
fn an_entry_does_not_narrow_what_earlier_commits_owe_a_milestone() {
    let repo = Repo::with("");
    repo.run("milestone start HEAD").success();
    repo.sh(&format!(
        "edit base/strings.h; commit; {IGNORE_HTTP}; commit"
    ));
    let cut = repo.run("milestone cut --format json");
    assert!(cut.success().contains("//app:server_test"), "{cut}");
}

#[test]
fn deleting_an_ignored_target_reaches_its_users() {
    let rename = r#"swap net/BUILD '"http"' '"web"'; swap net/BUILD '":http"' '":web"'"#;
    let repo = Repo::with(&format!("{IGNORE_HTTP}; commit; {rename}"));
    assert_eq!(
        repo.labels("HEAD"),
        ["//app:server_test", "//net:http_test"]
    );
}

#[test]
fn a_repository_can_be_ignored() {
    let repo = Repo::with(
        r#"put WORKSPACE 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")
http_file(name = "blob", urls = ["https://example.com/1"])'
        http_uses @blob//file; commit; swap WORKSPACE /1 /2; commit"#,
    );
    assert!(repo.labels("HEAD~1").contains(&"//net:http_test".into()));
    repo.sh(r#"put tapsel.toml 'ignore = ["@blob"]'; commit; swap WORKSPACE /2 /3"#);
    assert_eq!(repo.labels("HEAD"), [""; 0]);
}

#[test]
fn an_entry_that_names_nothing_gets_a_message() {
    let repo =
        Repo::with(r#"put tapsel.toml 'ignore = ["//net:htp", "@sdk", "@sdk//:cc"]'; commit"#);
    assert_snapshot!(repo.show("affected -q --files app/smoke.sh"), @r#"
    exit 0
    --- stdout
    //app:smoke
    --- stderr
    warning: `ignore` in tapsel.toml names //net:htp, which is no target; did you mean //net:http?
    warning: `ignore` in tapsel.toml names @sdk, which is no external repository that tapsel knows
    warning: `ignore` in tapsel.toml names @sdk//:cc, but tapsel knows @sdk only as a whole; write "@sdk"
    "#);
    repo.sh(r#"put tapsel.toml 'ignore = ["//net/..."]'"#);
    let refused = repo.run("affected HEAD");
    let message = "`//net/...` is more than one target";
    assert!(refused.stderr.contains(message), "{refused}");
}
