//! How signals and the terminal reach Bazel, with a script in its place.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};

use crate::repo::Repo;

/// A wrapper that does not `exec`, around a Bazel that reports each signal and ends on `../finish`.
const BAZEL: &str = r#"trap : INT
sh -c 'trap "echo interrupted" INT; echo started
for tick in $(seq 600); do [ -e ../finish ] && exit; sleep 0.1; done; echo survived'"#;

/// `tapsel test` as the leader of a process group, once Bazel has started.
struct Job {
    repo: Repo,
    tapsel: Child,
    output: BufReader<ChildStdout>,
}

#[derive(Clone, Copy)]
enum Receiver {
    Tapsel,
    Group,
}

impl Job {
    fn start() -> Job {
        let repo = Repo::with("edit net/http.cc").with_fake_bazel(BAZEL);
        let mut command = repo.tapsel("test HEAD");
        command
            .env("TMPDIR", repo.folder.join(".."))
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut tapsel = command.spawn().unwrap();
        let output = BufReader::new(tapsel.stdout.take().unwrap());
        let mut job = Job {
            repo,
            tapsel,
            output,
        };
        assert_eq!(job.next_line(), "started\n");
        job
    }

    fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    fn signal(&self, name: &str, receiver: Receiver) {
        let id = self.tapsel.id();
        self.repo.sh(&match receiver {
            Receiver::Tapsel => format!("kill -s {name} {id}"),
            Receiver::Group => format!("kill -s {name} -- -{id}"),
        });
    }

    /// The exit code, and the rest of the output, which ends only when Bazel has.
    fn finish(mut self) -> (Option<i32>, String) {
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        (self.tapsel.wait().unwrap().code(), rest)
    }
}

#[test]
fn an_interrupt_reaches_bazel_once() {
    for (name, receiver) in [
        ("INT", Receiver::Group),
        ("INT", Receiver::Tapsel),
        ("TERM", Receiver::Tapsel),
    ] {
        let mut job = Job::start();
        job.signal(name, receiver);
        assert_eq!(job.next_line(), "interrupted\n");
        // A second signal would come in this time.
        job.repo.sh("sleep 0.3; touch ../finish");
        assert_eq!(job.finish(), (Some(8), String::new()));
    }
}

#[test]
fn bazel_does_not_outlive_a_killed_job() {
    for receiver in [Receiver::Group, Receiver::Tapsel] {
        let job = Job::start();
        job.signal("KILL", receiver);
        assert_eq!(job.finish(), (None, String::new()));
    }
}

/// Only the foreground process group may read the terminal, and only it gets Ctrl-Z.
#[test]
#[cfg(target_os = "linux")]
fn bazel_shares_the_process_group() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel("cut -d' ' -f5 /proc/$$/stat");
    let mut command = repo.tapsel("test HEAD");
    command.process_group(0).stdout(Stdio::piped());
    let tapsel = command.stderr(Stdio::null()).spawn().unwrap();
    let group = format!("{}\n", tapsel.id());
    assert_eq!(tapsel.wait_with_output().unwrap().stdout, group.as_bytes());
}

#[test]
#[ignore = "needs `script` from util-linux, which supplies a terminal"]
fn a_wrapper_can_ask_at_the_terminal() {
    let repo = Repo::with("edit net/http.cc")
        .with_fake_bazel("read -r answer </dev/tty; echo $answer >../answer");
    let tapsel = env!("CARGO_BIN_EXE_tapsel");
    repo.sh(&format!(
        "echo yes | timeout 60 script -qec \"'{tapsel}' test HEAD --bazel ../bazel\" /dev/null"
    ));
    assert_eq!(repo.sh("cat ../answer"), "yes\n");
}
