//! Checks the ruleset models against what real Bazel said of each fixture in `testdata/models/`.
//!
//! A fixture's files become package `//pkg` with `.in` dropped, and `root/` goes at the workspace's root. After a header
//! line, `expected.txt` has a path, a test and their distance on each line, and `tests.txt` lists every test.
//! `wider.txt` has the pairs that tapsel adds or puts nearer on purpose, under a line that says why.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::repo::{Repo, testdata};

pub const NPM: &str = r#"npm = use_extension("@aspect_rules_js//npm:extensions.bzl", "npm")
npm.npm_translate_lock(name = "npm", pnpm_lock = "//:pnpm-lock.yaml")
use_repo(npm, "npm")
"#;

#[test]
fn models_agree_with_bazel() {
    let fixtures = fs::read_dir(testdata("models"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let fixtures = fixtures.filter(|path| path.is_dir()).sorted().collect_vec();
    assert!(!fixtures.is_empty());
    let faults: Vec<String> = fixtures
        .par_iter()
        .flat_map(|fixture| check(fixture))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check(fixture: &Path) -> Vec<String> {
    let mut expected = BTreeMap::<String, BTreeMap<String, u64>>::new();
    let wider = recorded(&fixture.join("wider.txt")).unwrap_or_default();
    for line in recorded(&fixture.join("expected.txt"))
        .unwrap()
        .into_iter()
        .chain(wider)
    {
        let (path, test, distance) = line.split(' ').collect_tuple().unwrap();
        let distance = distance.parse().unwrap();
        let in_bazel = expected
            .entry(path.into())
            .or_default()
            .insert(test.into(), distance);
        assert!(
            in_bazel.is_none_or(|in_bazel| distance < in_bazel),
            "`{line}` is no wider than Bazel's answer"
        );
    }
    let repo = Repo::from("");
    expected.keys().for_each(|path| repo.write(path, ""));
    copy(fixture, "pkg/", &repo);
    repo.write(
        "MODULE.bazel",
        if repo.folder.join("pnpm-lock.yaml").exists() {
            NPM
        } else {
            ""
        },
    );
    repo.sh("commit");

    let (name, mut faults) = (fixture.file_name().unwrap().display(), Vec::new());
    for (path, wanted) in expected {
        let got = repo.affected(&format!("--files {}", shlex::try_quote(&path).unwrap()));
        if got != wanted {
            faults.push(format!(
                "{name}: {path} reaches {got:?}, and in Bazel {wanted:?}"
            ));
        }
    }
    if let Some(wanted) = recorded(&fixture.join("tests.txt")) {
        let got = repo.labels("--files pkg/BUILD");
        if got != wanted {
            faults.push(format!(
                "{name}: the tests are {got:?}, and in Bazel {wanted:?}"
            ));
        }
    }
    faults
}

/// The lines after the header.
fn recorded(path: &Path) -> Option<Vec<String>> {
    Some(
        fs::read_to_string(path)
            .ok()?
            .lines()
            .skip(1)
            .map(String::from)
            .collect(),
    )
}

fn copy(from: &Path, to: &str, repo: &Repo) {
    for path in fs::read_dir(from)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        match path.file_name().unwrap().to_str().unwrap() {
            "expected.txt" | "tests.txt" | "wider.txt" => {}
            "root" => copy(&path, "", repo),
            name if path.is_dir() => copy(&path, &format!("{to}{name}/"), repo),
            name => repo.write(
                &format!("{to}{}", name.strip_suffix(".in").unwrap_or(name)),
                fs::read(&path).unwrap(),
            ),
        }
    }
}
