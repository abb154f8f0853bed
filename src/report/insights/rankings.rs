//! The sections of insights on which changelists lead to transitions, and on what costs the most.

use crate::replay::insights::{CostSource, Insights, TransitionRate, TransitionRates};
use crate::report::estimates::{percent, with_margin};
use crate::report::page::{Axis, BarChart, NO_VALUE, Section};
use crate::report::text::{number, span};
use crate::risk::WINDOW_DAYS;

/// The most rows in a section. JSON and CSV have the rest.
const MAX_ROWS: usize = 10;

/// Makes a section for each way of grouping the changelists.
pub fn transition_rate_sections(rates: &TransitionRates) -> Vec<Section> {
    let window = format!("in the {WINDOW_DAYS} days up to it");
    let churn_note = format!("By the most changes to one of its files {window}.");
    let author_count_note = format!("By the most authors of one of its files {window}.");
    let file_type_note = "It counts for each type that it touches.";
    let author_note = "The busiest authors. This tells more of the code they work on than of them.";
    vec![
        rate_section("file churn", "Changes", &churn_note, &rates.by_churn),
        rate_section(
            "number of authors",
            "Authors",
            &author_count_note,
            &rates.by_number_of_authors,
        ),
        rate_section("file type", "Type", file_type_note, &rates.by_file_type),
        rate_section("author", "Author", author_note, &rates.by_author),
    ]
}

/// Shows the chance of a transition in each group. `grouping` says what the groups differ in.
fn rate_section(
    grouping: &str,
    column_title: &'static str,
    note: &str,
    groups: &[TransitionRate],
) -> Section {
    let groups = &groups[..groups.len().min(MAX_ROWS)];
    let chances = groups.iter().filter_map(|group| group.chance);
    let upper_ends = chances.map(|chance| chance.interval.map_or(chance.value, |[_, high]| high));
    let mut bars = BarChart::new(Axis::shares("Chance, with an interval of 95%", upper_ends));
    let mut rows = Vec::new();
    for group in groups {
        let Some(chance) = group.chance else {
            continue;
        };
        let changelists = number(group.changelists);
        let with_transition = number(group.with_transition);
        let text = format!("{with_transition} of {changelists}");
        bars.add_bar(&group.name, chance.value, chance.interval, text);
        rows.push([
            group.name.clone(),
            changelists,
            with_transition,
            with_margin(group.chance, percent),
        ]);
    }
    let title = format!("Chance that a changelist leads to a transition, by {grouping}");
    let titles = [
        column_title,
        ">Changelists",
        ">With a transition",
        ">Chance",
    ];
    Section::new(title, note).bars(bars).table(titles, rows)
}

/// Makes a section for each ranking of costs that is not empty: files, targets and tests.
pub fn cost_sections(insights: &Insights) -> Vec<Section> {
    let unit = if insights.has_durations {
        "test time"
    } else {
        "test runs"
    };
    let costs = &insights.costs;
    let rankings = [
        (
            "Files",
            "Each affected test is charged to the nearest changed file.",
            &costs.costly_files,
        ),
        (
            "Targets",
            "Each affected test is charged to the first rule on the way from that file.",
            &costs.costly_targets,
        ),
        (
            "Tests",
            "A test costs a run for each changelist that affects it.",
            &costs.costly_tests,
        ),
    ];
    let mut sections = Vec::new();
    for (what, note, sources) in rankings {
        if !sources.is_empty() {
            let title = format!("{what} that pull in the most {unit}");
            sections.push(cost_section(title, note, sources));
        }
    }
    sections
}

/// Shows the top of one ranking as bars and as a table.
fn cost_section(title: String, note: &str, sources: &[CostSource]) -> Section {
    let sources = &sources[..sources.len().min(MAX_ROWS)];
    let shares = sources.iter().map(|source| source.share);
    let mut bars = BarChart::new(Axis::shares("Share of all that is affected", shares));
    let mut rows = Vec::new();
    for source in sources {
        let cost = source.test_seconds.map_or(number(source.test_runs), span);
        bars.add_bar(&source.name, source.share, None, cost);
        rows.push([
            source.name.clone(),
            number(source.changelists),
            number(source.test_runs),
            source.test_seconds.map_or(NO_VALUE.into(), span),
            percent(source.share),
        ]);
    }
    let titles = ["Name", ">Changelists", ">Test runs", ">Test time", ">Share"];
    Section::new(title, note).bars(bars).table(titles, rows)
}
