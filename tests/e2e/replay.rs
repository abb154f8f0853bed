//! `tapsel replay --results`, which needs no repository.

use std::collections::BTreeMap;
use std::fs;

use insta::assert_snapshot;

use crate::repo::Repo;

/// A folder that is no repository. Of six builds, written newest first, the odd ones break `slow`.
fn recorded() -> Repo {
    let folder = Repo::from("rm -rf .git");
    let build = |it: usize| {
        let (start, status) = (
            format!("b{it},2024-01-0{it}T00:00:00Z"),
            ["PASSED", "TIMEOUT"][it % 2],
        );
        format!("{start},quick,PASSED,1\n{start},slow,{status},3\n{start},=skipped,SKIPPED,\n")
    };
    folder.write(
        "r.csv",
        "commit,time,target,status,duration\n".to_owned()
            + &(1..=6).rev().map(build).collect::<String>(),
    );
    folder
}

#[test]
fn a_table_of_policies() {
    assert_snapshot!(recorded().show("replay --results r.csv --warmup 0.2 --policy shortest --compare longest --budget 1s --details"), @"
    exit 0
    --- stdout
    Keep running every test: 2 of the 5 builds judged broke a test, and it takes 20 to measure a rate of
    95%.

    6 builds. Each setting learns from the first 1, and is judged on the other 5.

    The test time that each setting saves, and what it catches

    SETTING             TIME SAVED  NEW FAILURES CAUGHT  MEAN WAIT
    budget=1s+longest        55.0%        0.0% (0 of 2)      3.0 s
    budget=1s+shortest       55.0%        0.0% (0 of 2)      4.0 s

    Setting: `recall` skips the tests that are unlikeliest to fail, and aims to catch that share. Any
      other name is a limit, or a value of `--policy`. Most policies only order the tests, which
      shortens the wait and saves nothing. `timeouts` is never advised, since tapsel does not enforce
      them.
    Time saved: The share saved of the 20 s that the builds' tests took. A result that the file marks as
      cached costs nothing, so this is on top of any cache that the builds had.
    New failures caught: A failure is new if the test did not fail when it last ran, and caught if the
      test runs.
    Mean wait: The test time until the first failing test has ended, over the 2 builds with one. Skipped
      tests count as run last.

    To catch 90% of the new failures
    Skip nothing: 2 of the 5 builds judged broke a test, and it takes 10 to measure a rate of 90%.

    To catch 95% of the new failures
    Skip nothing: 2 of the 5 builds judged broke a test, and it takes 20 to measure a rate of 95%.

    To catch 99% of the new failures
    Skip nothing: 2 of the 5 builds judged broke a test, and it takes 100 to measure a rate of 99%.

    How early failures come
    Over the 2 builds in which a test failed. Skipped tests count as run last.

    SETTING                         MEAN APFDc  MEDIAN  NEW ONLY  MEAN APFD  MEAN WAIT  MEDIAN WAIT  MEAN RANK
    budget=1s+longest   0.625 (0.625 to 0.625)   0.625     0.625      0.750      3.0 s        3.0 s        1.0
    budget=1s+shortest  0.375 (0.375 to 0.375)   0.375     0.375      0.250      4.0 s        4.0 s        2.0

    Mean APFDc: The share of a build's test time that is still to come when a failing test runs. Near 1,
      failures come first, and chance gives 0.5. In brackets is its 95% confidence interval.
    Median: The median APFDc.
    New only: The mean APFDc of the tests that were not already failing.
    Mean APFD: As APFDc, but it counts tests and ignores their durations.
    Mean wait: The test time until the first failing test has ended.
    Median wait: The median of the same.
    Mean rank: The place of the first failing test in the order.

    All failures
    This counts the tests that were already failing too, which are easy to catch.

    SETTING                    CAUGHT      TRUE RATE  FAILING BUILDS      PRECISION
    budget=1s+longest   0.0% (0 of 2)  0.0% to 65.8%   0.0% (0 of 2)  0.0% (0 of 3)
    budget=1s+shortest  0.0% (0 of 2)  0.0% to 65.8%   0.0% (0 of 2)  0.0% (0 of 3)

    Caught: The failing tests that ran.
    True rate: The 95% confidence interval of the share caught.
    Failing builds: Those in which at least one failing test ran.
    Precision: The runs that failed.
    ");
}

#[test]
fn all_policies_as_json_with_the_first_ones_decisions() {
    let folder = recorded();
    let answer = folder
        .run("replay --results r.csv --warmup 0.7 --recall 0.9 --decisions d.csv --format json")
        .json();
    let policies = answer["policies"].as_array().unwrap();
    assert_eq!(
        (
            policies.len(),
            &policies[0]["policy"],
            &answer["warmup_builds"]
        ),
        (18, &"default".into(), &4.into())
    );
    assert!(
        policies
            .iter()
            .all(|it| it["builds_without_promise"] == 2 && it["time_saved"]["value"] == 0.0)
    );
    assert_eq!(policies[0]["new_failures"]["test_recall"]["value"], 1.0);
    assert_snapshot!(fs::read_to_string(folder.folder.join("d.csv")).unwrap(), @"
    commit,target,selected
    b5,slow,true
    b5,'=skipped,true
    b5,quick,true
    b6,slow,true
    b6,'=skipped,true
    b6,quick,true
    ");
}

#[test]
fn settings_with_limits_of_their_own_as_csv() {
    let arguments =
        "replay --results r.csv --warmup 0.2 --policy longest --compare budget=1s+shortest";
    assert!(
        recorded()
            .run(arguments)
            .success()
            .contains("\nbudget=1s+shortest ")
    );
    let sheet = recorded().run(&format!("{arguments} --format csv"));
    let rows = csv::Reader::from_reader(sheet.success().as_bytes()).into_deserialize();
    let pick = |row: BTreeMap<String, String>| {
        ["policy", "budget_seconds", "time_saved.value"].map(|it| row[it].clone())
    };
    assert_eq!(
        rows.flatten().map(pick).collect::<Vec<_>>(),
        [["longest", "", "0.0"], ["shortest", "1.0", "0.55"]]
    );
}

#[test]
fn the_best_setting_at_each_recall_comes_with_its_lines() {
    // A quick test fails in every other build, and a slow one never does.
    let folder = Repo::from("rm -rf .git");
    let mut results = "commit,time,target,status,duration\n".to_owned();
    for build in 0..120 {
        let start = format!(
            "b{build},2024-01-01T{:02}:{:02}:00Z",
            build / 60,
            build % 60
        );
        let status = ["PASSED", "FAILED"][build % 2];
        results += &format!("{start},quick,{status},1\n{start},slow,PASSED,9\n");
    }
    folder.write("r.csv", results);
    let command = "replay --results r.csv --compare budget=2s --compare longest";
    assert_snapshot!(folder.show(command), @r#"
    exit 0
    --- stdout
    `budget=2s` is the cheapest way to catch 95% of the new failures: it caught 30 of 30, and saved
    90.0% of the test time.

    120 builds. Each setting learns from the first 60, and is judged on the other 60.

    The test time that each setting saves, and what it catches

    SETTING    TIME SAVED  NEW FAILURES CAUGHT  MEAN WAIT
    budget=2s       90.0%    100.0% (30 of 30)      1.0 s  best at 90%, 95%
    default          0.0%    100.0% (30 of 30)      1.0 s
    longest          0.0%    100.0% (30 of 30)     10.0 s

    Setting: `recall` skips the tests that are unlikeliest to fail, and aims to catch that share. Any
      other name is a limit, or a value of `--policy`. Most policies only order the tests, which
      shortens the wait and saves nothing. `timeouts` is never advised, since tapsel does not enforce
      them.
    Time saved: The share saved of the 10 min that the builds' tests took. A result that the file marks
      as cached costs nothing, so this is on top of any cache that the builds had.
    New failures caught: A failure is new if the test did not fail when it last ran, and caught if the
      test runs.
    Mean wait: The test time until the first failing test has ended, over the 30 builds with one.
      Skipped tests count as run last.

    To catch 90% of the new failures
    `budget=2s` saved the most, 90.0% on top of a cache. It caught 100.0%, and with 95% confidence its
    true rate is 88.6% to 100.0%. For `tapsel.toml`:
        budget = "2s"

    To catch 95% of the new failures
    `budget=2s` saved the most, 90.0% on top of a cache. It caught 100.0%, and with 95% confidence its
    true rate is 88.6% to 100.0%. For `tapsel.toml`:
        budget = "2s"

    To catch 99% of the new failures
    Skip nothing: 30 of the 60 builds judged broke a test, and it takes 100 to measure a rate of 99%.

    `--details` adds more tables, and `--html FILE` writes a page with charts.
    "#);

    let report = folder.run("replay --results r.csv --format json").json();
    let recalls = report["recalls"].as_array().unwrap().iter();
    let recalls: Vec<_> = recalls.map(|row| row["recall"].as_f64().unwrap()).collect();
    assert_eq!(recalls, [0.9, 0.95, 0.99]);
    assert_eq!(report["advice"]["choice"]["saved_against_affected"], 0.9);
}

#[test]
fn changes_steer_the_order() {
    let folder = recorded();
    let first = |path: &str| {
        folder.write(
            "c.csv",
            format!("commit,time,author,path\nb6,2024-01-06T00:00:00Z,ann,{path}\n"),
        );
        folder
            .run("replay --results r.csv --changes c.csv --warmup 0.9 --policy name-similarity --decisions d.csv")
            .success();
        fs::read_to_string(folder.folder.join("d.csv"))
            .unwrap()
            .lines()
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        [first("src/slow.c"), first("src/quick.c")],
        ["b6,slow,true", "b6,quick,true"]
    );
}

#[test]
fn bad_input_is_named() {
    let folder = recorded();
    folder.write("empty.csv", "commit,time,target,status,duration\n");
    folder.write(
        "c.csv",
        "commit,time,author,path\nother,2024-01-06T00:00:00Z,ann,a.c\n",
    );
    for (arguments, status, message) in [
        ("--results none.csv", 1, "none.csv"),
        ("--results empty.csv", 1, "has no results"),
        (
            "--results r.csv --decisions ./r.csv",
            2,
            "would overwrite an input",
        ),
        (
            "--results r.csv --decisions no/such/d.csv",
            1,
            "cannot write no/such/d.csv",
        ),
        ("--results r.csv --warmup 1", 2, "no build to judge"),
        ("--results r.csv --recall 95", 2, "like 0.95 or 95%"),
        ("--results r.csv --recall 0", 2, "above 0"),
        ("--results r.csv --recall NaN", 2, "like 0.95 or 95%"),
        ("--results r.csv --budget 20", 2, "with its unit"),
        ("--results r.csv --budget 0s", 2, "more than nothing"),
        (
            "--results r.csv --policy best",
            2,
            "choose from default, history-free",
        ),
        (
            "--results r.csv --policy trees:depth=3",
            2,
            "only cost, short, top, threshold, by",
        ),
        (
            "--results r.csv --policy default --changes c.csv",
            0,
            "the changes go unused",
        ),
        (
            "--results r.csv --policy default --max-distance 2",
            0,
            "no distances",
        ),
    ] {
        let outcome = folder.run(&format!("replay {arguments}"));
        assert!(
            outcome.status == Some(status) && outcome.stderr.contains(message),
            "{arguments}: {outcome}"
        );
    }
}
