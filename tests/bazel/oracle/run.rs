//! Chooses the scenarios to put to Bazel, and keeps the list of verdicts up to date.

use std::collections::BTreeMap;
use std::env;

use itertools::Itertools;
use regex::Regex;

use super::judge::judge;
use super::server::Server;
use super::verdicts::{self, Kind, Verdict, major_release};
use crate::case::Case;

/// How many of the confirmed scenarios are played unless `TAPSEL_SCENARIOS` chooses others.
const SAMPLE_SIZE: usize = 20;

/// `TAPSEL_SCENARIOS` is `all`, `new` for those with no verdict, or a pattern for their names.
/// With it, the verdicts are written to the list.
#[test]
#[ignore = "needs Bazel"]
fn scenarios_agree_with_bazel() {
    match env::var("TAPSEL_SCENARIOS") {
        Ok(choice) => record(&choice),
        Err(_) => check_sample(),
    }
}

/// Checks that Bazel still confirms some scenarios from all over the list.
fn check_sample() {
    let recorded = verdicts::read();
    let mut cases = Case::all();
    cases.retain(|case| {
        let verdict = recorded.get(&case.name);
        verdict.is_some_and(|verdict| {
            verdict.kind == Kind::Confirmed && verdict.bazel == major_release()
        })
    });
    assert!(!cases.is_empty(), "no scenario is confirmed");
    let mut server = Server::new();
    for case in cases.iter().step_by(cases.len().div_ceil(SAMPLE_SIZE)) {
        let verdict = judge(case, &mut server);
        assert_eq!(verdict.kind, Kind::Confirmed, "{verdict:?}");
    }
}

fn record(choice: &str) {
    let cases = Case::all();
    let mut recorded = verdicts::read();
    let mut server = Server::new();
    for case in &cases {
        if is_chosen(case, recorded.get(&case.name), choice) {
            let verdict = judge(case, &mut server);
            println!("{:?}: {} ({})", verdict.kind, case.name, verdict.detail);
            recorded.insert(case.name.clone(), verdict);
            // A run that is stopped keeps its verdicts.
            verdicts::write(cases.iter().filter_map(|case| recorded.get(&case.name)));
        }
    }
    let current: Vec<_> = cases
        .iter()
        .filter_map(|case| recorded.get(&case.name))
        .collect();
    let counts = current.iter().counts_by(|verdict| verdict.kind);
    println!("{:?}", BTreeMap::from_iter(counts));
    let wrong = current
        .iter()
        .filter(|verdict| verdict.kind == Kind::Contradicted);
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "these leave out tests: {wrong:#?}");
}

/// Whether to play a scenario. Bazel 7 has the rules that scenarios call built in, so it is asked
/// first, and Bazel 9 gets those that it refuses.
fn is_chosen(case: &Case, recorded: Option<&Verdict>, choice: &str) -> bool {
    let (release, is_new) = match recorded {
        None => (7, true),
        Some(verdict) if verdict.bazel == 7 && verdict.kind == Kind::Refused => (9, true),
        Some(verdict) => (verdict.bazel, false),
    };
    let is_named = match choice {
        "all" => true,
        "new" => is_new,
        pattern => Regex::new(pattern).unwrap().is_match(&case.name),
    };
    is_named && release == major_release()
}
