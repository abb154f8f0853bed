//! The sections of insights on how often tests are affected, how they come out, and how far they
//! are.

use crate::replay::insights::{ChangelistOutcomes, Insights};
use crate::report::charts::{self, MAX_COLUMNS};
use crate::report::estimates::percent;
use crate::report::page::{Axis, BarChart, Plot, Point, Section, Series};
use crate::report::text::number;

/// Reads one of the counts of a changelist.
type OutcomeCount = fn(&ChangelistOutcomes) -> u32;

/// The outcomes with their names, in the order in which they are stacked from the bottom.
const OUTCOMES: [(&str, OutcomeCount); 4] = [
    ("failed", |counts| counts.failed),
    ("flaky", |counts| counts.flaky),
    ("passed", |counts| counts.passed),
    ("unknown", |counts| counts.unknown),
];
/// The least height of the axis of affected tests, at which its ticks are still whole numbers.
const MIN_AXIS_HEIGHT: f64 = 5.0;

/// Shows the tests by the share of the changelists that affect them.
pub fn frequency_section(insights: &Insights) -> Section {
    let mut groups = Vec::new();
    for bucket in &insights.affected {
        groups.push((bucket.name, bucket.tests));
    }
    let note = "The tests of the last commit, by the share of the changelists that affect them.";
    let section = Section::new("How often tests are affected", note);
    with_breakdown(section, "Affected by", &groups)
}

/// Shows the tests by whether they ever failed or flaked.
pub fn records_section(insights: &Insights) -> Section {
    let records = &insights.records;
    let groups = [
        ("never failed", records.never_failed),
        ("passed and failed", records.passed_and_failed),
        ("flaky", records.flaky),
        ("always failed", records.always_failed),
    ];
    let note =
        "The tests that have results. A flaky one both passed and failed on the same inputs.";
    with_breakdown(
        Section::new("Tests that never fail", note),
        "Record",
        &groups,
    )
}

/// Adds bars and a table of how the tests divide into groups, each given by its name and size.
fn with_breakdown(
    section: Section,
    column_title: &'static str,
    groups: &[(&str, usize)],
) -> Section {
    let total: usize = groups.iter().map(|(_, tests)| tests).sum();
    let share = |tests: usize| tests as f64 / total.max(1) as f64;
    let shares = groups.iter().map(|(_, tests)| share(*tests));
    let mut bars = BarChart::new(Axis::shares("Share of the tests", shares));
    let mut rows = Vec::new();
    for &(name, tests) in groups {
        bars.add_bar(name, share(tests), None, number(tests));
        rows.push([name.to_owned(), number(tests), percent(share(tests))]);
    }
    section
        .bars(bars)
        .table([column_title, ">Tests", ">Share"], rows)
}

/// Shows how the affected tests of each changelist came out.
pub fn outcomes_section(changelists: &[ChangelistOutcomes]) -> Section {
    let per_column = changelists.len().div_ceil(MAX_COLUMNS as usize);
    let mut note = "The tests that each changelist affects, by their result on the inputs that it \
                    left."
        .to_owned();
    if per_column > 1 {
        note += &format!(" A column in the chart is the mean of {per_column}.");
    }
    let mut rows = Vec::new();
    for (name, count_of) in OUTCOMES {
        let total: usize = changelists
            .iter()
            .map(|counts| count_of(counts) as usize)
            .sum();
        let with_any = changelists
            .iter()
            .filter(|counts| count_of(counts) > 0)
            .count();
        rows.push([name.to_owned(), number(total), number(with_any)]);
    }
    Section::new("Outcomes for each changelist", note)
        .plot(outcomes_plot(changelists, per_column))
        .table(["Outcome", ">In all", ">Changelists with any"], rows)
}

/// Plots the outcomes as stacked columns, each the mean of `per_column` successive changelists.
fn outcomes_plot(changelists: &[ChangelistOutcomes], per_column: usize) -> Plot {
    let columns: Vec<&[ChangelistOutcomes]> = changelists.chunks(per_column).collect();
    let mut all_series = Vec::new();
    for (name, count_of) in OUTCOMES {
        let mut points = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            let middle_position = (index * per_column) as f64 + (per_column + 1) as f64 / 2.0;
            let mean = mean_count(column, count_of);
            let tooltip = format!("from {:.10}: {mean:.1} {name}", column[0].commit);
            points.push(Point::new(middle_position, mean, tooltip));
        }
        all_series.push(Series::new(name, points));
    }

    let heights = columns
        .iter()
        .map(|column| mean_count(column, |counts| counts.affected));
    let mut plot = Plot::new(
        Axis::integers("Changelist", (columns.len() * per_column) as u32),
        Axis::linear(
            "Affected tests",
            heights.chain([MIN_AXIS_HEIGHT]),
            |tests| number(tests as usize),
        ),
    );
    plot.add_stacked_columns(all_series, per_column as f64);
    plot
}

/// Returns the mean of one count over some changelists.
fn mean_count(changelists: &[ChangelistOutcomes], count_of: OutcomeCount) -> f64 {
    let total: f64 = changelists
        .iter()
        .map(|counts| f64::from(count_of(counts)))
        .sum();
    total / changelists.len() as f64
}

/// Compares the distances of affected tests and of transitions, if any test was affected.
pub fn distance_section(insights: &Insights) -> Option<Section> {
    let histograms = [
        ("all pairs", &insights.histograms.pairs),
        ("all transitions", &insights.histograms.transitions),
        ("without flakes", &insights.histograms.without_flakes),
        (
            "with a certain culprit",
            &insights.histograms.with_certain_culprit,
        ),
    ];
    let plot = charts::distance_plot(&histograms)?;
    let mut rows = Vec::new();
    for (name, histogram) in histograms {
        if histogram.total() == 0 {
            continue;
        }
        let quantile = |share: f64| histogram.quantile(share).unwrap_or(0).to_string();
        rows.push([
            name.to_owned(),
            number(histogram.total() as usize),
            quantile(0.5),
            quantile(0.9),
            quantile(1.0),
        ]);
    }
    let note = "From a changelist to each test that it affects, and from the nearest suspect to \
                each test that broke or was fixed. If transitions are nearer than pairs, a cutoff \
                is cheap.";
    let titles = [
        "Of",
        ">Count",
        ">Median",
        ">Nine in ten within",
        ">Farthest",
    ];
    Some(
        Section::new("Distance", note)
            .plot(plot)
            .table(titles, rows),
    )
}
