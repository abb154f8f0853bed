//! What `tapsel graph` prints.

use insta::assert_snapshot;

use crate::repo::Repo;

#[test]
fn json_lines() {
    assert_snapshot!(Repo::with("").show("graph //net:*"), @"");
}

#[test]
fn dot() {
    assert_snapshot!(Repo::with("").show("graph //net/... --format dot"), @"");
}

#[test]
fn a_commit_or_the_work_tree() {
    let repo = Repo::with(r#"add net/BUILD 'sh_test(name = "new")'"#);
    assert!(repo.run("graph").success().contains("//net:new"));
    assert!(!repo.run("graph HEAD").success().contains("//net:new"));
}

#[test]
fn a_broken_package_is_a_warning() {
    assert_snapshot!(Repo::with("put bad/BUILD 'oops('").show("graph //bad/..."), @"");
}
