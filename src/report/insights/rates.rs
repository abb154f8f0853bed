//! The sections of insights on which changelists break or fix tests.

use crate::replay::insights::{TransitionRate, TransitionRates};
use crate::report::estimates::{fraction, interval};
use crate::report::page::{Row, Section};
use crate::report::text::percent;
use crate::risk::WINDOW_DAYS;

/// The most rows in a section. JSON and CSV have the rest.
const MAX_ROWS: usize = 10;

/// Makes a section for each way of grouping the changelists.
pub fn transition_rate_sections(rates: &TransitionRates) -> Vec<Section> {
    let window = format!("in the {WINDOW_DAYS} days up to it");
    let churn_note = format!("A changelist goes by the most changes to one of its files {window}.");
    let author_count_note =
        format!("A changelist goes by the most authors of one of its files {window}.");
    let file_type_note = "A changelist counts for each type that it touches.";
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
    column_title: &str,
    note: &str,
    groups: &[TransitionRate],
) -> Section {
    let mut rows = Vec::new();
    for group in groups.iter().take(MAX_ROWS) {
        if let Some(chance) = group.chance {
            let row = Row::new([
                group.name.clone(),
                fraction(group.with_transition, group.changelists),
                interval(group.chance, percent),
            ]);
            rows.push(row.bar(Some(chance.value), chance.interval));
        }
    }
    let meaning = "Of the changelists whose tests have results, those that were the nearest to a test \
                   that then broke or was fixed.";
    Section::new(format!("What breaks or fixes tests, by {grouping}"), note)
        .table([column_title, ">Broke or fixed", ">True rate"], rows)
        .explain("Broke or fixed", meaning)
        .explain("True rate", "The 95% confidence interval of that share.")
}
