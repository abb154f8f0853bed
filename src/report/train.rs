//! The output of `tapsel train`.

use std::io::{Result, Write};

use serde::Serialize;

use super::estimates::{percent, plain, with_margin};
use super::evaluation::{Failures, PolicyRow, failures_section};
use super::page::{Page, Section};
use super::{count, is_notable, number, span, write_json};
use crate::replay::training::Training;
use crate::replay::trial::Trial;
use crate::risk::{BreakageCount, FeatureGroup, Pair, Timeout};

const MAX_LISTED: usize = 10;

#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    results: u64,
    tests: usize,
    builds: u32,
    failed_builds: u32,
    validation_builds: usize,
    orders: Vec<PolicyRow>,
    recalls: Vec<PolicyRow>,
    signals: Vec<Weight>,
    safe_changes: Option<BreakageCount>,
    pairs: &'d [Pair],
    timeouts: &'d [Timeout],
}

#[derive(Serialize)]
struct Weight {
    signal: FeatureGroup,
    factor: f64,
}

fn validated(training: &Training) -> usize {
    training
        .orders
        .first()
        .map_or(0, |trial| trial.builds.len())
}

pub fn json(out: &mut impl Write, training: &Training) -> Result<()> {
    let history = &training.learner.history;
    let document = Document {
        version: 1,
        results: history.results,
        tests: history.test_count(),
        builds: history.builds,
        failed_builds: training.learner.failed_builds,
        validation_builds: validated(training),
        orders: training.orders.iter().map(PolicyRow::new).collect(),
        recalls: training.recalls.iter().map(PolicyRow::new).collect(),
        signals: training
            .importance
            .iter()
            .map(|&(signal, factor)| Weight { signal, factor })
            .collect(),
        safe_changes: training.safe_changes,
        pairs: &training.pairs,
        timeouts: &training.timeouts,
    };
    write_json(out, &document)
}

pub fn page(training: &Training) -> Page {
    let (history, failed) = (
        &training.learner.history,
        number(training.learner.failed_builds as usize),
    );
    let (results, tests) = (
        count(history.results as usize, "result"),
        count(history.test_count(), "test"),
    );
    let builds = count(history.builds as usize, "build");
    let mut lead =
        format!("Learnt from {results} of {tests}, in {builds} of which {failed} had a failure.\n");
    let mut sections = Vec::new();
    if training.learner.failed_builds == 0 {
        lead += "With no failure to fit, the order goes by the graph, names and durations.";
        return Page {
            lead,
            ..Page::default()
        };
    } else if training
        .orders
        .iter()
        .flat_map(|trial| &trial.builds)
        .any(|build| build.all_failures.failures > 0)
    {
        let judged = count(validated(training), "complete build");
        lead += &format!("Judged on the last {judged}, each planned from those before it.");
        let rows: Vec<PolicyRow> = training.orders.iter().map(PolicyRow::new).collect();
        sections.push(failures_section(&rows, Failures::All));
        let titles = [
            ">Recall",
            ">Caught",
            ">Of new failures",
            ">Time saved",
            ">Builds with a promise",
        ];
        let note = "What --recall would have done. Until there are enough failures to promise it, it skips nothing.";
        sections
            .push(Section::new("Recalls", note).table(titles, training.recalls.iter().map(recall)));
    } else {
        lead += "The newest complete builds had none, so there is nothing to judge the fit on.";
    }
    let notable = training
        .importance
        .iter()
        .filter(|(_, factor)| is_notable(*factor));
    let rows = notable.map(|(theme, factor)| [format!("x {factor:.2}"), theme.name().into()]);
    let note = "What each multiplies the chance of a test that failed by, against the others of its build.";
    sections.push(Section::new("Signals", note).table([">Factor", "Signal"], rows));
    sections.extend(shortcuts(training));
    Page {
        lead,
        sections,
        ..Page::default()
    }
}

fn recall(trial: &Trial) -> [String; 5] {
    let figures = trial.summary();
    [
        trial.limits.recall.unwrap_or_default().to_string(),
        with_margin(figures.all_failures.test_recall, percent),
        plain(figures.new_failures.test_recall, percent),
        with_margin(figures.time_saved, percent),
        number(trial.builds.len() - trial.builds_without_promise),
    ]
}

fn shortcuts(
    Training {
        safe_changes,
        pairs,
        timeouts,
        ..
    }: &Training,
) -> [Section; 3] {
    let safe = safe_changes.map(|it| {
        format!(
            "{} called safe, of which {} broke a test",
            count(it.changes as usize, "change"),
            it.broke
        )
    });
    let found = [
        ["safe-changes".into(), safe.unwrap_or("nothing".into())],
        ["pairs".into(), count(pairs.len(), "pair")],
        ["timeouts".into(), count(timeouts.len(), "test")],
    ];
    let pair = |it: &Pair| [it.cheaper.clone(), it.dearer.clone(), number(it.joint_runs)];
    let timeout = |it: &Timeout| {
        [
            it.label.clone(),
            span(it.seconds),
            format!("{} of {}", it.failures, it.longer_runs),
        ]
    };
    let note = format!("At most {MAX_LISTED}. --format json lists them all.");
    [
        Section::new(
            "Shortcuts",
            "What was found on earlier builds and held on later ones. Each takes --policy to turn on.",
        )
        .table(["Policy", "Found"], found.into_iter()),
        Section::new("Pairs", &note)
            .table(["Test", "Stands for", ">Joint runs"], pairs.iter().take(MAX_LISTED).map(pair)),
        Section::new("Timeouts", &note)
            .table(["Test", ">Timeout", ">Longer runs that failed"], timeouts.iter().take(MAX_LISTED).map(timeout)),
    ]
}
