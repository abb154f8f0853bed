//! Tests of reading reports and directories of test logs.

use std::fs;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;
use crate::results::outcome::{Outcome, Run};

const PASS: &str =
    r#"<testsuites><testsuite name="s"><testcase name="c" time="2"/></testsuite></testsuites>"#;
const FAIL: &str =
    r#"<testsuite name="s"><testcase name="c" time="3"><error/></testcase></testsuite>"#;

/// Each file is a minute newer than the one before.
fn directory(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for ((path, text), minute) in files.iter().zip(1..) {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_mins(minute))
            .unwrap();
    }
    directory
}

fn results(
    directory: &TempDir,
    path: &str,
    target: Option<&str>,
) -> Result<Vec<(Run, Outcome)>, String> {
    let mut found = Vec::new();
    let mut keep = |run: &Run, outcome: &Outcome| {
        found.push((run.clone(), outcome.clone()));
        Ok(())
    };
    let template = Run {
        commit: "c1".into(),
        ..Run::default()
    };
    let top = format!("{}/", directory.path().display());
    let options = Options {
        target: target.map(String::from),
        time_zone: None,
    };
    read(&directory.path().join(path), &template, &options, &mut keep)
        .map_err(|it| it.message.replace(&top, ""))?;
    Ok(found)
}

/// Target, status, seconds and attempt.
fn rows(directory: &TempDir, path: &str, target: Option<&str>) -> Vec<String> {
    let row = |(_, it): (Run, Outcome)| {
        format!(
            "{} {} {} {}",
            it.target,
            it.status.name(),
            it.seconds.unwrap_or(-1.0),
            it.attempt
        )
    };
    results(directory, path, target)
        .unwrap()
        .into_iter()
        .map(row)
        .collect()
}

#[test]
fn shards_runs_and_attempts_make_one_outcome() {
    let logs = directory(&[
        ("external/ext+/s/e/test.xml", PASS),
        ("p/cut/shard_1_of_2/test.xml", PASS),
        ("p/failed/test.xml", FAIL),
        ("p/failed/test_attempts/attempt_1.xml", FAIL),
        ("p/flaky/shard_1_of_2/test.xml", PASS),
        ("p/flaky/shard_2_of_2/test.xml", PASS),
        (
            "p/flaky/shard_2_of_2/test_attempts/attempt_1.xml",
            "<cut short",
        ),
        ("p/runs/run_1_of_2/test.xml", PASS),
        ("p/runs/run_2_of_2/test.xml", FAIL),
        ("p/slow/test.xml", FAIL),
        (
            "p/slow/test.log",
            "...\n-- Test timed out at 2024-01-31 14:05:00 UTC --\n",
        ),
        ("top/test.xml", "<testsuites/>"),
        ("top/test.outputs/test.xml", FAIL),
    ]);
    let expected = [
        "@@ext+//s:e PASSED 2 1",
        "//p:cut INCOMPLETE 2 1",
        "//p:failed FAILED 3 2",
        "//p:flaky FLAKY 4 2",
        "//p:runs FAILED 2.5 1",
        "//p:slow TIMEOUT 3 1",
        "//:top INCOMPLETE -1 1",
    ];
    assert_eq!(rows(&logs, "", None), expected);
    assert_eq!(rows(&logs, "p/flaky", Some("@//x")), ["//x:x FLAKY 4 2"]);
    assert_eq!(
        results(&logs, "p/flaky", None).unwrap_err(),
        "cannot tell which test p/flaky is for"
    );
    assert_eq!(
        results(&logs, "p", Some("//x")).unwrap_err(),
        "p holds 5 of Bazel's tests, not just //x"
    );
}

#[test]
fn directories_of_an_earlier_invocation_are_left_out() {
    let logs = directory(&[
        ("p/a/shard_1_of_1_run_1_of_2/test.xml", FAIL),
        ("p/a/test.xml", PASS),
        ("p/b/test.xml", FAIL),
        ("p/b/shard_3_of_3/test.xml", FAIL),
        ("p/b/shard_1_of_2/test.xml", PASS),
        ("p/b/shard_2_of_2/test.xml", PASS),
    ]);
    assert_eq!(
        rows(&logs, "", None),
        ["//p:a PASSED 2 1", "//p:b PASSED 4 1"]
    );
}

#[test]
fn bazels_own_record_outranks_the_report() {
    // As Bazel writes it: the status in field 3, and each attempt's milliseconds in field 9.
    let logs = directory(&[
        ("p/crashed/test.xml", PASS.as_bytes()),
        (
            "p/crashed/test.cache_status",
            b"\x08\x01\x10\x00\x18\x04\x48\x1b\x48\x1d",
        ),
        ("p/mended/test_attempts/attempt_1.xml", FAIL.as_bytes()),
        ("p/mended/test.xml", PASS.as_bytes()),
        (
            "p/mended/test.cache_status",
            b"\x08\x01\x10\x01\x18\x01\x48\x96\x08",
        ),
    ]);
    assert_eq!(
        rows(&logs, "", None),
        ["//p:crashed FAILED 0.029 2", "//p:mended PASSED 1.046 1"]
    );
}

#[test]
fn a_record_past_the_limit_does_not_let_a_crash_pass() {
    let logs = directory(&[
        ("p/crashed/test.xml", PASS),
        ("p/crashed/test.cache_status", ""),
    ]);
    let record = fs::File::options()
        .write(true)
        .open(logs.path().join("p/crashed/test.cache_status"))
        .unwrap();
    record.set_len((64 << 20) + 1).unwrap();
    let refusal = "p/crashed/test.cache_status is larger than 64 MiB, which is tapsel's limit";
    assert_eq!(results(&logs, "", None).unwrap_err(), refusal);
}

#[test]
fn a_label_is_the_same_from_any_starting_point() {
    let logged = "<testsuite name='a&b'><testcase name='a&b;'/><system-out><![CDATA[exec less\nExecuting tests from //p:a/b\n]]></system-out></testsuite>";
    let logs = directory(&[
        ("bazel-out/k8/testlogs/p/q/t/shard_1_of_2/test.xml", PASS),
        ("bazel-out/k8/testlogs/p/q/t/shard_2_of_2/test.xml", PASS),
        ("copy/p/a/b/test.xml", logged),
        ("copy/p/c/test.xml", PASS),
        ("copy/p/c/test.log", "Executing tests from //another:test\n"),
    ]);
    std::os::unix::fs::symlink("bazel-out/k8/testlogs", logs.path().join("link")).unwrap();
    for path in [
        "bazel-out",
        "link",
        "link/p/q",
        "link/p/q/t/shard_2_of_2/test.xml",
    ] {
        assert_eq!(rows(&logs, path, None), ["//p/q:t PASSED 4 1"], "{path}");
        assert_eq!(
            results(&logs, path, None),
            results(&logs, "link", None),
            "{path}"
        );
    }
    assert_eq!(
        rows(&logs, "copy", None),
        ["//p:a/b PASSED -1 1", "//p:c PASSED 2 1"]
    );
    assert_eq!(
        rows(&logs, "copy/p/a/b/test.xml", None),
        ["//p:a/b PASSED -1 1"]
    );
}

#[test]
fn other_reports_give_an_outcome_for_each_suite() {
    let report = r#"<?xml version="1.0"?>
        <testsuites name="all" failures="4" time="99">
          <testsuite name="retried" failures="1" time="1,234.5">
            <testcase><flakyFailure/><flakyError/></testcase><testcase/>
          </testsuite>
          <testsuite name="hopeless" time="0,5"><testcase><failure/><rerunFailure/></testcase></testsuite>
          <testsuite name="off"><testcase><skipped/></testcase><testcase status="notrun"/></testsuite>
          <testsuite name="outer" failures="1" time="9">
            <testcase time="0.1"><system-out>&lt;failure/&gt; &unknown;</system-out></testcase><testcase time="0.2"/>
            <testsuite name="a &amp; b"><testcase status="fail"/></testsuite>
          </testsuite>
          <testsuite name="set-up" tests="0" errors="1"/>
          <testsuite name="empty" tests="0"/>
          <testsuite><testcase classname="off" time="1"/></testsuite>
        </testsuites>"#;
    let reports = directory(&[("report.xml", report), ("pom.xml", "<project/>")]);
    let expected = [
        "retried FLAKY 1234.5 3",
        "hopeless FAILED 0.5 2",
        "off PASSED 1 0",
        "a & b FAILED -1 0",
        "outer PASSED 0.3 0",
        "set-up FAILED -1 0",
    ];
    assert_eq!(rows(&reports, "", None), expected);
    assert_eq!(
        rows(&reports, "report.xml", Some("//a")),
        ["//a:a FAILED 1236.3 3"]
    );
    let skipped = directory(&[(
        "a.xml",
        b"<testsuite><testcase><skipped>caf\xe9</skipped></testcase></testsuite>",
    )]);
    assert_eq!(rows(&skipped, "a.xml", None), ["a SKIPPED -1 0"]);
}

#[test]
fn a_duration_that_overflows_is_not_known() {
    let report = directory(&[(
        "a.xml",
        "<testsuite><testcase time='1e308'/><testcase time='1e308'/></testsuite>",
    )]);
    assert_eq!(rows(&report, "a.xml", None), ["a PASSED -1 0"]);
}

#[test]
fn time_and_invocation_come_from_the_report() {
    let stamped =
        |time: &str| FAIL.replace("<testsuite ", &format!("<testsuite timestamp='{time}' "));
    let times = [
        "2024-01-31T15:05:00+01:00",
        "2024-01-31T14:05:00",
        "1970-01-01T00:00:00",
        "soon",
        "soon",
    ];
    let names = ["a.xml", "b.xml", "c.xml", "d.xml", "e.xml"];
    let found = results(
        &directory(&Vec::from_iter(names.into_iter().zip(times.map(stamped)))),
        "",
        None,
    )
    .unwrap();
    let seconds: Vec<i64> = found
        .iter()
        .map(|(_, outcome)| outcome.time.as_second())
        .collect();
    assert_eq!(seconds, [1_706_709_900, 1_706_709_900, 180, 240, 300]);
    assert!(
        found
            .iter()
            .all(|(run, _)| run.commit == "c1" && run.invocation.starts_with("junit-"))
    );
    assert_ne!(found[2].0, found[3].0);
    assert_eq!(found[3].0, found[4].0);
}

#[test]
fn a_bad_report_is_named_with_its_line() {
    let error = |text: &str| results(&directory(&[("a.xml", text)]), "a.xml", None).unwrap_err();
    assert_eq!(error(""), "a.xml:1: the file is empty");
    assert_eq!(error("PASSED"), "a.xml:1: this is not XML");
    assert_eq!(error("<html/>"), "a.xml:1: this is not a JUnit report");
    assert_eq!(
        error("<testsuite>\n<testcase/>\n"),
        "a.xml:2: the file ends in the middle of the report"
    );
    assert_eq!(
        error(&"<testsuite>".repeat(2000)),
        "a.xml:1: the elements nest too deeply"
    );
    assert!(error("<testsuite>\n<testcase></testsuite>").contains("</testcase>"));
    for text in [
        "<testsuite>\n<testcase></testsuite>",
        "<testsuite>\n<testcase name=c/></testsuite>",
        "<!DOCTYPE testsuite [<!ENTITY e 'x'>]>\n<testsuite name='&e;' tests='1'/>",
    ] {
        assert!(error(text).starts_with("a.xml:2: "), "{}", error(text));
    }
    for length in 0..PASS.len() {
        assert!(error(&PASS[..length]).starts_with("a.xml:1: "), "{length}");
    }
    let none = directory(&[("logs/a.txt", "")]);
    assert_eq!(
        results(&none, "logs", None).unwrap_err(),
        "logs holds no JUnit report with a test in it"
    );
}

/// What `test.cache_status` holds, at the least, for a pass and for a failure.
const BAZEL_PASSED: &str = "\x08\x01\x10\x01\x18\x01";
const BAZEL_FAILED: &str = "\x08\x01\x10\x00\x18\x04";

#[test]
fn a_report_with_no_case_is_no_pass() {
    let empty = "<testsuites><testsuite name='a' tests='0' failures='0' time=''/></testsuites>";
    let logs = directory(&[
        ("p/counted/test.xml", "<testsuite name='s' tests='3'/>"),
        ("p/one_shard/shard_1_of_2/test.xml", PASS),
        ("p/one_shard/shard_2_of_2/test.xml", empty),
        ("p/panicked/test.xml", empty),
        (
            "p/stopped/test.xml",
            "<testsuite><testcase status='run' result='interrupted'/></testsuite>",
        ),
        ("p/vouched_for/test.xml", empty),
        ("p/vouched_for/test.cache_status", BAZEL_PASSED),
    ]);
    let expected = [
        "//p:counted INCOMPLETE -1 1",
        "//p:one_shard INCOMPLETE 2 1",
        "//p:panicked INCOMPLETE -1 1",
        "//p:stopped INCOMPLETE -1 1",
        "//p:vouched_for PASSED -1 0",
    ];
    assert_eq!(rows(&logs, "", None), expected);
}

#[test]
fn a_damaged_file_among_the_logs_spoils_only_its_own_test() {
    let logs = directory(&[
        ("p/bad_status/test.xml", PASS),
        ("p/bad_status/test.cache_status", "\x08\x01\x10\x00\x18"),
        ("p/bad_status_failed/test.xml", FAIL),
        ("p/bad_status_failed/test.cache_status", "\x08"),
        ("p/cut/test.xml", &PASS[..60]),
        ("p/cut_failed/test.xml", &PASS[..60]),
        ("p/cut_failed/test.cache_status", BAZEL_FAILED),
        ("p/empty_status/test.xml", PASS),
        ("p/empty_status/test.cache_status", ""),
        ("p/foreign/test.xml", "<beans/>"),
        ("p/killed/test.xml", ""),
        (
            "p/killed/test.log",
            "-- Test timed out at 2024-01-31 14:05:00 UTC --\n",
        ),
        ("p/whole/test.xml", PASS),
    ]);
    let expected = [
        "//p:bad_status INCOMPLETE 2 1",
        "//p:bad_status_failed FAILED 3 1",
        "//p:cut INCOMPLETE -1 1",
        "//p:cut_failed FAILED -1 0",
        "//p:empty_status INCOMPLETE 2 1",
        "//p:killed TIMEOUT -1 1",
        "//p:whole PASSED 2 1",
    ];
    assert_eq!(rows(&logs, "", None), expected);
    let warnings = read(
        logs.path(),
        &Run::default(),
        &Options::default(),
        &mut |_, _| Ok(()),
    );
    assert_eq!(warnings.unwrap().len(), 6);
}

/// The rows of a report with one suite. A case is `class name`, then `failure`, `error` or `skipped` unless it passed.
fn rows_of_suite(attributes: &str, cases: &[&str]) -> Vec<String> {
    let mut text = format!("<testsuite {attributes}>");
    for case in cases {
        let words: Vec<&str> = case.split(' ').collect();
        text += &format!("<testcase classname='{}' name='{}'>", words[0], words[1]);
        if let Some(element) = words.get(2) {
            text += &format!("<{element}/>");
        }
        text += "</testcase>";
    }
    text += "</testsuite>";
    rows(&directory(&[("a.xml", text)]), "a.xml", None)
}

#[test]
fn retries_by_gotestsum_are_flakes() {
    let go = |failures: u32, cases: &[&str]| {
        rows_of_suite(&format!("name='p' failures='{failures}'"), cases)
    };
    let retried = [
        "p TestA/x failure",
        "p TestA failure",
        "p TestB",
        "p TestA/x",
        "p TestA",
    ];
    assert_eq!(go(2, &retried), ["p FLAKY -1 2"]);
    // A failure that is counted, but in no case.
    assert_eq!(go(3, &retried), ["p FAILED -1 2"]);
    assert_eq!(
        go(2, &["p TestA failure", "p TestB failure", "p TestA"]),
        ["p FAILED -1 2"]
    );
    assert_eq!(
        go(2, &["p TestA failure", "p TestA failure"]),
        ["p FAILED -1 0"]
    );
    assert_eq!(
        go(1, &["p TestA failure", "p TestA skipped"]),
        ["p FAILED -1 0"]
    );
    assert_eq!(go(1, &["p TestA", "p TestA failure"]), ["p FAILED -1 0"]);
    assert_eq!(go(1, &["p TestA failure", "q TestA"]), ["p FAILED -1 0"]);
    // go test -count=2
    assert_eq!(go(0, &["p TestA", "p TestA"]), ["p PASSED -1 0"]);
}

#[test]
fn retries_by_pytest_are_flakes() {
    let pytest =
        |counts: &str, cases: &[&str]| rows_of_suite(&format!("name='pytest' {counts}"), cases);
    assert_eq!(
        pytest("tests='2'", &["m a", "m a", "m a", "n b"]),
        ["m FLAKY -1 3", "n PASSED -1 0"]
    );
    assert_eq!(
        pytest("tests='1' failures='1'", &["m a", "m a failure"]),
        ["m FAILED -1 0"]
    );
    // A failure, and then an error in the teardown.
    assert_eq!(
        pytest(
            "tests='1' failures='1' errors='1'",
            &["m a failure", "m a error"]
        ),
        ["m FAILED -1 0"]
    );
    // --keep-duplicates
    assert_eq!(pytest("tests='2'", &["m a", "m a"]), ["m PASSED -1 0"]);
}

#[test]
fn two_tests_with_one_title_are_no_retry() {
    let suite = "name='Cart' tests='2'";
    assert_eq!(
        rows_of_suite(suite, &["Cart adds failure", "Cart adds"]),
        ["Cart FAILED -1 0"]
    );
    assert_eq!(
        rows_of_suite(suite, &["Cart Test(1) failure", "Cart Test(1)"]),
        ["Cart FAILED -1 0"]
    );
    assert_eq!(
        rows_of_suite(suite, &["Cart adds", "Cart adds"]),
        ["Cart PASSED -1 0"]
    );
}

#[test]
fn a_suite_with_a_generic_name_is_split_by_class() {
    for name in ["pytest", "Mocha Tests", "rspec2", "JUnit Jupiter", ""] {
        assert_eq!(
            rows_of_suite(
                &format!("name='{name}' failures='1'"),
                &["m a", "n a failure", "m b"]
            ),
            ["m PASSED -1 0", "n FAILED -1 0"]
        );
    }
    assert_eq!(
        rows_of_suite("name='pytest' errors='1'", &[" unimportable error", "m a"]),
        ["unimportable FAILED -1 0", "m PASSED -1 0"]
    );
    assert_eq!(
        rows_of_suite("name='rspec' errors='1'", &["m a", "n a"]),
        ["m PASSED -1 0", "n PASSED -1 0", "rspec FAILED -1 0"]
    );
}
