//! Flakes and transitions.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::repo::Repo;

/// Each row is `revision target status`, and then perhaps `column=value`. They are a minute apart,
/// on the first of a month unless they have `day=DD`.
fn record(repo: &Repo, rows: &[&str]) {
    const COLUMNS: [&str; 5] = ["cached", "edits", "configuration", "invocation", "branch"];
    let line = |(minute, row): (usize, &&str)| {
        let words = row.split(' ').collect_vec();
        let commit = if words[0].starts_with("build") {
            words[0].into()
        } else {
            repo.id(words[0])
        };
        let more = COLUMNS.map(|column| {
            words
                .iter()
                .find_map(|it| it.strip_prefix(&format!("{column}=")))
                .unwrap_or("")
        });
        let day = words
            .iter()
            .find_map(|word| word.strip_prefix("day="))
            .unwrap_or("01");
        format!(
            "{commit},2024-02-{day}T10:{minute:02}:00Z,{},{},1,{}",
            words[1],
            words[2],
            more.join(",")
        )
    };
    let rows = rows.iter().enumerate().map(line).join("\n");
    repo.write(
        "../results.csv",
        format!(
            "commit,time,target,status,duration,{}\n{rows}\n",
            COLUMNS.join(",")
        ),
    );
    repo.sh("rm -rf .git/tapsel-store");
    repo.run("results import ../results.csv").success();
}

/// Commits tagged c0 to c4, and `side`, which is merged in c3. `topic` is checked out.
fn history() -> Repo {
    Repo::with(
        "git tag c0; commit 1; git tag c1; git checkout -qb side; commit side; git checkout -q main; commit 2; git tag c2
        git merge -q --no-ff side -m 3; git tag c3; commit 4; git tag c4; git checkout -qb topic; commit topic",
    )
}

fn transitions(repo: &Repo, rows: &[&str]) -> String {
    record(repo, rows);
    let names = ["c0", "c1", "c2", "c3", "c4"].map(|tag| (repo.id(tag), tag));
    let name = |id: &str| {
        names
            .iter()
            .find(|(other, _)| other == id)
            .map_or(id.to_owned(), |(_, tag)| tag.to_string())
    };
    let answer = repo.run("results transitions --format json").json();
    let text = |it: &serde_json::Value, field: &str| name(it[field].as_str().unwrap());
    let all = answer["transitions"].as_array().unwrap().iter();
    all.map(|it| {
        format!(
            "{} {}..{}",
            text(it, "kind"),
            text(it, "after"),
            text(it, "commit")
        )
    })
    .join(", ")
}

#[test]
fn flakes_need_the_same_inputs() {
    let repo = history();
    record(
        &repo,
        &[
            "c0 //:retried FLAKY",
            "c1 //:retried PASSED",
            "c2 //:retried PASSED",
            "c3 //:retried FLAKY cached=true",
            "c1 //:rerun TIMEOUT invocation=a",
            "c1 //:rerun PASSED invocation=b",
            "c1 //:same_edits FAILED edits=e1",
            "c1 //:same_edits PASSED edits=e1 invocation=b",
            "c2 //:same_edits PASSED",
            "c1 //:broke PASSED",
            "c2 //:broke FAILED",
            "c1 //:edited PASSED",
            "c1 //:edited FAILED edits=e1",
            "c1 //:edited PASSED edits=e2",
            "c1 //:unknown_edits FAILED edits=unknown",
            "c1 //:unknown_edits PASSED edits=unknown",
            "c1 //:sanitized PASSED configuration=plain",
            "c1 //:sanitized FAILED configuration=asan",
            "c1 //:stopped PASSED",
            "c1 //:stopped INCOMPLETE",
        ],
    );
    assert_snapshot!(repo.show("results flakes"), @"
    exit 0
    --- stdout
    TEST             RATE  FLAKED  RAN  LAST FLAKED
    //:rerun       100.0%       1    1  2024-02-01 10:01 at c20a04c520
    //:same_edits   50.0%       1    2  2024-02-01 10:06 at c20a04c520
    //:retried      33.3%       1    3  2024-02-01 10:00 at 520574564f
    --- stderr
    3 flaky tests in 20 results
    ");
    assert_eq!(
        repo.run("results flakes --since 2025-01-01").stderr,
        "0 flaky tests in 0 results\n"
    );
}

#[test]
fn transitions_follow_the_main_line_and_not_the_clock() {
    let repo = history();
    let late = [
        "c4 //:t PASSED cached=true",
        "c3 //:t FAILED_TO_BUILD",
        "c2 //:t FAILED",
        "c0 //:t PASSED",
    ];
    assert_eq!(transitions(&repo, &late), "breakage c0..c2, fix c3..c4");
    let aside = [
        "c1 //:t PASSED",
        "side //:t FAILED",
        "c2 //:t FAILED edits=e1",
        "c4 //:t PASSED",
        "topic //:t FAILED",
    ];
    assert_eq!(transitions(&repo, &aside), "");
    let builds = [
        "build1 //:t PASSED",
        "build2 //:t FAILED branch=pr",
        "build3 //:t PASSED",
        "build4 //:t FAILED branch=main",
    ];
    assert_eq!(transitions(&repo, &builds), "breakage build3..build4");
}

#[test]
fn flakes_make_no_transitions() {
    let repo = history();
    let both = [
        "c0 //:t PASSED",
        "c1 //:t FAILED",
        "c1 //:t PASSED",
        "c2 //:t PASSED",
        "c3 //:t FAILED",
        "c4 //:t PASSED",
    ];
    assert_eq!(transitions(&repo, &both), "");
    let lasting = [
        "c0 //:t PASSED",
        "c1 //:t FLAKY",
        "c2 //:t FAILED",
        "c3 //:t FAILED",
    ];
    assert_eq!(transitions(&repo, &lasting), "breakage c0..c2");
}

#[test]
fn a_pass_mends_only_its_own_configuration_or_one_that_it_replaced() {
    let repo = history();
    let beside = [
        "c0 //:t PASSED configuration=a",
        "c1 //:t FAILED configuration=b",
        "c2 //:t PASSED configuration=a",
    ];
    assert_eq!(transitions(&repo, &beside), "breakage c0..c1");
    let (old, new) = (
        &beside.map(|row| row.replace("=b", "=a"))[..2],
        "c2 //:t PASSED configuration=b",
    );
    assert_eq!(
        transitions(&repo, &[&old[0], &old[1], new]),
        "breakage c0..c1"
    );
    let replaced = [&old[0], &old[1], new, "c3 //:other PASSED configuration=b"];
    assert_eq!(transitions(&repo, &replaced), "breakage c0..c1, fix c1..c2");
    assert_eq!(
        repo.run("results transitions --target //:t").stdout,
        repo.run("results transitions").stdout
    );
    let apart = [
        "c0 //:t PASSED configuration=a",
        "c1 //:t PASSED configuration=b",
        "c2 //:t FAILED configuration=a",
    ];
    assert_eq!(transitions(&repo, &apart), "breakage c0..c2");
    let retried = [
        "c0 //:t PASSED configuration=a",
        "c1 //:t FAILED_TO_BUILD",
        "c1 //:t PASSED configuration=a",
    ];
    assert_eq!(transitions(&repo, &retried), "");
}

#[test]
fn a_configuration_is_given_up_after_eight_idle_days_and_not_by_a_wrong_clock() {
    let repo = Repo::with("git tag c0; for n in 1 2 3 4 5 6; do commit $n; git tag c$n; done");
    // The test fails under `b` at c1, and then only `a` runs.
    let on_days = |days: [u32; 7]| {
        let rows = days.iter().enumerate().map(|(commit, day)| match commit {
            1 => format!("c1 //:t FAILED configuration=b day={day:02}"),
            _ => format!("c{commit} //:t PASSED configuration=a day={day:02}"),
        });
        let rows = rows.collect_vec();
        transitions(&repo, &rows.iter().map(String::as_str).collect_vec())
    };
    let idle = on_days([1, 2, 4, 6, 8, 10, 12]);
    assert_eq!(idle, format!("breakage c0..c1, fix c1..{}", repo.id("c6")));
    let slow_clock = [15, 1, 15, 15, 15, 15, 15];
    let fast_clock = [1, 1, 20, 1, 20, 1, 20];
    assert_eq!(on_days(slow_clock), "breakage c0..c1");
    assert_eq!(on_days(fast_clock), "breakage c0..c1");
}

#[test]
fn a_shortened_id_is_a_commit_and_no_build() {
    let repo = history();
    let [good, side] = ["c1", "side"].map(|revision| repo.id(revision));
    let rows = format!(
        "{},2024-02-01,//:t,PASSED,1\n{:.8},2024-02-02,//:t,FAILED,1\n",
        good.to_uppercase(),
        side
    );
    repo.run_with_input(
        "results import -",
        format!("commit,time,target,status,duration\n{rows}").as_bytes(),
    )
    .success();
    assert_eq!(repo.stored(&["commit"]), [good, side]);
    assert_eq!(repo.run("results transitions").stdout, "");
}
