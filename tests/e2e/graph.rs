//! What `tapsel graph` prints.

use insta::assert_snapshot;

use crate::repo::Repo;

#[test]
fn json_lines() {
    assert_snapshot!(Repo::with("").show("graph //net:*"), @r#"
    exit 0
    --- stdout
    {"label":"//net:http","type":"rule","kind":"cc_library","inputs":["//base:strings","//net:http.cc"],"uses":["the cc toolchain"]}
    {"label":"//net:http.cc","type":"source"}
    {"label":"//net:http_test","type":"rule","kind":"cc_test","test":true,"inputs":["//net:http","//net:http_test.cc"],"uses":["the cc toolchain"]}
    {"label":"//net:http_test.cc","type":"source"}
    {"label":"//net:http_test.dwp","type":"generated","inputs":["//net:http_test"]}
    {"label":"//net:http_test.stripped","type":"generated","inputs":["//net:http_test"]}
    "#);
}

#[test]
fn dot() {
    assert_snapshot!(Repo::with("").show("graph //net/... --format dot"), @r#"
    exit 0
    --- stdout
    digraph {
        0 [ label = "//net:http" ]
        1 [ label = "//base:strings" ]
        2 [ label = "//net:http.cc" ]
        3 [ label = "//net:http_test" ]
        4 [ label = "//net:http_test.cc" ]
        5 [ label = "//net:http_test.dwp" ]
        6 [ label = "//net:http_test.stripped" ]
        0 -> 1 [ ]
        0 -> 2 [ ]
        3 -> 0 [ ]
        3 -> 4 [ ]
        5 -> 3 [ ]
        6 -> 3 [ ]
    }
    "#);
}

#[test]
fn a_commit_or_the_work_tree() {
    let repo = Repo::with(r#"add net/BUILD 'sh_test(name = "new")'"#);
    assert!(repo.run("graph").success().contains("//net:new"));
    assert!(!repo.run("graph HEAD").success().contains("//net:new"));
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    assert_snapshot!(Repo::with("").show("graph //nett/..."), @"
    exit 1
    --- stderr
    error: no target matches //nett/...
    hint: did you mean //net/...?
    ");
}

#[test]
fn a_broken_package_is_a_warning() {
    assert_snapshot!(Repo::with("put bad/BUILD 'oops('").show("graph //bad/..."), @r#"
    exit 0
    --- stdout
    {"label":"//bad:<labels in its files>","type":"unsure","uses":["what external targets are built from"]}
    {"label":"//bad:<unknown targets>","type":"unsure","uses":["anything in //bad:"]}
    {"label":"//bad:all","type":"unsure","inputs":["//bad:<unknown targets>"],"why":"bad/BUILD:1: this bracket is never closed"}
    --- stderr
    warning: bad/BUILD:1: this bracket is never closed
    "#);
}
