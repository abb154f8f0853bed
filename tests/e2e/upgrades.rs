//! A store of each format that has been released must open whole, and stay so through its migration.
//!
//! The sample of each later format is that of format 1 after `tapsel results import` of a file with no rows.

use std::process::Stdio;
use std::time::Duration;

use insta::assert_snapshot;
use itertools::Itertools;
use rusqlite::types::Value;

use crate::repo::{Repo, testdata};
use crate::store::{Database, on_both};

on_both!(
    a_released_store_migrates_whole,
    a_migration_that_is_killed_loses_nothing
);

const FORMATS: [u32; 2] = [1, 2];
const NO_ROWS: &str = "commit,time,target,status,duration\n";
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

/// A repository whose store is the sample of format 1, in either database.
fn with_released_store(database: Database) -> Repo {
    let repo = database.attach(Repo::with(HISTORY));
    let store = &repo.variables[0].1;
    let sample = std::fs::read(testdata("stores/1.sqlite")).unwrap();
    match database {
        Database::Sqlite => repo.write(store, sample),
        Database::Postgres => {
            repo.write("../sample.sqlite", sample);
            let sample = rusqlite::Connection::open(repo.folder.join("../sample.sqlite")).unwrap();
            // The release ran this very script, less the clause that only SQLite knows.
            let schema = include_str!("../../src/store/migrations/1.sql");
            database.execute(store, &schema.replace("WITHOUT ROWID", ""));
            database.execute(store, &inserts_for_postgres(&sample));
        }
    }
    repo.write("../none.csv", NO_ROWS);
    repo
}

/// The statements that copy every row of a SQLite store.
fn inserts_for_postgres(sample: &rusqlite::Connection) -> String {
    let literal = |value: Value| match value {
        Value::Null => "NULL".into(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => number.to_string(),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Blob(bytes) => format!("'\\x{:02x}'", bytes.iter().format("")),
    };
    let mut tables = sample
        .prepare("SELECT name FROM sqlite_master WHERE type = 'table'")
        .unwrap();
    let mut script = String::new();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap() {
        let table = table.unwrap();
        let mut select = sample.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let width = select.column_count();
        let mut rows = select.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let values = (0..width)
                .map(|column| literal(row.get(column).unwrap()))
                .join(", ");
            script += &format!("INSERT INTO {table} VALUES ({values});\n");
        }
    }
    script
}

/// All that tapsel shows of the store, without writing to it.
fn contents(repo: &Repo) -> [String; 3] {
    let commands = [
        "results export",
        "milestone status --format json",
        "milestone cut --key job -n --format json",
    ];
    commands.map(|arguments| repo.run(arguments).success().to_owned())
}

/// Migrates the store, and checks that it has the format's tables and all that the sample holds.
fn migrate_and_check(database: Database, repo: &Repo) {
    repo.run("results import ../none.csv").success();
    database.execute(
        &repo.variables[0].1,
        "SELECT relevance FROM tapsel_results, tapsel_facts, tapsel_culprits",
    );
    assert_eq!(contents(repo), contents(&with_store("1.sqlite")));
}

fn a_released_store_migrates_whole(database: Database) {
    let repo = with_released_store(database);
    assert_eq!(contents(&repo), contents(&with_store("1.sqlite")));
    migrate_and_check(database, &repo);
}

/// The migration is held up in its last statement, when it has changed every table, and killed there.
fn a_migration_that_is_killed_loses_nothing(database: Database) {
    let repo = with_released_store(database);
    let store = &repo.variables[0].1;
    let before = contents(&repo);
    let kill_when = |is_held_up: &mut dyn FnMut() -> bool| {
        let mut import = repo.tapsel("results import ../none.csv");
        let mut child = import.stderr(Stdio::null()).spawn().unwrap();
        while !is_held_up() {
            assert!(child.try_wait().unwrap().is_none(), "the migration ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    };
    match database {
        Database::Sqlite => {
            // The blob is larger than SQLite's cache, so part of the transaction reaches the disk.
            let trigger = "CREATE TRIGGER hold_up AFTER UPDATE ON tapsel_store BEGIN
                INSERT INTO tapsel_blobs VALUES ('large', 0, zeroblob(40000000));
                SELECT count(*) FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
                END";
            database.execute(store, trigger);
            let log = format!("{store}-wal");
            kill_when(&mut || std::fs::metadata(&log).is_ok_and(|log| log.len() > 1_000_000));
            assert_eq!(contents(&repo), before);
            database.execute(store, "DROP TRIGGER hold_up");
        }
        Database::Postgres => {
            let connect = || ::postgres::Client::connect(store, ::postgres::NoTls).unwrap();
            let mut holder = connect();
            holder
                .batch_execute("BEGIN; SELECT * FROM tapsel_store FOR UPDATE")
                .unwrap();
            let mut watcher = connect();
            let waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
                AND wait_event_type = 'Lock' AND query LIKE 'UPDATE tapsel_store%'";
            kill_when(&mut || !watcher.query(waiting, &[]).unwrap().is_empty());
            holder.batch_execute("ROLLBACK").unwrap();
            assert_eq!(contents(&repo), before);
        }
    }
    // This fails if a table of the new format was left behind.
    database.execute(
        store,
        "CREATE TABLE tapsel_facts (id TEXT); DROP TABLE tapsel_facts",
    );
    migrate_and_check(database, &repo);
}
