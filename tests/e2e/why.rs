//! What `tapsel why` prints.

use insta::assert_snapshot;

use crate::repo::Repo;

#[test]
fn the_path_from_a_source() {
    let repo = Repo::with("edit base/strings.h");
    assert_snapshot!(repo.show("why //app:server_test HEAD"), @"");
    assert_snapshot!(repo.show("why //net:http_test HEAD --format dot"), @"");
}

#[test]
fn the_path_from_a_definition() {
    let repo = Repo::with("swap net/BUILD 'srcs =' 'copts = [\"-O0\"], srcs ='");
    assert_snapshot!(repo.show("-C net why :http_test HEAD"), @"");
}

#[test]
fn the_path_from_a_flag() {
    assert_snapshot!(Repo::with("").show("why //app:smoke --files .bazelrc"), @"");
}

#[test]
fn a_target_of_an_unsure_package() {
    let repo = Repo::with(r#"put u/BUILD 'load("@acme//:defs.bzl", "f"); f(name = "t", deps = ["//net:http"])'; commit"#);
    assert_snapshot!(repo.show("why //u:t_test --files net/http.cc"), @"");
}

#[test]
fn a_target_that_is_not_affected() {
    assert_snapshot!(Repo::with("edit net/http.cc").show("why //base:strings_test HEAD"), @"");
}

#[test]
fn a_target_that_does_not_exist() {
    let repo = Repo::with("edit net/http.cc");
    assert_snapshot!(repo.show("why //net:htp_test HEAD"), @"");
    assert_snapshot!(repo.show("why //net/... HEAD"), @"");
}
