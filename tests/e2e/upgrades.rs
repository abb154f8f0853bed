//! A store of each format that has been released must open whole.

use insta::assert_snapshot;

use crate::repo::{Repo, testdata};

/// The stores hold these commits. In each, a cut with `--max-distance 3 --key job` was half run.
const HISTORY: &str = "edit base/strings.h; commit";

#[test]
fn each_released_store_opens_whole() {
    for file in std::fs::read_dir(testdata("stores")).unwrap() {
        let repo = Repo::with(HISTORY);
        repo.write(
            ".git/tapsel-store/store.sqlite",
            std::fs::read(file.unwrap().path()).unwrap(),
        );
        repo.sh("edit app/smoke.sh; commit");
        let commands = [
            "results export",
            "milestone status",
            "milestone cut --key job",
            "milestone cut --format table",
        ];
        insta::allow_duplicates! {
            assert_snapshot!(commands.map(|arguments| repo.run(arguments).success().to_owned()).join("\n"), @"
            commit,time,target,status,duration,invocation,attempt,cached,dirty,edits,branch,base,configuration,distance,reached_by
            630c633ae37abacce4139d49b525d835ff40569a,2024-01-01T13:00:00.5Z,//base:strings_test,FAILED,1.5,i1,2,false,false,,main,520574564fcfbda5f76cabcc6530131a53fdeac8,k8,2,1
            630c633ae37abacce4139d49b525d835ff40569a,2024-01-01T14:00:00Z,//net:http_test,PASSED,,i2,,true,true,e1,,,,,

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
