//! `--platform` in the commands other than `affected`, which the scenarios cover.

use insta::assert_snapshot;

use crate::repo::Repo;

/// `//os:poll` has a source for macOS, and `//os:gen_test` runs a tool that is built from it.
const SYSTEMS: &str = r#"
files os/mac.cc
put os/BUILD 'cc_library(name = "poll", srcs = select({"@platforms//os:macos": ["mac.cc"], "//conditions:default": []}))
cc_test(name = "poll_test", deps = [":poll"])
cc_test(name = "mac_test", deps = [":poll"], target_compatible_with = ["@platforms//os:macos"])
genrule(name = "gen", tools = [":poll"], outs = ["gen.h"], cmd = "")
cc_test(name = "gen_test", srcs = ["gen.h"])'
commit
edit os/mac.cc
commit
"#;

#[test]
fn why_says_what_the_platform_left_out() {
    let repo = Repo::with(SYSTEMS);
    let why = |label: &str| {
        repo.run(&format!("why {label} HEAD~1 --platform linux/x86_64"))
            .stdout
    };
    assert_snapshot!(why("//os:mac_test"), @"//os:mac_test is incompatible with the platform linux/x86_64, so Bazel skips it");
    assert_snapshot!(why("//os:poll_test"), @"//os:poll_test is affected only through a branch of a `select` that this platform does not take");
    // The path leads through a library that is affected only as a tool.
    let path = why("//os:gen_test");
    assert!(path.contains("  1  //os:poll "), "{path}");
}

#[test]
fn a_milestone_for_another_platform_owes_everything() {
    let repo = Repo::with(SYSTEMS);
    repo.run("milestone start HEAD~1").success();
    let for_linux = repo.run("milestone cut --platform linux/x86_64");
    assert_eq!(for_linux.success(), "//os:gen_test\n");
    let for_mac = repo.run("milestone cut --platform macos/arm64");
    assert!(for_mac.success().contains("//os:mac_test\n"), "{for_mac}");
    assert!(for_mac.stderr.contains("linux/x86_64 alone"), "{for_mac}");
}
