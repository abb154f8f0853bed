//! Importing reports and CSV files that are damaged, cut short, or easy to misread.

use itertools::Itertools;

use crate::repo::Repo;

const PASS: &str = "<testsuite name='s' tests='1'><testcase name='c'/></testsuite>";

fn import_text(repo: &Repo, text: &str) -> String {
    repo.run_with_input("results import -", text.as_bytes())
        .stderr
}

#[test]
fn the_whole_file_mends_a_cut_in_any_cell() {
    // Each column, with a value and the part of it that a cut leaves.
    let columns = [
        ("commit", "build-12", "build-1"),
        ("time", "2024-01-31T14:05:00Z", "2024-01-31"),
        ("target", "//a:a_test", "//a:a"),
        ("status", "FAILED_TO_BUILD", "FAILED"),
        ("duration", "1234.5", "12"),
        ("attempt", "12", "1"),
        ("dirty", "true", ""),
        ("branch", "main-2", "main"),
        ("reached_by", "25", "2"),
    ];
    let repo = Repo::from("");
    for (last, _, _) in columns {
        let mut ordered = columns;
        ordered.sort_by_key(|(name, _, _)| *name == last);
        let header = ordered.iter().map(|(name, _, _)| name).join(",");
        let row = ordered.iter().map(|(_, value, _)| value).join(",");
        let (_, value, remainder) = ordered[ordered.len() - 1];
        let whole = format!("{header}\n{}\n{row}\n", row.replace("a_test", "first"));
        let cut = &whole[..whole.len() - 1 - value.len() + remainder.len()];

        repo.sh("rm -rf .git/tapsel-store");
        import_text(&repo, &whole);
        let expected = repo.run("results export").stdout;
        repo.sh("rm -rf .git/tapsel-store");
        assert_eq!(import_text(&repo, cut), "added 2 results\n", "{last}");
        assert!(
            import_text(&repo, &whole).contains("replaced 1 result"),
            "{last}"
        );
        assert_eq!(
            import_text(&repo, &whole),
            "added 0 results, and left out 2 that the store had\n"
        );
        assert_eq!(repo.run("results export").stdout, expected, "{last}");
    }
}

#[test]
fn a_whole_row_with_no_line_break_is_never_replaced() {
    let header = "commit,time,status,duration,target";
    let row = "c1,2024-01-31T14:05:00Z,PASSED,1,//a:t";
    let repo = Repo::from("");
    let file = format!("{header}\n{row}2\n{row}");
    import_text(&repo, &file);
    assert!(import_text(&repo, &file).starts_with("added 0 results"));
    import_text(&repo, &format!("{header}\n{row}3\n"));
    // This cut row equals a whole one, so mending it must not remove that.
    import_text(&repo, &format!("{header}\n{row}2"));
    import_text(&repo, &format!("{header}\n{row}22\n"));
    assert_eq!(
        repo.stored(&["target"]),
        ["//a:t", "//a:t2", "//a:t22", "//a:t3"]
    );
}

#[test]
fn damaged_logs_are_named_and_their_intact_copies_are_added() {
    let repo = Repo::with("");
    repo.write("../logs/a/cut/test.xml", &PASS[..30]);
    repo.write("../logs/a/unsure/test.xml", PASS);
    repo.write("../logs/a/unsure/test.cache_status", "\x08");
    repo.write("../logs/a/whole/test.xml", PASS);
    let import = || repo.run("results import ../logs --commit HEAD").stderr;
    let stored = || {
        repo.stored(&["target", "status"])
            .into_iter()
            .sorted()
            .join(", ")
    };

    let warnings = import();
    assert!(warnings.contains("cut/test.xml:1: "), "{warnings}");
    assert!(
        warnings.contains("unsure/test.cache_status is damaged"),
        "{warnings}"
    );
    assert_eq!(
        stored(),
        "//a:cut INCOMPLETE, //a:unsure INCOMPLETE, //a:whole PASSED"
    );
    assert!(import().contains("added 0 results"));

    repo.write("../logs/a/cut/test.xml", PASS);
    repo.write(
        "../logs/a/unsure/test.cache_status",
        "\x08\x01\x10\x00\x18\x04",
    );
    assert_eq!(
        import(),
        "added 2 results, and left out 1 that the store had\n"
    );
    assert!(stored().contains("//a:cut PASSED, //a:unsure FAILED"));
}

#[test]
fn two_pytest_reports_are_two_tests_in_the_zone_that_was_named() {
    let report = |time: &str, case: &str| {
        format!("<testsuite name='pytest' timestamp='{time}'>{case}</testsuite>")
    };
    let passing = "<testcase classname='test_one' name='x'/>";
    let failing = "<testcase classname='test_two' name='x'><failure/></testcase>";
    let repo = Repo::with("");
    repo.write("../1.xml", report("2025-01-02T09:00:00.000", passing));
    repo.write("../2.xml", report("2025-01-02T09:00:00+01:00", failing));
    repo.run("results import ../1.xml ../2.xml --commit HEAD --time-zone Asia/Tokyo")
        .success();
    assert_eq!(
        repo.stored(&["target", "status", "time"]),
        [
            "test_one PASSED 2025-01-02T00:00:00Z",
            "test_two FAILED 2025-01-02T08:00:00Z"
        ]
    );
}
