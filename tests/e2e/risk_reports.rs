//! What `risk`, `train` and `why` say about recorded results.

use insta::assert_snapshot;

use crate::repo::Repo;
use crate::risk::{import, is_odd, named};

/// Sixty tested commits, and one more to judge. Every third is to `net/http.cc`, under four addresses of three people,
/// and half of those break a test.
fn busy() -> Repo {
    let repo = Repo::with(
        r#"put .mailmap '<p0@x.org> <p3@x.org>'; commit
        for n in $(seq 0 59); do
          if [ $((n % 3)) = 0 ]; then edit net/http.cc; else edit base/strings.cc; fi
          git commit -qam "$n" --author "p <p$((n % 3 ? 9 : n / 3 % 4))@x.org>"
        done
        edit net/http.cc docs/guide.md; commit"#,
    );
    let commits = repo.sh("git rev-list --reverse HEAD~61..HEAD~1");
    import(
        &repo,
        commits.lines().map(String::from).enumerate(),
        |hour| hour % 6 == 0,
    );
    repo
}

#[test]
fn advice_with_rates_and_their_counts() {
    let repo = busy();
    assert_snapshot!(repo.show("risk HEAD~1"), @"
    exit 0
    --- stdout
    This change to 2 files affects 2 of 4 tests, about 2.0 min of test time.
    Too few tested changes were like it to give a rate. Overall, changes broke a test 17% of the time here (10 of 60).

    Files
      net/http.cc: 21 changes by 4 authors in 56 days; changes to it broke a test 50% of the time here (10 of 20), against 17% overall. Many hands have been in it, so ask one of them to review.
      docs/guide.md: 1 change by 1 author in 56 days.

    Tests to run first
      //app:server_test: at distance 3 from net/http.cc; failed 3 of its last 20 runs.
      //net:http_test: at distance 2 from net/http.cc.
    ");
    assert_snapshot!(repo.show("risk --files base/strings.cc --format markdown"), @"
    exit 0
    --- stdout
    ### Test risk

    This change to 1 file affects 3 of 4 tests, about 3.0 min of test time. It is safer than most: changes like this broke a test 0% of the time here (0 of 25), against 17% overall (10 of 60).

    **Files**

    - `base/strings.cc`: 40 changes by 1 author in 56 days; changes to it broke a test 0% of the time here (0 of 40), against 17% overall.

    **Tests to run first**

    - `//app:server_test`: at distance 4 from `base/strings.cc`; failed 3 of its last 20 runs.
    - `//base:strings_test`: at distance 2 from `base/strings.cc`.
    - `//net:http_test`: at distance 3 from `base/strings.cc`.
    ");
    let answer = repo.run("risk HEAD~1 --format json").json();
    let expected =
        serde_json::json!({"of": "file", "changes": 20, "broke": 10, "rate": 0.5, "level": "high"});
    assert_eq!(
        (
            &answer["files"][0]["history"],
            &answer["overall"]["changes"]
        ),
        (&expected, &60.into())
    );
}

#[test]
fn advice_states_no_rate_without_history() {
    let repo = Repo::with("edit base/strings.h");
    assert_snapshot!(repo.show("risk HEAD"), @"
    exit 0
    --- stdout
    This change to 1 file affects 3 of 4 tests.
    Its chance of breaking a test is not known yet: that takes 20 tested changes, and there are 0.

    Files
      base/strings.h: no changes in 56 days.

    Tests to run first
      //base:strings_test: at distance 2 from base/strings.h.
      //net:http_test: at distance 3 from base/strings.h.
      //app:server_test: at distance 4 from base/strings.h.
    ");
    assert!(repo.run("risk HEAD --format json").json()["overall"].is_null());
}

#[test]
fn a_path_stays_text() {
    let repo = Repo::with("");
    repo.write("app/fixtures/`a``\n# @all <b>\u{1b}[2J", "");
    assert!(
        repo.run("risk HEAD --format markdown")
            .success()
            .contains("\n- ``` app/fixtures/`a`` # @all <b> [2J ```: ")
    );
    assert!(!repo.run("risk HEAD").success().contains(['\u{1b}']));
}

#[test]
fn why_shows_what_the_results_add() {
    let repo = Repo::with("edit base/strings.h");
    import(&repo, named(0..3), is_odd);
    assert_snapshot!(repo.show("why //app:server_test HEAD"), @"
    exit 0
    --- stdout
    //app:server_test is at distance 4 (source)

      0  base/strings.h     changed
      1  //base:strings     cc_library (base/BUILD:1)
      2  //net:http         cc_library (net/BUILD:1)
      3  //app:server       cc_library (app/BUILD:1)
      4  //app:server_test  cc_test (app/BUILD:2)

    Its riskiest changed file is base/strings.h: a header, with no changes in 56 days.

    Its score is 0.56. It is number 2 of 3 tests.
    Compared with a typical affected test, its chance of failure for each second is multiplied by:

       x 14.93  its past failures: 1 in the last 3 runs
       x  1.30  failures in its package
       x  0.95  its sources are further from the changed directories
       x  0.92  it is reached through libraries that many others use
       x  0.88  its sources are named less like the changed files
       x  0.77  distance, and how many changed files reach it
       x  0.59  how its path resembles the changed paths
       x  0.50  how its name resembles the changed files'
    ");
    assert!(
        repo.run("why //net:http_test HEAD --budget 1m")
            .success()
            .contains("of 3 tests, and is deferred")
    );
}

#[test]
fn train_reports_quality_and_signals() {
    let repo = busy();
    assert_snapshot!(repo.show("train"), @"
    exit 0
    --- stdout
    Learnt from 180 results of 3 tests, in 60 builds of which 10 had a failure.
    Judged on the last 18 complete builds, each planned from those before it.

    How early failures come
    Over the 3 builds in which a test failed. Skipped tests count as run last.

    SETTING                   MEAN APFDc  MEDIAN  NEW ONLY  MEAN APFD  MEAN WAIT  MEDIAN WAIT  MEAN RANK
    default       0.833 (0.833 to 0.833)   0.833     0.833      0.833    1.0 min      1.0 min        1.0
    shortest      0.833 (0.833 to 0.833)   0.833     0.833      0.833    1.0 min      1.0 min        1.0
    last-failure  0.833 (0.833 to 0.833)   0.833     0.833      0.833    1.0 min      1.0 min        1.0
    history-free  0.500 (0.500 to 0.500)   0.500     0.500      0.500    2.0 min      2.0 min        2.0

    Mean APFDc: The share of a build's test time that is still to come when a failing test runs. Near 1,
      failures come first, and chance gives 0.5. In brackets is its 95% confidence interval.
    Median: The median APFDc.
    New only: The mean APFDc of the tests that were not already failing.
    Mean APFD: As APFDc, but it counts tests and ignores their durations.
    Mean wait: The test time until the first failing test has ended.
    Median wait: The median of the same.
    Mean rank: The place of the first failing test in the order.

    Recalls
    What --recall would have done. Until there are enough failures to promise it, it skips nothing.

    RECALL                    CAUGHT  OF NEW FAILURES  TIME SAVED  BUILDS WITH A PROMISE
       0.8  100.0% (43.8% to 100.0%)           100.0%        0.0%                      0
       0.9  100.0% (43.8% to 100.0%)           100.0%        0.0%                      0
      0.95  100.0% (43.8% to 100.0%)           100.0%        0.0%                      0
      0.99  100.0% (43.8% to 100.0%)           100.0%        0.0%                      0

    Caught: The share of the failing tests that ran. In brackets is its 95% confidence interval.

    Signals
    What each multiplies the chance of a test that failed by, against the others of its build.

     FACTOR  SIGNAL
    x 20.99  its past failures
     x 4.55  past failures with these files or this author
     x 1.43  failures in its package
     x 0.63  how its path resembles the changed paths
     x 0.56  how its name resembles the changed files'

    Shortcuts
    What was found on earlier builds and held on later ones. Each takes --policy to turn on.

    POLICY        FOUND
    safe-changes  nothing
    pairs         0 pairs
    timeouts      0 tests
    ");
    let answer = repo.run("train --format json").json();
    let area = |policy: usize| {
        answer["orders"][policy]["all_failures"]["apfdc"]["value"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(
        (&answer["results"], &answer["validation_builds"]),
        (&180.into(), &18.into())
    );
    assert!(
        area(0) > 0.8 && answer["signals"][0]["signal"] == "failures",
        "{answer}"
    );
}

#[test]
fn train_needs_results_but_no_failures_and_no_repository() {
    let mut folder = Repo::from("rm -rf .git");
    folder.variables.push(("TAPSEL_STORE", "store".into()));
    let outcome = folder.run("train");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("has no results to learn from"),
        "{outcome}"
    );
    import(&folder, named(0..2), |_| false);
    assert!(
        folder
            .run("train")
            .success()
            .contains("With no failure to fit")
    );
}

#[test]
fn a_test_named_all_is_no_unsure_package() {
    let repo = Repo::with("put p/BUILD 'sh_test(name = \"all\")'; commit");
    let advice = repo.run("risk HEAD~1 --format json").json();
    assert_eq!(
        (&advice["affected_tests"], &advice["unsure_packages"]),
        (&1.into(), &0.into())
    );
}
