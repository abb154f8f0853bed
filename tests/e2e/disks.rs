//! A disk that is full or read-only gives a right answer or a clear error, and nothing is lost.

use crate::repo::Repo;

/// No file may grow, as on a full disk. Unlike a file's mode, this binds root too.
const FULL: &str = "trap '' XFSZ; ulimit -f 0";

fn repo() -> Repo {
    let repo = Repo::with("");
    repo.run("milestone start HEAD").success();
    repo.record("HEAD", &["//net:http_test PASSED"]);
    repo.sh("edit net/http.cc; commit");
    repo.record("HEAD", &["//net:http_test FAILED"]);
    repo
}

/// Both streams and the exit code of tapsel, after these shell steps.
fn after(repo: &Repo, steps: &str, arguments: &str) -> String {
    repo.sh(&format!(
        "({steps}; '{}' 2>&1 {arguments}) && echo exit 0 || echo exit $?",
        env!("CARGO_BIN_EXE_tapsel")
    ))
}

#[test]
fn reading_needs_no_space() {
    let repo = repo();
    for command in [
        "affected HEAD~1",
        "results export",
        "milestone cut -n",
        "culprit //net:http_test",
    ] {
        let answer = after(&repo, FULL, command);
        assert!(answer.ends_with("exit 0\n"), "{answer}");
        assert_eq!(answer, after(&repo, "true", command));
    }
    assert_eq!(repo.sh("find .git -name '*unfinished'"), "");
}

#[test]
fn a_store_with_any_name_is_read_where_no_lock_can_be_made() {
    let repo = repo();
    let export = repo.run("results export").stdout;
    repo.sh("cp .git/tapsel-store/store.sqlite '../a%41 #?'; ln -s absent/folder '../a%41 #?-wal'");
    assert_eq!(
        repo.run("results export --store '../a%41 #?'").success(),
        export
    );
}

#[test]
fn writing_fails_with_the_cause_and_changes_nothing() {
    let repo = repo();
    repo.write(
        "../new.csv",
        "commit,time,target,status,duration\nc1,2024-01-31,//a:t,PASSED,1\n",
    );
    for command in ["results import ../new.csv", "milestone cut"] {
        let answer = after(&repo, FULL, command);
        assert!(
            answer.contains("its disk has space") && answer.ends_with("exit 1\n"),
            "{answer}"
        );
    }
    assert_eq!(repo.stored(&["status"]), ["PASSED", "FAILED"]);
    assert!(repo.run("milestone status --format json").json()["milestone"].is_null());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_log_stops_nothing_and_a_full_output_is_an_error() {
    let repo = repo();
    assert_eq!(
        after(&repo, "true", "affected --files app/smoke.sh 2>/dev/full"),
        "//app:smoke\nexit 0\n"
    );
    let answer = after(&repo, "true", "results export >/dev/full");
    assert!(
        answer.starts_with("error: cannot write the output") && answer.ends_with("exit 1\n"),
        "{answer}"
    );
    assert!(after(&repo, "true", "affected --bogus >/dev/full").ends_with("exit 2\n"));
}
