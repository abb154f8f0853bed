//! The output of `tapsel train`: what was learnt, and how well it did on the newest builds.

use std::io::{Result, Write};

use serde::Serialize;

use super::comparison::{Order, order_section};
use super::estimates::{INTERVAL_MEANING, plain, with_interval};
use super::evaluation::PolicyRow;
use super::json::write_versioned;
use super::page::{Badge, Page, Section};
use super::text::{count, is_notable, number, percent, span};
use crate::replay::training::Training;
use crate::replay::trial::Trial;
use crate::risk::{BreakageCount, FeatureGroup, Learner, Pair, Timeout};

/// The tables of pairs and timeouts have at most this many rows.
const MAX_LISTED: usize = 10;

/// The fields of `tapsel train --format json`.
#[derive(Serialize)]
struct Document<'t> {
    results: u64,
    tests: usize,
    builds: u32,
    failed_builds: u32,
    validation_builds: usize,
    orders: Vec<PolicyRow>,
    recalls: Vec<PolicyRow>,
    signals: Vec<Importance>,
    safe_changes: Option<BreakageCount>,
    pairs: &'t [Pair],
    timeouts: &'t [Timeout],
}

/// What a group of features multiplies the odds of the typical failure by.
#[derive(Serialize)]
struct Importance {
    signal: FeatureGroup,
    factor: f64,
}

/// Writes the report as a versioned JSON document.
pub fn json(out: &mut impl Write, training: &Training) -> Result<()> {
    let history = &training.learner.history;
    let importance = training.importance.iter();
    let signals = importance.map(|&(signal, factor)| Importance { signal, factor });
    let document = Document {
        results: history.results,
        tests: history.test_count(),
        builds: history.builds,
        failed_builds: training.learner.failed_builds,
        validation_builds: validation_builds(training),
        orders: training.orders.iter().map(PolicyRow::new).collect(),
        recalls: training.recalls.iter().map(PolicyRow::new).collect(),
        signals: signals.collect(),
        safe_changes: training.safe_changes,
        pairs: &training.pairs,
        timeouts: &training.timeouts,
    };
    write_versioned(out, &document)
}

/// Lays the report out as tables.
pub fn page(training: &Training) -> Page {
    let mut page = Page {
        lead: describe_learner(&training.learner),
        ..Page::default()
    };
    if training.learner.failed_builds == 0 {
        page.lead += "With no failure to fit, the order goes by the graph, names and durations.";
        return page;
    }
    let mut judged = training.orders.iter().flat_map(|trial| &trial.builds);
    if judged.any(|build| build.all_failures.failures > 0) {
        let builds = count(validation_builds(training), "complete build");
        page.lead += &format!("Judged on the last {builds}, each planned from those before it.");
        let orders = training.orders.iter().enumerate();
        let orders = orders.map(|(index, trial)| Order {
            name: trial.limits.policy.to_string(),
            badge: Badge::new(index + 1, index),
            builds: &trial.builds,
        });
        let orders: Vec<Order> = orders.collect();
        page.sections.extend(order_section(&orders, "build"));
        page.sections.push(recalls_section(&training.recalls));
    } else {
        page.lead +=
            "The newest complete builds had none, so there is nothing to judge the fit on.";
    }
    page.sections.extend([
        importance_section(&training.importance),
        shortcuts_section(training),
        pairs_section(&training.pairs),
        timeouts_section(&training.timeouts),
    ]);
    page
}

/// The number of builds on which the policies were judged.
fn validation_builds(training: &Training) -> usize {
    training
        .orders
        .first()
        .map_or(0, |trial| trial.builds.len())
}

/// The opening line, which says how much was learnt from.
fn describe_learner(learner: &Learner) -> String {
    let history = &learner.history;
    format!(
        "Learnt from {} of {}, in {} of which {} had a failure.\n",
        count(history.results as usize, "result"),
        count(history.test_count(), "test"),
        count(history.builds as usize, "build"),
        number(learner.failed_builds as usize)
    )
}

/// What each recall would have caught and saved.
fn recalls_section(trials: &[Trial]) -> Section {
    let note = "What --recall would have done. \
                Until there are enough failures to promise it, it skips nothing.";
    let titles = [
        ">Recall",
        ">Caught",
        ">Of new failures",
        ">Time saved",
        ">Builds with a promise",
    ];
    Section::new("Recalls", note)
        .table(titles, trials.iter().map(recall_row))
        .explain(
            "Caught",
            format!("The share of the failing tests that ran. {INTERVAL_MEANING}"),
        )
}

fn recall_row(trial: &Trial) -> [String; 5] {
    let summary = trial.summary();
    [
        trial.limits.recall.unwrap_or_default().to_string(),
        with_interval(summary.all_failures.test_recall, percent),
        plain(summary.new_failures.test_recall, percent),
        plain(summary.time_saved, percent),
        number(trial.builds.len() - trial.builds_without_promise),
    ]
}

/// The groups of features that set the failed tests apart.
fn importance_section(importance: &[(FeatureGroup, f64)]) -> Section {
    let note = "What each multiplies the chance of a test that failed by, \
                against the others of its build.";
    let notable = importance.iter().filter(|(_, factor)| is_notable(*factor));
    let rows = notable.map(|(group, factor)| [format!("x {factor:.2}"), group.name().into()]);
    Section::new("Signals", note).table([">Factor", "Signal"], rows)
}

/// What each of FastLane's shortcuts found.
fn shortcuts_section(training: &Training) -> Section {
    let safe_changes = match training.safe_changes {
        Some(safe) => format!(
            "{} called safe, of which {} broke a test",
            count(safe.changes as usize, "change"),
            safe.broke
        ),
        None => "nothing".into(),
    };
    let rows = [
        ["safe-changes".into(), safe_changes],
        ["pairs".into(), count(training.pairs.len(), "pair")],
        ["timeouts".into(), count(training.timeouts.len(), "test")],
    ];
    let note = "What was found on earlier builds and held on later ones. \
                Each takes --policy to turn on.";
    Section::new("Shortcuts", note).table(["Policy", "Found"], rows)
}

/// The first few pairs of tests that agree.
fn pairs_section(pairs: &[Pair]) -> Section {
    let rows = pairs.iter().take(MAX_LISTED).map(|pair| {
        [
            pair.cheaper.clone(),
            pair.dearer.clone(),
            number(pair.joint_runs),
        ]
    });
    Section::new("Pairs", truncation_note()).table(["Test", "Stands for", ">Joint runs"], rows)
}

/// The first few tests that have a timeout.
fn timeouts_section(timeouts: &[Timeout]) -> Section {
    let rows = timeouts.iter().take(MAX_LISTED).map(|timeout| {
        let failures = format!("{} of {}", timeout.failures, timeout.longer_runs);
        [timeout.label.clone(), span(timeout.seconds), failures]
    });
    let titles = ["Test", ">Timeout", ">Longer runs that failed"];
    Section::new("Timeouts", truncation_note()).table(titles, rows)
}

fn truncation_note() -> String {
    format!("At most {MAX_LISTED}. --format json lists them all.")
}
