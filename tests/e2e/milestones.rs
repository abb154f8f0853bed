//! `tapsel milestone`. In the common workspace, `base/strings.h` is 2, 3 and 4 edges from its three tests.

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::milestone_steps::{cut, labels, status, with_baseline};
use crate::repo::{HTTP, Repo, SERVER, STRINGS};
use crate::store::{Database, on_both};

on_both!(
    racing_cutters_make_one_milestone,
    status_shows_what_is_owed_red_and_green
);

fn entry<'e>(list: &'e Value, label: &str) -> &'e Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["label"] == label)
        .unwrap()
}

#[test]
fn a_cut_needs_a_baseline() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("milestone cut"), @"
    exit 1
    --- stdout
    //tapsel:failed:see-its-error-message
    --- stderr
    error: the store $HOME/repo/.git/tapsel-store/store.sqlite has no baseline for milestones
    hint: start with `tapsel milestone start origin/main`; if you already have, check TAPSEL_STORE
    ");
    repo.record("HEAD", &["//a:t PASSED"]);
    assert!(
        ["cut", "due", "run", "status"]
            .iter()
            .all(|it| repo.run(&format!("milestone {it}")).status == Some(1))
    );
}

#[test]
fn each_test_is_planned_once_for_its_latest_changelist() {
    let repo = with_baseline(
        Repo::with(""),
        "edit net/http.cc; commit; edit base/strings.h; commit; edit app/server.cc; commit; edit docs/guide.md; commit",
    );
    let dry = cut(&repo, "--dry-run");
    assert_eq!(status(&repo)["milestone"], Value::Null);
    let plan = cut(&repo, "");
    assert_eq!(
        (&plan, &plan["id"], &plan["changelists"]),
        (&dry, &json!(1), &json!(4))
    );
    for (label, revision, distance) in [
        (STRINGS, "HEAD~2", 2),
        (HTTP, "HEAD~2", 2),
        (SERVER, "HEAD~1", 2),
    ] {
        let test = entry(&plan["tests"], label);
        assert_eq!(
            (&test["commit"], &test["distance"]),
            (&json!(repo.id(revision)), &json!(distance))
        );
    }
    // Three changelists reach it, two reach the next, and one the last.
    assert_eq!(
        repo.run("milestone cut").success(),
        format!("{SERVER}\n{HTTP}\n{STRINGS}\n")
    );
    assert_eq!(plan["builds"].as_array().unwrap().len(), 3);
}

#[test]
fn only_a_clean_result_at_or_after_the_changelist_settles() {
    let repo = with_baseline(
        Repo::with(""),
        "edit base/strings.h; commit; git checkout -qb side; commit side; git checkout -q main",
    );
    cut(&repo, "");
    repo.record("HEAD~1", &[format!("{STRINGS} PASSED")]);
    repo.record("side", &[format!("{STRINGS} PASSED")]);
    repo.record(
        "HEAD",
        &[
            format!("{HTTP} PASSED dirty"),
            format!("{SERVER} INCOMPLETE"),
        ],
    );
    assert_eq!(labels(&status(&repo)["owed"]), [SERVER, STRINGS, HTTP]);
    repo.sh("commit next");
    repo.record(
        "HEAD~1",
        &[
            format!("{STRINGS} PASSED cached"),
            format!("{HTTP} SKIPPED"),
        ],
    );
    repo.record("HEAD", &[format!("{SERVER} FAILED")]);
    assert_eq!(labels(&cut(&repo, "")["tests"]), [""; 0]);
}

#[test]
fn a_deferred_test_waits_only_so_long() {
    let repo = with_baseline(
        Repo::with("put tapsel.toml 'milestone.max_wait_milestones = 2'; commit"),
        "edit base/strings.h",
    );
    for (waited, list) in ["deferred", "deferred", "tests", "tests"]
        .into_iter()
        .enumerate()
    {
        repo.sh("commit");
        assert_eq!(
            entry(&cut(&repo, "--max-distance 3")[list], SERVER)["waited"],
            waited
        );
    }
    let repo = with_baseline(Repo::with(""), "edit base/strings.h; commit");
    assert_eq!(
        labels(&cut(&repo, "--max-distance 3 --max-wait 0s")["deferred"]),
        [SERVER]
    );
    assert!(
        repo.run("milestone due --max-wait 0s")
            .stderr
            .contains("1 deferred target cannot wait")
    );
    assert_eq!(
        labels(&cut(&repo, "--max-distance 3 --max-wait 0s")["deferred"]),
        [""; 0]
    );
}

#[test]
fn a_retried_job_gets_the_same_plan_and_a_new_job_catches_up() {
    let repo = with_baseline(Repo::with(""), "edit base/strings.h; commit");
    let options = "--max-distance 2";
    let first = cut(&repo, &format!("{options} --key job1"));
    assert_eq!(cut(&repo, options), first);
    repo.record("HEAD", &[format!("{STRINGS} FAILED")]);
    assert_eq!(
        cut(&repo, options),
        first,
        "a red job must not go green by a retry"
    );
    let second = cut(&repo, &format!("{options} --key job2"));
    assert_eq!(
        (&second["id"], labels(&second["tests"])),
        (&json!(2), vec![])
    );
    assert_eq!(cut(&repo, options), second);
    assert_eq!(labels(&cut(&repo, "")["tests"]), [SERVER, HTTP]);
    repo.sh("commit");
    assert_eq!(cut(&repo, "--key job1"), first);
}

fn racing_cutters_make_one_milestone(database: Database) {
    let repo = with_baseline(database.attach(Repo::with("")), "");
    for round in 1..=3 {
        repo.sh("edit base/strings.h; commit");
        let plans: Vec<Value> = std::thread::scope(|scope| {
            let repo = &repo;
            let cutters = (0..4)
                .map(|job| scope.spawn(move || cut(repo, &format!("--key {round}.{job}"))))
                .collect_vec();
            cutters
                .into_iter()
                .map(|cutter| cutter.join().unwrap())
                .collect()
        });
        assert!(
            plans.iter().all_equal()
                && plans[0]["id"] == round
                && status(&repo)["milestone"] == round
        );
    }
}

#[test]
fn deleted_tests_leave_and_hidden_ones_pass_to_a_wildcard() {
    let repo = with_baseline(Repo::with(""), "edit base/strings.h; commit");
    cut(&repo, "");
    repo.sh("git rm -rq app; add net/BUILD 'cc_test('; commit");
    let broken = repo.run("milestone cut --format json");
    assert!(broken.stderr.contains("net/BUILD"), "{broken}");
    assert_eq!(labels(&broken.json()["tests"]), [STRINGS, "//net:all"]);
    assert_eq!(broken.json()["unsure"][0]["package"], "//net");
    repo.sh("git checkout HEAD~1 net; commit");
    assert_eq!(labels(&cut(&repo, "")["tests"]), [STRINGS, HTTP]);
}

#[test]
fn a_broken_commit_in_the_middle_loses_nothing() {
    let repo = with_baseline(
        Repo::with(""),
        "edit base/strings.h; add base/BUILD 'cc_test('; commit; git checkout HEAD~1 base/BUILD; commit",
    );
    assert_eq!(labels(&cut(&repo, "")["tests"]), [SERVER, STRINGS, HTTP]);
}

#[test]
fn a_rewritten_branch_is_refused_and_then_carried_over() {
    let repo = with_baseline(
        Repo::with(""),
        "edit app/server.cc; commit; edit app/smoke.sh; commit",
    );
    cut(&repo, "");
    repo.record("HEAD", &["//app:smoke PASSED"]);
    repo.sh("git reset -q --hard HEAD~1");
    assert!(
        repo.run("milestone cut")
            .stderr
            .contains("is older than milestone 1")
    );
    repo.sh("edit base/strings_test.cc; commit");
    let refused = repo.run("milestone cut");
    assert!(
        refused.status == Some(1) && refused.stderr.contains("tapsel milestone start"),
        "{refused}"
    );
    repo.run("milestone start HEAD").success();
    // One was owed, one lost its edit, and one has a new edit.
    assert_eq!(
        labels(&cut(&repo, "")["tests"]),
        [SERVER, "//app:smoke", STRINGS]
    );

    repo.sh("git commit -q --amend -m again; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert!(
        repo.run("milestone cut")
            .stderr
            .contains("this clone lacks")
    );
    repo.run("milestone start HEAD").success();
    assert_eq!(labels(&cut(&repo, "")["tests"]).len(), 4);
    repo.run("milestone start HEAD --forget").success();
    assert_eq!(labels(&cut(&repo, "")["tests"]).len(), 0);
}

#[test]
fn a_shallow_clone_must_reach_the_last_cut() {
    let repo = with_baseline(
        Database::Sqlite.attach(Repo::with("")),
        "edit net/http.cc; commit; commit; git clone -q --depth 2 file://$PWD ../shallow",
    );
    let refused = repo.run("-C ../shallow milestone cut");
    assert!(
        refused.status == Some(1) && refused.stderr.contains("git fetch --unshallow"),
        "{refused}"
    );
    repo.sh("git -C ../shallow fetch -q --deepen 1");
    assert_eq!(
        labels(&cut(&repo, "-C ../shallow")["tests"]),
        [SERVER, HTTP]
    );
}

#[test]
fn due_says_why() {
    let repo = with_baseline(Repo::with(""), "edit docs/guide.md; commit");
    let due = |options: &str| {
        repo.run(&format!("milestone due {options}"))
            .to_string()
            .lines()
            .skip(2)
            .step_by(2)
            .join(" ")
    };
    assert_eq!(due("--every 0s"), "false not due: nothing is owed");
    repo.sh("edit net/http.cc; commit");
    assert!(due("").starts_with("false not due: 2 changelists and 22 s of tests"));
    assert!(due("--every 0s").starts_with("true due: the last cut was"));
    assert_eq!(
        due("--max-changelists 2 --max-work 20s"),
        "true due: 2 changelists piled up; 22 s of tests piled up"
    );
    repo.sh(
        "for who in a b c d e f; do edit base/strings.h; git commit -qam x --author \"$who <$who@example.com>\"; done",
    );
    assert!(
        due("").starts_with(&format!("true due: {:.10} is risky", repo.id("HEAD"))),
        "{}",
        due("")
    );
}

#[test]
fn there_is_always_a_job_and_never_an_idle_one() {
    let repo = with_baseline(Repo::with(""), "commit");
    let job =
        |id: u32, shard: &str| json!({"milestone": id, "commit": repo.id("HEAD"), "shard": shard});
    assert_eq!(
        repo.run("milestone cut --format github --shards 8").json(),
        json!({"include": [job(1, "1/1")]})
    );
    assert!(
        repo.run("milestone run 1 --shard 1/1 --bazel none")
            .success()
            .is_empty()
    );
    repo.sh("edit net/http.cc; commit");
    assert_eq!(
        repo.run("milestone cut --format github --shards 8").json(),
        json!({"include": [job(2, "1/2"), job(2, "2/2")]})
    );
    let pipeline = repo
        .run("milestone cut --format buildkite --shards 8 -- '--define=a=$B; c'")
        .json();
    let command = format!(
        "git checkout --quiet {} && tapsel milestone run 2 --shard 2/2 -- '--define=a=$$B; c'",
        repo.id("HEAD")
    );
    assert_eq!(pipeline["steps"][1]["command"], command);
}

#[test]
fn a_run_needs_the_commit_as_it_is_and_a_crash_shows() {
    let repo = with_baseline(Repo::with(""), "edit base/strings.h; commit")
        .with_fake_bazel("kill -KILL $PPID");
    cut(&repo, "");
    repo.sh("commit");
    assert!(repo.run("milestone run").stderr.contains("git checkout"));
    repo.sh("git checkout -q HEAD~1; edit net/http.cc");
    assert!(repo.run("milestone run").stderr.contains("  net/http.cc"));
    assert!(repo.take_calls().is_empty());
    repo.sh("git checkout -q .");
    assert_eq!(repo.run("milestone run 1 --shard 2/3").status, None);
    assert_eq!(status(&repo)["running"][0]["shard"], "2/3");
    assert_eq!(
        labels(&cut(&repo, "main")["tests"]),
        [SERVER, STRINGS, HTTP]
    );
}

fn status_shows_what_is_owed_red_and_green(database: Database) {
    let repo = with_baseline(
        database.attach(Repo::with("")),
        "edit base/strings.h; commit; git tag one",
    );
    cut(&repo, "--max-distance 3");
    repo.record(
        "one",
        &[format!("{STRINGS} PASSED"), format!("{HTTP} PASSED")],
    );
    assert_eq!(
        (labels(&status(&repo)["owed"]), &status(&repo)["green"]),
        (vec![SERVER], &Value::Null)
    );
    let fates = |revision: &str| {
        let answer = repo
            .run(&format!("milestone status {revision} --format json"))
            .json();
        [STRINGS, HTTP, SERVER].map(|label| {
            entry(&answer["tests"], label)["state"]
                .as_str()
                .unwrap()
                .to_owned()
        })
    };
    assert_eq!(fates("one"), ["passed", "passed", "skipped"]);

    // The deferred test passes on the same inputs, which makes the first commit green though the second is red.
    repo.sh("edit base/strings_test.cc; commit; git tag two");
    cut(&repo, "");
    repo.record(
        "two",
        &[format!("{STRINGS} FAILED"), format!("{SERVER} PASSED")],
    );
    assert_eq!(fates("one"), ["passed"; 3]);
    repo.sh("commit");
    cut(&repo, "");
    let red = status(&repo);
    assert_eq!(
        (&red["green"], &red["red"][0]["first_failure"]),
        (&json!(repo.id("one")), &json!(repo.id("two")))
    );
    assert_eq!(
        (labels(&red["red"]), &red["red"][0]["last_pass"]),
        (vec![STRINGS], &json!(repo.id("one")))
    );

    repo.sh("edit base/strings.h; commit; git tag three; edit net/http.cc; commit");
    cut(&repo, "");
    repo.record(
        "HEAD",
        &[STRINGS, HTTP, SERVER].map(|label| format!("{label} PASSED cached")),
    );
    assert_eq!(fates("three"), ["passed", "affected", "affected"]);
    assert_eq!(
        (&status(&repo)["green"], &status(&repo)["red"]),
        (&json!(repo.id("HEAD")), &json!([]))
    );
}

#[test]
fn status_reads_well() {
    let repo = with_baseline(Repo::with(""), "edit base/strings.h; commit");
    cut(&repo, "--max-distance 3");
    repo.record(
        "HEAD",
        &[format!("{STRINGS} FAILED"), format!("{HTTP} PASSED")],
    );
    let times = regex::Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d").unwrap();
    assert_snapshot!(times.replace_all(&repo.show("milestone status"), "YYYY-MM-DD HH:MM"), @"
    exit 0
    --- stdout
    Milestone 1 at 630c633ae3, YYYY-MM-DD HH:MM UTC: 2 tests planned, 1 deferred

    Green: no recent commit is known to be

    Running: 0 shards

    Red: 1 test
    TEST                 SINCE             FIRST FAILURE  LAST PASS
    //base:strings_test  YYYY-MM-DD HH:MM  630c633ae3

    Owed: 1 test and 3 other targets
    TARGET             SINCE             WAITED  COMMIT
    //app:server_test  YYYY-MM-DD HH:MM       0  630c633ae3
    //app:server       YYYY-MM-DD HH:MM       0  630c633ae3
    //base:strings     YYYY-MM-DD HH:MM       0  630c633ae3
    //net:http         YYYY-MM-DD HH:MM       0  630c633ae3
    ");
    assert_snapshot!(repo.show("milestone status HEAD"), @"
    exit 0
    --- stdout
    TEST                 STATE    DISTANCE  FIRST RESULT
    //base:strings_test  failed          2  FAILED at 630c633ae3
    //app:server_test    skipped         4
    //net:http_test      passed          3  PASSED at 630c633ae3
    --- stderr
    in milestone 1: 1 failed, 1 skipped, 0 affected, 1 passed
    ");
}

#[test]
fn a_job_that_was_given_an_earlier_plan_gets_it_again() {
    let repo = with_baseline(Repo::with(""), "edit base/strings_test.cc; commit");
    let first = cut(&repo, "--key lost");
    assert_eq!(cut(&repo, "--key next"), first);
    repo.record("HEAD", &[format!("{STRINGS} FAILED")]);
    assert_eq!(cut(&repo, "--key next"), first);
}

#[test]
fn any_failure_is_red_until_the_test_passes_or_cannot_run() {
    for (failure, cure) in [("FAILED cached", "FLAKY"), ("TIMEOUT", "SKIPPED")] {
        let repo = with_baseline(Repo::with(""), "edit base/strings_test.cc; commit");
        cut(&repo, "");
        repo.record("HEAD", &[format!("{STRINGS} PASSED cached")]);
        repo.sh("commit");
        cut(&repo, "");
        assert_eq!(status(&repo)["green"], repo.id("HEAD"));
        // It comes late, for a commit whose debts were settled.
        repo.record("HEAD~1", &[format!("{STRINGS} {failure}")]);
        assert_eq!(
            (labels(&status(&repo)["red"]), &status(&repo)["green"]),
            (vec![STRINGS], &Value::Null)
        );
        repo.sh("edit base/strings_test.cc; commit");
        cut(&repo, "");
        repo.record("HEAD", &[format!("{STRINGS} {cure}")]);
        assert_eq!(status(&repo)["green"], repo.id("HEAD"));
    }
}

#[test]
fn a_changed_test_runs_whatever_changes_with_it_or_after_it() {
    for steps in [
        "edit base/strings_test.cc; add .bazelrc 'build -c opt'; commit",
        "edit base/strings_test.cc; commit; add .bazelrc 'build -c opt'; commit",
    ] {
        let repo = with_baseline(Repo::with("commit"), steps);
        repo.record(
            "HEAD~2",
            &[STRINGS, HTTP, SERVER, "//app:smoke"].map(|label| format!("{label} PASSED dirty")),
        );
        assert_eq!(labels(&cut(&repo, "--budget 1ms")["tests"]), [STRINGS]);
    }
}

#[test]
fn a_matrix_keeps_to_the_limit_of_github() {
    let repo = with_baseline(
        Repo::with(""),
        "put p/BUILD \"[sh_test(name = 't%d' % n) for n in range(300)]\"; commit",
    );
    let jobs = &repo
        .run("milestone cut --format github --shards 1000")
        .json()["include"];
    assert_eq!(
        (jobs.as_array().unwrap().len(), &jobs[255]["shard"]),
        (256, &json!("256/256"))
    );
}

#[test]
fn the_original_order_is_that_of_the_labels() {
    let repo = with_baseline(
        Repo::with("commit"),
        "edit net/http_test.cc; commit; edit base/strings.h; commit",
    );
    repo.record("HEAD~3", &[format!("{STRINGS} PASSED")]);
    assert_eq!(
        repo.run("milestone cut --policy original").success(),
        format!("{SERVER}\n{STRINGS}\n{HTTP}\n")
    );
}

#[test]
fn status_reads_each_run_once_and_none_off_the_line() {
    let repo = Repo::with("");
    repo.run("milestone start HEAD").success();
    repo.sh("edit net/http.cc; commit");
    repo.record("HEAD", &["//net:http_test FAILED"]);
    for _ in 0..5 {
        repo.sh("commit");
        repo.run("milestone cut").success();
    }
    let history = "commit,time,target,status,duration\npr1,2024-01-01T00:00:00Z,//p:t,FAILED,1\n";
    repo.run_with_input("results import -", history.as_bytes())
        .success();
    let log = repo.run("-vv milestone status").stderr;
    let reads = log
        .lines()
        .filter(|line| line.contains("FROM tapsel_results"));
    assert_eq!(reads.count(), 1, "{log}");
}
