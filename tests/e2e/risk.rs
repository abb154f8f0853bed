//! How recorded results steer `affected`, `test` and milestones, and what happens when the store lets them down.

use std::net::TcpListener;

use serde_json::Value as Json;

use crate::repo::Repo;
use crate::store::{Database, on_both};

on_both!(
    results_reorder_and_leave_nothing_out,
    the_saved_learner_is_only_a_copy,
    a_build_that_was_cut_short_is_no_evidence
);

/// What an edit to `base/strings.h` affects, in the history-free order.
pub const NEAREST_FIRST: [&str; 3] = [
    "//base:strings_test",
    "//net:http_test",
    "//app:server_test",
];
const EDIT: &str = "edit base/strings.h; commit";

/// One build an hour, of tests that take 60 seconds. The farthest fails where `fails` says so.
pub fn import(
    repo: &Repo,
    builds: impl IntoIterator<Item = (usize, String)>,
    fails: impl Fn(usize) -> bool,
) {
    let mut text = "commit,time,target,status,duration\n".to_owned();
    for (hour, commit) in builds {
        let time = jiff::Timestamp::from_second(1_704_110_400 + 3600 * hour as i64).unwrap();
        for test in NEAREST_FIRST {
            let status = if test == NEAREST_FIRST[2] && fails(hour) {
                "FAILED"
            } else {
                "PASSED"
            };
            text += &format!("{commit},{time},{test},{status},60\n");
        }
    }
    let outcome = repo.run_with_input("-q results import -", text.as_bytes());
    assert_eq!((outcome.success(), &*outcome.stderr), ("", ""));
}

/// Builds that are no commits of the clone.
pub fn named(hours: std::ops::Range<usize>) -> impl Iterator<Item = (usize, String)> {
    hours.map(|hour| (hour, format!("build{hour}")))
}

pub fn is_odd(hour: usize) -> bool {
    hour % 2 == 1
}

fn order(repo: &Repo, flags: &str) -> Vec<String> {
    repo.run(&format!("affected HEAD~1 {flags}"))
        .success()
        .lines()
        .map(String::from)
        .collect()
}

fn answer(repo: &Repo, flags: &str) -> Json {
    repo.run(&format!("affected HEAD~1 --format json {flags}"))
        .json()
}

fn results_reorder_and_leave_nothing_out(database: Database) {
    let repo = database.attach(Repo::with(EDIT));
    assert_eq!(order(&repo, ""), NEAREST_FIRST);
    import(&repo, named(0..9), is_odd);
    assert_eq!(
        order(&repo, ""),
        [NEAREST_FIRST[2], NEAREST_FIRST[0], NEAREST_FIRST[1]]
    );
    assert_eq!(order(&repo, "--policy history-free"), NEAREST_FIRST);
    assert_eq!(
        order(&repo, "--budget 2m"),
        [NEAREST_FIRST[2], NEAREST_FIRST[0]]
    );
}

#[test]
fn with_no_store_nothing_is_skipped_or_created() {
    let repo = Repo::with(EDIT);
    for flags in ["--recall 0.5", "--policy trees"] {
        let outcome = repo.run(&format!("affected HEAD~1 {flags}"));
        assert_eq!(outcome.success().lines().collect::<Vec<_>>(), NEAREST_FIRST);
        assert!(
            outcome.stderr.contains("no results are recorded"),
            "{outcome}"
        );
    }
    assert!(!repo.folder.join(".git/tapsel-store").exists());
}

#[test]
fn flags_win_over_variables_and_those_over_the_file() {
    let mut repo = Repo::with(&format!(
        "put tapsel.toml 'budget = \"1m\"\npolicy = \"distance\"'; commit; {EDIT}"
    ));
    import(&repo, named(0..9), is_odd);
    repo.variables.extend([
        ("TAPSEL_BUDGET", String::new()),
        ("TAPSEL_RECALL", String::new()),
    ]);
    assert_eq!(order(&repo, ""), NEAREST_FIRST[..1]);
    repo.variables.push(("TAPSEL_BUDGET", "2m".into()));
    assert_eq!(order(&repo, ""), NEAREST_FIRST[..2]);
    assert_eq!(
        order(&repo, "--budget 1m --policy default"),
        NEAREST_FIRST[2..]
    );
    for line in [
        "budget = 20",
        "budget = \"0s\"",
        "recall = 95",
        "recall = nan",
        "policy = \"best\"",
    ] {
        repo.write("tapsel.toml", line);
        let outcome = repo.run("affected HEAD~1");
        assert!(
            outcome.status == Some(1) && outcome.stderr.contains("tapsel.toml is invalid"),
            "{line}: {outcome}"
        );
    }
}

#[test]
fn new_changed_and_failing_tests_run_whatever_the_budget() {
    let repo = Repo::with("edit base/strings.h net/http_test.cc app/fixtures/a.json; commit");
    import(&repo, named(0..2), is_odd);
    let outcome = repo.run("affected HEAD~1 --budget 1s");
    assert!(
        outcome.stderr.contains("over budget") && outcome.stderr.contains("deferred 1"),
        "{outcome}"
    );
    assert_eq!(
        repo.labels("HEAD~1 --budget 1s"),
        ["//app:server_test", "//app:smoke", "//net:http_test"]
    );
    let cached = "commit,time,target,status,duration,cached\nlater,2024-02-01T00:00:00Z,//app:server_test,PASSED,0,true\n";
    repo.run_with_input("results import -", cached.as_bytes())
        .success();
    assert_eq!(
        repo.labels("HEAD~1 --budget 1s"),
        ["//app:smoke", "//net:http_test"]
    );
}

#[test]
fn a_changed_test_runs_though_a_global_change_is_as_near() {
    let repo = Repo::with(
        r#"swap app/BUILD '"server_test.cc"' '"cases.cc"'; files app/cases.cc; commit
        add .bazelrc 'build -c opt'; edit app/cases.cc; swap net/BUILD 'deps = [":http"]' 'deps = [":http"], args = ["-v"]'; commit"#,
    );
    import(&repo, named(0..1), is_odd);
    assert_eq!(
        repo.labels("HEAD~1 --budget 1s"),
        ["//app:server_test", "//app:smoke", "//net:http_test"]
    );
}

#[test]
fn a_recall_skips_once_there_are_enough_failures() {
    let repo = Repo::with(EDIT);
    import(&repo, named(0..9), is_odd);
    let outcome = repo.run("affected HEAD~1 --recall 0.7");
    assert!(
        outcome.success().lines().count() == 3 && outcome.stderr.contains("too few failures"),
        "{outcome}"
    );
    import(&repo, named(9..41), is_odd);
    assert_eq!(order(&repo, "--recall 0.7"), NEAREST_FIRST[2..]);
    assert_eq!(order(&repo, "--recall 0.999").len(), 3);
}

fn a_build_that_was_cut_short_is_no_evidence(database: Database) {
    let repo = database.attach(Repo::with(EDIT));
    import(&repo, named(0..3), is_odd);
    let evidence = || {
        repo.run("affected HEAD~1 --recall 0.9")
            .stderr
            .split("has them in ")
            .nth(1)
            .unwrap()[..1]
            .to_owned()
    };
    for (hour, command, expected) in [
        (3, "affected HEAD~1 --budget 1m", "1"),
        (5, "affected HEAD~1 --budget 1h", "2"),
        (7, "test HEAD~1 --budget 1m --dry-run", "3"),
    ] {
        repo.sh(EDIT);
        repo.run(command).success();
        import(
            &repo,
            [(hour, repo.id("HEAD")), (hour + 1, format!("after{hour}"))],
            is_odd,
        );
        assert_eq!(evidence(), expected, "{command}");
    }
}

fn the_saved_learner_is_only_a_copy(database: Database) {
    let repo = database.attach(Repo::with(EDIT));
    let (store, whole) = (&repo.variables[0].1, Repo::with(EDIT));
    import(&whole, named(0..12), |hour| hour % 5 == 1);
    let expected = answer(&whole, "");
    // Older results come last.
    for hours in [4..8, 8..12, 0..4] {
        import(&repo, named(hours), |hour| hour % 5 == 1);
    }
    assert_eq!(
        [answer(&repo, ""), answer(&repo, "--no-cache")],
        [expected.clone(), expected.clone()]
    );
    for damage in [
        "UPDATE tapsel_blobs SET bytes = substr(bytes, 1, 999)",
        "DELETE FROM tapsel_blobs",
    ] {
        database.execute(store, damage);
        assert_eq!(answer(&repo, "--no-cache"), expected, "{damage}");
    }
    // With it, no result is read.
    repo.run("train").success();
    let trained = answer(&repo, "");
    database.execute(store, "DELETE FROM tapsel_results");
    assert_eq!(answer(&repo, "--no-cache"), trained);
}

#[test]
fn a_reader_catches_up_with_a_writer_that_died() {
    let repo = Database::Sqlite.attach(Repo::with(EDIT));
    let execute = |sql: &str| Database::Sqlite.execute(&repo.variables[0].1, sql);
    import(&repo, named(0..3), |_| false);
    execute("CREATE TABLE before AS SELECT * FROM tapsel_blobs");
    import(&repo, named(3..4), |_| true);
    execute("DELETE FROM tapsel_blobs; INSERT INTO tapsel_blobs SELECT * FROM before");
    assert_eq!(order(&repo, "--no-cache")[0], NEAREST_FIRST[2]);
}

#[test]
fn a_store_that_fails_costs_no_test_and_shows_no_password() {
    let repo = Repo::with(EDIT);
    repo.write("../junk", "not a database ".repeat(100));
    // It takes the connection, and never says a word.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://me:s3cret@{}/db?connect_timeout=1",
        silent.local_addr().unwrap()
    );
    for store in ["../junk", &url, "mysql://me:s3cret@localhost/db"] {
        let outcome = repo.run(&format!(
            "affected HEAD~1 --budget 1s --recall 0.5 --policy longest --store '{store}'"
        ));
        assert_eq!(outcome.success().lines().collect::<Vec<_>>(), NEAREST_FIRST);
        assert!(
            outcome.stderr.contains("recorded results play no part")
                && !outcome.stderr.contains("s3cret"),
            "{outcome}"
        );
    }
}

#[test]
fn a_plan_has_durations_and_counts_of_changed_files() {
    let repo = Repo::with("edit base/strings.h net/http.cc app/server.cc docs/guide.md; commit");
    import(&repo, named(0..1), is_odd);
    repo.run("test HEAD~1 --write-plan ../plan.json").success();
    let plan: Json = serde_json::from_str(&repo.sh("cat ../plan.json")).unwrap();
    let tests = plan["job"]["tests"].as_array().unwrap();
    for (label, files) in NEAREST_FIRST.into_iter().zip(1..) {
        let task = tests.iter().find(|task| task["label"] == label).unwrap();
        assert_eq!(
            (&task["reached_by"], &task["millis"]),
            (&files.into(), &61_000.into())
        );
        assert!(task["relevance"].as_u64() > Some(0), "{task}");
    }
    assert_eq!(
        repo.run("test HEAD~1 --recall 0.9 --shard 1/2 --dry-run")
            .status,
        Some(2)
    );
}

#[test]
fn many_changed_files_are_counted_from_a_sample() {
    let repo = Repo::with("for n in $(seq 128); do files app/fixtures/$n.json; done; commit");
    repo.run("test HEAD~1 --write-plan ../plan.json").success();
    assert!(
        repo.sh("tr -d ' \n' <../plan.json")
            .contains(r#""reached_by":128"#)
    );
}

#[test]
fn a_milestone_keeps_to_its_budget() {
    let repo = Repo::with(EDIT);
    import(&repo, named(0..9), is_odd);
    repo.run("milestone start HEAD~1").success();
    assert_eq!(
        repo.run("milestone cut --budget 1m").success().trim(),
        NEAREST_FIRST[2]
    );
}
