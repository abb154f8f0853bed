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
    assert_snapshot!(studied().show("insights"), @"
    exit 0
    --- stdout
    7 changelists, 520574564f..931d7d8d0c, from 2024-01-01 to 2024-01-01. 4 tests at the last, and 11 stored
    results.

    How often tests are affected
    The tests of the last commit, by the share of the changelists that affect them.

    AFFECTED BY  TESTS  SHARE
    never            0   0.0%
    up to 1%         0   0.0%
    1 to 5%          0   0.0%
    5 to 10%         0   0.0%
    10 to 25%        1  25.0%
    25 to 50%        1  25.0%
    over 50%         2  50.0%

    Tests that never fail
    The tests that have results. A flaky one both passed and failed on the same inputs.

    RECORD             TESTS  SHARE
    never failed           1  33.3%
    passed and failed      1  33.3%
    flaky                  1  33.3%
    always failed          0   0.0%

    Outcomes for each changelist
    The tests that each changelist affects, by their result on the inputs that it left.

    OUTCOME  IN ALL  CHANGELISTS WITH ANY
    failed        3                     3
    flaky         1                     1
    passed        4                     3
    unknown       5                     3

    Distance
    From a changelist to each test that it affects, and from the nearest suspect to each test that broke or was
    fixed. If transitions are nearer than pairs, a cutoff is cheap.

    OF                      COUNT  MEDIAN  NINE IN TEN WITHIN  FARTHEST
    all pairs                  13       2                   4         4
    all transitions             3       2                   4         4
    without flakes              3       2                   4         4
    with a certain culprit      2       2                   4         4

    Chance that a changelist leads to a transition, by file churn
    By the most changes to one of its files in the 56 days up to it.

    CHANGES  CHANGELISTS  WITH A TRANSITION        CHANCE
    1                  4                  2  50.0% ±50.0%
    2 to 3             1                  1        100.0%

    Chance that a changelist leads to a transition, by number of authors
    By the most authors of one of its files in the 56 days up to it.

    AUTHORS  CHANGELISTS  WITH A TRANSITION        CHANCE
    1                  5                  3  60.0% ±48.0%

    Chance that a changelist leads to a transition, by file type
    It counts for each type that it touches.

    TYPE      CHANGELISTS  WITH A TRANSITION        CHANCE
    C or C++            4                  2  50.0% ±50.0%
    a header            1                  1        100.0%

    Chance that a changelist leads to a transition, by author
    The busiest authors. This tells more of the code they work on than of them.

    AUTHOR    CHANGELISTS  WITH A TRANSITION        CHANCE
    author 2            4                  2  50.0% ±50.0%
    author 1            1                  1        100.0%

    Files that pull in the most test time
    Each affected test is charged to the nearest changed file.

    NAME                                            CHANGELISTS  TEST RUNS  TEST TIME  SHARE
    base/strings.h                                            2          6      6.0 s  46.2%
    net/http.cc                                               2          4      4.0 s  30.8%
    app/fixtures/<img src=x onerror=alert(1)>.json            1          1      1.0 s   7.7%
    app/server.cc                                             1          1      1.0 s   7.7%
    net/http_test.cc                                          1          1      1.0 s   7.7%

    Targets that pull in the most test time
    Each affected test is charged to the first rule on the way from that file.

    NAME             CHANGELISTS  TEST RUNS  TEST TIME  SHARE
    //base:strings             2          6      6.0 s  46.2%
    //net:http                 2          4      4.0 s  30.8%
    //app:server               1          1      1.0 s   7.7%
    //app:smoke                1          1      1.0 s   7.7%
    //net:http_test            1          1      1.0 s   7.7%

    Tests that pull in the most test time
    A test costs a run for each changelist that affects it.

    NAME                 CHANGELISTS  TEST RUNS  TEST TIME  SHARE
    //app:server_test              5          5      5.0 s  38.5%
    //net:http_test                5          5      5.0 s  38.5%
    //base:strings_test            2          2      2.0 s  15.4%
    //app:smoke                    1          1      1.0 s   7.7%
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
    2 changelists, 520574564f..3f787714b0, from 2024-01-01 to 2024-01-01. 4 tests at the last, and 0 stored
    results.
    With no results, this shows only what changes affect. For what breaks tests, record some with `tapsel test` or
    `tapsel results import`.

    How often tests are affected
    The tests of the last commit, by the share of the changelists that affect them.

    AFFECTED BY  TESTS  SHARE
    never            1  25.0%
    up to 1%         0   0.0%
    1 to 5%          0   0.0%
    5 to 10%         0   0.0%
    10 to 25%        0   0.0%
    25 to 50%        3  75.0%
    over 50%         0   0.0%

    Outcomes for each changelist
    The tests that each changelist affects, by their result on the inputs that it left.

    OUTCOME  IN ALL  CHANGELISTS WITH ANY
    failed        0                     0
    flaky         0                     0
    passed        0                     0
    unknown       3                     1

    Distance
    From a changelist to each test that it affects, and from the nearest suspect to each test that broke or was
    fixed. If transitions are nearer than pairs, a cutoff is cheap.

    OF         COUNT  MEDIAN  NINE IN TEN WITHIN  FARTHEST
    all pairs      3       3                   4         4

    Files that pull in the most test runs
    Each affected test is charged to the nearest changed file.

    NAME            CHANGELISTS  TEST RUNS   SHARE
    base/strings.h            1          3  100.0%

    Targets that pull in the most test runs
    Each affected test is charged to the first rule on the way from that file.

    NAME            CHANGELISTS  TEST RUNS   SHARE
    //base:strings            1          3  100.0%

    Tests that pull in the most test runs
    A test costs a run for each changelist that affects it.

    NAME                 CHANGELISTS  TEST RUNS  SHARE
    //app:server_test              1          1  33.3%
    //base:strings_test            1          1  33.3%
    //net:http_test                1          1  33.3%
    ");
}
