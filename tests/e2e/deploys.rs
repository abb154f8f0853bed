//! `tapsel affected --targets` and `tapsel hashes`. The scenarios hold the two against each other.

use std::collections::BTreeMap;

use serde_json::json;

use crate::recipes::{scripts, step};
use crate::repo::Repo;

type Hashes = BTreeMap<String, String>;

/// The common workspace with a manual `push` in `app` and in `net`, and then these steps.
pub fn with_deploys(steps: &str) -> Repo {
    Repo::with(&format!(
        r#"add app/BUILD 'genrule(name = "push", srcs = [":server"], outs = ["push.sh"], tags = ["manual", "prod"])'
add net/BUILD 'genrule(name = "push", srcs = [":http"], outs = ["push.sh"], tags = ["manual"])'
commit
{steps}"#
    ))
}

fn among(repo: &Repo, arguments: &str) -> String {
    let list = repo.run(&format!("affected --format json-list {arguments}"));
    list.success().trim().to_owned()
}

fn hashes(repo: &Repo, arguments: &str) -> Hashes {
    serde_json::from_value(repo.run(&format!("hashes {arguments}")).json()).unwrap()
}

/// The labels whose hashes differ between HEAD and the work tree.
fn changed(repo: &Repo) -> Vec<String> {
    let before = hashes(repo, "HEAD");
    let mut after = hashes(repo, "");
    after.retain(|label, hash| before.get(label) != Some(hash));
    after.into_keys().collect()
}

#[test]
fn the_affected_ones_among_the_targets_of_a_query() {
    let repo = with_deploys("edit app/server.cc");
    let outcome = repo.run("affected HEAD --targets 'kind(genrule, //...)'");
    assert_eq!(outcome.success(), "//app:push\n");

    let answer = repo.run("affected HEAD --format json --targets '//app:push + //app:server_test'");
    let answer = answer.json();
    let describe =
        |list: &str| ["label", "kind", "tags", "distance"].map(|key| answer[list][0][key].clone());
    assert_eq!(
        json!(describe("builds")),
        json!(["//app:push", "genrule", ["manual", "prod"], 2])
    );
    assert_eq!(
        json!(describe("tests")),
        json!(["//app:server_test", "cc_test", [], 2])
    );
    assert_eq!(answer["deleted"], json!([]));
}

#[test]
fn patterns_and_tags_narrow_a_query_and_no_limit_does() {
    let repo = with_deploys("put tapsel.toml 'max_distance = 1'; commit; edit base/strings.h");
    let pushes = "HEAD --targets 'kind(genrule, //...)'";
    assert_eq!(among(&repo, pushes), r#"["//app:push","//net:push"]"#);
    assert_eq!(
        among(&repo, &format!("{pushes} --tags prod")),
        r#"["//app:push"]"#
    );
    assert_eq!(
        among(&repo, &format!("{pushes} //net/...")),
        r#"["//net:push"]"#
    );
    let tests = repo.run("affected HEAD --targets 'tests(//app/...)'");
    assert_eq!(tests.success(), "//app:server_test\n");
}

#[test]
fn a_flag_reaches_generated_files_too() {
    let repo = with_deploys("add .bazelrc 'build --define=a=b'");
    assert_eq!(
        among(&repo, "HEAD --targets //app:push.sh"),
        r#"["//app:push.sh"]"#
    );
    let [before, after] =
        ["HEAD", ""].map(|at| hashes(&repo, &format!("{at} --targets //app:push.sh")));
    assert_ne!(before["//app:push.sh"], after["//app:push.sh"]);
}

#[test]
fn deleted_targets_are_reported() {
    let repo = with_deploys("git rm -qr app; commit");
    let deleted = |query: &str| {
        let answer = repo.run(&format!(
            "affected HEAD~1 --format json --targets '{query}'"
        ));
        answer.json()["deleted"].clone()
    };
    assert_eq!(
        deleted("//..."),
        json!([
            "//app:push",
            "//app:server",
            "//app:server_test",
            "//app:smoke"
        ])
    );
    // The pattern names nothing at the head.
    assert_eq!(deleted("kind(genrule, //app/...)"), json!(["//app:push"]));
    let outcome = repo.run("affected HEAD~1 --targets //app:push");
    assert_eq!(outcome.success(), "");
    assert!(
        outcome
            .stderr
            .contains("it deletes 1 target, such as //app:push"),
        "{outcome}"
    );
    // This one names nothing on either side.
    let outcome = repo.run("affected HEAD~1 --targets //ap/...");
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome
            .stderr
            .contains("there is no package at or below //ap"),
        "{outcome}"
    );
}

#[test]
fn a_target_that_may_still_be_there_is_not_deleted() {
    let repo = with_deploys(
        r#"swap net/BUILD '"manual"' '"other"'; put app/BUILD 'load("@mystery//:defs.bzl", "service"); service(name = "push")'"#,
    );
    let outcome = repo.run("affected HEAD --format json --targets 'attr(tags, manual, //...)'");
    assert_eq!(outcome.json()["deleted"], json!([]));
    assert_eq!(outcome.json()["builds"][0]["label"], "//app:all");
    assert_eq!(outcome.json()["unsure"][0]["package"], "//app");
    assert!(
        outcome.stderr.contains("//app, which is unsure"),
        "{outcome}"
    );
}

#[test]
fn hashes_change_with_the_inputs_alone() {
    let repo = Repo::with("edit net/http.cc docs/guide.md; add base/BUILD '# A comment.'");
    let reached = [
        "//app:server",
        "//app:server_test",
        "//net:http",
        "//net:http_test",
    ];
    assert_eq!(changed(&repo), reached);
    assert_eq!(hashes(&repo, "").len(), 7);
    repo.sh("git checkout -q .; chmod +x app/smoke.sh");
    assert_eq!(changed(&repo), ["//app:smoke"]);
}

#[test]
fn hashes_are_equal_warm_or_cold_and_in_any_clone() {
    let mut repo = Repo::with(
        r#"http_uses //later:lib; http_uses //gone:lib; put gone/BUILD 'cc_library(name = "lib")'; commit"#,
    );
    // The snapshot has a package that goes, and only the label of one that comes.
    hashes(&repo, "HEAD");
    repo.sh(r#"rm -r gone; put later/BUILD 'cc_library(name = "lib", srcs = ["new.cc"])'; files later/new.cc"#);
    let in_work_tree = hashes(&repo, "");
    repo.sh("commit; git clone -q --bare . ../elsewhere");
    assert_eq!(hashes(&repo, "HEAD"), in_work_tree);

    repo.folder.set_file_name("elsewhere");
    assert_eq!(hashes(&repo, "HEAD --no-cache"), in_work_tree);
}

#[test]
fn a_commit_is_hashed_under_its_own_settings() {
    let repo = Repo::with("");
    let before = hashes(&repo, "HEAD");
    repo.write(
        "tapsel.toml",
        "[[triggers]]\npaths = ['docs']\ntargets = ['//app:smoke']\n",
    );
    assert_eq!(hashes(&repo, "HEAD"), before);
    repo.sh("commit; edit docs/guide.md");
    assert_eq!(changed(&repo), ["//app:smoke"]);
}

#[test]
fn a_cycle_and_a_long_chain_are_hashed() {
    let repo = Repo::with(
        r#"put deep/BUILD '[filegroup(name = "n%d" % i, srcs = ["n%d" % (i + 1)]) for i in range(30000)]
filegroup(name = "n30000", srcs = ["end.txt", "n29990"])'
files deep/end.txt; commit; edit deep/end.txt"#,
    );
    assert_eq!(changed(&repo).len(), 30_001);
}

#[test]
fn the_recipe_deploys_what_has_changed_since_it_last_succeeded() {
    let repo = with_deploys(
        r#"for package in app net; do swap $package/BUILD '"manual"' '"manual", "deploy"'; done; commit
git clone -q . ../clone; cd ../clone"#,
    );
    let repo = repo.with_fake_bazel("");
    let [script] = scripts(".github/workflows/push.yml").try_into().unwrap();
    let deploy = |status: u8| {
        let job = format!("bazel() {{ echo $2; return {status}; }}\n{script}");
        let quoted = shlex::try_quote(&job).unwrap();
        let run =
            format!("export -f tapsel; git fetch -qf --tags; bash -ec {quoted} || echo failed");
        step(&repo, "RUNNER_TEMP=..", &run)
    };
    assert_eq!(deploy(0), "//app:push\n//net:push\n");
    assert_eq!(deploy(0), "");
    repo.sh("edit app/server.cc; commit");
    assert_eq!(deploy(1), "//app:push\nfailed\n");
    repo.sh("edit docs/guide.md; commit");
    assert_eq!(deploy(0), "//app:push\n");
}
