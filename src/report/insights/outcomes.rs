//! The sections of insights on how often tests are affected, how they come out, and how far they
//! are.

use crate::replay::insights::{ChangelistOutcomes, Insights};
use crate::report::distances::{AFFECTED_TESTS, MAX_COLUMNS, distance_section};
use crate::report::estimates::fraction;
use crate::report::page::{Chart, ColumnChart, ColumnGroup, Row, Section, Stacking};

/// Reads one of the counts of a changelist.
type OutcomeCount = fn(&ChangelistOutcomes) -> u32;

/// The outcomes with their names, in the order in which they are stacked from the bottom.
const OUTCOMES: [(&str, OutcomeCount); 4] = [
    ("failed", |counts| counts.failed),
    ("flaky", |counts| counts.flaky),
    ("passed", |counts| counts.passed),
    ("unknown", |counts| counts.unknown),
];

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

/// Adds a table of how the tests divide into groups, each given by its name and size.
fn with_breakdown(section: Section, column_title: &str, groups: &[(&str, usize)]) -> Section {
    let total: usize = groups.iter().map(|(_, tests)| tests).sum();
    let mut rows = Vec::new();
    for &(name, tests) in groups {
        let row = Row::new([name.to_owned(), fraction(tests, total)]);
        rows.push(row.bar(Some(tests as f64), None));
    }
    section.table([column_title, ">Tests"], rows)
}

/// Shows how the affected tests of each changelist came out, if any was affected.
pub fn outcomes_section(changelists: &[ChangelistOutcomes]) -> Option<Section> {
    let sum = |count_of: OutcomeCount| -> usize {
        let counts = changelists.iter().map(count_of);
        counts.map(|count| count as usize).sum()
    };
    let mut outcomes = OUTCOMES.to_vec();
    outcomes.retain(|(_, count_of)| sum(*count_of) > 0);
    if outcomes.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for &(name, count_of) in &outcomes {
        let with_any = changelists.iter().filter(|counts| count_of(counts) > 0);
        rows.push([
            name.to_owned(),
            fraction(sum(count_of), sum(|counts| counts.affected)),
            fraction(with_any.count(), changelists.len()),
        ]);
    }
    let per_column = changelists.len().div_ceil(MAX_COLUMNS as usize);
    let mut caption = "The tests that each changelist affects, the oldest on the left.".to_owned();
    if per_column > 1 {
        caption += &format!(" A column is the mean of {per_column} changelists.");
    }
    let note = "The tests that each changelist affects, by their result on the inputs that it left. \
                The result is unknown if the test never ran on those.";
    let chart = outcomes_chart(changelists, &outcomes, per_column);
    let section = Section::new("How the affected tests came out", note).table(
        ["Outcome", ">Affected tests", ">Changelists with any"],
        rows,
    );
    Some(section.chart(Some(chart), caption))
}

/// Plots the outcomes as stacked columns, each the mean of `per_column` successive changelists.
fn outcomes_chart(
    changelists: &[ChangelistOutcomes],
    outcomes: &[(&'static str, OutcomeCount)],
    per_column: usize,
) -> Chart {
    let mut groups = Vec::new();
    for (index, chunk) in changelists.chunks(per_column).enumerate() {
        let before = (index * per_column) as u32;
        groups.push(ColumnGroup {
            first: before + 1,
            last: before + chunk.len() as u32,
            values: outcomes
                .iter()
                .map(|(_, count)| mean_count(chunk, *count))
                .collect(),
        });
    }
    let titles = ["Changelist", "Affected tests"];
    let series = outcomes.iter().map(|(name, _)| *name).collect();
    Chart::Columns(ColumnChart::new(
        titles,
        series,
        &groups,
        Stacking::CountsOnTop,
    ))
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
pub fn distances_section(insights: &Insights) -> Option<Section> {
    let counts = &insights.histograms;
    let histograms = [
        (AFFECTED_TESTS, &counts.pairs),
        ("broken or fixed", &counts.without_flakes),
        ("with flakes too", &counts.transitions),
        ("with one suspect", &counts.with_certain_culprit),
    ];
    let mut note = "It counts once for each changelist that affects it.".to_owned();
    if counts.transitions.total() > 0 {
        note += " A test that broke or was fixed is measured from the nearest suspect, which is a \
                 changelist that affected it since its last result. If those tests are nearer than \
                 the others, `--max-distance` misses little.";
    }
    distance_section(&note, &histograms)
}
