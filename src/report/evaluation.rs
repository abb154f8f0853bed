//! The report of `tapsel replay --results`, which compares policies on recorded builds.
//!
//! [`EvaluationReport`] is its JSON and CSV, and [`page`] makes its text and HTML. The report of
//! `tapsel train` shares the rows and the table of failures.

use itertools::Itertools;
use serde::Serialize;

use super::charts::{self, DetectionTimes, MAX_SERIES};
use super::estimates::{percent, plain, with_margin};
use super::page::{Axis, Page, Plot, Section, Series};
use super::text::{count, number, span};
use crate::replay::metrics::{FailureSummary, Summary};
use crate::replay::simulation::limits_name;
use crate::replay::trial::{Evaluation, Trial};

/// The figures of an evaluation. The field names are those of the JSON.
#[derive(Serialize)]
pub struct EvaluationReport {
    builds: usize,
    warmup_builds: usize,
    /// One row for each trial, in the same order.
    pub policies: Vec<PolicyRow>,
}

/// How one policy did under one set of limits.
#[derive(Serialize)]
pub struct PolicyRow {
    /// The name in tables and charts. It includes the limits, unless all rows have the same.
    #[serde(skip)]
    title: String,
    policy: String,
    max_distance: Option<u32>,
    budget_seconds: Option<f64>,
    recall: Option<f64>,
    builds_without_promise: usize,
    builds_without_fit: usize,
    #[serde(flatten)]
    summary: Summary,
}

/// Which failures a table counts.
#[derive(Clone, Copy)]
pub enum Failures {
    All,
    /// Those of the tests that were not already failing.
    New,
}

impl PolicyRow {
    /// Sums up a trial.
    pub fn new(trial: &Trial) -> Self {
        Self {
            title: trial.limits.policy.to_string(),
            policy: trial.limits.policy.to_string(),
            max_distance: trial.limits.max_distance,
            budget_seconds: trial.limits.budget,
            recall: trial.limits.recall,
            builds_without_promise: trial.builds_without_promise,
            builds_without_fit: trial.builds_without_fit,
            summary: trial.summary(),
        }
    }

    /// Returns the row's figures for all failures, or for the new ones.
    fn failures(&self, which: Failures) -> &FailureSummary {
        match which {
            Failures::All => &self.summary.all_failures,
            Failures::New => &self.summary.new_failures,
        }
    }
}

impl EvaluationReport {
    /// Sums up each trial of an evaluation.
    pub fn new(evaluation: &Evaluation) -> Self {
        let mut policies: Vec<PolicyRow> = evaluation.trials.iter().map(PolicyRow::new).collect();
        let have_same_limits = policies
            .iter()
            .map(|row| (row.max_distance, row.budget_seconds, row.recall))
            .all_equal();
        if !have_same_limits {
            for (row, trial) in policies.iter_mut().zip(&evaluation.trials) {
                row.title = limits_name(&trial.limits);
            }
        }
        Self {
            builds: evaluation.total_builds,
            warmup_builds: evaluation.warmup_builds,
            policies,
        }
    }
}

/// Lays out the report. `source` is the name of the file of results.
pub fn page(source: &str, evaluation: &Evaluation, report: &EvaluationReport) -> Page {
    let rows = &report.policies;
    let mut page = Page {
        command: "replay",
        title: format!("Policies compared on {source}"),
        lead: format!(
            "Judged {}, after learning from {}.",
            count(report.builds - report.warmup_builds, "build"),
            number(report.warmup_builds)
        ),
        ..Page::default()
    };
    // Every row counts the same failures.
    let all = rows[0].failures(Failures::All);
    let new = rows[0].failures(Failures::New);
    page.add_headline(number(all.failed_builds), "builds had a failure");
    page.add_headline(number(all.failures as usize), "failures");
    page.add_headline(number(new.failures as usize), "of them were new");

    let titles = rows.iter().map(|row| row.title.clone());
    let builds = evaluation
        .trials
        .iter()
        .map(|trial| trial.builds.as_slice());
    page.add_optional_section(tradeoff_section(rows));
    page.add_optional_section(charts::apfd_section(titles.zip(builds)));
    page.add_optional_section(detection_section(rows, &evaluation.trials));
    page.sections.push(failures_section(rows, Failures::All));
    page.sections.push(failures_section(rows, Failures::New));
    page.add_optional_section(remarks_section(rows));
    page
}

/// Plots recall against time saved, for the policies that saved any.
fn tradeoff_section(rows: &[PolicyRow]) -> Option<Section> {
    let mut all_series = Vec::new();
    for row in rows {
        if let Some(saved) = row.summary.time_saved
            && let Some(recall) = row.summary.all_failures.test_recall
            && saved.value > 0.0
        {
            let point = charts::tradeoff_point(&row.title, saved.value, recall.value);
            all_series.push(Series::new(&row.title, vec![point]));
        }
    }
    if all_series.is_empty() {
        return None;
    }
    all_series.truncate(MAX_SERIES);
    let mut plot = Plot::new(
        Axis::shares(
            "Test time saved",
            Series::all_points(&all_series).map(|point| point.x),
        ),
        Axis::high_shares(
            "Failures caught",
            Series::all_points(&all_series).map(|point| point.y),
        ),
    );
    for series in all_series {
        plot.add_dots(series);
    }
    Some(
        Section::new(
            "Recall against time saved",
            "The best are at the top right.",
        )
        .plot(plot),
    )
}

/// Plots how much test time each policy took to find the first failure of a build.
fn detection_section(rows: &[PolicyRow], trials: &[Trial]) -> Option<Section> {
    let mut lines = Vec::new();
    for (row, trial) in rows.iter().zip(trials).take(MAX_SERIES) {
        let mut seconds = Vec::new();
        for build in &trial.builds {
            if build.all_failures.caught > 0 {
                seconds.push(build.all_failures.seconds_to_first);
            }
        }
        seconds.sort_by(f64::total_cmp);
        lines.push(DetectionTimes {
            name: row.title.clone(),
            seconds,
            total: row.summary.all_failures.failed_builds,
        });
    }
    let plot = charts::detection_plot("Test time", "Failing builds found", &lines)?;
    let note = "The share of the failing builds in which a policy had found a failure, by the test \
                time spent.";
    Some(Section::new("Faults found against time", note).plot(plot))
}

/// Makes the table of how early each policy ran the failures, and how many of them.
pub fn failures_section(rows: &[PolicyRow], which: Failures) -> Section {
    let title = match which {
        Failures::All => "All failures",
        Failures::New => "New failures",
    };
    let totals = rows[0].failures(which);
    let note = format!(
        "{} in {}. ± reaches the farther end of an interval of 95%.",
        number(totals.failures as usize),
        count(totals.failed_builds, "build")
    );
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
    let cells = rows.iter().map(|row| {
        let failures = row.failures(which);
        [
            row.title.clone(),
            with_margin(failures.apfdc, |apfdc| format!("{apfdc:.3}")),
            plain(failures.apfd, |apfd| format!("{apfd:.3}")),
            plain(failures.seconds_to_first_failure, span),
            plain(failures.rank_of_first_failure, |rank| format!("{rank:.1}")),
            with_margin(failures.test_recall, percent),
            plain(failures.change_recall, percent),
            plain(failures.precision, percent),
            with_margin(row.summary.time_saved, percent),
        ]
    });
    Section::new(title, note).table(titles, cells)
}

/// Lists where a policy fell back on something safer, or would have stopped a passing test.
fn remarks_section(rows: &[PolicyRow]) -> Option<Section> {
    let mut remarks = Vec::new();
    for row in rows {
        let title = &row.title;
        if row.builds_without_promise > 0 {
            let builds = count(row.builds_without_promise, "build");
            remarks.push(format!(
                "{title} had too few failures to promise the recall, and skipped nothing for it, \
                 in {builds}."
            ));
        }
        if row.builds_without_fit > 0 {
            let builds = count(row.builds_without_fit, "build");
            remarks.push(format!(
                "{title} found nothing that held up, and acted as the default, in {builds}."
            ));
        }
        if row.summary.false_alarms > 0 {
            let runs = count(row.summary.false_alarms as usize, "passing run");
            remarks.push(format!("{title} would have cut short {runs}."));
        }
    }
    if remarks.is_empty() {
        return None;
    }
    Some(Section::conclusion("Remarks", remarks.join("\n")))
}
