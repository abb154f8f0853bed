//! Times the planning of 100,000 tests that all have a history: features, model, order and limits.
//!
//! `cargo bench --bench scoring` runs it.

use std::time::{Duration, Instant};

use tapsel::Reason;
use tapsel::internals::{
    AffectedTarget, Build, Changeset, Learner, Limits, Observation, ObservedStatus, Planner,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TESTS: usize = 100_000;
const TESTS_PER_PACKAGE: usize = 5;
/// The builds that are learnt before anything is timed.
const BUILDS: usize = 40;
const FILES_PER_CHANGE: usize = 20;
/// One run in this many fails.
const RUNS_PER_FAILURE: usize = 2000;
/// Each plan is timed this often.
const ROUNDS: usize = 21;
/// The words that labels and paths are made of, so that many of them resemble each other.
const WORDS: [&str; 12] = [
    "net", "http", "server", "client", "storage", "index", "auth", "billing", "common", "parser",
    "cache", "queue",
];

/// Returns a word that changes with every `period` tests.
fn word(test: usize, period: usize) -> &'static str {
    WORDS[test / period % WORDS.len()]
}

/// The package of the test with this number.
fn package(test: usize) -> String {
    let part = test / TESTS_PER_PACKAGE;
    format!("{}/{}/part{part}", word(test, 8640), word(test, 720))
}

/// The name of the library that the test with this number tests.
fn library(test: usize) -> String {
    format!("{}_{}", word(test, 1), word(test, 12))
}

/// A change to random libraries, an hour after the one before.
fn random_change(number: usize, random: &mut fastrand::Rng) -> Changeset {
    let mut paths = Vec::new();
    for _ in 0..FILES_PER_CHANGE {
        let test = random.usize(..TESTS);
        paths.push(format!("{}/{}.cc", package(test), library(test)));
    }
    paths.sort();
    Changeset {
        time: 3600 * number as i64,
        author: "someone".into(),
        paths,
    }
}

/// A build of a random change, in which all tests run and a few fail at random.
fn random_build(number: usize, labels: &[String], random: &mut fastrand::Rng) -> Build {
    let change = random_change(number, random);
    let mut tests = Vec::with_capacity(labels.len());
    for (index, label) in labels.iter().enumerate() {
        let status = match random.usize(..RUNS_PER_FAILURE) {
            0 => ObservedStatus::Failed,
            _ => ObservedStatus::Passed,
        };
        tests.push(Observation {
            label: label.as_str().into(),
            status,
            seconds: Some(1.0 + (index % 97) as f32 * random.f32()),
            ..Observation::default()
        });
    }
    Build {
        change,
        tests,
        ..Build::default()
    }
}

/// Plans the tests several times under some limits, and prints how long that took.
fn time_plans(
    name: &str,
    limits: Limits,
    learner: &Learner,
    change: &Changeset,
    tests: &[AffectedTarget],
) {
    let mut durations: Vec<Duration> = Vec::new();
    let mut deferred = 0;
    for _ in 0..ROUNDS {
        let tests = tests.to_vec();
        let start = Instant::now();
        let plan = Planner::new(limits).plan(learner, change, tests, Vec::new());
        durations.push(start.elapsed());
        deferred = plan.deferred.len();
    }
    durations.sort();
    let median = durations[ROUNDS / 2];
    let least = durations[0];
    println!("{name:9} median {median:.1?}, least {least:.1?}, {deferred} of {TESTS} deferred");
}

fn main() {
    let mut labels: Vec<String> = (0..TESTS)
        .map(|test| format!("//{}:{}_test", package(test), library(test)))
        .collect();
    labels.sort();
    let mut random = fastrand::Rng::with_seed(1);
    let mut learner = Learner::default();
    for number in 0..BUILDS {
        learner.learn(&random_build(number, &labels, &mut random));
    }
    let change = random_change(BUILDS, &mut random);
    let mut tests = Vec::new();
    for label in &labels {
        let distance = random.u32(2..12);
        tests.push(AffectedTarget::new(
            label,
            distance,
            random.f64(),
            Reason::Source,
            "",
        ));
    }

    let recall = Limits {
        recall: Some(0.9),
        ..Limits::default()
    };
    let budget = Limits {
        budget: Some(3600.0),
        ..Limits::default()
    };
    time_plans("order", Limits::default(), &learner, &change, &tests);
    time_plans("--recall", recall, &learner, &change, &tests);
    time_plans("--budget", budget, &learner, &change, &tests);
}
