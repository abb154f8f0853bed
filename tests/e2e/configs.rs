//! What commands make of the configs and flags of a run. `testdata/scenarios/configs.toml` has the
//! cases that `affected` alone can show.

use insta::assert_snapshot;

use crate::repo::Repo;

/// The last commit edits the config `asan`.
const EDITS_ASAN: &str = "add .bazelrc 'build:asan -k'; add .bazelrc 'build:ci -k'; commit
    add .bazelrc 'build:asan --features=asan'; commit";

/// Whether a dry run of `tapsel test` has a test that only a flag can reach. `true` stands for a
/// Bazel that is no script.
fn runs_everything(repo: &Repo, flags: &str) -> bool {
    let run = repo.run(&format!("test HEAD~1 --dry-run --bazel true -- {flags}"));
    run.success().contains("//app:smoke")
}

#[test]
fn test_selects_for_the_configs_that_its_bazel_will_have() {
    let repo = Repo::with(EDITS_ASAN);
    assert!(!runs_everything(&repo, ""));
    assert!(!runs_everything(&repo, "--config=ci"));
    assert!(runs_everything(&repo, "--config asan"));
    assert!(runs_everything(&repo, "--config=asam"));

    repo.write("../.bazelrc", "test:ci --config=asan");
    assert!(!runs_everything(&repo, ""));
    assert!(runs_everything(&repo, "--config=ci"));
}

#[test]
fn a_wrapper_may_add_any_config() {
    let repo = Repo::with(EDITS_ASAN).with_fake_bazel("");
    let run = repo.run("test HEAD~1 --dry-run -- --config=ci");
    assert!(run.success().contains("//app:smoke"), "{run}");
    let run = repo.run("test HEAD~1 --dry-run --configs none -- --config=ci");
    assert!(!run.success().contains("//app:smoke"), "{run}");
}

#[test]
fn a_target_that_the_runs_own_flag_names_reaches_every_test() {
    let repo = Repo::with("edit net/http.cc; commit");
    let run = repo.run("affected HEAD~1 -- --run_under //net:http");
    assert!(run.success().contains("//app:smoke"), "{run}");
    assert!(!run.stderr.contains("plays no part"), "{run}");
}

#[test]
fn a_milestone_for_more_configs_owes_everything() {
    let repo = Repo::with(EDITS_ASAN);
    repo.run("milestone start HEAD~1").success();
    assert_eq!(repo.run("milestone cut --configs ci").success(), "");
    assert_eq!(repo.run("milestone cut --configs none").success(), "");
    let run = repo.run("milestone run --dry-run -- --config=asan");
    assert!(run.stderr.contains("cut for --configs none"), "{run}");

    let wider = repo.run("milestone cut --configs asan");
    assert_eq!(wider.success().lines().count(), 4, "{wider}");
    assert!(wider.stderr.contains("--configs none alone"), "{wider}");
}

#[test]
fn why_names_the_flag_that_was_edited() {
    let repo = Repo::with("add .bazelrc 'build:asan --features asan'");
    let run = repo.run("why //app:smoke HEAD");
    assert_snapshot!(run.success().split("\n\n").nth(1).unwrap(), @"
    0  .bazelrc         changed
    0  --features=asan  flag of --config=asan, which can alter every test (.bazelrc:2)
    1  //app:smoke      sh_test (app/BUILD:3)
    ");
}
