//! Plays `testdata/scenarios/*.toml`. The README there has the format.

use std::collections::BTreeMap;
use std::{env, fs};

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::repo::{Repo, distances, testdata};

const ANY_DISTANCE: u64 = 0;
const EVERY_TEST: [&str; 4] = [
    "//app:server_test",
    "//app:smoke",
    "//base:strings_test",
    "//net:http_test",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    helpers: String,
    case: Vec<Case>,
    #[serde(rename = "bazel")]
    _is_confirmed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    root: Option<String>,
    setup: String,
    change: String,
    then: String,
    args: Option<Vec<String>>,
    expect: BTreeMap<String, u64>,
    everything: bool,
    allow: Vec<String>,
    wide: bool,
    order: Option<Vec<String>>,
    deferred: Vec<String>,
    builds: Vec<String>,
    reasons: Option<Vec<String>>,
    error: Option<String>,
    warning: Option<String>,
    #[serde(rename = "bazel")]
    _is_confirmed: bool,
}

#[test]
fn every_case_gets_its_answer() {
    let paths = fs::read_dir(testdata("scenarios"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<(String, File)> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        })
        .sorted()
        .map(|path| {
            let name = path.file_name().unwrap().to_string_lossy().into_owned();
            let file = toml::from_slice(&fs::read(&path).unwrap())
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            (name, file)
        })
        .collect();
    let only = env::var("SCENARIO").unwrap_or_default();
    let cases = files.iter().flat_map(|(name, file)| {
        file.case
            .iter()
            .map(move |case| (format!("{name}: {}", case.name), &file.helpers, case))
    });
    let cases = cases
        .filter(|(name, ..)| name.contains(&only))
        .collect_vec();
    assert!(!cases.is_empty(), "no case is named like `{only}`");

    let failures: Vec<String> = cases
        .par_iter()
        .map(|(name, helpers, case)| (name, case.play(helpers)))
        .filter(|(_, faults)| !faults.is_empty())
        .map(|(name, faults)| format!("{name}: {}", faults.join("; ")))
        .collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}

impl Case {
    fn play(&self, helpers: &str) -> Vec<String> {
        let Self {
            setup,
            change,
            then,
            ..
        } = self;
        let enter = self
            .root
            .as_ref()
            .map(|root| format!("mkdir -p {root}; cd {root}"))
            .unwrap_or_default();
        let repo = Repo::from(&format!(
            "{helpers}\n{enter}\nworkspace\n{setup}\ncommit base\n{change}\ncommit\n{then}"
        ));
        let args = self.args.clone().unwrap_or(vec!["HEAD~1".into()]);
        let outcome = repo.finish(repo.tapsel("affected --format json").args(args));
        let (status, pattern) = self
            .error
            .as_ref()
            .map_or((0, self.warning.as_ref()), |error| (1, Some(error)));
        let is_said =
            pattern.is_none_or(|pattern| Regex::new(pattern).unwrap().is_match(&outcome.stderr));
        if outcome.status != Some(status) || !is_said {
            return vec![format!(
                "wanted exit {status} saying {pattern:?}, got {:?} {}",
                outcome.status, outcome.stderr
            )];
        }
        if self.error.is_some() {
            return Vec::new();
        }
        let answer = outcome.json();
        [
            self.compare(&distances(&answer)),
            self.compare_details(&answer),
        ]
        .concat()
    }

    fn compare(&self, got: &BTreeMap<String, u64>) -> Vec<String> {
        let everything = EVERY_TEST
            .iter()
            .filter(|_| self.everything)
            .map(|label| (label.to_string(), ANY_DISTANCE));
        let wanted: BTreeMap<String, u64> = everything.chain(self.expect.clone()).collect();
        let is_allowed = |label: &String| self.wide || self.allow.contains(label);
        let wrong = wanted.iter().filter_map(|(label, distance)| {
            let wildcard = format!("{}:all", label.split(':').next().unwrap());
            match got.get(label) {
                None if got.contains_key(&wildcard) && is_allowed(&wildcard) => None,
                None => Some(format!("MISSED {label}")),
                Some(found) if [ANY_DISTANCE, *found].contains(distance) => None,
                Some(found) => Some(format!("{label} at distance {found}, not {distance}")),
            }
        });
        let extra = got
            .keys()
            .filter(|label| !wanted.contains_key(*label) && !is_allowed(label));
        wrong
            .chain(extra.map(|label| format!("extra {label}")))
            .collect()
    }

    fn compare_details(&self, answer: &Json) -> Vec<String> {
        let column = |list: &str, field: &'static str| {
            answer[list]
                .as_array()
                .into_iter()
                .flatten()
                .map(move |test| test[field].as_str().unwrap())
        };
        let details = [
            (
                "order",
                self.order.as_ref(),
                column("tests", "label").collect_vec(),
            ),
            (
                "deferred",
                Some(&self.deferred),
                column("deferred", "label").sorted().collect(),
            ),
            (
                "builds",
                Some(&self.builds),
                column("builds", "label").sorted().collect(),
            ),
            (
                "reasons",
                self.reasons.as_ref(),
                column("tests", "reason").sorted().dedup().collect(),
            ),
        ];
        let wrong = details.into_iter().filter_map(|(key, wanted, got)| {
            wanted
                .filter(|wanted| **wanted != got)
                .map(|wanted| format!("{key} {got:?}, not {wanted:?}"))
        });
        wrong.collect()
    }
}
