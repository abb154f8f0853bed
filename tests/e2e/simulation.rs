//! `tapsel replay A..B`: what it selects, and what that costs.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::Value;

use crate::repo::Repo;

/// Edits, a new test, a deleted one, a package that turns unsure and back, a flag, and a test that always runs.
const EVENTFUL: &str = r#"
put tapsel.toml 'always_run_tags = ["always"]'; commit
edit base/strings.h; commit
add net/BUILD 'sh_test(name = "canary", srcs = ["http.cc"], tags = ["always"])'; commit
edit base/strings.cc; commit
git rm -qr app; commit
edit docs/guide.md; commit
edit base/strings.h; commit
add net/BUILD 'load("@unknown//:defs.bzl", "more")
more()'; commit
edit base/strings.h; commit
git checkout -q HEAD~2 -- net/BUILD; commit
add .bazelrc 'build -c opt'; commit
edit base/strings.h; commit
edit docs/guide.md; commit
edit base/strings_test.cc; commit
edit docs/guide.md; commit"#;

/// The tests in order, each with whether it is selected.
type Choices = Vec<(String, bool)>;

/// By commit. Also returns the test runs that a replay counts when it makes no plans.
pub fn replayed(
    repo: &Repo,
    arguments: &str,
    name: &str,
    cut: &str,
) -> (BTreeMap<String, Choices>, u64) {
    let arguments = format!("replay {arguments} --cut {cut} --format json");
    repo.run(&format!("{arguments} --decisions ../decisions.csv"))
        .success();
    let mut plans: BTreeMap<String, Choices> = BTreeMap::new();
    for row in csv::Reader::from_path(repo.folder.join("../decisions.csv"))
        .unwrap()
        .into_deserialize()
    {
        let (commit, label, is_selected): (String, String, bool) = row.unwrap();
        plans.entry(commit).or_default().push((label, is_selected));
    }
    (
        plans,
        setting(&repo.run(&arguments).json(), name, cut)["test_runs"]
            .as_u64()
            .unwrap(),
    )
}

fn choices(plan: &Value) -> Choices {
    let part = |key: &'static str| {
        let tests = plan[key].as_array().unwrap().iter();
        tests.map(move |test| (test["label"].as_str().unwrap().to_owned(), key == "tests"))
    };
    part("tests").chain(part("deferred")).collect()
}

fn selected(plans: &BTreeMap<String, Choices>) -> u64 {
    plans
        .values()
        .flatten()
        .filter(|(_, is_selected)| *is_selected)
        .count() as u64
}

pub fn setting<'s>(replay: &'s Value, name: &str, cut: &str) -> &'s Value {
    let mut all = replay["settings"].as_array().unwrap().iter();
    all.find(|it| it["name"] == name && it["cut"] == cut)
        .unwrap_or_else(|| panic!("no {name} at {cut} in {replay}"))
}

#[test]
fn selections_equal_those_of_affected() {
    let repo = Repo::with(EVENTFUL);
    for (flags, name) in [
        ("", "affected"),
        ("--max-distance 2", "max-distance=2"),
        ("--policy random", "random"),
    ] {
        let (plans, runs) = replayed(&repo, &format!("HEAD~15..HEAD {flags}"), name, "commit");
        for commit in repo.sh("git rev-list HEAD~15..HEAD").lines() {
            let live = choices(
                &repo
                    .run(&format!("affected {commit}^! --format json {flags}"))
                    .json(),
            );
            assert_eq!(
                plans.get(commit).cloned().unwrap_or_default(),
                live,
                "{flags} at {commit}"
            );
        }
        assert!(
            runs > 15 && runs == selected(&plans),
            "{runs} runs with {flags}"
        );
    }
}

#[test]
fn selections_equal_those_of_milestone_cut() {
    for (size, flags, name) in [
        (3, "", "affected"),
        (1, "--max-distance 1", "max-distance=1"),
        (2, "--max-distance 2", "max-distance=2"),
    ] {
        let repo = Repo::with(&format!(
            "{EVENTFUL}\nadd tapsel.toml 'milestone.max_wait_milestones = 3'"
        ));
        let (plans, runs) = replayed(
            &repo,
            &format!("HEAD~12..HEAD {flags}"),
            name,
            &size.to_string(),
        );
        repo.run("milestone start HEAD~12").success();
        for back in (0..12).step_by(size).rev() {
            let (commit, cut) = (
                repo.id(&format!("HEAD~{back}")),
                format!("milestone cut HEAD~{back} --format json"),
            );
            let live = choices(&repo.run(&format!("{cut} {flags}")).json());
            assert_eq!(plans[&commit], live, "{flags} at HEAD~{back}");
            // The results of what ran settle its debts, as a completed run would a wildcard's.
            let ran = live
                .iter()
                .filter(|(_, is_selected)| *is_selected)
                .map(|(label, _)| format!("{label} SKIPPED"));
            repo.record(&commit, &ran.collect_vec());
        }
        assert_eq!(runs, selected(&plans));
    }
}

#[test]
fn selections_equal_live_ones_that_learn_from_their_results() {
    let edits = "for round in 1 2 3 4; do for file in base/strings.h net/http.cc base/strings.cc; do edit $file; commit; done; done";
    for (size, command) in [("commit", "affected @^!"), ("2", "milestone cut @")] {
        let (repo, flags) = (Repo::with(edits), "--budget 35s --policy last-failure");
        let ids = repo.sh("git rev-list --reverse HEAD");
        // The HTTP test is broken for a while, and the server's test is too slow for the budget beside it.
        let run = |position: usize, id: &str, plan: &Choices| {
            let rows = plan
                .iter()
                .filter(|(_, is_selected)| *is_selected)
                .map(|(label, _)| {
                    let status = if label.contains("http") && (4..8).contains(&position) {
                        "FAILED"
                    } else {
                        "PASSED"
                    };
                    format!(
                        "{id},2024-01-01T12:00:00Z,{label},{status},{}\n",
                        if label.contains("server") { 30 } else { 10 }
                    )
                });
            let text =
                "commit,time,target,status,duration\n".to_owned() + &rows.collect::<String>();
            repo.run_with_input("results import -", text.as_bytes())
                .success();
        };
        run(
            0,
            &repo.id("HEAD~12"),
            &choices(
                &repo
                    .run("affected --files base/strings.h --format json")
                    .json(),
            ),
        );
        repo.run("milestone start HEAD~12").success();
        let mut live = BTreeMap::new();
        for (position, id) in ids
            .lines()
            .enumerate()
            .step_by(size.parse().unwrap_or(1))
            .skip(1)
        {
            let plan = choices(
                &repo
                    .run(&format!(
                        "{} {flags} --format json",
                        command.replace('@', id)
                    ))
                    .json(),
            );
            run(position, id, &plan);
            live.insert(id.to_owned(), plan);
        }
        assert!(
            live.values().unique().count() > 1
                && live.values().flatten().any(|(_, is_selected)| !is_selected)
        );
        assert_eq!(
            replayed(
                &repo,
                &format!("{flags} --compare affected"),
                "affected",
                size
            )
            .0,
            live,
            "{command}"
        );
    }
}

#[test]
fn with_no_results_there_is_cost_alone() {
    let repo = Repo::with(
        "for file in base/strings.h net/http.cc docs/guide.md app/server.cc; do edit $file; commit; done",
    );
    assert_snapshot!(repo.show("replay"), @"
    exit 0
    --- stdout
    Running only the affected tests would have saved 62.5% of the test runs without a remote cache, and
    none with one, since Bazel then skips the others too.

    4 changelists, 520574564f..c24202ca01, from 2024-01-01 to 2024-01-01.
    No results are stored for these commits, so nothing shows what a setting would miss. Record some
    with `tapsel test` or `tapsel results import`, or try invented ones with `--simulate`.

    The test runs that each setting saves

    SETTING            SAVED WITH A CACHE  SAVED WITH NO CACHE  TEST RUNS
    max-distance=1                 100.0%               100.0%          0
    max-distance=2                  50.0%                81.2%          3
    affected, cut due               50.0%                81.2%          3
    max-distance=3                  16.7%                68.8%          5
    affected                         0.0%                62.5%          6
    everything                       0.0%                 0.0%         16

    Setting: `everything` runs every test, and `affected` those that a changelist can affect.
      `max-distance` skips those that are more dependency edges away. `cut` tests many changelists
      together, in milestones.
    Saved with a cache: The share saved of the 6 runs that the affected tests take. A remote cache
      already skips the others.
    Saved with no cache: The share saved of the 16 runs that every test at each commit takes.

    `--details` adds more tables, and `--html FILE` writes a page with charts.
    ");
    assert_snapshot!(repo.run("replay HEAD~2 --compare max-distance=9 --format csv").success(), @"
    name,cut,family,max_distance,simulated,rounds,test_runs,test_seconds,saved_against_affected,saved_against_everything,findings
    everything,commit,everything,,false,2,8,,-7.0,0.0,
    affected,commit,affected,,false,1,1,,0.0,0.875,
    max-distance=9,commit,distance,9,false,1,1,,0.0,0.875,
    ");
}

#[test]
fn the_due_rule_follows_the_settings() {
    let repo = Repo::with("for round in 1 2 3 4 5 6; do edit base/strings.h; commit; done");
    let rounds = |settings: &str| {
        repo.write("tapsel.toml", format!("[milestone]\n{settings}"));
        setting(&repo.run("replay --format json").json(), "affected", "due")["rounds"]
            .as_u64()
            .unwrap()
    };
    // With no durations, the three tests are taken for 33 seconds of work.
    let all = [
        "",
        "max_changelists = 2",
        "max_work = '33s'",
        "max_work = '34s'",
        "max_risk = 0.01",
    ]
    .map(rounds);
    assert_eq!(all, [1, 3, 6, 1, 6]);
}

#[test]
fn a_shallow_clone_replays_what_it_has() {
    let mut repo = Repo::with("for round in 1 2 3 4; do edit base/strings.h; commit; done");
    repo.sh("git clone -q --depth 3 file://$PWD ../shallow");
    repo.folder = repo.folder.with_file_name("shallow");
    let replay = repo.run("replay --format json").json();
    assert!(replay["changelists"] == 2 && setting(&replay, "affected", "commit")["test_runs"] == 6);
}

#[test]
fn bad_input_is_named() {
    let repo = Repo::with("edit base/strings.h; commit");
    for (arguments, status, message) in [
        ("replay HEAD..HEAD", 1, "no changelist to look at"),
        ("replay HEAD..HEAD~1", 1, "is the later of the two"),
        ("replay nowhere..HEAD", 1, "nowhere"),
        ("replay --cut 0", 2, "a time like 2h"),
        ("replay --cut 0s", 2, "a time like 2h"),
        ("replay --workers 0", 2, "--workers"),
        ("replay --seed 1", 2, "--simulate"),
        ("replay --compare max-distance=0", 2, "from 1"),
        ("replay --compare budget=5", 2, "with its unit"),
        ("replay --compare best", 2, "choose from default"),
        (
            "replay HEAD~1..HEAD --results r.csv",
            2,
            "cannot be used with",
        ),
        ("replay --changes c.csv", 2, "--results"),
        (
            "replay --recall 0.9",
            0,
            "only a distance or a budget defers any test",
        ),
        (
            "replay --html no/such/page.html",
            1,
            "a directory that exists",
        ),
        ("insights --html base", 1, "the name of a file"),
        ("insights HEAD", 1, "no changelist to look at"),
    ] {
        let outcome = repo.run(arguments);
        assert!(
            outcome.status == Some(status) && outcome.stderr.contains(message),
            "{arguments}: {outcome}"
        );
    }
}
