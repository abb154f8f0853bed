//! A store of each format that has been released must open whole.

use insta::assert_snapshot;

use crate::repo::{Repo, testdata};

const FORMATS: [u32; 1] = [1];
/// The commits that the stores are about.
const HISTORY: &str = "edit base/strings.h; commit";

fn with_store(name: &str) -> Repo {
    let repo = Repo::with(HISTORY);
    let store = std::fs::read(testdata("stores").join(name)).unwrap();
    repo.write(".git/tapsel-store/store.sqlite", store);
    repo
}

/// In the store, a cut with these flags and no key was run to its end, and `//base:strings_test` failed.
#[test]
fn the_retry_of_a_released_red_milestone_gets_its_plan() {
    let flags = "--max-distance 3 --only //... --only -//app:smoke --policy last-failure:window=10 --max-wait 36500d";
    let repo = with_store("1-red-milestone.sqlite");
    let retry = repo.run(&format!("milestone cut {flags}"));
    assert_eq!(retry.success(), "//base:strings_test\n//net:http_test\n");
    assert!(
        retry.stderr.contains("milestone 1 was already cut"),
        "{retry}"
    );

    // Other flags catch up on what was deferred, and the failure stands.
    assert_eq!(repo.run("milestone cut").success(), "//app:server_test\n");
    repo.record("HEAD", &["//app:server_test PASSED"]);
    let status = repo.run("milestone status --format json").json();
    assert_eq!(status["red"][0]["label"], "//base:strings_test");
    assert!(status["green"].is_null());
}

/// In each store, a cut with `--max-distance 3 --key job` was half run.
#[test]
fn each_released_store_opens_whole() {
    for format in FORMATS {
        let repo = with_store(&format!("{format}.sqlite"));
        repo.sh("edit app/smoke.sh; commit");
        let commands = [
            "results export",
            "milestone status",
            "milestone cut --key job",
            "milestone cut --format table",
        ];
        insta::allow_duplicates! {
            assert_snapshot!(commands.map(|arguments| repo.run(arguments).success().to_owned()).join("\n"), @"
            commit,time,target,status,duration,invocation,attempt,cached,dirty,edits,branch,base,configuration,distance,reached_by,relevance
            630c633ae37abacce4139d49b525d835ff40569a,2024-01-01T13:00:00.5Z,//base:strings_test,FAILED,1.5,i1,2,false,false,,main,520574564fcfbda5f76cabcc6530131a53fdeac8,k8,2,1,
            630c633ae37abacce4139d49b525d835ff40569a,2024-01-01T14:00:00Z,//net:http_test,PASSED,,i2,,true,true,e1,,,,,,

            Milestone 1 at 630c633ae3, 2027-01-02 09:21 UTC: 2 tests planned, 1 deferred

            Green: no recent commit is known to be

            Running: 0 shards
            MILESTONE  SHARD  STARTED           STATE
                    1  1/2    2027-01-02 09:21  exit 0

            Red: 1 test
            TEST                 SINCE             FIRST FAILURE  LAST PASS
            //base:strings_test  2024-01-01 13:00  630c633ae3

            Owed: 2 tests and 3 other targets
            TARGET             SINCE             WAITED  COMMIT
            //app:server_test  2027-01-02 09:21       0  630c633ae3
            //net:http_test    2027-01-02 09:21       0  630c633ae3
            //app:server       2027-01-02 09:21       0  630c633ae3
            //base:strings     2027-01-02 09:21       0  630c633ae3
            //net:http         2027-01-02 09:21       0  630c633ae3

            //base:strings_test
            //net:http_test

            TEST               DISTANCE  SCORE  WAITED  COMMIT      CAUSE
            //app:smoke               1   1.00       0  83a09511e0  app/smoke.sh
            //app:server_test         4   0.07       1  630c633ae3  base/strings.h
            //net:http_test           3   0.04       1  630c633ae3  base/strings.h
            ");
        }
    }
}
