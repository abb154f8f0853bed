//! Puts the page of insights together: its lead, its headline figures and its sections.

use super::outcomes::{distance_section, frequency_section, outcomes_section, records_section};
use super::rankings::{cost_sections, transition_rate_sections};
use crate::replay::insights::Insights;
use crate::report::estimates::percent;
use crate::report::page::Page;
use crate::report::text::{count, number};

/// Lays out the report. With no results, it has only the sections that the graph alone gives.
pub fn page(insights: &Insights) -> Page {
    let title = "What affects and breaks the tests of";
    let mut page = Page::for_range("insights", title, &insights.range);
    page.lead += &format!(
        " {} at the last, and {}.",
        count(insights.tests, "test"),
        count(insights.results, "stored result")
    );
    if insights.results == 0 {
        let caveat = "With no results, this shows only what changes affect. For what breaks tests, \
                      record some with `tapsel test` or `tapsel results import`.";
        page.caveat = Some(caveat.to_owned());
    }
    page.warnings.clone_from(&insights.warnings);
    add_headlines(&mut page, insights);

    page.sections.push(frequency_section(insights));
    if insights.results > 0 {
        page.sections.push(records_section(insights));
    }
    page.sections.push(outcomes_section(&insights.outcomes));
    page.add_optional_section(distance_section(insights));
    if insights.transition_rates.overall.chance.is_some() {
        page.sections
            .extend(transition_rate_sections(&insights.transition_rates));
    }
    page.sections.extend(cost_sections(insights));
    page
}

/// Adds the headline figures that there is data for.
fn add_headlines(page: &mut Page, insights: &Insights) {
    let histograms = &insights.histograms;
    page.add_headline(
        number(histograms.pairs.total() as usize / insights.range.changelists as usize),
        "tests are affected by the average changelist",
    );
    for (histogram, what) in [
        (&histograms.pairs, "affected tests"),
        (&histograms.without_flakes, "transitions"),
    ] {
        if let Some(distance) = histogram.quantile(0.9) {
            let caption = format!("or fewer from the change to nine in ten {what}");
            page.add_headline(count(distance as usize, "edge"), caption);
        }
    }
    if insights.results > 0 {
        let never_failed = insights.records.never_failed as f64 / insights.records.total() as f64;
        page.add_headline(percent(never_failed), "of the tests never failed");
    }
    if let Some(chance) = insights.transition_rates.overall.chance {
        page.add_headline(
            percent(chance.value),
            "of the changelists led to a breakage or a fix",
        );
    }
}
