//! `tapsel insights`

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::repo::Repo;

/// Names that would be markup, a formula, or a command to a terminal.
pub const AUTHOR: &str = "=1+1 &amp; \"Eve\" 'x'";
pub const FILE: &str = "app/fixtures/<img src=x onerror=alert(1)>.json";

/// A far change breaks the server's test and a near one mends it. Later the HTTP test flakes, and then breaks unseen.
pub fn studied() -> Repo {
    let repo = Repo::with("");
    repo.write("../author", AUTHOR);
    repo.write("../file", FILE);
    repo.sh(r#"edit base/strings.h; GIT_AUTHOR_EMAIL=eve@example.com GIT_AUTHOR_NAME="$(<../author)" commit
        edit app/server.cc; commit; edit net/http.cc; commit; files "$(<../file)"; commit
        edit base/strings.h; commit; edit net/http.cc; commit; edit net/http_test.cc; commit"#);
    repo.record(
        "HEAD~7",
        &[
            "//base:strings_test PASSED",
            "//net:http_test PASSED",
            "//app:server_test PASSED",
        ],
    );
    repo.record(
        "HEAD~6",
        &[
            "//base:strings_test PASSED",
            "//net:http_test PASSED",
            "//app:server_test FAILED",
        ],
    );
    repo.record(
        "HEAD~5",
        &[
            "//app:server_test PASSED",
            "//base:strings_test FAILED dirty",
        ],
    );
    repo.record(
        "HEAD~4",
        &["//net:http_test FLAKY", "//app:server_test PASSED"],
    );
    repo.record("HEAD~1", &["//net:http_test FAILED"]);
    repo.record("HEAD", &["//net:http_test FAILED"]);
    repo
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[key].clone())
        .collect()
}

#[test]
fn the_whole_study() {
    assert_snapshot!(studied().show("insights --details"), @"
    exit 0
    --- stdout
    If `//app:server` did not depend on `//net:http`, that would have spared 30.8% of the 13 s of test
    time that these changelists needed.

    7 changelists, 520574564f..931d7d8d0c, from 2024-01-01 to 2024-01-01. The last has 4 tests. The
    store has 11 results for them.

    Dependencies worth removing
    Each is the only way by which some changelists reached some tests. Whether the code can do without
    it is for you to judge. Savings overlap, so do not add them up.

    TARGET -> DEPENDENCY  SPARED  TEST TIME  RUNS  CHANGELISTS  DECLARED AT
    //app:server           30.8%      4.0 s     4            4  app/BUILD:1
      -> //net:http
    //net:http             30.8%      4.0 s     4            2  net/BUILD:1
      -> //base:strings

    Spared: The share of the 13 s of test time that these changelists needed. It is saved with a remote
      cache too, since the tests' inputs no longer change.
    Changelists: How many those runs come from.

    Files that cost the most
    Each run of an affected test is put down to the nearest changed file.

    FILE                                            SHARE  TEST TIME  RUNS  CHANGELISTS
    base/strings.h                                  46.2%      6.0 s     6            2
    net/http.cc                                     30.8%      4.0 s     4            2
    app/fixtures/<img src=x onerror=alert(1)>.json   7.7%      1.0 s     1            1
    app/server.cc                                    7.7%      1.0 s     1            1
    net/http_test.cc                                 7.7%      1.0 s     1            1

    Share: Of the 13 s of test time that these changelists needed.
    Changelists: How many those runs come from.

    Targets that cost the most
    Each run of an affected test is put down to the first rule on the way from the nearest changed file.

    TARGET           SHARE  TEST TIME  RUNS  CHANGELISTS
    //base:strings   46.2%      6.0 s     6            2
    //net:http       30.8%      4.0 s     4            2
    //app:server      7.7%      1.0 s     1            1
    //app:smoke       7.7%      1.0 s     1            1
    //net:http_test   7.7%      1.0 s     1            1

    Share: Of the 13 s of test time that these changelists needed.
    Changelists: How many those runs come from.

    Tests that cost the most
    A test costs a run for each changelist that affects it.

    TEST                 SHARE  TEST TIME  RUNS  CHANGELISTS
    //app:server_test    38.5%      5.0 s     5            5
    //net:http_test      38.5%      5.0 s     5            5
    //base:strings_test  15.4%      2.0 s     2            2
    //app:smoke           7.7%      1.0 s     1            1

    Share: Of the 13 s of test time that these changelists needed.
    Changelists: How many those runs come from.

    How often tests are affected
    The tests of the last commit, by the share of the changelists that affect them.

    AFFECTED BY           TESTS
    never         0.0% (0 of 4)
    up to 1%      0.0% (0 of 4)
    1 to 5%       0.0% (0 of 4)
    5 to 10%      0.0% (0 of 4)
    10 to 25%    25.0% (1 of 4)
    25 to 50%    25.0% (1 of 4)
    over 50%     50.0% (2 of 4)

    Tests that never fail
    The tests that have results. A flaky one both passed and failed on the same inputs.

    RECORD                      TESTS
    never failed       33.3% (1 of 3)
    passed and failed  33.3% (1 of 3)
    flaky              33.3% (1 of 3)
    always failed       0.0% (0 of 3)

    How the affected tests came out
    The tests that each changelist affects, by their result on the inputs that it left. The result is
    unknown if the test never ran on those.

    OUTCOME   AFFECTED TESTS  CHANGELISTS WITH ANY
    failed   23.1% (3 of 13)        42.9% (3 of 7)
    flaky     7.7% (1 of 13)        14.3% (1 of 7)
    passed   30.8% (4 of 13)        42.9% (3 of 7)
    unknown  38.5% (5 of 13)        42.9% (3 of 7)

    How far tests are from the change
    A test's distance is the fewest dependency edges from a changed file to it. It counts once for each
    changelist that affects it. A test that broke or was fixed is measured from the nearest suspect,
    which is a changelist that affected it since its last result. If those tests are nearer than the
    others, `--max-distance` misses little.

    OF                MEDIAN  NINE IN TEN WITHIN  FARTHEST  COUNT
    affected tests         2                   4         4     13
    broken or fixed        2                   4         4      3
    with flakes too        2                   4         4      3
    with one suspect       2                   4         4      2

    What breaks or fixes tests, by file churn
    A changelist goes by the most changes to one of its files in the 56 days up to it.

    CHANGES   BROKE OR FIXED       TRUE RATE
    1         50.0% (2 of 4)  0.0% to 100.0%
    2 to 3   100.0% (1 of 1)               -

    Broke or fixed: Of the changelists whose tests have results, those that were the nearest to a test
      that then broke or was fixed.
    True rate: The 95% confidence interval of that share.

    What breaks or fixes tests, by number of authors
    A changelist goes by the most authors of one of its files in the 56 days up to it.

    AUTHORS  BROKE OR FIXED        TRUE RATE
    1        60.0% (3 of 5)  12.0% to 100.0%

    Broke or fixed: Of the changelists whose tests have results, those that were the nearest to a test
      that then broke or was fixed.
    True rate: The 95% confidence interval of that share.

    What breaks or fixes tests, by file type
    A changelist counts for each type that it touches.

    TYPE       BROKE OR FIXED       TRUE RATE
    C or C++   50.0% (2 of 4)  0.0% to 100.0%
    a header  100.0% (1 of 1)               -

    Broke or fixed: Of the changelists whose tests have results, those that were the nearest to a test
      that then broke or was fixed.
    True rate: The 95% confidence interval of that share.

    What breaks or fixes tests, by author
    The busiest authors. This tells more of the code they work on than of them.

    AUTHOR     BROKE OR FIXED       TRUE RATE
    author 2   50.0% (2 of 4)  0.0% to 100.0%
    author 1  100.0% (1 of 1)               -

    Broke or fixed: Of the changelists whose tests have results, those that were the nearest to a test
      that then broke or was fixed.
    True rate: The 95% confidence interval of that share.
    ");
}

#[test]
fn outcomes_and_distances() {
    let study = studied().run("insights --format json").json();
    assert_eq!(
        column(&study["outcomes"], "affected"),
        json!([3, 1, 2, 1, 3, 2, 1])
    );
    assert_eq!(
        column(&study["outcomes"], "failed"),
        json!([1, 0, 0, 0, 0, 1, 1])
    );
    assert_eq!(
        column(&study["outcomes"], "unknown"),
        json!([0, 0, 0, 1, 3, 1, 0])
    );
    assert_eq!(column(&study["distances"], "pairs"), json!([2, 5, 4, 2]));
    assert_eq!(
        column(&study["distances"], "without_flakes"),
        json!([0, 2, 0, 1])
    );
    assert_eq!(
        column(&study["distances"], "with_certain_culprit"),
        json!([0, 1, 0, 1])
    );
}

#[test]
fn authors_are_numbered_unless_asked_for() {
    let repo = studied();
    let all = ["table --html ../page.html", "json", "csv"]
        .map(|it| repo.run(&format!("insights --format {it}")).stdout);
    let all = all.concat() + &repo.sh("cat ../page.html");
    assert!(all.contains("author 2") && !all.contains("Eve") && !all.contains("example.com"));
    let named = repo.run("insights --names --format json").json();
    assert!(
        named["by_author"][1]["name"]
            .as_str()
            .unwrap()
            .ends_with("<eve@example.com>")
    );
}

#[test]
fn names_stay_text() {
    let repo = studied();
    let sheet = repo.run("insights --names --format csv --html ../page.html");
    let rows: Vec<[String; 4]> = csv::Reader::from_reader(sheet.success().as_bytes())
        .deserialize()
        .flatten()
        .collect();
    assert!(
        rows.iter()
            .any(|[table, row, ..]| table == "by_author" && row.starts_with("'=1+1 &amp; \"Eve\""))
    );
    assert!(rows.contains(&["costly_files", FILE, "test_runs", "1"].map(String::from)));
    assert!(rows.contains(&["summary", "", "changelists", "7"].map(String::from)));
    let page = repo.sh("cat ../page.html");
    assert!(
        page.contains("img src=x onerror") && !page.contains("<img") && !page.contains("<eve@")
    );
}

#[test]
fn with_no_results_it_shows_what_is_affected() {
    assert_snapshot!(Repo::with("edit base/strings.h; commit; edit docs/guide.md; commit").show("insights"), @"
    exit 0
    --- stdout
    If `//net:http` did not depend on `//base:strings`, that would have spared 66.7% of the 3 test runs
    that these changelists needed.

    2 changelists, 520574564f..3f787714b0, from 2024-01-01 to 2024-01-01. The last has 4 tests. The
    store has 0 results for them.
    With no results, every test counts the same and nothing shows what breaks them. Record some with
    `tapsel test` or `tapsel results import`.

    Dependencies worth removing
    Each is the only way by which some changelists reached some tests. Whether the code can do without
    it is for you to judge. Savings overlap, so do not add them up.

    TARGET -> DEPENDENCY  SPARED  RUNS  CHANGELISTS  DECLARED AT
    //net:http             66.7%     2            1  net/BUILD:1
      -> //base:strings
    //app:server           33.3%     1            1  app/BUILD:1
      -> //net:http

    Spared: The share of the 3 test runs that these changelists needed. It is saved with a remote cache
      too, since the tests' inputs no longer change.
    Changelists: How many those runs come from.

    Files that cost the most
    Each run of an affected test is put down to the nearest changed file.

    FILE             SHARE  RUNS  CHANGELISTS
    base/strings.h  100.0%     3            1

    Share: Of the 3 test runs that these changelists needed.
    Changelists: How many those runs come from.

    `--details` adds more tables, and `--html FILE` writes a page with charts.
    ");
}
