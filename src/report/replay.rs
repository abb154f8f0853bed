//! The output of `tapsel replay --results`.

use itertools::Itertools;
use serde::Serialize;

use super::estimates::{percent, plain, with_margin};
use super::page::{Axis, Page, Plot, Point, Section};
use super::{charts, count, number, span};
use crate::replay::simulation::name;
use crate::replay::{Figures, Quality, Replay, Trial};

#[derive(Serialize)]
pub struct Comparison {
    builds: usize,
    warmup_builds: usize,
    pub policies: Vec<Row>,
}

/// One policy's figures.
#[derive(Serialize)]
pub struct Row {
    /// With its limits, unless all rows have the same.
    #[serde(skip)]
    title: String,
    policy: String,
    max_distance: Option<u32>,
    budget_seconds: Option<f64>,
    recall: Option<f64>,
    builds_without_promise: usize,
    builds_without_fit: usize,
    #[serde(flatten)]
    figures: Figures,
}

impl Row {
    pub fn new(trial: &Trial) -> Self {
        Self {
            title: trial.limits.policy.to_string(),
            policy: trial.limits.policy.to_string(),
            max_distance: trial.limits.max_distance,
            budget_seconds: trial.limits.budget,
            recall: trial.limits.recall,
            builds_without_promise: trial.unpromised,
            builds_without_fit: trial.unfitted,
            figures: trial.figures(),
        }
    }
}

impl Comparison {
    pub fn new(replay: &Replay) -> Self {
        let mut policies: Vec<Row> = replay.trials.iter().map(Row::new).collect();
        if !policies
            .iter()
            .map(|row| (row.max_distance, row.budget_seconds, row.recall))
            .all_equal()
        {
            policies
                .iter_mut()
                .zip(&replay.trials)
                .for_each(|(row, trial)| row.title = name(&trial.limits));
        }
        Self {
            builds: replay.builds,
            warmup_builds: replay.warmup,
            policies,
        }
    }
}

/// `source` names the file of results.
pub fn page(source: &str, replay: &Replay, Comparison { policies: rows, .. }: &Comparison) -> Page {
    let (judged, learnt) = (replay.builds - replay.warmup, number(replay.warmup));
    let lead = format!(
        "Judged {}, after learning from {learnt}.",
        count(judged, "build")
    );
    let mut page = Page {
        command: "replay",
        title: format!("Policies compared on {source}"),
        lead,
        ..Page::default()
    };
    let Figures {
        all_failures,
        new_failures,
        ..
    } = &rows[0].figures;
    page.tile(number(all_failures.failed_builds), "builds had a failure");
    page.tile(number(all_failures.failures as usize), "failures");
    page.tile(number(new_failures.failures as usize), "of them were new");

    let builds = || {
        rows.iter()
            .zip(&replay.trials)
            .map(|(row, trial)| (row.title.clone(), &trial.builds[..]))
    };
    let firsts = builds().take(charts::MAX_LINES).map(|(name, builds)| {
        let seconds = builds
            .iter()
            .filter(|it| it.all.caught > 0)
            .map(|it| it.all.first_seconds);
        (
            name,
            seconds.sorted_by(f64::total_cmp).collect(),
            all_failures.failed_builds,
        )
    });
    let note = "The share of the failing builds in which a policy had found a failure, by the test time spent.";
    let found = charts::found("Test time", "Failing builds found", firsts.collect());
    page.sections.extend(trade(rows));
    page.sections.extend(charts::apfd(builds()));
    page.sections
        .extend(found.map(|plot| Section::new("Faults found against time", note).plot(plot)));
    page.sections.push(quality("All failures", rows, |figures| {
        &figures.all_failures
    }));
    page.sections.push(quality("New failures", rows, |figures| {
        &figures.new_failures
    }));
    let remarks = rows.iter().flat_map(remarks).join("\n");
    page.sections.extend((!remarks.is_empty()).then(|| Section {
        is_verdict: true,
        ..Section::new("Remarks", remarks)
    }));
    page
}

/// Of the policies that left something out.
fn trade(rows: &[Row]) -> Option<Section> {
    let points = rows.iter().filter_map(|Row { title, figures, .. }| {
        let (x, y) = (
            figures.time_saved?.value,
            figures.all_failures.test_recall?.value,
        );
        (x > 0.0).then(|| (title, charts::bargain(title, x, y)))
    });
    let points: Vec<(&String, Point)> = points.take(charts::MAX_LINES).collect();
    let saved = Axis::shares("Test time saved", points.iter().map(|(_, point)| point.x));
    let mut plot = Plot::new(
        saved,
        Axis::high_shares("Failures caught", points.iter().map(|(_, point)| point.y)),
    );
    points
        .iter()
        .for_each(|(title, point)| plot.dots(title, vec![point.clone()], false));
    (!points.is_empty()).then(|| {
        Section::new(
            "Recall against time saved",
            "The best are at the top right.",
        )
        .plot(plot)
    })
}

pub fn quality(title: &str, rows: &[Row], part: fn(&Figures) -> &Quality) -> Section {
    let Quality {
        failures,
        failed_builds,
        ..
    } = part(&rows[0].figures);
    let (failures, builds) = (number(*failures as usize), count(*failed_builds, "build"));
    let cells = rows.iter().map(|row| {
        let quality = part(&row.figures);
        [
            row.title.clone(),
            with_margin(quality.apfdc, |area| format!("{area:.3}")),
            plain(quality.apfd, |area| format!("{area:.3}")),
            plain(quality.seconds_to_first_failure, span),
            plain(quality.rank_of_first_failure, |rank| format!("{rank:.1}")),
            with_margin(quality.test_recall, percent),
            plain(quality.change_recall, percent),
            plain(quality.precision, percent),
            with_margin(row.figures.time_saved, percent),
        ]
    });
    let titles = [
        "Policy",
        ">APFDc",
        ">APFD",
        ">First at",
        ">Rank",
        ">Test recall",
        ">Change recall",
        ">Precision",
        ">Time saved",
    ];
    let note = format!("{failures} in {builds}. ± reaches the farther end of an interval of 95%.");
    Section::new(title, note).table(titles, cells)
}

fn remarks(row: &Row) -> impl Iterator<Item = String> {
    let remarks = [
        (
            row.builds_without_promise,
            "had too few failures to promise the recall, and skipped nothing for it, in",
            "build",
        ),
        (
            row.builds_without_fit,
            "found nothing that held up, and acted as the default, in",
            "build",
        ),
        (
            row.figures.false_alarms as usize,
            "would have cut short",
            "passing run",
        ),
    ];
    let remarks = remarks.into_iter().filter(|(number, ..)| *number > 0);
    remarks.map(|(number, what, noun)| format!("{} {what} {}.", row.title, count(number, noun)))
}
