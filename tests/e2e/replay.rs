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
    assert_snapshot!(recorded().show("replay --results r.csv --warmup 0.2 --policy shortest --compare longest --budget 1s"), @"
    exit 0
    --- stdout
    Judged 5 builds, after learning from 1.

    All failures
    2 in 2 builds. ± reaches the farther end of an interval of 95%.

    POLICY           APFDc   APFD  FIRST AT  RANK  TEST RECALL  CHANGE RECALL  PRECISION    TIME SAVED
    shortest  0.375 ±0.000  0.250     4.0 s   2.0  0.0% ±65.8%           0.0%       0.0%  55.0% ±36.0%
    longest   0.625 ±0.000  0.750     3.0 s   1.0  0.0% ±65.8%           0.0%       0.0%  55.0% ±36.0%

    New failures
    2 in 2 builds. ± reaches the farther end of an interval of 95%.

    POLICY           APFDc   APFD  FIRST AT  RANK  TEST RECALL  CHANGE RECALL  PRECISION    TIME SAVED
    shortest  0.375 ±0.000  0.250     4.0 s   2.0  0.0% ±65.8%           0.0%       0.0%  55.0% ±36.0%
    longest   0.625 ±0.000  0.750     3.0 s   1.0  0.0% ±65.8%           0.0%       0.0%  55.0% ±36.0%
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
