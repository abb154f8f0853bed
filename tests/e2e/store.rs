//! The store. Each test runs on SQLite and, with `--ignored`, on the server that `TAPSEL_TEST_POSTGRES` names.

use std::io::Write;
use std::process::Stdio;

use itertools::Itertools;

use crate::repo::Repo;

const HEADER: &str = "commit,time,target,status,duration\n";

#[derive(Clone, Copy)]
pub enum Database {
    Sqlite,
    Postgres,
}

/// Makes two tests of each function that takes a [`Database`].
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $name() { super::$name($crate::store::Database::Sqlite) })*
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL"] fn $name() { super::$name($crate::store::Database::Postgres) })*
        }
    };
}
pub(crate) use on_both;

on_both!(
    importing_twice_adds_nothing,
    an_export_imports_back_whole,
    a_bad_file_changes_nothing,
    concurrent_and_killed_imports_lose_and_repeat_nothing,
    a_newer_store_is_not_written,
    reading_creates_nothing,
);

impl Database {
    /// The name of one that is empty.
    pub fn fresh(self, repo: &Repo) -> String {
        let name = format!("tapsel_{:x}", fastrand::u64(..));
        match self {
            Self::Sqlite => repo.folder.join("..").join(name).to_str().unwrap().into(),
            Self::Postgres => {
                let server =
                    std::env::var("TAPSEL_TEST_POSTGRES").expect("see tools/test-postgres");
                self.execute(
                    &format!("{server}/postgres"),
                    &format!("CREATE DATABASE {name}"),
                );
                format!("{server}/{name}")
            }
        }
    }

    pub fn attach(self, mut repo: Repo) -> Repo {
        repo.variables.push(("TAPSEL_STORE", self.fresh(&repo)));
        repo
    }

    pub fn execute(self, store: &str, sql: &str) {
        match self {
            Self::Sqlite => rusqlite::Connection::open(store)
                .unwrap()
                .execute_batch(sql)
                .unwrap(),
            Self::Postgres => ::postgres::Client::connect(store, ::postgres::NoTls)
                .unwrap()
                .batch_execute(sql)
                .unwrap(),
        }
    }
}

fn rows(commits: std::ops::Range<usize>, tests: usize) -> String {
    let row =
        |(commit, test)| format!("c{commit},2024-01-01T00:{commit:02}:00Z,//p:t{test},PASSED,1\n");
    commits.cartesian_product(0..tests).map(row).collect()
}

fn importing_twice_adds_nothing(database: Database) {
    let repo = database.attach(Repo::from(""));
    repo.write("a.csv", [HEADER, &rows(0..2, 300)].concat());
    repo.write("b.csv", [HEADER, &rows(1..3, 301)].concat());
    assert_eq!(
        repo.run("results import a.csv a.csv").stderr,
        "added 600 results, and left out 600 that the store had\n"
    );
    assert_eq!(
        repo.run("results import b.csv").stderr,
        "added 302 results, and left out 300 that the store had\n"
    );
    assert_eq!(
        repo.stored(&["commit"])
            .iter()
            .dedup_with_count()
            .map(|(count, _)| count)
            .collect_vec(),
        [300, 301, 301]
    );
    assert_eq!(
        repo.run("results export --target //p:t300")
            .success()
            .lines()
            .count(),
        3
    );
}

fn an_export_imports_back_whole(database: Database) {
    let repo = database.attach(Repo::from(""));
    let text = "commit,time,target,status,duration,invocation,attempt,cached,dirty,edits,branch,base,configuration,distance,reached_by,relevance
c2,2024-01-01T00:00:02.000001Z,//b:z,FLAKY,0.1,i,2,false,true,e1,\"x'); DROP TABLE tapsel_runs; --\",c0,k8,3,7,250
c2,2024-01-01T00:00:03Z,//a:é $1 ?1,FAILED_TO_BUILD,,i,,false,true,e1,\"x'); DROP TABLE tapsel_runs; --\",c0,k8,,,
c1,2024-01-01T00:00:01Z,@r//:t,FAILED,2,,1,false,false,,,,,,,
c1,2024-01-01T00:00:01Z,@r//:t,PASSED,1e-3,,2,true,false,,,,,,,
";
    repo.run_with_input("results import -", text.as_bytes())
        .success();
    assert_eq!(
        repo.stored(&[
            "commit", "time", "status", "duration", "attempt", "cached", "edits", "distance"
        ]),
        [
            "c1 2024-01-01T00:00:01Z FAILED 2 1 false  ",
            "c1 2024-01-01T00:00:01Z PASSED 0.001 2 true  ",
            "c2 2024-01-01T00:00:03Z FAILED_TO_BUILD   false e1 ",
            "c2 2024-01-01T00:00:02.000001Z FLAKY 0.1 2 false e1 3",
        ]
    );
    let export = repo.run("results export").stdout;
    assert!(export.contains("//a:é $1 ?1") && export.contains("x'); DROP TABLE tapsel_runs; --"));
    assert!(
        repo.run_with_input("results import -", export.as_bytes())
            .stderr
            .starts_with("added 0 results")
    );
    let other = database.fresh(&repo);
    repo.run_with_input(
        &format!("results import - --store {other}"),
        export.as_bytes(),
    )
    .success();
    assert_eq!(
        repo.run(&format!("results export --store {other}")).stdout,
        export
    );
}

fn a_bad_file_changes_nothing(database: Database) {
    let repo = database.attach(Repo::from(""));
    repo.write("first.csv", [HEADER, &rows(0..1, 3)].concat());
    repo.write("good.csv", [HEADER, &rows(0..2, 5)].concat());
    repo.write(
        "bad.csv",
        [
            HEADER,
            &rows(2..22, 1000),
            "c9,2024-01-01T00:00:00Z,//p:t,PAS",
        ]
        .concat(),
    );
    repo.run("results import first.csv").success();
    let (before, run) = (
        repo.run("results export").stdout,
        repo.run("results import good.csv bad.csv"),
    );
    assert!(
        run.status == Some(1) && run.stderr.contains("bad.csv") && run.stderr.contains("20002"),
        "{run}"
    );
    assert_eq!(repo.run("results export").stdout, before);
}

/// Each file shares half of its rows with the next. Every third import is killed while it holds rows, and run again.
fn concurrent_and_killed_imports_lose_and_repeat_nothing(database: Database) {
    const TESTS: usize = 200;
    let repo = database.attach(Repo::from(""));
    std::thread::scope(|scope| {
        for number in 0..16 {
            let (repo, text) = (&repo, [HEADER, &rows(number..number + 2, TESTS)].concat());
            scope.spawn(move || {
                if number % 3 == 0 {
                    let mut child = repo
                        .tapsel("results import -")
                        .stdin(Stdio::piped())
                        .spawn()
                        .unwrap();
                    // This is more than a pipe and a batch hold, so once it is written, some of it is in the database.
                    let doomed = [&*text, &rows(30..55, 1000)].concat();
                    child
                        .stdin
                        .as_mut()
                        .unwrap()
                        .write_all(doomed.as_bytes())
                        .unwrap();
                    child.kill().and_then(|()| child.wait()).unwrap();
                }
                repo.run_with_input("results import -", text.as_bytes())
                    .success();
            });
        }
    });
    let expected = (0..17)
        .cartesian_product(0..TESTS)
        .map(|(commit, test)| format!("c{commit} //p:t{test}"));
    assert!(
        repo.stored(&["commit", "target"])
            .into_iter()
            .sorted()
            .eq(expected.sorted())
    );
}

fn a_newer_store_is_not_written(database: Database) {
    let repo = database.attach(Repo::from(""));
    repo.run_with_input(
        "results import -",
        [HEADER, &rows(0..1, 1)].concat().as_bytes(),
    )
    .success();
    database.execute(&repo.variables[0].1, "UPDATE tapsel_store SET version = 99");
    let run = repo.run_with_input(
        "results import -",
        [HEADER, &rows(1..2, 1)].concat().as_bytes(),
    );
    assert!(
        run.status == Some(1)
            && run.stderr.contains("format 99")
            && run.stderr.contains("upgrade tapsel"),
        "{run}"
    );
    assert_eq!(repo.stored(&["commit"]), ["c0"]);
}

fn reading_creates_nothing(database: Database) {
    let repo = database.attach(Repo::with("edit net/http.cc"));
    for arguments in [
        "results export",
        "results flakes",
        "results transitions",
        "affected HEAD",
    ] {
        repo.run(arguments).success();
    }
    database.execute(
        &repo.variables[0].1,
        "CREATE TABLE tapsel_store (free TEXT)",
    );
}

#[test]
fn no_message_shows_a_password() {
    let mut repo = Repo::with("edit net/http.cc");
    // It accepts connections, and says nothing.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    for store in [
        format!("postgres://u:hunter2@{address}/d?connect_timeout=1"),
        format!("postgres://u:a@hunter2@{address}/d"),
        format!("postgres://{address}/d?password=a&hunter2=b"),
        format!("postgress://u:hunter2@{address}/d"),
        format!("postgres:/u:hunter2@{address}/d"),
        "host=h password=hunter2".into(),
    ] {
        repo.variables = vec![("TAPSEL_STORE", store)];
        let [export, affected, help] =
            ["results export", "affected HEAD", "results --help"].map(|it| repo.run(it));
        assert!(
            export.status == Some(1) && !format!("{export}{affected}{help}").contains("hunter2"),
            "{export}"
        );
        assert_eq!(affected.success(), "//net:http_test\n//app:server_test\n");
    }
}
