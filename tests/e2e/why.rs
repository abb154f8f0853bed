//! What `tapsel why` prints.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::repo::Repo;

#[test]
fn the_path_from_a_source() {
    let repo = Repo::with("edit base/strings.h");
    assert_snapshot!(repo.show("why //app:server_test HEAD"), @"
    exit 0
    --- stdout
    //app:server_test is at distance 4 (source)

      0  base/strings.h     changed
      1  //base:strings     cc_library (base/BUILD:1)
      2  //net:http         cc_library (net/BUILD:1)
      3  //app:server       cc_library (app/BUILD:1)
      4  //app:server_test  cc_test (app/BUILD:2)

    Its riskiest changed file is base/strings.h: a header, with no changes in 56 days.

    Its score is 0.007. It is number 3 of 3 tests.
    Compared with a typical affected test, its chance of failure (no results are recorded yet) is multiplied by:

       x  0.95  its sources are further from the changed directories
       x  0.92  it is reached through libraries that many others use
       x  0.88  its sources are named less like the changed files
       x  0.77  distance, and how many changed files reach it
       x  0.59  how its path resembles the changed paths
       x  0.50  how its name resembles the changed files'
    ");
    assert_snapshot!(repo.show("why //net:http_test HEAD --format dot"), @r#"
    exit 0
    --- stdout
    digraph {
        0 [ label = "base/strings.h" ]
        1 [ label = "//base:strings" ]
        2 [ label = "//net:http" ]
        3 [ label = "//net:http_test" ]
        1 -> 0 [ ]
        2 -> 1 [ ]
        3 -> 2 [ ]
    }
    "#);
}

#[test]
fn the_path_from_a_definition() {
    let repo = Repo::with("swap net/BUILD 'srcs =' 'copts = [\"-O0\"], srcs ='");
    assert_snapshot!(repo.show("-C net why :http_test HEAD"), @"
    exit 0
    --- stdout
    //net:http_test is at distance 2 (definition)

      0  net/BUILD        changed
      1  //net:http       cc_library, whose definition changed (net/BUILD:1)
      2  //net:http_test  cc_test (net/BUILD:2)

    Its riskiest changed file is net/BUILD: a build file, with no changes in 56 days.

    Its score is 1.00. It is number 1 of 2 tests.
    Compared with a typical affected test, its chance of failure (no results are recorded yet) is multiplied by:

       x  1.49  how its path resembles the changed paths
       x  1.14  distance, and how many changed files reach it
       x  1.08  its sources are in or near a changed directory
    ");
}

#[test]
fn the_path_from_a_flag() {
    assert_snapshot!(Repo::with("").show("why //app:smoke --files .bazelrc"), @"
    exit 0
    --- stdout
    //app:smoke is at distance 1 (global)

      0  .bazelrc     changed
           .bazelrc sets Bazel's flags, version or launcher, which can alter every test
      1  //app:smoke  sh_test (app/BUILD:3)

    Its riskiest changed file is .bazelrc: a build file, with no changes in 56 days.
    Its path is through something that reaches every test, and counts for little.

    Its score is 1.00. It is number 4 of 4 tests.
    ");
}

#[test]
fn a_target_of_an_unsure_package() {
    let repo = Repo::with(
        r#"put u/BUILD 'load("@acme//:defs.bzl", "f"); f(name = "t", deps = ["//net:http"])'; commit"#,
    );
    assert_snapshot!(repo.show("why //u:t_test --files net/http.cc"), @"
    exit 0
    --- stdout
    //u:all is at distance 2 (unsure)

      0  net/http.cc  changed
      1  //net:http   cc_library (net/BUILD:1)
           a call that tapsel cannot follow may be given //net:http (u/BUILD)
           this package has targets that tapsel cannot see, and they may use it (u/BUILD)
      2  //u:all      the whole package, since u/BUILD:1 calls f from @acme//:defs.bzl, which has no model

    Its riskiest changed file is net/http.cc: C or C++, with no changes in 56 days.

    Its score is 0.003. It is number 3 of 3 tests.
    Compared with a typical affected test, its chance of failure (no results are recorded yet) is multiplied by:

       x  1.09  distance, and how many changed files reach it
       x  0.88  its sources are named less like the changed files
       x  0.86  its sources are further from the changed directories
       x  0.59  how its path resembles the changed paths
       x  0.56  other tests use more of the names in or around the changed lines
       x  0.50  how its name resembles the changed files'
    ");
}

#[test]
fn a_target_that_is_not_affected() {
    assert_snapshot!(Repo::with("edit net/http.cc").show("why //base:strings_test HEAD"), @"
    exit 0
    --- stdout
    //base:strings_test is not affected by the 1 changed file
    ");
}

#[test]
fn a_target_that_does_not_exist() {
    let repo = Repo::with("edit net/http.cc");
    assert_snapshot!(repo.show("why //net:htp_test HEAD"), @"
    exit 1
    --- stderr
    error: there is no target //net:htp_test
    hint: did you mean //net:http_test?
    ");
    assert_snapshot!(repo.show("why //net/... HEAD"), @"
    exit 2
    --- stderr
    error: `//net/...` is more than one target
    hint: name one like //pkg:name
    ");
}

#[test]
fn a_misspelt_revision_or_test_gets_a_suggestion() {
    let repo = Repo::with("put lib/BUILD 'cc_library(name = \"tests\")'; commit; git tag release");
    for (arguments, meant) in [
        ("why //net:http_test mian", "main"),
        ("why //net:http_test master~1", "main~1"),
        ("why //net:http_test relaese", "release"),
        ("culprit //net:htp", "//net:http_test"),
        ("culprit //lib:test", "//app:smoke"),
    ] {
        let run = repo.run(arguments);
        assert!(
            run.stderr
                .ends_with(&format!("hint: did you mean {meant}?\n")),
            "{arguments}: {run}"
        );
    }
}

#[test]
fn the_path_to_a_flag_counts_its_own_edges() {
    let repo =
        Repo::with("add .bazelrc 'build --run_under=//net:http'; commit; edit base/strings.h");
    let shown = repo.show("why //app:smoke HEAD");
    let path: Vec<_> = shown
        .lines()
        .skip(4)
        .take(5)
        .map(|line| line.split_whitespace().take(2).join(" "))
        .collect();
    assert_eq!(
        path,
        [
            "0 base/strings.h",
            "1 //base:strings",
            "2 //net:http",
            "2 --run_under=//net:http",
            "3 //app:smoke"
        ]
    );
}

/// The lines of the path in the output of `why`.
fn steps(repo: &Repo, arguments: &str) -> String {
    let run = repo.run(&format!("why {arguments}"));
    run.success().split("\n\n").nth(1).unwrap().to_owned()
}

#[test]
fn a_flag_is_shown_with_its_config_and_line() {
    let repo = Repo::with("add .bazelrc 'test:board --run_under //net:http'; commit");
    assert_snapshot!(steps(&repo, "//app:smoke --files net/http.cc"), @"
    0  net/http.cc             changed
    1  //net:http              cc_library (net/BUILD:1)
    1  --run_under=//net:http  flag of --config=board, which can alter every test (.bazelrc:2)
    2  //app:smoke             sh_test (app/BUILD:3)
    ");
}

#[test]
fn a_repository_and_a_toolchain_are_shown_where_they_are_declared() {
    let repo = Repo::with(
        r#"put sdk/BUILD 'toolchain(name = "cc", toolchain = "@sdk//:cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")'; files sdk/fix.patch
add MODULE.bazel 'archive = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
archive(name = "sdk", urls = ["https://example.com/sdk.zip"], patches = ["//sdk:fix.patch"])
register_toolchains("//sdk:all")'; commit; edit sdk/fix.patch"#,
    );
    assert_snapshot!(steps(&repo, "//net:http_test HEAD"), @"
    0  sdk/fix.patch    changed
    0  @sdk             external repository, whose definition changed (MODULE.bazel:3)
    1  //sdk:cc         toolchain (sdk/BUILD:1)
         //sdk:cc is part of a C++ toolchain, which C++ rules may use (MODULE.bazel:4)
    2  //net:http_test  cc_test (net/BUILD:2)
    ");
}

#[test]
fn a_target_of_a_macro_is_shown_at_the_call_in_the_work_tree() {
    let repo = Repo::with(
        r#"put m/defs.bzl 'def checked(name):
    native.sh_test(name = name + "_test", srcs = ["run.sh"], data = [":data"])'
put m/BUILD 'load(":defs.bzl", "checked")

filegroup(name = "data", srcs = ["a.txt"])
checked(name = "data")'; files m/run.sh m/a.txt; commit
swap m/BUILD 'checked(name' $'# A line.\nchecked(name'; edit m/run.sh"#,
    );
    assert_snapshot!(steps(&repo, "//m:data_test HEAD"), @"
      0  m/run.sh       changed
      1  //m:data_test  sh_test (m/BUILD:5)
    ");
}

#[test]
fn an_edited_flag_is_shown_and_not_another_use_of_it() {
    let repo =
        Repo::with("add .bazelrc 'build --copt=-O1'; commit; add .bazelrc 'build:fast --copt=-O3'");
    assert_snapshot!(steps(&repo, "//net:http_test HEAD"), @"
    0  .bazelrc         changed
    0  --copt=-O3       flag of --config=fast, which can alter cc rules (.bazelrc:3)
         C++ rules read that flag through their toolchain
    1  //net:http_test  cc_test (net/BUILD:2)
    ");
    repo.sh("put .bazelrc 'build --keep_going'");
    assert_snapshot!(steps(&repo, "//net:http_test HEAD"), @"
    0  .bazelrc         changed
    0  --copt=-O1       removed flag, which can alter cc rules (.bazelrc)
         C++ rules read that flag through their toolchain
    1  //net:http_test  cc_test (net/BUILD:2)
    ");
}
