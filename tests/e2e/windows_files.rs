//! Settings, lists and plans as Notepad and PowerShell save them.

use crate::repo::Repo;

/// With CRLF and a byte-order mark, in UTF-8 and in UTF-16.
fn saved(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.clone().into(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

#[test]
fn a_list_of_files() {
    let repo = Repo::with("files app/fixtures/é.json; commit");
    for list in saved("app\\fixtures\\é.json\nnet\\http_test.cc\n") {
        let outcome = repo.run_with_input("affected --files -", &list);
        assert_eq!(outcome.success(), "//net:http_test\n//app:smoke\n");
        assert!(!outcome.stderr.contains("warning"), "{outcome}");
    }
}

#[test]
fn a_file_in_another_letter_case() {
    let repo = Repo::with("");
    assert_eq!(
        repo.labels("--files Net/HTTP.cc"),
        repo.labels("--files net/http.cc")
    );
    assert_eq!(repo.labels("--files APP/fixtures"), ["//app:smoke"]);
}

#[test]
fn settings() {
    let repo = Repo::with("");
    for settings in saved("[[triggers]]\npaths = ['é/**']\ntargets = ['//app:smoke']\n") {
        repo.write("tapsel.toml", settings);
        assert_eq!(repo.labels("--files é/a"), ["//app:smoke"]);
    }
    repo.write("tapsel.toml", b"\n# caf\xe9\n");
    assert!(
        repo.run("affected HEAD")
            .stderr
            .contains("line 2 is not UTF-8")
    );
    repo.write(
        "tapsel.toml",
        r#"triggers = [{ paths = ["db\migrations"], targets = ["//app:smoke"] }]"#,
    );
    assert!(
        repo.run("affected HEAD")
            .stderr
            .contains("hint: write paths with `/`")
    );
}

#[test]
fn a_plan() {
    let repo = Repo::with("edit app/smoke.sh; commit");
    repo.run("test HEAD~1 --write-plan ../plan").success();
    for plan in saved(&repo.sh("cat ../plan")) {
        repo.write("../plan", plan);
        assert!(
            repo.run("test --plan ../plan --dry-run")
                .success()
                .ends_with("//app:smoke\n")
        );
    }
}
