//! Writes the build events that a fake Bazel reports, and runs tapsel against them.

use jiff::Timestamp;

use crate::repo::{Outcome, Repo};

/// What a fake Bazel reports of one target.
#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Passed,
    Failed,
    FailsAnalysis,
    Built,
    Incompatible,
    /// Bazel stopped before the test had a verdict.
    Unfinished,
}

/// A protocol buffer field that holds bytes, text or a message.
fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(tag, &content.as_ref().to_vec(), &mut bytes);
    bytes
}

fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::uint64::encode(tag, &value, &mut bytes);
    bytes
}

/// The binary events of one invocation. As in Bazel, the options decide the configuration's checksum.
pub fn events(options: &[&str], start: Timestamp, targets: &[(&str, Report)]) -> Vec<u8> {
    let mut stream = Vec::new();
    let mut add = |id: Vec<u8>, payload: Vec<u8>| {
        let event = [field(1, id), payload].concat();
        prost::encode_length_delimiter(event.len(), &mut stream).unwrap();
        stream.extend(event);
    };
    let uuid = field(1, fastrand::u64(..).to_string());
    let millis = number(2, start.as_millisecond() as u64);
    add(field(3, ""), field(5, [uuid, millis].concat()));
    let parsed: Vec<u8> = options.iter().flat_map(|it| field(3, it)).collect();
    add(field(12, ""), field(13, parsed));
    let checksum = xxhash_rust::xxh3::xxh3_64(options.concat().as_bytes());
    let configuration = field(1, format!("c{checksum:x}"));
    add(field(15, &configuration), field(17, ""));
    for (label, report) in targets {
        let label = field(1, label);
        let summary_id = field(7, [label.clone(), field(2, &configuration)].concat());
        match report {
            Report::Passed => add(summary_id, field(9, number(5, 1))),
            Report::Failed => add(summary_id, field(9, number(5, 4))),
            Report::FailsAnalysis => add(field(16, label), field(4, number(1, 6))),
            Report::Built => add(field(5, label), field(8, number(1, 1))),
            Report::Incompatible => {
                let kind = field(1, "cc_test rule");
                add(field(16, &label), field(18, kind));
                add(field(5, label), field(4, number(1, 7)));
            }
            Report::Unfinished => add(summary_id, field(9, number(5, 5))),
        }
    }
    add(field(9, ""), [field(14, ""), number(20, 1)].concat());
    stream
}

/// Runs a command of tapsel while Bazel reports these options and targets. Returns the standard error.
pub fn run_bazel(
    repo: &Repo,
    command: &str,
    options: &[&str],
    targets: &[(&str, Report)],
) -> String {
    let has = |wanted| targets.iter().any(|(_, report)| *report == wanted);
    let exit = match (has(Report::FailsAnalysis), has(Report::Failed)) {
        (true, _) => 1,
        (false, true) => 3,
        (false, false) => 0,
    };
    let outcome = run_with_reports(repo, command, options, targets, exit);
    assert_eq!(outcome.status, Some(exit), "{outcome}");
    outcome.stderr
}

/// Runs a command of tapsel while Bazel reports these options and targets, and exits with this code.
pub fn run_with_reports(
    repo: &Repo,
    command: &str,
    options: &[&str],
    targets: &[(&str, Report)],
    exit: i32,
) -> Outcome {
    repo.write("../events", events(options, Timestamp::now(), targets));
    repo.write("../exit", exit.to_string());
    repo.run(&format!("{command} --waves 1"))
}
