//! Times the planning of 100,000 tests that all have a history: signals, model, order and cuts. Run by `cargo bench`.

use std::time::Instant;

use tapsel::Reason;
use tapsel::internals::{AffectedTarget, Limits, Planner};
use tapsel::internals::{Build, Changeset, Learner, Observation, ObservedStatus};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TESTS: usize = 100_000;
const BUILDS: usize = 40;
const ROUNDS: usize = 21;
const WORDS: [&str; 12] = [
    "net", "http", "server", "client", "storage", "index", "auth", "billing", "common", "parser",
    "cache", "queue",
];

fn path(test: usize, separator: char, ending: &str) -> String {
    let word = |divisor: usize| WORDS[test / divisor % WORDS.len()];
    format!(
        "{}/{}/part{}{separator}{}_{}{ending}",
        word(8640),
        word(720),
        test / 5,
        word(1),
        word(12)
    )
}

/// Twenty changed files. One test in 2,000 fails.
fn build(number: usize, labels: &[String], random: &mut fastrand::Rng) -> Build {
    let mut paths: Vec<String> = (0..20)
        .map(|_| path(random.usize(..TESTS), '/', ".cc"))
        .collect();
    paths.sort();
    let observe = |(test, label): (usize, &String)| Observation {
        label: label.as_str().into(),
        status: if random.usize(..2000) == 0 {
            ObservedStatus::Failed
        } else {
            ObservedStatus::Passed
        },
        seconds: Some(1.0 + (test % 97) as f32 * random.f32()),
        ..Observation::default()
    };
    let change = Changeset {
        time: 3600 * number as i64,
        author: "someone".into(),
        paths,
    };
    Build {
        change,
        tests: labels.iter().enumerate().map(observe).collect(),
        ..Build::default()
    }
}

fn main() {
    let mut labels: Vec<String> = (0..TESTS)
        .map(|test| format!("//{}", path(test, ':', "_test")))
        .collect();
    labels.sort();
    let (mut learner, mut random) = (Learner::default(), fastrand::Rng::with_seed(1));
    (0..BUILDS).for_each(|number| learner.learn(&build(number, &labels, &mut random)));
    let change = build(BUILDS, &[], &mut random).change;
    let picks: Vec<AffectedTarget> = labels
        .iter()
        .map(|it| AffectedTarget::new(it, random.u32(2..12), random.f64(), Reason::Source, ""))
        .collect();

    let all = Limits::default();
    let cases = [
        ("order", all),
        (
            "--recall",
            Limits {
                recall: Some(0.9),
                ..all
            },
        ),
        (
            "--budget",
            Limits {
                budget: Some(3600.0),
                ..all
            },
        ),
    ];
    for (name, limits) in cases {
        let round = |_| {
            let (tests, start) = (picks.clone(), Instant::now());
            let plan = Planner::new(limits).plan(&learner, &change, tests, Vec::new());
            (start.elapsed(), plan.deferred.len())
        };
        let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        rounds.sort();
        let ((median, deferred), (least, _)) = (rounds[ROUNDS / 2], rounds[0]);
        println!("{name:9} median {median:.1?}, least {least:.1?}, {deferred} of {TESTS} deferred");
    }
}
