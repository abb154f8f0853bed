//! What `--verbose` adds to standard error, and what it must leave out.

use std::net::TcpListener;

use crate::repo::Repo;

const EDIT: &str = "edit base/strings.cc; commit";

#[test]
fn the_log_times_each_step_and_leaves_the_answer_alone() {
    let repo = Repo::with(EDIT);
    let plain = repo.run("affected HEAD~1");
    assert!(plain.success().contains("//base:strings_test"), "{plain}");
    assert!(!plain.stderr.contains("time.busy"), "{plain}");

    for arguments in ["-v affected HEAD~1", "affected HEAD~1 --verbose"] {
        let verbose = repo.run(arguments);
        assert_eq!(verbose.success(), plain.stdout);
        for step in ["read the work tree", "write the output"] {
            let timing = format!("{step}: close time.busy=");
            assert!(verbose.stderr.contains(&timing), "{step}: {verbose}");
        }
    }
}

#[test]
fn a_second_v_adds_each_git_command() {
    let repo = Repo::with(EDIT);
    assert!(!repo.run("affected HEAD~1 -v").stderr.contains("run git"));
    assert!(repo.run("affected HEAD~1 -vv").stderr.contains("run git"));
}

#[test]
fn the_log_holds_no_password() {
    // This server hangs up on each connection.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            drop(connection);
        }
    });
    let mut repo = Repo::with(EDIT);
    repo.variables.push(("PGPASSWORD", "hunter2".into()));
    for url in [
        format!("postgres://ci:hunter2@127.0.0.1:{port}/results"),
        format!("postgres://ci@127.0.0.1:{port}/results?password=hunter2"),
        format!("postgres://ci@127.0.0.1:{port}/results"),
    ] {
        for command in ["affected HEAD~1", "results export"] {
            let outcome = repo.run(&format!("{command} -vv --store {url}"));
            assert!(outcome.stderr.contains("open the store"), "{outcome}");
            assert!(!outcome.to_string().contains("hunter2"), "{outcome}");
        }
    }
}
