//! `tapsel replay A..B` with results. In the common workspace, `base/strings.h` is 2, 3 and 4 edges from its three tests.

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::repo::{HTTP, Repo, SERVER, STRINGS};
use crate::simulation::{replayed, setting};

fn fates(replay: &Value, name: &str, cut: &str, kind: &str) -> [u64; 4] {
    ["caught", "late", "missed", "unknown"].map(|it| {
        setting(replay, name, cut)["findings"][kind][it]
            .as_u64()
            .unwrap()
    })
}

/// Records all three tests at each commit that has a letter, which says whether the server's test passed or failed.
fn record(repo: &Repo, outcomes: &str) {
    let (ids, mut text) = (
        repo.sh("git rev-list --reverse HEAD"),
        "commit,time,target,status,duration\n".to_owned(),
    );
    for (id, outcome) in ids
        .lines()
        .zip_eq(outcomes.chars())
        .filter(|(_, outcome)| *outcome != '-')
    {
        for (test, seconds) in [(STRINGS, 1), (HTTP, 10), (SERVER, 100)] {
            let status = if test == SERVER && outcome == 'F' {
                "FAILED"
            } else {
                "PASSED"
            };
            text += &format!("{id},2024-01-01T12:00:00Z,{test},{status},{seconds}\n");
        }
    }
    repo.run_with_input("results import -", text.as_bytes())
        .success();
}

#[test]
fn breakages_are_caught_late_or_missed() {
    // A far change breaks the server's test, a near one leaves it broken, and another mends it. Then all is far.
    let (far, near) = (
        "edit base/strings.h; commit\n",
        "edit app/server.cc; commit\n",
    );
    let repo = Repo::with(&[far, near, near, far, far].concat());
    record(&repo, "PFFPFP");
    let replay = repo
        .run("replay --compare max-distance=3 --cut commit --cut 5 --format json")
        .json();
    assert_eq!(
        fates(&replay, "affected", "commit", "breakages"),
        [2, 0, 0, 0]
    );
    assert_eq!(
        fates(&replay, "max-distance=3", "commit", "breakages"),
        [0, 1, 1, 0]
    );
    assert_eq!(
        fates(&replay, "max-distance=3", "commit", "fixes"),
        [1, 0, 1, 0]
    );
    // Both came and went within the one milestone.
    assert_eq!(fates(&replay, "affected", "5", "breakages"), [0, 0, 2, 0]);
    assert_snapshot!(repo.show("replay --compare max-distance=3 --warmup 0 --details"), @"
    exit 0
    --- stdout
    Running only the affected tests would have saved 11.9% of the test time without a remote cache, but
    set no limit yet: 2 of the 5 changelists judged broke a test, and it takes 20 to measure a rate of
    95%.

    5 changelists, 520574564f..e779d99434, from 2024-01-01 to 2024-01-01. Replayed with 18 stored
    results, on 64 workers.

    The test time that each setting saves, and what it catches

    SETTING         SAVED WITH A CACHE  SAVED WITH NO CACHE  BREAKAGES CAUGHT
    max-distance=3               56.3%                61.5%     0.0% (0 of 2)
    affected                      0.0%                11.9%   100.0% (2 of 2)
    everything                    0.0%                 0.0%   100.0% (2 of 2)

    Setting: `everything` runs every test, and `affected` those that a changelist can affect.
      `max-distance` skips those that are more dependency edges away.
    Saved with a cache: The share saved of the 8.9 min that the affected tests take. A remote cache
      already skips the others.
    Saved with no cache: The share saved of the 10.1 min that every test at each commit takes.
    Breakages caught: A breakage is a test that turns from passing to failing. It is caught if it runs
      at the changelist that broke it, or at the first milestone after that.

    To catch 90% of the breakages
    Skip nothing: 2 of the 5 changelists judged broke a test, and it takes 10 to measure a rate of 90%.

    To catch 95% of the breakages
    Skip nothing: 2 of the 5 changelists judged broke a test, and it takes 20 to measure a rate of 95%.

    To catch 99% of the breakages
    Skip nothing: 2 of the 5 changelists judged broke a test, and it takes 100 to measure a rate of 99%.

    What each setting costs
    With no cache.

    SETTING         TEST TIME  TEST RUNS  ROUNDS
    max-distance=3    3.9 min          8       5
    affected          8.9 min         11       5
    everything       10.1 min         20       5

    Test time: The durations of its runs, added up. Building is not counted.
    Rounds: The commits or milestones at which it ran a test.

    What became of the breakages

    SETTING                  CAUGHT        TRUE RATE  LATE  MISSED  UNKNOWN       FIXES SEEN
    max-distance=3    0.0% (0 of 2)    0.0% to 65.8%     1       1        0   50.0% (1 of 2)
    affected        100.0% (2 of 2)  34.2% to 100.0%     0       0        0  100.0% (2 of 2)
    everything      100.0% (2 of 2)  34.2% to 100.0%     0       0        0  100.0% (2 of 2)

    Caught: Seen at the changelist that broke the test, or at its milestone.
    True rate: The 95% confidence interval of the share caught.
    Late: Seen only afterwards.
    Missed: Never seen, before the test was fixed or the history ended.
    Unknown: Not known to be caught, but the test ran on inputs that have no result.
    Fixes seen: The tests that turned back to passing, and were seen to at once.

    How soon breakages are found

    SETTING         MEDIAN DELAY  MEAN DELAY            FOUND  MEAN SUSPECTS
    max-distance=3       1.7 min     1.7 min   50.0% (1 of 2)            2.0
    affected             1.7 min     1.7 min  100.0% (2 of 2)            1.0
    everything           1.7 min     1.7 min  100.0% (2 of 2)            1.0

    Median delay: From the commit to the end of the failing test, for the breakages that were found.
      Waiting for a worker or a milestone counts, and building does not.
    Found: The breakages that were caught or late.
    Mean suspects: The changelists that affect the test since it was last seen to pass.

    How early failures come
    Over the 3 rounds in which a test failed. Skipped tests count as run last. A round is a commit or a
    milestone. It runs in the waves of `tapsel test`, and within a wave the order is by chance.

    SETTING                     MEAN APFDc  MEDIAN  NEW ONLY  MEAN APFD  MEAN WAIT  MEDIAN WAIT  MEAN RANK
    affected        0.533 (0.501 to 0.565)   0.550     0.550      0.722    1.7 min      1.7 min        1.0
    everything      0.517 (0.452 to 0.581)   0.550     0.550      0.611    1.7 min      1.7 min        1.7
    max-distance=3  0.467 (0.435 to 0.499)   0.450     0.467      0.278    1.8 min      1.9 min        2.3

    Mean APFDc: The share of a round's test time that is still to come when a failing test runs. Near 1,
      failures come first, and chance gives 0.5. In brackets is its 95% confidence interval.
    Median: The median APFDc.
    New only: The mean APFDc of the tests that were not already failing.
    Mean APFD: As APFDc, but it counts tests and ignores their durations.
    Mean wait: The test time until the first failing test has ended.
    Median wait: The median of the same.
    Mean rank: The place of the first failing test in the order.

    How far tests are from the change
    A test's distance is the fewest dependency edges from a changed file to it. It counts once for each
    of the 5 changelists that affects it.

    OF              MEDIAN  NINE IN TEN WITHIN  FARTHEST  COUNT
    affected tests       3                   4         4     11
    ");
}

#[test]
fn a_result_holds_for_the_same_inputs_and_no_others() {
    let repo = Repo::with(
        "for file in app/server.cc app/server.cc base/strings.h docs/guide.md; do edit $file; commit; done",
    );
    record(&repo, "P---F");
    let replay = repo
        .run("replay --compare max-distance=3 --format json")
        .json();
    let affected = &setting(&replay, "affected", "commit")["findings"];
    // The failure after the document stands for the header's changelist, and nothing does for the two before.
    assert_eq!(
        (
            &affected["runs_with_unknown_outcome"],
            &affected["mean_suspects"]
        ),
        (&json!(2), &json!(3.0))
    );
    assert_eq!(
        fates(&replay, "affected", "commit", "breakages"),
        [1, 0, 0, 0]
    );
    assert_eq!(
        fates(&replay, "max-distance=3", "commit", "breakages"),
        [0, 0, 0, 1]
    );
}

#[test]
fn a_transition_that_no_changelist_explains_is_named() {
    let repo = Repo::with("edit docs/guide.md; commit");
    record(&repo, "PF");
    let outcome = repo.run("replay --format json");
    assert!(
        outcome
            .stderr
            .contains("1 of the transitions had no changelist that affects the test"),
        "{outcome}"
    );
    assert_eq!(
        fates(&outcome.json(), "everything", "commit", "breakages"),
        [0; 4]
    );
}

#[test]
fn a_setting_learns_only_from_its_own_runs() {
    let plans = |outcomes: &str| {
        let repo = Repo::with("for round in 1 2 3; do edit base/strings.h; commit; done");
        record(&repo, outcomes);
        ["--budget 20s", "--budget 1h"].map(|flags| {
            replayed(
                &repo,
                &format!("{flags} --policy last-failure --compare affected"),
                "affected",
                "commit",
            )
            .0
        })
    };
    // A test that is known to fail always runs, and comes first. The small budget never finds out that this one does.
    let ([small, large], [small_if_green, large_if_green]) = (plans("PFFF"), plans("PPPP"));
    assert_eq!(small, small_if_green);
    assert!(
        small
            .values()
            .all(|plan| plan.contains(&(SERVER.into(), false)))
    );
    assert_ne!(large, large_if_green);
}

#[test]
fn detection_waits_for_a_worker_and_for_a_milestone() {
    let at = |time: &str, file: &str| {
        format!("edit {file}; GIT_COMMITTER_DATE=2024-01-01T{time}Z commit\n")
    };
    let steps = [
        at("12:10:00", "app/server.cc"),
        at("12:10:30", "app/server.cc"),
        at("18:00:00", "docs/guide.md"),
    ];
    let repo = Repo::with(&steps.concat());
    record(&repo, "PPFF");
    let seconds = |cut: &str, workers: u32| {
        let replay = repo
            .run(&format!(
                "replay --compare affected --cut {cut} --workers {workers} --format json"
            ))
            .json();
        setting(&replay, "affected", cut)["findings"]["median_seconds_to_detection"]
            .as_f64()
            .unwrap()
    };
    // The run before has 70 seconds to go. The milestone is cut at 14:00, with no changelist to prompt it.
    assert_eq!(
        [seconds("commit", 2), seconds("commit", 1), seconds("2h", 1)],
        [100.0, 170.0, 6570.0 + 100.0]
    );
}

#[test]
fn advice_goes_by_the_later_part_and_can_be_pasted() {
    // The far changes break the server's test only early on. Later it is the near ones that do.
    let repo = Repo::with(
        "for round in $(seq 20); do edit base/strings.h; commit; edit app/server.cc; commit; edit app/server.cc; commit; done",
    );
    record(&repo, &["P", &"FPP".repeat(10), &"PFP".repeat(10)].concat());
    let advice =
        |flags: &str| repo.run(&format!("replay --format json {flags}")).json()["advice"].clone();
    let rivals = "--compare max-distance=1 --compare max-distance=2 --compare max-distance=3";
    let lines = advice(&format!("{rivals} --recall 0.9"))["choice"]["toml"].clone();
    assert_eq!(lines, json!(["max_distance = 2"]));
    assert_eq!(
        advice(&format!(
            "{rivals} --recall 0.9 --warmup 0 --policy default"
        ))["choice"]["toml"][0]
            .as_str()
            .filter(|it| it.contains("distance")),
        None
    );
    let doubtful = advice(rivals);
    assert_eq!(
        [
            &doubtful["choice"],
            &doubtful["breaking_changelists"],
            &doubtful["needed"]
        ],
        [&json!(null), &json!(10), &json!(20)]
    );

    let lines =
        advice("--cut 2 --recall 0.4 --compare max-distance=2+budget=1h30m+last-failure:window=5")
            ["choice"]["toml"]
            .clone();
    let lines = lines
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line.as_str().unwrap())
        .join("\n");
    assert_snapshot!(lines, @r#"
    max_distance = 2
    budget = "1h30m"
    policy = "last-failure:window=5"
    [milestone]
    every = "100000h"
    max_changelists = 2
    max_work = "100000h"
    max_risk = 2.0
    "#);
    repo.write("tapsel.toml", lines);
    assert_eq!(repo.labels("HEAD~3..HEAD~2"), [STRINGS]);
}

#[test]
fn the_answer_its_table_and_its_json_have_one_window() {
    // The first half has only far changes, and the second both kinds, so their savings differ.
    let repo = Repo::with(
        "for round in $(seq 30); do edit base/strings.h; commit; done
        for round in $(seq 10); do edit base/strings.h; commit; edit app/server.cc; commit; edit app/server.cc; commit; done",
    );
    record(&repo, &["P", &"FPP".repeat(10), &"PFP".repeat(10)].concat());
    let command = "replay --compare max-distance=1 --compare max-distance=2 --recall 0.9";
    assert_snapshot!(repo.show(command), @"
    exit 0
    --- stdout
    `max-distance=2` is the cheapest way to catch 90% of the breakages: it caught 10 of 10, and saved
    35.4% of the test time with a remote cache, or 44.6% without one.

    60 changelists, 520574564f..12b63f7fc2, from 2024-01-01 to 2024-01-01. Each setting learns from the
    first 30, and is judged on the other 30. Replayed with 183 stored results, on 64 workers.

    The test time that each setting saves, and what it catches

    SETTING         SAVED WITH A CACHE  SAVED WITH NO CACHE   BREAKAGES CAUGHT
    max-distance=1              100.0%               100.0%    0.0% (0 of 10)
    max-distance=2               35.4%                44.6%  100.0% (10 of 10)  best at 90%
    affected                      0.0%                14.3%  100.0% (10 of 10)
    recall=0.9                    0.0%                14.3%  100.0% (10 of 10)
    everything                    0.0%                 0.0%  100.0% (10 of 10)

    Setting: `everything` runs every test, and `affected` those that a changelist can affect.
      `max-distance` skips those that are more dependency edges away. `recall` skips the unlikeliest,
      and aims to catch that share.
    Saved with a cache: The share saved of the 0.9 h that the affected tests take. A remote cache
      already skips the others.
    Saved with no cache: The share saved of the 1.0 h that every test at each commit takes.
    Breakages caught: A breakage is a test that turns from passing to failing. It is caught if it runs
      at the changelist that broke it, or at the first milestone after that.

    To catch 90% of the breakages
    `max-distance=2` saved the most, 35.4% on top of a cache. It caught 100.0%, and with 95% confidence
    its true rate is 72.2% to 100.0%. For `tapsel.toml`:
        max_distance = 2

    To catch 95% of the breakages
    Skip nothing: 10 of the 30 changelists judged broke a test, and it takes 20 to measure a rate of
    95%.

    To catch 99% of the breakages
    Skip nothing: 10 of the 30 changelists judged broke a test, and it takes 100 to measure a rate of
    99%.

    `--details` adds more tables, and `--html FILE` writes a page with charts.
    ");

    let replay = repo.run(&format!("{command} --format json")).json();
    let whole = setting(&replay, "max-distance=2", "commit");
    let later = &replay["after_warmup"][3];
    assert_eq!(later["name"], "max-distance=2");
    // It runs 10 of 1 s and 20 of 100 s, and leaves out 10 each of 10 s and 100 s.
    assert_eq!(later["test_seconds"], 2010.0);
    let saved = json!(1.0 - 2010.0 / 3110.0);
    assert_eq!(later["saved_against_affected"], saved);
    assert_eq!(whole["findings"]["later"]["saved_against_affected"], saved);
    assert_eq!(replay["advice"]["choice"]["saved_against_affected"], saved);
    assert_eq!(whole["test_seconds"], 2040.0);
}

#[test]
fn simulated_results_are_seeded_and_marked() {
    let repo = Repo::with(
        "for round in $(seq 15); do edit base/strings.h; commit; edit net/http.cc; commit; done",
    );
    let run = |flags: &str| {
        repo.run(&format!("replay --simulate --fault-rate 0.5 {flags}"))
            .success()
            .to_owned()
    };
    assert_eq!(run("--format json"), run("--format json --no-cache"));
    assert_ne!(run("--format csv"), run("--format csv --seed 1"));
    let replay: Value = serde_json::from_str(&run("--format json")).unwrap();
    assert!(
        replay["settings"]
            .as_array()
            .unwrap()
            .iter()
            .chain([&replay["advice"]])
            .all(|it| it["simulated"] == true)
    );
    assert!(matches!(
        fates(&replay, "affected", "commit", "breakages"),
        [5..=20, 0, 0, 0]
    ));
    let text = run("--details");
    assert!(text.starts_with("On invented results, "));
    // The main table and four details have the mark. The distances are real.
    assert_eq!(text.matches(" (simulated)\n").count(), 5);
    assert!(repo.stored(&["target"]).is_empty());
}

#[test]
fn a_wildcard_runs_the_tests_that_only_results_name() {
    let unsure = "add net/BUILD 'load(\"@unknown//:defs.bzl\", \"more\")\nmore()'; commit";
    let repo = Repo::with(&format!("{unsure}; edit net/http.cc; commit"));
    repo.record(
        "HEAD~1",
        &["//net:hidden_test PASSED", "//net:http_test PASSED"],
    );
    repo.record(
        "HEAD",
        &["//net:hidden_test FAILED", "//net:http_test PASSED"],
    );
    let replay = repo.run("replay HEAD~1 --format json").json();
    assert_eq!(
        fates(&replay, "affected", "commit", "breakages"),
        [1, 0, 0, 0]
    );
    // Those two once each, and the server's.
    assert_eq!(setting(&replay, "affected", "commit")["test_runs"], 3);
}

#[test]
fn an_order_counts_only_as_far_as_waves_keep_it() {
    let repo = Repo::with(
        "add net/BUILD '[cc_test(name = \"t%d\" % n, deps = [\":http\"]) for n in range(200)]'; commit; edit net/http.cc; commit",
    );
    let results: Vec<String> = (0..200)
        .map(|n| format!("//net:t{n} {}", if n == 77 { "FAILED" } else { "PASSED" }))
        .collect();
    ["HEAD~1", "HEAD"]
        .iter()
        .for_each(|commit| repo.record(commit, &results));
    let rank = |waves: u32| {
        let replay = repo
            .run(&format!(
                "replay HEAD~1 --compare affected --waves {waves} --format json"
            ))
            .json();
        let order = &setting(&replay, "affected", "commit")["findings"]["order"];
        order["all_failures"]["rank_of_first_failure"]["value"]
            .as_f64()
            .unwrap()
    };
    // The failing test is planned first. The first wave has ten tests, and a single wave has them all.
    assert!(
        rank(3) <= 10.0 && rank(1) > 10.0,
        "{} and {}",
        rank(3),
        rank(1)
    );
}
