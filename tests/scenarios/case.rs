//! The scenarios in `testdata/scenarios`, as data. The README there has the format.

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;
use serde::Deserialize;

use crate::repo::testdata;

/// The expected distance that every distance matches.
pub const ANY_DISTANCE: u64 = 0;
/// The tests of the common workspace in `workspace.sh`.
const EVERY_TEST: [&str; 4] = [
    "//app:server_test",
    "//app:smoke",
    "//base:strings_test",
    "//net:http_test",
];

/// One file of scenarios.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    /// Shell functions for the file's cases.
    helpers: String,
    case: Vec<Case>,
}

/// One scenario: a repository, a change to it, and the answer that `tapsel affected` must give.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// Once the case is read, this starts with the name of its file.
    pub name: String,
    #[serde(skip)]
    helpers: String,
    pub root: Option<String>,
    setup: String,
    change: String,
    then: String,
    args: Option<Vec<String>>,
    expect: BTreeMap<String, u64>,
    everything: bool,
    pub allow: Vec<String>,
    pub wide: bool,
    pub order: Option<Vec<String>>,
    pub deferred: Vec<String>,
    pub builds: Vec<String>,
    pub reasons: Option<Vec<String>>,
    pub error: Option<String>,
    pub warning: Option<String>,
    /// Why the case leaves out, on purpose, a test that Bazel would rerun.
    #[allow(dead_code, reason = "only the tests against Bazel read it")]
    pub unlike_bazel: Option<String>,
    /// Why hashes change for targets that the change affects in neither direction.
    pub wider_hashes: Option<String>,
    /// Why the hash of an affected target stays, though nothing that can alter it is missed.
    pub narrower_hashes: Option<String>,
}

impl Case {
    /// Reads the cases of every file.
    pub fn all() -> Vec<Self> {
        let entries = fs::read_dir(testdata("scenarios")).unwrap();
        let mut cases = Vec::new();
        for path in entries.map(|entry| entry.unwrap().path()).sorted() {
            if path.extension() != Some("toml".as_ref()) {
                continue;
            }
            let file: File = toml::from_slice(&fs::read(&path).unwrap())
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            for mut case in file.case {
                case.name = format!("{}: {}", path.file_name().unwrap().display(), case.name);
                case.helpers = file.helpers.clone();
                cases.push(case);
            }
        }
        cases
    }

    /// The shell steps that make the repository.
    pub fn script(&self) -> String {
        let enter_root = match &self.root {
            Some(root) => format!("mkdir -p {root}; cd {root}"),
            None => String::new(),
        };
        let steps = [
            &self.helpers,
            &enter_root,
            "workspace",
            &self.setup,
            "commit base",
            &self.change,
            "commit",
            &self.then,
        ];
        steps.join("\n")
    }

    /// The arguments of `tapsel affected`.
    pub fn arguments(&self) -> Vec<String> {
        self.args.clone().unwrap_or(vec!["HEAD~1".into()])
    }

    /// The tests that must be selected, each with its distance.
    pub fn expected(&self) -> BTreeMap<String, u64> {
        let mut expected = self.expect.clone();
        if self.everything {
            for label in EVERY_TEST {
                expected.entry(label.into()).or_insert(ANY_DISTANCE);
            }
        }
        expected
    }
}
