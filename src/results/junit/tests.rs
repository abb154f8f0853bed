use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;
use crate::results::Outcome;

const PASS: &str =
    r#"<testsuites><testsuite name="s"><testcase name="c" time="2"/></testsuite></testsuites>"#;
const FAIL: &str =
    r#"<testsuite name="s"><testcase name="c" time="3"><error/></testcase></testsuite>"#;

/// Each file is a minute newer than the one before.
fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for ((path, text), minute) in files.iter().zip(1..) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_mins(minute))
            .unwrap();
    }
    folder
}

fn results(
    folder: &TempDir,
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
    let top = format!("{}/", folder.path().display());
    read(&folder.path().join(path), &template, target, &mut keep)
        .map_err(|it| it.message.replace(&top, ""))?;
    Ok(found)
}

/// Target, status, seconds and attempt.
fn rows(folder: &TempDir, path: &str, target: Option<&str>) -> Vec<String> {
    let row = |(_, it): (Run, Outcome)| {
        format!(
            "{} {} {} {}",
            it.target,
            it.status.name(),
            it.seconds.unwrap_or(-1.0),
            it.attempt
        )
    };
    results(folder, path, target)
        .unwrap()
        .into_iter()
        .map(row)
        .collect()
}

#[test]
fn shards_runs_and_attempts_make_one_outcome() {
    let logs = folder(&[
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
        "//:top PASSED -1 1",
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
fn folders_of_an_earlier_invocation_are_left_out() {
    let logs = folder(&[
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
    let logs = folder(&[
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
    let logs = folder(&[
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
    let logged = "<testsuite name='a&b'><system-out><![CDATA[exec less\nExecuting tests from //p:a/b\n]]></system-out></testsuite>";
    let logs = folder(&[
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
    let reports = folder(&[("report.xml", report), ("pom.xml", "<project/>")]);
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
    let skipped = folder(&[(
        "a.xml",
        b"<testsuite><testcase><skipped>caf\xe9</skipped></testcase></testsuite>",
    )]);
    assert_eq!(rows(&skipped, "a.xml", None), ["a SKIPPED -1 0"]);
}

#[test]
fn a_duration_that_overflows_is_not_known() {
    let report = folder(&[(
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
        &folder(&Vec::from_iter(names.into_iter().zip(times.map(stamped)))),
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
    let error = |text: &str| results(&folder(&[("a.xml", text)]), "a.xml", None).unwrap_err();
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
    (0..PASS.len())
        .for_each(|length| assert!(error(&PASS[..length]).starts_with("a.xml:1: "), "{length}"));
    let none = folder(&[("logs/a.txt", "")]);
    assert_eq!(
        results(&none, "logs", None).unwrap_err(),
        "logs holds no JUnit report with a test in it"
    );
}
